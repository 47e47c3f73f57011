#include "pacing.h"

#include <math.h>

enum {
    MILLISECOND = 1000000,
    /* The backlog drains at this fraction of the speed of the clock. So it grows in a loop that
     * spends a larger part of its time in our calls, and never under occasional calls. */
    DRAIN_DIVISOR = 4,
    /* Interrupts take less than this, and another program's turn on a core takes more. */
    LEAST_CROWDED_DELAY = 1 * MILLISECOND,
    /* Finding out whether the cores are still taken may cost such a turn, so it is done rarely. */
    CROWDED_FOR = 40 * MILLISECOND,
    /* A quiet machine has a lone delay now and then. It takes a second one soon after to show that
     * another program is there to stay. */
    DOUBTED_FOR = 2 * MILLISECOND,
    REMEMBERED_FOR = 3 * CROWDED_FOR,
    /* A job that lasts several turns gains even from a core that it has to share. */
    LEAST_JOB_FOR_SHARED_CORES = 10 * MILLISECOND,
};

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* A team of n takes work / n + cost * n, which is least when n is the root of work / cost. */
int sw_useful_team(double nanoseconds, int threads) {
    const double shares = nanoseconds / SW_LEAST_SHARE_NANOSECONDS;
    const double best = fmin(shares, sqrt(nanoseconds / SW_NANOSECONDS_PER_MEMBER));
    return (int)fmax(1, fmin(best, threads));
}

/* Each worker that is woken must be paid for with work: by one long job, or by many short ones. */
int sw_paced_team(sw_pacing *pacing, int64_t now, double nanoseconds, int threads, int awake) {
    const int wanted = sw_useful_team(nanoseconds, threads);
    const int64_t drained = sw_max(0, now - LOAD(pacing->asked_at)) / DRAIN_DIVISOR;
    const double work = (double)sw_max(0, LOAD(pacing->backlog) - drained) + nanoseconds;
    const double affordable = work / SW_WORK_PER_WAKE_NANOSECONDS;
    STORE(pacing->asked_at, now);
    if (awake + affordable >= wanted) {
        STORE(pacing->backlog, 0);
        return wanted;
    }
    const int woken = (int)affordable;
    STORE(pacing->backlog, (int64_t)work - (int64_t)woken * SW_WORK_PER_WAKE_NANOSECONDS);
    return awake + woken;
}

static int lately_crowded(const sw_crowding *crowding, int64_t now) {
    return now - LOAD(crowding->noted_at) < LOAD(crowding->lasts) ? (int)LOAD(crowding->threads)
                                                                  : 0;
}

void sw_note_delay(sw_crowding *crowding, int64_t now, int64_t delay) {
    if (delay < LEAST_CROWDED_DELAY) return;
    const int earlier = lately_crowded(crowding, now);
    STORE(crowding->threads, earlier + 1);
    if (earlier) return;
    STORE(crowding->lasts,
          now - LOAD(crowding->noted_at) < REMEMBERED_FOR ? CROWDED_FOR : DOUBTED_FOR);
    STORE(crowding->noted_at, now);
}

int sw_crowded_threads(const sw_crowding *crowding, int64_t now, double nanoseconds) {
    return nanoseconds < LEAST_JOB_FOR_SHARED_CORES ? lately_crowded(crowding, now) : 0;
}
