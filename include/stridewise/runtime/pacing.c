#include "pacing.h"

/* The backlog drains at this fraction of the speed of the clock. So it grows in a loop that spends
 * a larger part of its time in our calls, and never under calls that come now and then. */
enum { DRAIN_DIVISOR = 4 };

#define LOAD(field) atomic_load_explicit(&pacing->field, memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&pacing->field, value, memory_order_relaxed)

/* Each worker that is woken must be paid for with work: by one long job, or by many short ones. */
int sw_paced_team(sw_pacing *pacing, int64_t now, double nanoseconds, int wanted, int awake) {
    const int64_t drained = sw_max(0, now - LOAD(asked_at)) / DRAIN_DIVISOR;
    const double work = (double)sw_max(0, LOAD(backlog) - drained) + nanoseconds;
    const double affordable = work / SW_WORK_PER_WAKE_NANOSECONDS;
    STORE(asked_at, now);
    if (awake + affordable >= wanted) {
        STORE(backlog, 0);
        return wanted;
    }
    const int woken = (int)affordable;
    STORE(backlog, (int64_t)work - (int64_t)woken * SW_WORK_PER_WAKE_NANOSECONDS);
    return awake + woken;
}
