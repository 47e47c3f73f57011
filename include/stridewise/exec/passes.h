/* The executor for a job of several passes, whose scratch depends on how many threads work. */
#pragma once

#include "stridewise/base/base.h"
#include "stridewise/runtime/team.h"

/* Does the whole job on the calling thread, which may share each pass among `team` threads. */
typedef sw_status sw_passes(void *job, int team);

/* The job would take one thread about `nanoseconds`. */
SW_INLINE sw_status sw_run_passes(double nanoseconds, sw_passes *passes, void *job) {
    return passes(job, sw_team_for(nanoseconds));
}
