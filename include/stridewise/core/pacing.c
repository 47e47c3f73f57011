#define _GNU_SOURCE /* RUSAGE_THREAD */

#include "pacing.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    /* Idle workers spin for at least this long before they sleep. */
    AWAKE_FOR = 1 * MILLISECOND,
    /* A job this long repays waking them. */
    WORTH_WAKING = 150 * MICROSECOND,
    /* Time that teams have saved is set against time they lose, up to this much, so that one
     * hiccup on a quiet machine changes nothing. */
    MOST_CREDIT = 10 * MILLISECOND,
    /* More than waking or creating workers costs, and less than a scheduler's time slice. */
    MOST_DEBT = 1 * MILLISECOND,
    /* A debt is paid by a spell on one thread, which grows while teams keep losing. */
    SHORTEST_SPELL = 8 * MILLISECOND,
    LONGEST_SPELL = 1000 * MILLISECOND,
    SPELL_GROWTH = 4,
    /* When the caller is pushed off its core, another process waits while our workers spin. */
    TIME_SLICE = 4 * MILLISECOND,
};

static _Atomic int64_t last_wanted, serial_until;
static int64_t credit, spell;

int64_t sw_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

bool sw_pacing_allows(double nanoseconds) {
    int64_t now = sw_now();
    /* A call that follows close on another is part of a loop, which repays one wake-up. */
    bool in_a_loop = now - atomic_exchange(&last_wanted, now) < AWAKE_FOR;
    return now >= serial_until && (in_a_loop || nanoseconds >= WORTH_WAKING);
}

/* How often this thread has lost its core in the current stretch of calls. Asking takes a system
 * call, so it is done once a time slice. */
static int64_t preemptions(int64_t start, int64_t now) {
    static _Thread_local int64_t asked_at, known;
    if (now - asked_at < TIME_SLICE) return 0;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    int64_t recent = start - asked_at < 4 * TIME_SLICE ? usage.ru_nivcsw - known : 0;
    asked_at = now;
    known = usage.ru_nivcsw;
    return recent;
}

void sw_pacing_record(int64_t start, double alone) {
    int64_t now = sw_now();
    atomic_store_explicit(&last_wanted, now, memory_order_relaxed);
    credit += (int64_t)alone - (now - start) - preemptions(start, now) * TIME_SLICE;
    if (credit >= MOST_CREDIT) {
        credit = MOST_CREDIT;
        spell = 0;
    } else if (credit < -MOST_DEBT) {
        credit = 0;
        spell = sw_clamp(spell * SPELL_GROWTH, SHORTEST_SPELL, LONGEST_SPELL);
        serial_until = now + spell;
    }
}
