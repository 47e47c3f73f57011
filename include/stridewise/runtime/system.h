/* All that we ask of the operating system beyond POSIX. Linux and macOS are told apart in system.c
 * and nowhere else. */
#pragma once

#include <stdatomic.h>

#include "stridewise/base/base.h"

/* Nanoseconds on a clock that never runs backwards. */
int64_t sw_now(void);

/* How much of the last level of cache this process can count on. */
ptrdiff_t sw_cache_bytes(void);

typedef enum {
    SW_PREFER_HUGE_PAGES,
    SW_RECLAIM_IF_SHORT, /* the system may zero the pages, until they are next written */
    SW_RECLAIM_NOW,
} sw_advice;

/* Applies to the pages that lie wholly within the block. It is a hint, and cannot fail. */
void sw_advise(void *block, size_t bytes, sw_advice advice);

/* Whether the page at this address is in memory, so that touching it will cause no fault. */
bool sw_is_resident(const void *address);

/* Sleeps for as long as `word` holds `value`. Whoever changes it must then call sw_wake. */
void sw_sleep_while(atomic_uint *word, unsigned value);
void sw_wake(atomic_uint *word);

/* Names the calling thread, for debuggers and `top`. */
void sw_name_thread(const char *name);

/* The CPU that the calling thread is running on, or -1 if the system does not say. */
int sw_current_cpu(void);

/* Moves the calling thread to another of the CPUs that it may use, if there is one. */
void sw_leave_cpu(int cpu);

/* How many threads, up to `wanted`, can exist at once with stacks of this size (0 for the default).
 * It finds out by starting them, and they are all gone again when it returns. */
int sw_try_threads(int wanted, size_t stack_bytes);
