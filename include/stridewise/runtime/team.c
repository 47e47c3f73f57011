#include "team.h"

#include <fenv.h>

#include "borrowed.h"
#include "pacing.h"
#include "shares.h"
#include "simulation.h"
#include "system.h"

static atomic_int process_threads = 1;
static _Thread_local int own_threads; /* 0 follows the process */
static atomic_bool insisting;
static sw_pacing pacing;

int sw_get_threads(void) {
    return (int)sw_min(own_threads ? own_threads : process_threads, sw_workers_limit());
}

void sw_set_threads(int count) {
    process_threads = count;
    own_threads = 0;
    sw_workers_forget_refusal();
}

/* threadpoolctl ends a limit by setting the number that it found. The thread must then follow the
 * process again. */
void sw_set_threads_of_caller(int count) {
    own_threads = 0;
    if (count != sw_get_threads()) own_threads = (int)sw_clamp(count, 1, SW_MAX_THREADS);
}

void sw_count_callers(int change) {
    sw_workers_count_callers(change);
    if (change < 0 && sw_simulating()) sw_simulate_end_of_call();
}

void sw_insist_on_teams(bool insist) { insisting = insist; }

static bool is_worth_sharing(double nanoseconds) {
    return nanoseconds >= 2 * SW_LEAST_SHARE_NANOSECONDS;
}

bool sw_may_want_team(double nanoseconds) { return insisting || is_worth_sharing(nanoseconds); }

int sw_team_for(double nanoseconds) {
    if (insisting) return sw_get_threads();
    if (!is_worth_sharing(nanoseconds) || sw_workers_held()) return 1;
    const int threads = sw_get_threads() - (int)sw_max(0, sw_workers_callers() - 1);
    if (threads <= 1) return 1;
    if (sw_borrowed_size())
        return sw_useful_team(nanoseconds, (int)sw_min(threads, sw_borrowed_size()));
    if (sw_simulating())
        return sw_paced_team(&pacing, sw_simulated_now(), nanoseconds, threads,
                             sw_simulated_awake());
    const int64_t now = sw_now();
    const int crowded = sw_crowded_threads(sw_workers_crowding(), now, nanoseconds);
    return sw_paced_team(&pacing, now, nanoseconds, (int)sw_max(1, threads - crowded),
                         sw_workers_awake());
}

typedef struct {
    sw_task *task;
    void *job;
    sw_shares shares;
    const sw_claim *reserved; /* the first claim of each member, if it is insisted on */
    fenv_t environment;
    atomic_int raised;
} team_job;

static void take_claims(void *argument, int worker) {
    team_job *team = argument;
    if (worker) fesetenv(&team->environment);
    if (team->reserved)
        team->task(team->job, team->reserved[worker].begin, team->reserved[worker].end, worker);
    for (sw_claim claim = {.owner = worker}; sw_claim_next(&team->shares, &claim);)
        team->task(team->job, claim.begin, claim.end, worker);
    const int flags = worker ? fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) : 0;
    if (flags) team->raised |= flags;
}

/* Only the holder of the workers uses these. */
static sw_share shares[SW_MAX_THREADS];
static sw_claim first_claims[SW_MAX_THREADS];

static const sw_claim *reserve_first_claims(const sw_shares *divided) {
    for (int worker = 0; worker < divided->team; worker++) {
        first_claims[worker] = (sw_claim){.owner = worker};
        sw_claim_next(divided, &first_claims[worker]);
    }
    return first_claims;
}

static void run_team(int size, ptrdiff_t count, sw_task *task, void *job) {
    const bool borrows = sw_borrowed_size() && !insisting;
    if (!borrows) size = (int)sw_min(size, sw_workers_start(sw_get_threads()));
    team_job team = {task, job, .shares = sw_divide(shares, size, count)};
    if (insisting) team.reserved = reserve_first_claims(&team.shares);
    fegetenv(&team.environment);
    if (borrows) sw_borrowed_run(size, take_claims, &team);
    else sw_workers_run(size, take_claims, &team, team.reserved);
    if (team.raised) feraiseexcept(team.raised);
}

void sw_parallel(int team, ptrdiff_t count, sw_task *task, void *job) {
    if (team > 1 && count > 1 && sw_workers_acquire()) {
        const int size = (int)sw_min(team, count);
        if (sw_simulating()) sw_simulate_team(sw_divide(shares, size, count), task, job);
        else run_team(size, count, task, job);
        sw_workers_release();
    } else if (count) {
        task(job, 0, count, 0);
    }
}
