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
    /* A worker that wakes on the caller's core costs a time slice once, which is forgiven. */
    TIME_SLICE = 4 * MILLISECOND,
    MOST_DEBT = 3 * TIME_SLICE / 2,
    /* A debt is paid by a spell on one thread, which grows while teams keep losing. */
    SHORTEST_SPELL = 16 * MILLISECOND,
    LONGEST_SPELL = 1000 * MILLISECOND,
    SPELL_GROWTH = 4,
};

static _Atomic int64_t last_wanted, serial_until;
static int64_t credit, spell;

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

bool sw_pacing_allows(double nanoseconds) {
    int64_t now = sw_now();
    /* A call that follows close on another is part of a loop, which repays one wake-up. */
    bool in_a_loop = now - atomic_exchange(&last_wanted, now) < AWAKE_FOR;
    return now >= serial_until && (in_a_loop || nanoseconds >= WORTH_WAKING);
}

/* How long this thread has waited for a core lately, or 0 if it has slept of its own accord too.
 * Asking takes system calls, so it is done once a time slice. */
static int64_t time_without_core(int64_t now) {
    static _Thread_local int64_t asked_at, ran, sleeps = -1;
    if (now - asked_at < TIME_SLICE) return 0;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    int64_t running = read_clock(CLOCK_THREAD_CPUTIME_ID);
    int64_t waited = usage.ru_nvcsw == sleeps ? (now - asked_at) - (running - ran) : 0;
    asked_at = now;
    ran = running;
    sleeps = usage.ru_nvcsw;
    return sw_max(0, waited);
}

void sw_pacing_record(int64_t start, double alone) {
    int64_t now = sw_now();
    atomic_store_explicit(&last_wanted, now, memory_order_relaxed);
    /* Such a wait makes `alone` look longer than it is, and means that spinning workers are in the
     * way of other processes. */
    credit += (int64_t)alone - (now - start) - 2 * time_without_core(now);
    if (credit >= MOST_CREDIT) {
        credit = MOST_CREDIT;
        spell = 0;
    } else if (credit < -MOST_DEBT) {
        credit = 0;
        spell = sw_clamp(spell * SPELL_GROWTH, SHORTEST_SPELL, LONGEST_SPELL);
        serial_until = now + spell;
    }
}
