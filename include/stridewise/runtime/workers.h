/* The process's one set of worker threads.
 *
 * The workers live in one long parallel region, which a thread of ours hosts. Between jobs they
 * spin for a moment and then sleep. A caller invites them to a job and starts on it at once. When
 * it runs out of work it withdraws the invitations that are still unanswered, so it never waits
 * for a worker that is slow to wake or has no core.
 *
 * The caller is worker 0, and every count of threads here includes it. */
#pragma once

#include "pacing.h"

enum {
    SW_MAX_THREADS = 1024,
    /* Worker w wakes the workers from w * SW_WAKE_FAN_OUT + 1 on, so that the time to wake a team
     * grows with the logarithm of its size. */
    SW_WAKE_FAN_OUT = 4,
};

/* Call this first, with the stack size that OpenMP has been told to give a thread, or 0. */
void sw_workers_init(size_t stack_bytes);

/* OpenMP's release date as yyyymm, or 0 in a build without it. */
int sw_openmp_version(void);

/* The number of CPUs that the process may run on. */
int sw_count_cpus(void);

/* The most threads that there can be: OMP_THREAD_LIMIT, or fewer once the system has refused. */
int sw_workers_limit(void);
void sw_workers_forget_refusal(void);

/* How many threads could start on a job without being woken. */
int sw_workers_awake(void);

/* The threads that are inside a call, whether or not they use the workers. */
int sw_workers_callers(void);
void sw_workers_count_callers(int change);

/* What the threads have seen of other programs on their cores. */
const sw_crowding *sw_workers_crowding(void);

/* One caller at a time holds the workers. Acquiring them fails rather than waits. */
bool sw_workers_acquire(void);
void sw_workers_release(void);
bool sw_workers_held(void);

/* For the holder: tries to have `wanted` threads, and returns how many there are. */
int sw_workers_start(int wanted);

typedef void sw_work(void *job, int worker);

/* For the holder: calls `work` as worker 0, and on each other member of the team that arrives
 * before that call returns. With `everyone`, it waits for the latecomers too. */
void sw_workers_run(int team, sw_work *work, void *job, bool everyone);

/* Ends the threads, unless a caller holds them. The next job starts new ones. */
void sw_workers_dismiss(void);
