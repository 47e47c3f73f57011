/* The one gateway to OpenMP. Without OpenMP everything here runs on the calling thread. */
#pragma once

#include "stridewise/base/base.h"

enum { SW_MAX_THREADS = 1024 };

/* Does items [begin, end) of a job. `worker` is below the team size and names private scratch. */
typedef void sw_task(void *job, ptrdiff_t begin, ptrdiff_t end, int worker);

/* `most` caps OpenMP's default count; `usable` false keeps this process on one thread. */
void sw_parallel_init(int most, bool usable);

/* OpenMP's release date as yyyymm, or 0 in a build without it. */
int sw_openmp_version(void);

int sw_get_threads(void);
void sw_set_threads(int count);

/* How many threads a job deserves that would take one thread about this long: all, or one. */
int sw_team_for(double nanoseconds);

/* Counts the threads that are inside a call, `change` being 1 or -1. */
void sw_count_callers(int change);

/* For tests: while set, every job gets all threads, however small it is or busy the machine. */
void sw_insist_on_teams(bool insist);

/* Runs items [0, count) on at most `team` threads, in the caller's floating-point environment,
 * which also receives their exception flags. A call made while a team is at work, from inside it or
 * from another thread, runs on the calling thread as worker 0. */
void sw_parallel(int team, ptrdiff_t count, sw_task *task, void *job);
