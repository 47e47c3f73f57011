#include "workers.h"

#include <pthread.h>
#include <sched.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "system.h"

enum {
    /* Processors fetch lines in pairs, so this is how far apart two threads' data must be. */
    APART = 2 * SW_LINE_BYTES,
    /* A spinning thread looks at the clock, and offers its core, once in this many turns. */
    TURNS_PER_CHECK = 256,
    /* A worker that spins for the sake of a call notices its end within this time. */
    SPIN_EXTENSION_NANOSECONDS = 20000,
    /* A worker that takes this many times as long as the caller has probably lost its core. */
    MOST_UNEVEN_SHARE = 4,
    /* The host only starts the others and waits. */
    HOST_STACK_BYTES = 1 << 20,
};

/* The caller moves a seat from IDLE to INVITED. Then either the worker accepts, and the seat is
 * WORKING until the worker makes it IDLE again, or the caller withdraws and makes it IDLE itself.
 * AWAITED is WORKING with the caller asleep. */
enum { IDLE, INVITED, WORKING, AWAITED };

static struct seat {
    _Alignas(APART) atomic_uint state;
    int team;
    sw_work *work; /* NULL tells the worker to leave */
    void *job;
    _Alignas(APART) atomic_uint asleep;
} seats[SW_MAX_THREADS];

static _Alignas(APART) atomic_bool held;
static _Alignas(APART) atomic_int sleepers, granted = SW_MAX_THREADS;
static _Alignas(APART) atomic_int callers;
static _Alignas(APART) atomic_uint threads = 1; /* 0 while the host is starting them */
static atomic_uint dismissed;
static atomic_int caller_cpu;
static sw_crowding crowding;
static pthread_t host;
static size_t worker_stack_bytes;
static int thread_limit = 1;

SW_INLINE void pause_briefly(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Returns whether the state changed before the deadline. A thread that `yields` offers its core
 * to others now and then, and so learns whether anybody else wants it. */
static bool spin_while(atomic_uint *state, unsigned value, int64_t deadline, bool yields) {
    for (;;) {
        for (int turn = 0; turn < TURNS_PER_CHECK; turn++) {
            if (*state != value) return true;
            pause_briefly();
        }
        const int64_t before = sw_now();
        if (before >= deadline) return false;
        if (!yields) continue;
        sched_yield();
        const int64_t now = sw_now();
        sw_note_delay(&crowding, now, now - before);
    }
}

static void wake(struct seat *seat) {
    if (!atomic_exchange(&seat->asleep, false)) return;
    sleepers--;
    sw_wake(&seat->asleep);
}

static void wake_children(int worker, int team) {
    const int first = worker * SW_WAKE_FAN_OUT + 1;
    for (int child = first; child < sw_min(first + SW_WAKE_FAN_OUT, team); child++)
        wake(&seats[child]);
}

static void sleep_until_woken(struct seat *seat) {
    sleepers++;
    atomic_exchange(&seat->asleep, true);
    /* An invitation may have come just before the flag went up. */
    if (seat->state != IDLE) wake(seat);
    sw_sleep_while(&seat->asleep, true);
}

static bool change_state(struct seat *seat, unsigned from, unsigned to) {
    return atomic_compare_exchange_strong(&seat->state, &from, to);
}

/* Spins until `sleep_at`, and for longer while a call is going on, since its next phase is likely
 * to need this worker again. */
static bool is_invited_soon(struct seat *seat, int64_t idle_since, int64_t sleep_at) {
    while (!spin_while(&seat->state, IDLE, sleep_at, true)) {
        if (!callers || sleep_at >= idle_since + SW_MOST_SPIN_NANOSECONDS) return false;
        sleep_at += SPIN_EXTENSION_NANOSECONDS;
    }
    return true;
}

/* A worker's whole life. */
__attribute__((unused)) static void serve(int worker) {
    struct seat *seat = &seats[worker];
    sw_name_thread("stridewise");
    for (int64_t idle_since = 0, sleep_at = 0;;) {
        if (!is_invited_soon(seat, idle_since, sleep_at)) {
            sleep_until_woken(seat);
            /* The system often wakes a thread on the waker's CPU, where it would be no help. */
            const int cpu = sw_current_cpu();
            if (cpu >= 0 && cpu == caller_cpu) sw_leave_cpu(cpu);
            idle_since = sw_now();
            sleep_at = sw_spin_deadline(idle_since, 0, 0);
        }
        if (!change_state(seat, INVITED, WORKING)) continue;
        const int64_t start = sw_now();
        sw_work *work = seat->work;
        wake_children(worker, seat->team);
        if (work) work(seat->job, worker);
        if (atomic_exchange(&seat->state, IDLE) == AWAITED) sw_wake(&seat->state);
        if (!work) return;
        idle_since = sw_now();
        sleep_at = sw_spin_deadline(idle_since, idle_since - start, sw_max(0, sleep_at - start));
    }
}

/* Children are invited before their parents, so whoever is woken finds an invitation. */
static void invite(int team, sw_work *work, void *job) {
    atomic_store_explicit(&caller_cpu, sw_current_cpu(), memory_order_relaxed);
    for (int worker = team - 1; worker > 0; worker--) {
        struct seat *seat = &seats[worker];
        seat->team = team;
        seat->work = work;
        seat->job = job;
        atomic_store_explicit(&seat->state, INVITED, memory_order_release);
    }
    wake_children(0, team);
}

/* Waits for a worker, once the caller has done its own part between `start` and `end`. Sleeping
 * frees the caller's core for a worker that has lost its own. */
static void await_worker(struct seat *seat, int64_t start, int64_t end) {
    while (seat->state == INVITED) sched_yield();
    if (spin_while(&seat->state, WORKING, sw_spin_deadline(end, end - start, 0), false)) return;
    const int64_t asleep_at = sw_now();
    if (change_state(seat, WORKING, AWAITED)) sw_sleep_while(&seat->state, AWAITED);
    const int64_t now = sw_now();
    sw_note_delay(&crowding, now, now - asleep_at - MOST_UNEVEN_SHARE * (end - start));
}

void sw_workers_run(int team, sw_work *work, void *job, bool everyone) {
    invite(team, work, job);
    const int64_t start = sw_now();
    work(job, 0);
    for (int worker = 1; worker < team && !everyone; worker++)
        if (seats[worker].state == INVITED) change_state(&seats[worker], INVITED, IDLE);
    const int64_t end = sw_now();
    for (int worker = 1; worker < team; worker++) await_worker(&seats[worker], start, end);
}

static void announce(atomic_uint *word, unsigned value) {
    *word = value;
    sw_wake(word);
}

#ifdef _OPENMP

int sw_openmp_version(void) { return _OPENMP; }
int sw_count_cpus(void) { return omp_get_num_procs(); }
static int openmp_limit(void) { return omp_get_thread_limit(); }

/* OpenMP keeps settings and a pool for each thread that opens a region. The host's are ours alone,
 * and in a forked child they are new, whatever the parent was doing. */
static void host_region(int team) {
    omp_set_dynamic(false);
#pragma omp parallel num_threads(team)
    if (omp_get_thread_num()) {
        serve(omp_get_thread_num());
    } else {
        announce(&threads, (unsigned)omp_get_num_threads());
        if (omp_get_num_threads() > 1) sw_sleep_while(&dismissed, false);
    }
    omp_pause_resource_all(omp_pause_soft); /* waits until libgomp's threads have ended */
}

#else

int sw_openmp_version(void) { return 0; }
int sw_count_cpus(void) { return 1; }
static int openmp_limit(void) { return 1; }
static void host_region(int team) { announce(&threads, 1); }

#endif

/* OpenMP ends the process if it cannot create a thread, so the host first tries for one more than
 * it needs. If threads are scarce it takes half, and leaves the others to the program. */
static void *run_host(void *argument) {
    const int wanted = (int)(intptr_t)argument;
    const int possible = sw_try_threads(wanted, worker_stack_bytes);
    host_region(possible == wanted ? wanted : 1 + possible / 2);
    return NULL;
}

static bool start_host(int wanted) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HOST_STACK_BYTES);
    const bool started = !pthread_create(&host, &attributes, run_host, (void *)(intptr_t)wanted);
    pthread_attr_destroy(&attributes);
    return started;
}

static void stop_host(void) {
    invite((int)threads, NULL, NULL);
    announce(&dismissed, true);
    pthread_join(host, NULL);
    dismissed = false;
    threads = 1;
}

int sw_workers_start(int wanted) {
    if ((int)threads >= wanted) return (int)threads;
    if (threads > 1) stop_host();
    threads = 0;
    if (start_host(wanted)) {
        sw_sleep_while(&threads, 0);
        if (threads == 1) stop_host();
    } else {
        threads = 1;
    }
    if ((int)threads < wanted) granted = (int)threads;
    return (int)threads;
}

void sw_workers_dismiss(void) {
    if (!sw_workers_acquire()) return;
    if (threads > 1) stop_host();
    sw_workers_release();
}

bool sw_workers_acquire(void) { return !atomic_exchange(&held, true); }
void sw_workers_release(void) { atomic_store_explicit(&held, false, memory_order_release); }
bool sw_workers_held(void) { return held; }
const sw_crowding *sw_workers_crowding(void) { return &crowding; }
int sw_workers_awake(void) { return (int)sw_max(1, (int)threads - sleepers); }

int sw_workers_callers(void) { return callers; }
void sw_workers_count_callers(int change) { callers += change; }

int sw_workers_limit(void) { return (int)sw_min(thread_limit, granted); }
void sw_workers_forget_refusal(void) { granted = SW_MAX_THREADS; }

/* A fork copies only the thread that calls it. */
static void forget_workers(void) {
    if (threads != 1 || held) memset(seats, 0, sizeof seats);
    threads = 1;
    sleepers = 0;
    callers = 0;
    dismissed = false;
    held = false;
}

void sw_workers_init(size_t stack_bytes) {
    worker_stack_bytes = stack_bytes;
    thread_limit = openmp_limit();
    pthread_atfork(NULL, NULL, forget_workers);
}
