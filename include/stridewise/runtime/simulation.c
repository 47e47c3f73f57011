#include "simulation.h"

#include "pacing.h"
#include "system.h"

static bool simulating;
static sw_team_costs costs;
static int64_t time_saved;
static sw_phase recorded[SW_MOST_RECORDED_PHASES];
static int recorded_count;

static struct member {
    int64_t arrival, clock;
    int64_t earned_until, sleep_at; /* it spins past what it has earned while a call goes on */
    sw_claim claim;
} members[SW_MAX_THREADS];

void sw_simulate(const sw_team_costs *given) {
    simulating = given;
    if (given) costs = *given;
    time_saved = 0;
    memset(members, 0, sizeof members);
}

int sw_take_phases(const sw_phase **phases) {
    const int count = recorded_count;
    recorded_count = 0;
    *phases = recorded;
    return count;
}

bool sw_simulating(void) { return simulating; }
int64_t sw_simulated_now(void) { return sw_now() - time_saved; }

int sw_simulated_awake(void) {
    const int64_t now = sw_simulated_now();
    int awake = 1;
    for (int w = 1; w < SW_MAX_THREADS && members[w].sleep_at; w++)
        awake += members[w].sleep_at > now;
    return awake;
}

void sw_simulate_end_of_call(void) {
    const int64_t now = sw_simulated_now();
    for (int w = 1; w < SW_MAX_THREADS && members[w].sleep_at; w++)
        members[w].sleep_at = sw_clamp(now, members[w].earned_until, members[w].sleep_at);
}

/* Sets each member's clock to the time at which it can take its first claim. */
static sw_phase assemble(int team, int64_t start) {
    sw_phase phase = {start, .members = team};
    const int64_t invited = start + costs.per_member * (team - 1);
    for (int w = 0; w < team; w++) {
        struct member *member = &members[w];
        if (w == 0) {
            member->clock = invited;
        } else if (member->sleep_at > start) {
            member->clock = invited + costs.round_trip / 2;
        } else {
            struct member *waker = &members[(w - 1) / SW_WAKE_FAN_OUT];
            phase.woken++;
            waker->clock += costs.wake_call;
            member->clock = waker->clock + costs.wake_delay;
        }
        member->arrival = member->clock;
        member->claim = (sw_claim){.owner = w};
    }
    return phase;
}

static int earliest_member(int team) {
    int earliest = 0;
    for (int w = 1; w < team; w++)
        if (members[w].clock < members[earliest].clock) earliest = w;
    return earliest;
}

void sw_simulate_team(sw_shares shares, sw_task *task, void *job) {
    sw_phase phase = assemble(shares.team, sw_simulated_now());
    for (;;) {
        const int w = earliest_member(shares.team);
        struct member *member = &members[w];
        if (!sw_claim_next(&shares, &member->claim)) break;
        const int64_t before = sw_now();
        task(job, member->claim.begin, member->claim.end, w);
        const int64_t time = sw_now() - before;
        member->clock += time;
        phase.end = sw_max(phase.end, member->clock + costs.round_trip / 2);
        phase.work += time;
        phase.longest_claim = sw_max(phase.longest_claim, time);
        phase.claims++;
    }
    for (struct member *member = members + 1; member < members + shares.team; member++) {
        const int64_t unspent = sw_max(0, member->earned_until - member->arrival);
        member->earned_until =
            sw_spin_deadline(member->clock, member->clock - member->arrival, unspent);
        member->sleep_at = member->clock + SW_MOST_SPIN_NANOSECONDS;
    }
    if (recorded_count < SW_MOST_RECORDED_PHASES) recorded[recorded_count++] = phase;
    time_saved = sw_now() - phase.end;
}

static void do_nothing(void *job, int worker) {}

int64_t sw_time_empty_job(bool waits) {
    if (!sw_workers_acquire()) return -1;
    int64_t time = -1;
    if (sw_workers_start(2) > 1) {
        const int64_t start = sw_now();
        sw_workers_run(2, do_nothing, NULL, waits);
        time = sw_now() - start;
    }
    sw_workers_release();
    return time;
}
