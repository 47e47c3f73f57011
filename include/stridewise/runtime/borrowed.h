/* Runs a job on another library's OpenMP threads. PyTorch's threads spin for milliseconds after
 * each of its operations, so between two of those they have the cores, and our workers do not. */
#pragma once

#include "workers.h"

/* GOMP_parallel, the function by which libgomp starts a region. */
typedef void sw_gomp_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

/* Lends the calling thread's pool of `size` threads, until this is called with a size of 0. */
void sw_borrow_team(sw_gomp_parallel *parallel, int size);

/* The size of the pool that the calling thread has lent, or 0. */
int sw_borrowed_size(void);

/* Calls `work` as worker 0 on the calling thread, and on up to `team` - 1 borrowed threads. */
void sw_borrowed_run(int team, sw_work *work, void *job);
