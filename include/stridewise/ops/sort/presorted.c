/* Rows that are in order already, or are but for a few items at their ends, as when new rows are
 * appended to a sorted table. The long part is called the run, and the others the strays. The
 * strays are sorted by themselves, a binary search finds their places, and the run fills the
 * gaps. */
#include <stdatomic.h>

#include "refine.h"
#include "row.h"
#include "stridewise/ops/index/gather.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* Random keys both rise and fall within so few. */
    FIRST_LOOK_ITEMS = 33,
    /* The ends of the run are found to within so many items. */
    STRETCH_ITEMS = 512,
    /* With more strays than this share of the row, searching costs as much as sorting it all. */
    STRAY_DIVISOR = 24,
};

typedef struct {
    const sw_rows *row;
    int breaks; /* the trends that end the run */
    atomic_ptrdiff_t begin, end;
} run_job;

static ptrdiff_t strays_beside(const run_job *job) {
    return job->row->count - (job->end - job->begin);
}

/* The run is the one through the middle of the row. Each stretch with a break moves an end of
 * it. */
static void narrow_run(void *argument, ptrdiff_t stretch, ptrdiff_t last, int worker) {
    run_job *job = argument;
    const sw_rows *row = job->row;
    for (; stretch < last && strays_beside(job) <= row->count / STRAY_DIVISOR; stretch++) {
        const ptrdiff_t begin = stretch * STRETCH_ITEMS,
                        end = sw_min(begin + STRETCH_ITEMS + 1, row->count);
        const char *items = row->items + begin * row->order->width;
        if (!(sw_words(row->order->width)->trend(items, end - begin, row->order) & job->breaks))
            continue;
        if (begin < row->count / 2)
            for (ptrdiff_t seen = job->begin; end > seen;)
                atomic_compare_exchange_weak(&job->begin, &seen, end);
        else
            for (ptrdiff_t seen = job->end; begin < seen;)
                atomic_compare_exchange_weak(&job->end, &seen, begin);
    }
}

typedef struct {
    const sw_rows *row;
    sw_column column;
    int64_t run_begin, run_length;
    int64_t first, step; /* the index of the run's least item, and from there to the next */
    ptrdiff_t strays;
    int64_t *stray_indices, *stray_places; /* in the order of the result */
    int64_t *indices;
    char *values;
} merge_job;

/* Many searches go in step, so that their cache misses overlap. */
static void place_strays(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const merge_job *job = argument;
    for (ptrdiff_t count; (count = sw_min(SW_LOADED_KEYS, end - begin)); begin += count) {
        const int64_t *strays = job->stray_indices + begin;
        int64_t *before = job->stray_places + begin; /* how many of the run go first */
        int64_t keys[SW_LOADED_KEYS], probes[SW_LOADED_KEYS], probed[SW_LOADED_KEYS];
        sw_load_numbers(keys, &job->column, strays, -1, count);
        memset(before, 0, (size_t)count * sizeof *before);
        for (int64_t left = job->run_length + 1; left > 1; left -= left / 2) {
            for (ptrdiff_t i = 0; i < count; i++)
                probes[i] = job->first + (before[i] + left / 2 - 1) * job->step;
            sw_load_numbers(probed, &job->column, probes, -1, count);
            for (ptrdiff_t i = 0; i < count; i++) {
                const bool goes_first =
                    (probed[i] < keys[i]) | ((probed[i] == keys[i]) & (strays[i] > job->run_begin));
                before[i] += goes_first * (left / 2);
            }
        }
        for (ptrdiff_t i = 0; i < count; i++) before[i] += begin + i;
    }
}

static void write_ramp(int64_t *indices, int64_t index, int64_t step, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++, index += step) indices[i] = index;
}

/* Writes `count` items of the row, from `index` on by `step`, to the result from `place` on. */
static void emit(const merge_job *job, ptrdiff_t place, int64_t index, int64_t step,
                 ptrdiff_t count) {
    const ptrdiff_t width = job->row->order->width;
    if (job->indices) {
        write_ramp(job->indices + place, index, step, count);
    } else if (step == 1) {
        memcpy(job->values + place * width, job->row->items + index * width,
               (size_t)(count * width));
    } else {
        for (ptrdiff_t some; (some = sw_min(count, SW_LOADED_KEYS));
             count -= some, place += some, index -= some) {
            int64_t indices[SW_LOADED_KEYS];
            write_ramp(indices, index, step, some);
            sw_gather_items(job->values + place * width, job->row->items, some, width, indices,
                            some);
        }
    }
}

static void merge(void *argument, ptrdiff_t place, ptrdiff_t end, int worker) {
    const merge_job *job = argument;
    ptrdiff_t stray = 0;
    for (ptrdiff_t left = job->strays + 1; left > 1; left -= left / 2)
        stray += job->stray_places[stray + left / 2 - 1] < place ? left / 2 : 0;
    for (; place < end; stray++) {
        /* The clamps matter only if another thread has changed the keys. */
        const ptrdiff_t gap_end =
            stray < job->strays ? sw_clamp(job->stray_places[stray], place, end) : end;
        const ptrdiff_t gap = sw_min(gap_end - place, job->run_length);
        const ptrdiff_t used = sw_clamp(place - stray, 0, job->run_length - gap);
        emit(job, place, job->first + used * job->step, job->step, gap);
        if ((place += gap) < end)
            emit(job, place++, stray < job->strays ? job->stray_indices[stray] : 0, 1, 1);
    }
}

/* A run that falls must do so strictly, since reversing it would reverse its ties too. */
bool sw_merge_presorted(int64_t *indices, char *values, const sw_rows *row, ptrdiff_t wanted) {
    const sw_order *order = row->order;
    const char *middle = row->items + (row->count - FIRST_LOOK_ITEMS) / 2 * order->width;
    const int trend = sw_words(order->width)->trend(middle, FIRST_LOOK_ITEMS, order);
    const bool falls = trend & SW_FALLS;
    if (falls && trend != SW_FALLS) return false;
    run_job run = {row, falls ? SW_RISES | SW_TIES : SW_FALLS, 0, row->count};
    sw_parallel(row->team, sw_ceil_div(row->count - 1, STRETCH_ITEMS), narrow_run, &run);
    const ptrdiff_t begin = run.begin, end = run.end, strays = strays_beside(&run);
    if (strays > row->count / STRAY_DIVISOR) return false;

    merge_job job = {row,
                     sw_dense_column(row->items, order),
                     begin,
                     end - begin,
                     .first = falls ? end - 1 : begin,
                     .step = falls ? -1 : 1,
                     .strays = strays,
                     .indices = indices,
                     .values = values};
    if (strays) {
        job.stray_indices = sw_allocate(2 * (size_t)strays * sizeof(int64_t));
        if (!job.stray_indices) return false;
        job.stray_places = job.stray_indices + strays;
        write_ramp(job.stray_indices, 0, 1, begin);
        write_ramp(job.stray_indices + begin, end, 1, strays - begin);
        const sw_table table = {&job.column, &job.column + 1, sw_index_bits(row->count)};
        sw_order_indices(job.stray_indices, strays, strays, &table, row->team);
        sw_parallel(row->team, strays, place_strays, &job);
    }
    sw_parallel(row->team, wanted, merge, &job);
    sw_free(job.stray_indices);
    return true;
}
