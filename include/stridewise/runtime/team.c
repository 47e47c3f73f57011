#include "team.h"

#ifndef _OPENMP

void sw_parallel_init(int most, bool usable) {}
int sw_openmp_version(void) { return 0; }
int sw_get_threads(void) { return 1; }
void sw_set_threads(int count) {}
int sw_team_for(double nanoseconds) { return 1; }
void sw_count_callers(int change) {}
void sw_insist_on_teams(bool insist) {}

void sw_parallel(int team, ptrdiff_t count, sw_task *task, void *job) {
    if (count) task(job, 0, count, 0);
}

#else

#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include "pacing.h"

/* Enough claims a thread to even out the finish, few enough to keep its memory in one piece. */
enum { CLAIMS_PER_THREAD = 16 };

static int openmp_default;
static atomic_int chosen_threads = 1, callers;
static atomic_bool threads_usable, team_at_work, insisting;

/* OpenMP's count for this thread as we last left it. Any other value is threadpoolctl's wish. */
static _Thread_local int openmp_baseline;
/* OpenMP keeps a pool of workers for each thread that calls it; this is the size of ours. */
static _Thread_local int pool_size;

/* Each thread starts on a share of its own, then helps with the others'. */
static struct {
    _Alignas(2 * SW_LINE_BYTES) atomic_ptrdiff_t next;
    ptrdiff_t end;
} shares[SW_MAX_THREADS];

/* libgomp would wait for ever, in the child, for workers that a fork does not copy. They can only
 * be dismissed from the parent. LLVM's runtime has fork handlers of its own. */
static _Thread_local bool pool_dismissed;

static void before_fork(void) {
#ifdef KMP_VERSION_MAJOR
    pool_dismissed = true;
#else
    pool_dismissed = threads_usable && omp_pause_resource_all(omp_pause_soft) == 0;
#endif
    pool_size = 0;
}

static void in_child(void) {
    threads_usable = threads_usable && pool_dismissed;
    team_at_work = false;
    callers = 0;
}

void sw_parallel_init(int most, bool usable) {
    openmp_default = omp_get_max_threads();
    chosen_threads = (int)sw_clamp(sw_min(openmp_default, most), 1, SW_MAX_THREADS);
    threads_usable = usable;
    pthread_atfork(before_fork, NULL, in_child);
}

int sw_openmp_version(void) { return _OPENMP; }

int sw_get_threads(void) {
    if (!threads_usable) return 1;
    int openmp = omp_get_max_threads();
    bool untouched = openmp == (openmp_baseline ? openmp_baseline : openmp_default);
    return untouched ? chosen_threads : (int)sw_min(openmp, SW_MAX_THREADS);
}

void sw_set_threads(int count) {
    omp_set_num_threads(count);
    chosen_threads = openmp_baseline = count;
}

void sw_count_callers(int change) { callers += change; }
void sw_insist_on_teams(bool insist) { insisting = insist; }

int sw_team_for(double nanoseconds) {
    if (insisting) return sw_get_threads();
    if (nanoseconds < SW_LEAST_TEAM_NANOSECONDS || team_at_work) return 1;
    int team = sw_get_threads();
    return team > sw_max(1, callers) && sw_pacing_allows(nanoseconds) ? team : 1;
}

static void *do_nothing(void *argument) { return argument; }

/* libgomp ends the process when it cannot create a thread, so see first whether we can. */
static bool pool_can_grow(int team) {
    static pthread_t trial[SW_MAX_THREADS];
    int wanted = team - (int)sw_max(1, pool_size), started = 0;
    while (started < wanted && !pthread_create(&trial[started], NULL, do_nothing, NULL)) started++;
    for (int i = 0; i < started; i++) pthread_join(trial[i], NULL);
    return started >= wanted;
}

/* Returns how many items this worker did. */
static ptrdiff_t work(int worker, int team, ptrdiff_t claim, sw_task *task, void *job) {
    ptrdiff_t done = 0;
    for (int i = 0; i < team; i++) {
        int owner = (worker + i) % team;
        ptrdiff_t end = shares[owner].end, begin;
        while (shares[owner].next < end &&
               (begin = atomic_fetch_add(&shares[owner].next, claim)) < end) {
            task(job, begin, sw_min(begin + claim, end), worker);
            done += sw_min(claim, end - begin);
        }
    }
    return done;
}

static void run_team(int team, ptrdiff_t count, sw_task *task, void *job) {
    for (int i = 0; i < team; i++) {
        atomic_store_explicit(&shares[i].next, sw_part_start(count, team, i), memory_order_relaxed);
        shares[i].end = sw_part_start(count, team, i + 1);
    }
    ptrdiff_t claim = sw_ceil_div(count, (ptrdiff_t)team * CLAIMS_PER_THREAD), done_here = 0;
    fenv_t environment;
    fegetenv(&environment);
    atomic_int raised = 0;
    int64_t start = sw_now(), busy_here = 0;
#pragma omp parallel num_threads(team)
    {
        int worker = omp_get_thread_num();
        if (worker == 0) {
            int64_t woken = sw_now();
            done_here = work(0, team, claim, task, job);
            busy_here = sw_now() - woken;
        } else {
            fenv_t own;
            fegetenv(&own);
            fesetenv(&environment);
            work(worker, team, claim, task, job);
            int flags = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
            if (flags) raised |= flags;
            fesetenv(&own);
        }
    }
    if (raised) feraiseexcept(raised);
    pool_size = team;
    sw_pacing_record(start, done_here ? (double)busy_here * (double)count / (double)done_here : 0);
}

void sw_parallel(int team, ptrdiff_t count, sw_task *task, void *job) {
    if (team > 1 && count > 1 && !atomic_exchange(&team_at_work, true)) {
        bool ready = team <= pool_size || pool_can_grow(team);
        if (ready) run_team(team, count, task, job);
        team_at_work = false;
        if (ready) return;
    }
    if (count) task(job, 0, count, 0);
}

#endif
