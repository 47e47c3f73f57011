#define _GNU_SOURCE

#include "system.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

#define RECLAIM_NOW MADV_DONTNEED

/* sysconf would add up the caches of all of a processor's chiplets, though a core uses only one. */
static ptrdiff_t largest_cache(void) {
    ptrdiff_t largest = 0;
    for (int index = 0;; index++) {
        char path[64];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", index);
        FILE *file = fopen(path, "re");
        if (!file) return largest;
        int kilobytes;
        if (fscanf(file, "%d", &kilobytes) == 1)
            largest = sw_max(largest, (ptrdiff_t)kilobytes << 10);
        fclose(file);
    }
}

void sw_sleep_while(atomic_uint *word, unsigned value) {
    while (*word == value) syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL);
}

void sw_wake(atomic_uint *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

void sw_name_thread(const char *name) { pthread_setname_np(pthread_self(), name); }

static long thread_id(void) { return syscall(SYS_gettid); }

/* A thread still counts against the limits for a moment after it has been joined. */
static void wait_until_gone(long id) {
    while (!syscall(SYS_tgkill, getpid(), id, 0)) sched_yield();
}

int sw_current_cpu(void) { return sched_getcpu(); }

void sw_leave_cpu(int cpu) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
    cpu_set_t others = allowed;
    CPU_CLR(cpu, &others);
    if (!sched_setaffinity(0, sizeof others, &others))
        sched_setaffinity(0, sizeof allowed, &allowed);
}

#else /* macOS */

#include <sys/sysctl.h>

/* macOS ignores MADV_DONTNEED on memory that has been written. */
#define RECLAIM_NOW MADV_FREE

/* On Apple silicon the last level is the second, which the fast cores share. */
static ptrdiff_t largest_cache(void) {
    const char *const names[] = {"hw.l3cachesize", "hw.perflevel0.l2cachesize", "hw.l2cachesize"};
    ptrdiff_t largest = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        int64_t bytes = 0;
        size_t length = sizeof bytes;
        if (!sysctlbyname(names[i], &bytes, &length, NULL, 0)) largest = sw_max(largest, bytes);
    }
    return largest;
}

/* There is no public futex, so sleepers wait on condition variables, chosen by their address. */
enum { ROOMS = 61 };

static struct room {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} rooms[ROOMS];

static void empty_rooms(void) {
    for (int i = 0; i < ROOMS; i++)
        rooms[i] = (struct room){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

__attribute__((constructor)) static void prepare_rooms(void) {
    empty_rooms();
    pthread_atfork(NULL, NULL, empty_rooms);
}

static struct room *enter_room(const atomic_uint *word) {
    struct room *room = &rooms[(uintptr_t)word % ROOMS];
    pthread_mutex_lock(&room->lock);
    return room;
}

void sw_sleep_while(atomic_uint *word, unsigned value) {
    struct room *room = enter_room(word);
    while (*word == value) pthread_cond_wait(&room->changed, &room->lock);
    pthread_mutex_unlock(&room->lock);
}

void sw_wake(atomic_uint *word) {
    struct room *room = enter_room(word);
    pthread_cond_broadcast(&room->changed);
    pthread_mutex_unlock(&room->lock);
}

void sw_name_thread(const char *name) { pthread_setname_np(name); }
static long thread_id(void) { return 0; }
static void wait_until_gone(long id) {}
int sw_current_cpu(void) { return -1; }
void sw_leave_cpu(int cpu) {}

#endif

enum {
    /* For systems that do not describe their caches. */
    TYPICAL_CACHE_BYTES = 32 << 20,
    /* A small virtual machine is told of the whole cache of a host that it shares with others. */
    MOST_CACHE_BYTES_PER_CPU = 16 << 20,
};

int64_t sw_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

ptrdiff_t sw_cache_bytes(void) {
    static atomic_ptrdiff_t known;
    if (!known) {
        ptrdiff_t largest = largest_cache(), cpus = sw_max(1, sysconf(_SC_NPROCESSORS_ONLN));
        known = largest ? sw_min(largest, cpus * MOST_CACHE_BYTES_PER_CPU) : TYPICAL_CACHE_BYTES;
    }
    return known;
}

static uintptr_t start_of_page(uintptr_t address) { return address & -(uintptr_t)getpagesize(); }

void sw_advise(void *block, size_t bytes, sw_advice advice) {
    uintptr_t first = start_of_page((uintptr_t)block + (uintptr_t)getpagesize() - 1);
    uintptr_t end = start_of_page((uintptr_t)block + bytes);
    if (end <= first) return;
    if (advice == SW_RECLAIM_IF_SHORT) madvise((void *)first, end - first, MADV_FREE);
    if (advice == SW_RECLAIM_NOW) madvise((void *)first, end - first, RECLAIM_NOW);
#ifdef MADV_HUGEPAGE
    if (advice == SW_PREFER_HUGE_PAGES) madvise((void *)first, end - first, MADV_HUGEPAGE);
#endif
}

bool sw_is_resident(const void *address) {
    unsigned char resident = 0;
    return !mincore((void *)start_of_page((uintptr_t)address), 1, (void *)&resident) &&
           resident & 1;
}

static void *wait_for_release(void *released) {
    sw_sleep_while(released, false);
    return (void *)thread_id();
}

int sw_try_threads(int wanted, size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t threads[wanted];
    atomic_uint released = false;
    int started = 0;
    while (started < wanted &&
           !pthread_create(&threads[started], &attributes, wait_for_release, &released))
        started++;
    pthread_attr_destroy(&attributes);
    released = true;
    sw_wake(&released);
    for (int i = 0; i < started; i++) {
        void *id;
        pthread_join(threads[i], &id);
        wait_until_gone((long)id);
    }
    return started;
}
