/* Argsort as a plain sort: each item becomes a word, a prefix of its key above its index. No two
 * words are equal, so any sort of them is stable. */
#include <stdatomic.h>

#include "parallel_quicksort.h"
#include "row.h"
#include "stridewise/runtime/team.h"

enum {
    /* A smaller sample is enough for the few bits that a narrow word can gain by it. */
    NARROW_SAMPLE = 32,
    /* On a shorter row, looking for a trend costs over a tenth of the sort. */
    LEAST_TREND_ITEMS = 257,
};

static int index_bits_for(ptrdiff_t count) { return sw_bit_length((uint64_t)count - 1); }

/* Sorts the first `wanted` words, and those that may yet take their place once ties are settled.
 * Returns how many that makes. */
static ptrdiff_t sort_wanted(char *words, ptrdiff_t width, const sw_rows *row, ptrdiff_t wanted,
                             bool inexact) {
    sw_sort_words(words, width, row->count, 0, wanted, row->team);
    if (!inexact || wanted == row->count) return wanted;
    char *rest = words + wanted * width;
    int64_t last = width == 4 ? ((int32_t *)rest)[-1] : ((int64_t *)rest)[-1];
    last |= sw_network_length(row->count) - 1;
    ptrdiff_t tied = sw_words(width)->partition(rest, row->count - wanted, last);
    sw_sort_words(rest, width, tied, 0, tied, row->team);
    return wanted + tied;
}

typedef struct {
    sw_prefix_map map;
    bool repeats; /* equal keys are common */
} narrow_plan;

static narrow_plan plan_narrow(const sw_rows *rows) {
    sw_sample sample;
    sw_sample_keys(&sample, rows, NARROW_SAMPLE);
    const int key_bits = 8 * (int)sw_narrow_key_width(rows->order);
    return (narrow_plan){sw_fit_prefixes(&sample, key_bits, 32, index_bits_for(rows->count)),
                         sw_sample_repeats(&sample)};
}

/* Where ties are everywhere, one look at all the items is quicker than a look at each tie. */
SW_NOINLINE bool ties_are_true(const int64_t *indices, const int32_t *words, ptrdiff_t count,
                               const sw_rows *rows, int index_bits) {
    _Alignas(SW_LINE_BYTES) char sorted[SW_BATCH_ITEMS * 8];
    sw_take_rows(sorted, rows, indices, rows->count, sw_min(count, rows->count));
    return sw_words(rows->order->width)->ties_are_true(words, sorted, count, index_bits);
}

/* Rows of a batch or less, in 32-bit words. Twice as many fit a vector, which more than pays for
 * the ties among their short prefixes. Several rows must each fit a network. */
SW_NOINLINE void argsort_narrow(int64_t *indices, const sw_rows *rows, ptrdiff_t wanted,
                                const narrow_plan *plan) {
    const sw_prefix_map *map = &plan->map;
    enum { ROOM = SW_BATCH_ITEMS + SW_SORT_SLACK_BYTES / 4 };
    _Alignas(SW_LINE_BYTES) int32_t words[ROOM], padded[ROOM];
    const sw_word_loops *loops = sw_words(4);
    const ptrdiff_t count = rows->count;
    const bool fits_network = count <= loops->network_words;
    const ptrdiff_t pitch = fits_network ? sw_network_length(count) : count;
    ptrdiff_t items = rows->rows * count;
    /* Memory is asked for in two lots, since a CPU drops the requests that it has no room for. */
    sw_prefetch_next(rows, NULL);
    bool inexact = sw_words(sw_narrow_key_width(rows->order))
                       ->pack_narrow(words, rows->items, items, rows->order, map);
    loops->respace(padded, pitch, words, count, rows->rows, count, true);
    sw_prefetch_range(indices, 0, wanted < count && !fits_network ? 0 : items * 8);

    if (fits_network) loops->sort_rows(padded, rows->rows, pitch);
    else items = sort_wanted((char *)padded, 4, rows, wanted, inexact);
    int32_t *sorted = pitch == count ? padded : words;
    if (pitch != count) loops->respace(words, count, padded, pitch, rows->rows, count, false);
    loops->unpack(indices, sorted, items, map->index_bits);
    if (inexact && plan->repeats && rows->order->width >= 4)
        inexact = !ties_are_true(indices, sorted, items, rows, map->index_bits);
    if (inexact) sw_settle_narrow(indices, sorted, items, rows, map->index_bits);
}

typedef struct {
    int64_t *words;
    const sw_rows *row;
    sw_prefix_map map;
    atomic_bool inexact;
} pack_job;

static void pack_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    pack_job *job = argument;
    if (sw_sort_loops()->pack_wide(job->words + begin, job->row->items, begin, end, job->row->order,
                                   &job->map))
        job->inexact = true;
}

/* One long row, in 64-bit words that live in the result. */
static void argsort_wide(int64_t *words, const sw_rows *row, ptrdiff_t wanted) {
    sw_sample sample;
    sw_sample_keys(&sample, row, SW_MOST_SAMPLED);
    if (!row->frugal && sw_sample_repeats(&sample) && sw_count_row(words, row)) return;
    const int index_bits = index_bits_for(row->count);
    pack_job job = {words, row, sw_fit_prefixes(&sample, 64, 64, index_bits), false};
    if (!row->frugal && wanted == row->count && sw_bucket_row(words, row, &sample, &job.map))
        return;
    sw_parallel(row->team, row->count, pack_items, &job);
    wanted = sort_wanted((char *)words, 8, row, wanted, job.inexact);
    sw_settle_wide(words, wanted, row, index_bits, !job.inexact);
}

typedef struct {
    int64_t *indices, first, step;
} ramp_job;

static void write_ramp(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const ramp_job job = *(ramp_job *)argument;
    int64_t index = job.first + begin * job.step;
    for (ptrdiff_t i = begin; i < end; i++, index += job.step) job.indices[i] = index;
}

/* A row that falls with ties is not simply reversed, since ties keep their order. */
static bool argsort_monotone(int64_t *indices, const sw_rows *row, ptrdiff_t wanted) {
    int trend = sw_trend_of(row);
    if (trend & SW_FALLS && trend != SW_FALLS) return false;
    ramp_job job =
        trend == SW_FALLS ? (ramp_job){indices, row->count - 1, -1} : (ramp_job){indices, 0, 1};
    sw_parallel(row->team, wanted, write_ramp, &job);
    return true;
}

void sw_argsort_rows(int64_t *indices, const sw_rows *rows, ptrdiff_t wanted) {
    const ptrdiff_t count = rows->count;
    const ptrdiff_t together = count <= sw_words(4)->network_words ? SW_ITEMS_AT_ONCE / count : 1;
    narrow_plan plan;
    for (ptrdiff_t r = 0; r < rows->rows; r += together) {
        sw_rows some = sw_some_rows(rows, r, together);
        int64_t *own = indices + r * count;
        if (count >= LEAST_TREND_ITEMS && argsort_monotone(own, &some, wanted)) continue;
        if (count > SW_BATCH_ITEMS) {
            argsort_wide(own, &some, wanted);
            continue;
        }
        /* Longer rows have fewer bits to spare, and each repays a map of its own. */
        if (r == 0 || count >= LEAST_TREND_ITEMS) plan = plan_narrow(&some);
        argsort_narrow(own, &some, wanted, &plan);
    }
}
