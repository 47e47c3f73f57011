/* Runs a job on a team of threads. Without OpenMP every team is the calling thread alone. */
#pragma once

#include "workers.h"

/* Does items [begin, end) of a job. `worker` is below the team size and names private scratch. */
typedef void sw_task(void *job, ptrdiff_t begin, ptrdiff_t end, int worker);

/* How many threads a job deserves that would take one thread about this long: from 1 up to
 * sw_get_threads(). The answer also depends on what else is running, so no result may. */
int sw_team_for(double nanoseconds);

/* Whether sw_team_for could give such a job more than one thread. */
bool sw_may_want_team(double nanoseconds);

/* Runs items [0, count) on at most `team` threads, in the caller's floating-point environment,
 * which also receives their exception flags. Any member may do any of the items, or none, so a
 * task must never wait for another. A call made while a team is at work, from inside it or from
 * another thread, runs on the calling thread as worker 0. */
void sw_parallel(int team, ptrdiff_t count, sw_task *task, void *job);

/* The most threads that a call from this thread may use. */
int sw_get_threads(void);

/* Sets that number for the whole process, or for the calling thread. The second is exported,
 * because threadpoolctl recognises a library by a symbol. */
void sw_set_threads(int count);
__attribute__((visibility("default"))) void sw_set_threads_of_caller(int count);

/* Counts the threads that are inside a call, `change` being 1 or -1. */
void sw_count_callers(int change);

/* For tests: while set, every job gets all threads however small it is, and each does a part. */
void sw_insist_on_teams(bool insist);
