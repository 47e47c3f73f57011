/* Decides how many threads are worth using right now, and how long an idle one spins. All times
 * are in nanoseconds. Nothing here reads a clock, so tests can supply their own. */
#pragma once

#include <stdatomic.h>

#include "stridewise/base/base.h"

enum {
    /* Handing a job to a spinning worker and collecting it costs a good part of this, so each
     * member of a team must get at least this much work. */
    SW_LEAST_SHARE_NANOSECONDS = 4000,
    /* Each member of a team adds about this much to a call that has several phases. */
    SW_NANOSECONDS_PER_MEMBER = 800,
    /* A worker takes some tens of microseconds to wake, and then spins for as long again. */
    SW_WORK_PER_WAKE_NANOSECONDS = 80000,
    /* The least time that an idle thread spins. It spans the gaps between calls in a loop. */
    SW_LEAST_SPIN_NANOSECONDS = 50000,
    /* Beside a longer gap, the time that it takes to wake does not matter. */
    SW_MOST_SPIN_NANOSECONDS = 500000,
    /* A thread may spin for one part in this many of the time that it has worked. */
    SW_WORK_PER_SPIN = 8,
};

/* Zero is a valid start. Callers may share one without a lock, since a lost update does no harm. */
typedef struct {
    _Atomic int64_t asked_at;
    _Atomic int64_t backlog; /* recent work that sleeping workers could have helped with */
} sw_pacing;

/* The best team for a job of this length, out of `threads` that are all awake. */
int sw_useful_team(double nanoseconds, int threads);

/* The team for a job, out of `threads`, when `awake` of them need no waking. */
int sw_paced_team(sw_pacing *pacing, int64_t now, double nanoseconds, int threads, int awake);

/* Counts the threads that have lately had to wait for a core. Zero is a valid start. */
typedef struct {
    _Atomic int64_t noted_at, lasts, threads;
} sw_crowding;

/* Tells of a thread that was ready to run but made no progress for `delay`. */
void sw_note_delay(sw_crowding *crowding, int64_t now, int64_t delay);

/* How many threads a job of this length should do without, since their cores are taken. */
int sw_crowded_threads(const sw_crowding *crowding, int64_t now, double nanoseconds);

/* When a thread that has just `worked` stops spinning and sleeps. It earns the time to spin by
 * working, and keeps what was `unspent` last time, so spinning adds little to the CPU time. */
SW_INLINE int64_t sw_spin_deadline(int64_t now, int64_t worked, int64_t unspent) {
    const int64_t earned = worked / SW_WORK_PER_SPIN + unspent;
    return now + sw_clamp(earned, SW_LEAST_SPIN_NANOSECONDS, SW_MOST_SPIN_NANOSECONDS);
}
