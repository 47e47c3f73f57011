/* Quick looks at a row, which decide how to sort it. */
#include <stdatomic.h>

#include "piece.h"
#include "row.h"
#include "stridewise/runtime/team.h"

enum {
    /* This share of a sample at each end is taken for outliers. */
    OUTLIER_DIVISOR = 16,
    /* A window is at least this many times as wide as the sampled keys that it is to hold. */
    WINDOW_MARGIN = 3,
    /* Random keys both rise and fall within so few. */
    FIRST_LOOK_ITEMS = 65,
    TREND_STRETCH_ITEMS = 4096,
};

void sw_sample_keys(sw_sample *sample, const sw_rows *rows, int count) {
    const ptrdiff_t items = rows->rows * rows->count;
    int64_t positions[SW_MOST_SAMPLED];
    sample->count = (int)sw_min(count, items);
    for (int i = 0; i < sample->count; i++)
        positions[i] = items > count ? sw_sample_position(i, items) : i;
    sw_sort_loops()->gather_keys(sample->key, rows->items, positions, -1, sample->count,
                                 rows->order);
    sw_words(8)->sort(sample->key, sample->count, 0, sample->count);
}

bool sw_sample_repeats(const sw_sample *sample) {
    int repeats = 0;
    for (int i = 1; i < sample->count; i++) repeats += sample->key[i] == sample->key[i - 1];
    return repeats >= 2;
}

static uint64_t distance(int64_t low, int64_t high) { return (uint64_t)high - (uint64_t)low; }

static __int128 within(__int128 value, __int128 low, __int128 high) {
    return value < low ? low : value > high ? high : value;
}

/* Keys gather in two clusters more often than in one: floats of both signs do, on either side of
 * all the exponents near zero that nobody uses. So the sample is cut at its widest gap. */
sw_prefix_map sw_fit_prefixes(const sw_sample *sample, int key_bits, int word_bits,
                              int index_bits) {
    const int64_t *key = sample->key;
    const int first = sample->count / OUTLIER_DIVISOR, last = sample->count - 1 - first;
    int cut = last;
    uint64_t widest = 0;
    for (int i = first; i < last; i++) {
        uint64_t gap = distance(key[i], key[i + 1]);
        cut = gap > widest ? i : cut;
        widest = gap > widest ? gap : widest;
    }
    const int64_t low[2] = {key[first], key[sw_min(cut + 1, last)]},
                  high[2] = {key[cut], key[last]};
    uint64_t spread = distance(low[0], high[0]) | distance(low[1], high[1]);
    int free_bits = word_bits - index_bits - 1;
    int needed = spread >> 62 ? 64 : sw_bit_length(spread * WINDOW_MARGIN);
    int window_bits = (int)sw_min(sw_max(needed, free_bits), key_bits - 1);

    sw_prefix_map map = {.shift = (int)sw_max(0, window_bits - free_bits),
                         .index_bits = index_bits};
    const __int128 window = (__int128)1 << window_bits, end = (__int128)1 << (key_bits - 1);
    __int128 floor = -end;
    for (int w = 0; w < 2; w++) {
        /* A round start keeps the prefixes of round keys, such as whole floats, exact. */
        __int128 start = ((__int128)low[w] + high[w] - window) >> 1 & -((__int128)1 << map.shift);
        start = within(start, floor, end - (2 - w) * window);
        floor = start + window;
        map.low[w] = (int64_t)start;
        map.high[w] = (int64_t)(floor - w);
    }
    return map;
}

typedef struct {
    const sw_rows *row;
    atomic_int trend;
} trend_job;

static bool is_mixed(int trend) { return trend & SW_RISES && trend & SW_FALLS; }

static void follow_trend(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    trend_job *job = argument;
    const sw_order *order = job->row->order;
    for (; begin < end && !is_mixed(job->trend); begin += TREND_STRETCH_ITEMS) {
        int trend = sw_words(order->width)
                        ->trend(job->row->items + begin * order->width,
                                sw_min(TREND_STRETCH_ITEMS, end - begin) + 1, order);
        if (trend & ~job->trend) job->trend |= trend;
    }
}

int sw_trend_of(const sw_rows *row) {
    ptrdiff_t first_look = sw_min(FIRST_LOOK_ITEMS, row->count);
    trend_job job = {row, sw_words(row->order->width)->trend(row->items, first_look, row->order)};
    if (first_look < row->count && !is_mixed(job.trend))
        sw_parallel(row->team, row->count - 1, follow_trend, &job);
    return job.trend;
}
