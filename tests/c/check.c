/* Runs the checks under each instruction set. An argument sets the number of trials. */
#include "check.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "stridewise/base/dispatch.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum { TRIALS = 300, TRIALS_PER_FAILING_ONE = 5 };

static int trial;

void check(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    printf("%s:%d, trial %d, %s: %s\n", file, line, trial, sw_supported_isa(sw_isa_level), text);
    exit(1);
}

/* The allocation that finds this at zero fails. */
static atomic_long allocations_left = -1;
static int failed_allocations;

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes) { return allocations_left-- == 0 ? NULL : __real_malloc(bytes); }

static struct {
    char *output;
    size_t bytes;
    int count;
    bool may_spoil, has_result;
    int64_t before[MOST_ITEMS], result[MOST_ITEMS];
} attempts;

void start_attempts(const sw_array *output, bool may_spoil) {
    const sw_extent extent = sw_extent_of(output);
    attempts.output = (char *)extent.low;
    attempts.bytes = (size_t)(extent.high - extent.low);
    attempts.may_spoil = may_spoil;
    attempts.count = 0;
    attempts.has_result = false;
    memcpy(attempts.before, attempts.output, attempts.bytes);
    allocations_left = trial % TRIALS_PER_FAILING_ONE ? LONG_MAX : 0;
}

bool needs_another_attempt(sw_status status, const char *text, const char *file, int line) {
    const bool failed = atomic_exchange(&allocations_left, -1) < 0;
    check(status == SW_OK || (failed && status == SW_NO_MEMORY), text, file, line);
    if (status == SW_NO_MEMORY) {
        const bool untouched = !memcmp(attempts.output, attempts.before, attempts.bytes);
        check(untouched || attempts.may_spoil, "a call that failed wrote to its output", file,
              line);
    } else if (attempts.has_result) {
        const bool same = !memcmp(attempts.output, attempts.result, attempts.bytes);
        check(same, "a failed allocation changed the result", file, line);
    } else {
        memcpy(attempts.result, attempts.output, attempts.bytes);
        attempts.has_result = true;
    }
    if (!failed) return false;
    failed_allocations++;
    memcpy(attempts.output, attempts.before, attempts.bytes);
    allocations_left = ++attempts.count;
    return true;
}

int main(int count, char **arguments) {
    const int trials = count > 1 ? atoi(arguments[1]) : TRIALS;
    sw_workers_init(0);
    sw_memory_init(16 * SW_LEAST_KEPT_BYTES, true);
    check_runtime();

    /* With nothing kept, every block comes from malloc, where it can be made to fail. */
    sw_memory_release();
    sw_memory_init(0, true);
    sw_insist_on_teams(true);
    for (int level = 0; sw_supported_isa(level); level++) {
        sw_dispatch_init(level);
        failed_allocations = 0;
        for (trial = 0; trial < trials; trial++) {
            sw_set_threads(1 + trial % 3);
            check_kernels(trial);
        }
        CHECK(failed_allocations > 0);
        printf("%s: passed, with %d failed allocations\n", sw_supported_isa(level),
               failed_allocations);
    }
}
