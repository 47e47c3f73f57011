/* The simplest executor: a loop over a range of units, none of which depends on another. */
#pragma once

#include "stridewise/runtime/team.h"

/* Shares `count` units among as many threads as the job deserves, which would take one thread about
 * `nanoseconds`. */
SW_INLINE void sw_for_range(double nanoseconds, ptrdiff_t count, sw_task *task, void *job) {
    sw_parallel(sw_team_for(nanoseconds), count, task, job);
}
