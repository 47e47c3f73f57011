#include "runs.h"

#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum { NEGATIVE = -1, TOO_LARGE = -2 };

static const double NANOSECONDS_PER_LENGTH = 0.2;

/* Summing the halves of the lengths apart cannot overflow, and needs no branch. */
static ptrdiff_t sum_of(const int64_t *lengths, ptrdiff_t count) {
    uint64_t low = 0, high = 0, bits = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t length = (uint64_t)lengths[i];
        low += (uint32_t)length;
        high += length >> 32;
        bits |= length;
    }
    __int128 sum = ((__int128)high << 32) + low;
    return bits >> 63 ? NEGATIVE : sum > PTRDIFF_MAX ? TOO_LARGE : (ptrdiff_t)sum;
}

static void sum_stretches(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    sw_runs *runs = argument;
    for (ptrdiff_t m = begin; m < end; m++) {
        ptrdiff_t first = m * SW_RUNS_PER_MARK;
        runs->marks[m] =
            sum_of(runs->lengths + first, sw_min(SW_RUNS_PER_MARK, runs->count - first));
    }
}

sw_status sw_runs_init(sw_runs *runs, const int64_t *lengths, ptrdiff_t count) {
    ptrdiff_t stretches = sw_ceil_div(count, SW_RUNS_PER_MARK);
    *runs = (sw_runs){lengths, count, 0, sw_allocate((size_t)(stretches + 1) * sizeof(ptrdiff_t))};
    if (!runs->marks) return SW_NO_MEMORY;
    sw_parallel(sw_team_for((double)count * NANOSECONDS_PER_LENGTH), stretches, sum_stretches,
                runs);
    for (ptrdiff_t m = 0; m < stretches; m++) {
        ptrdiff_t sum = runs->marks[m];
        runs->marks[m] = runs->total;
        if (sum == NEGATIVE) return SW_NEGATIVE_COUNT;
        if (sum == TOO_LARGE || __builtin_add_overflow(runs->total, sum, &runs->total))
            return SW_TOO_LARGE;
    }
    runs->marks[stretches] = runs->total;
    return SW_OK;
}

void sw_runs_free(sw_runs *runs) { sw_free(runs->marks); }

ptrdiff_t sw_runs_find(const sw_runs *runs, ptrdiff_t position, ptrdiff_t *left) {
    ptrdiff_t low = 0, high = position ? sw_ceil_div(runs->count, SW_RUNS_PER_MARK) : 0;
    while (high - low > 1) {
        ptrdiff_t middle = (low + high) / 2;
        *(runs->marks[middle] <= position ? &low : &high) = middle;
    }
    ptrdiff_t run = low * SW_RUNS_PER_MARK;
    *left = runs->marks[low] - position + runs->lengths[run];
    while (*left <= 0 && run + 1 < runs->count) *left += runs->lengths[++run];
    return run;
}
