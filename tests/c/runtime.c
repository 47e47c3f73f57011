/* Checks pacing against a fake clock, and the workers and the memory pool under real threads. */
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "stridewise/runtime/borrowed.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/pacing.h"
#include "stridewise/runtime/team.h"

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SECOND = 1000 * MILLISECOND };

/* How many of 100 equal jobs, one every `period`, wake a worker that is always asleep. */
static int count_wakes(int64_t job, int64_t period) {
    sw_pacing pacing = {0};
    int wakes = 0;
    for (int i = 0; i < 100; i++)
        wakes += sw_paced_team(&pacing, SECOND + i * period, (double)job, 2, 1) - 1;
    return wakes;
}

static void check_team_sizes(void) {
    CHECK(sw_useful_team(0, 64) == 1 && sw_useful_team(7 * MICROSECOND, 64) == 1);
    CHECK(sw_useful_team(80 * MICROSECOND, 64) == 10 && sw_useful_team(1e300, 64) == 64);

    /* A rare short job wakes nobody. A loop of them does, though not at every turn. */
    CHECK(count_wakes(20 * MICROSECOND, 10 * MILLISECOND) == 0);
    CHECK(count_wakes(20 * MICROSECOND, 100 * MICROSECOND) == 0);
    CHECK(count_wakes(20 * MICROSECOND, 24 * MICROSECOND) == 16);
    CHECK(count_wakes(200 * MICROSECOND, 10 * MILLISECOND) == 100);

    sw_pacing pacing = {0};
    CHECK(sw_paced_team(&pacing, SECOND, 400 * MICROSECOND, 64, 1) == 6);
    CHECK(sw_paced_team(&pacing, SECOND + 100 * MICROSECOND, 400 * MICROSECOND, 64, 6) == 11);
    CHECK(sw_paced_team(&pacing, 2 * SECOND, 80 * MICROSECOND, 64, 64) == 10);
    /* A long job wakes everybody, and leaves nothing for a later short one to spend. */
    CHECK(sw_paced_team(&pacing, 3 * (int64_t)SECOND, 1e300, 64, 1) == 64);
    CHECK(sw_paced_team(&pacing, 3 * (int64_t)SECOND + MILLISECOND, 40 * MICROSECOND, 10, 1) == 1);
}

static void check_crowding(void) {
    sw_crowding crowding = {0};
    sw_note_delay(&crowding, SECOND, 100 * MICROSECOND);
    CHECK(sw_crowded_threads(&crowding, SECOND, MILLISECOND) == 0);
    /* A lone delay is soon forgiven, and the next ones are not. */
    sw_note_delay(&crowding, SECOND - 10 * MILLISECOND, 4 * MILLISECOND);
    CHECK(sw_crowded_threads(&crowding, SECOND - 9 * MILLISECOND, MILLISECOND) == 1);
    CHECK(sw_crowded_threads(&crowding, SECOND - 5 * MILLISECOND, MILLISECOND) == 0);
    sw_note_delay(&crowding, SECOND, 4 * MILLISECOND);
    sw_note_delay(&crowding, SECOND + 5 * MILLISECOND, 4 * MILLISECOND);
    CHECK(sw_crowded_threads(&crowding, SECOND + 30 * MILLISECOND, MILLISECOND) == 2);
    CHECK(sw_crowded_threads(&crowding, SECOND + 30 * MILLISECOND, 100 * MILLISECOND) == 0);
    CHECK(sw_crowded_threads(&crowding, SECOND + 50 * MILLISECOND, MILLISECOND) == 0);
    sw_note_delay(&crowding, SECOND + 60 * MILLISECOND, 4 * MILLISECOND);
    CHECK(sw_crowded_threads(&crowding, SECOND + 60 * MILLISECOND, MILLISECOND) == 1);
}

static void check_spin_times(void) {
    CHECK(sw_spin_deadline(SECOND, 0, -MILLISECOND) == SECOND + 50 * MICROSECOND);
    CHECK(sw_spin_deadline(SECOND, 800 * MICROSECOND, 0) == SECOND + 100 * MICROSECOND);
    CHECK(sw_spin_deadline(SECOND, 8 * MICROSECOND, 90 * MICROSECOND) == SECOND + 91 * MICROSECOND);
    CHECK(sw_spin_deadline(SECOND, SECOND, 0) == SECOND + 500 * MICROSECOND);
}

enum { JOB_ITEMS = 500, LARGEST_TEAM = 7, CALLERS = 3, JOBS = 300 };

/* Nothing here is atomic, so ThreadSanitizer reports any hand-over that fails to order it. */
typedef struct {
    int team, visits[JOB_ITEMS], items_done_by[LARGEST_TEAM];
} tally;

static void visit_nested(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    for (int *visits = argument; begin < end; begin++) visits[begin]++;
}

static void visit(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    tally *job = argument;
    CHECK(worker < job->team && begin < end);
    job->items_done_by[worker] += (int)(end - begin);
    sw_parallel(2, end - begin, visit_nested, job->visits + begin);
    if (begin % 97 == 1) usleep(200); /* long enough for the others to fall asleep */
}

static tally run_job(int team, int count) {
    tally job = {.team = team};
    sw_parallel(team, count, visit, &job);
    for (int i = 0; i < JOB_ITEMS; i++) CHECK(job.visits[i] == (i < count));
    return job;
}

static void *call_repeatedly(void *argument) {
    unsigned seed = (unsigned)(uintptr_t)argument;
    for (int i = 0; i < JOBS; i++) {
        run_job(1 + rand_r(&seed) % LARGEST_TEAM, rand_r(&seed) % JOB_ITEMS);
        if (i % 50 == 49) sw_workers_dismiss();

        const size_t bytes = (size_t)SW_LEAST_KEPT_BYTES << rand_r(&seed) % 4;
        unsigned *block = sw_allocate(bytes), *middle = block + bytes / 2 / sizeof *block;
        *middle = seed;
        CHECK(sw_team_for(SECOND) <= LARGEST_TEAM && *middle == seed);
        sw_free(block);
    }
    return NULL;
}

static void check_callers_at_once(void) {
    pthread_t callers[CALLERS];
    for (uintptr_t i = 0; i < CALLERS; i++)
        CHECK(!pthread_create(&callers[i], NULL, call_repeatedly, (void *)i));
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    call_repeatedly(NULL);
}

static void divide_on_last_worker(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    CHECK(fegetround() == FE_UPWARD);
    if (worker == LARGEST_TEAM - 1) *(double *)argument = 1 / *(double *)argument;
}

static void check_whole_teams(void) {
    sw_insist_on_teams(true);
    const tally job = run_job(LARGEST_TEAM, JOB_ITEMS);
    for (int worker = 0; worker < LARGEST_TEAM; worker++) CHECK(job.items_done_by[worker] > 0);

    double zero = 0;
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    sw_parallel(LARGEST_TEAM, LARGEST_TEAM, divide_on_last_worker, &zero);
    fesetround(FE_TONEAREST);
    CHECK(fetestexcept(FE_DIVBYZERO));
    sw_insist_on_teams(false);
}

typedef struct {
    void (*body)(void *);
    void *data;
} region;

static void *run_body(void *argument) {
    const region *lent = argument;
    lent->body(lent->data);
    CHECK(fegetround() == FE_TONEAREST);
    return NULL;
}

/* Stands in for libgomp. The caller comes last, so the lent threads find all the work. */
static void lend_threads(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    CHECK(threads == LARGEST_TEAM);
    const int rounding = fegetround();
    fesetround(FE_TONEAREST);
    region lent = {body, data};
    for (unsigned i = 1; i < threads; i++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, run_body, &lent));
        pthread_join(thread, NULL);
    }
    fesetround(rounding);
    body(data);
}

static void check_borrowed_team(void) {
    sw_borrow_team(lend_threads, LARGEST_TEAM);
    fesetround(FE_UPWARD);
    CHECK(run_job(3, JOB_ITEMS).items_done_by[1] == JOB_ITEMS);
    fesetround(FE_TONEAREST);
    sw_borrow_team(NULL, 0);
}

void check_runtime(void) {
    check_team_sizes();
    check_crowding();
    check_spin_times();
    sw_set_threads(LARGEST_TEAM);
    check_callers_at_once();
    check_whole_teams();
    check_borrowed_team();
}
