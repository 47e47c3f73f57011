#include "borrowed.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>

static _Thread_local struct {
    sw_gomp_parallel *parallel;
    int size;
} pool;

void sw_borrow_team(sw_gomp_parallel *parallel, int size) {
    pool.parallel = parallel;
    pool.size = size;
}

int sw_borrowed_size(void) { return pool.size; }

typedef struct {
    sw_work *work;
    void *job;
    pthread_t caller;
    int team;
    atomic_int helpers;
} borrowed_job;

static void join_job(void *argument) {
    borrowed_job *borrowed = argument;
    const int worker = pthread_equal(pthread_self(), borrowed->caller) ? 0 : ++borrowed->helpers;
    if (worker >= borrowed->team) return;
    /* A job changes its helpers' floating-point environment, and these threads are not ours. */
    fenv_t own;
    if (worker) fegetenv(&own);
    borrowed->work(borrowed->job, worker);
    if (worker) fesetenv(&own);
}

/* The region always has the whole pool, since libgomp would end the threads that it left out. */
void sw_borrowed_run(int team, sw_work *work, void *job) {
    borrowed_job borrowed = {work, job, pthread_self(), .team = team};
    pool.parallel(join_job, &borrowed, (unsigned)pool.size, 0);
}
