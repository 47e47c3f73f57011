#include "sample.h"

#include "columns.h"
#include "parallel_quicksort.h"
#include "piece.h"
#include "stridewise/runtime/team.h"

enum {
    /* This share of a sample at each end is taken for outliers. */
    OUTLIER_DIVISOR = 16,
    /* A window is at least this many times as wide as the sampled keys that it is to hold. */
    WINDOW_MARGIN = 3,
};

typedef struct {
    int64_t *sample;
    sw_column column;
    ptrdiff_t items;
    bool takes_all;
} sample_job;

static void draw_keys(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sample_job *job = argument;
    for (ptrdiff_t count; (count = sw_min(SW_LOADED_KEYS, end - begin)); begin += count) {
        int64_t positions[SW_LOADED_KEYS];
        for (ptrdiff_t i = 0; i < count; i++)
            positions[i] =
                job->takes_all ? begin + i : sw_sample_position((int)(begin + i), job->items);
        sw_load_numbers(job->sample + begin, &job->column, positions, -1, count);
    }
}

void sw_sample_keys(int64_t *sample, const sw_rows *rows, ptrdiff_t count) {
    const ptrdiff_t items = rows->rows * rows->count;
    sample_job job = {sample, sw_dense_column(rows->items, rows->order), items, count == items};
    /* A large sample is drawn by the whole team, which also wakes it for what follows. */
    const int team = count > SW_LOADED_KEYS ? rows->team : 1;
    sw_parallel(team, count, draw_keys, &job);
    sw_sort_words(sample, 8, count, 0, count, team);
}

ptrdiff_t sw_drop_repeats(int64_t *sample, ptrdiff_t count) {
    ptrdiff_t distinct = 1;
    for (ptrdiff_t i = 1; i < count; i++) {
        const bool is_new = sample[i] != sample[i - 1];
        sample[distinct] = sample[i];
        distinct += is_new;
    }
    return distinct;
}

static uint64_t distance(int64_t low, int64_t high) { return (uint64_t)high - (uint64_t)low; }

static __int128 within(__int128 value, __int128 low, __int128 high) {
    return value < low ? low : value > high ? high : value;
}

/* The place in the sample from which the step to the next key is the longest. */
static ptrdiff_t widest_gap(const int64_t *sample, ptrdiff_t first, ptrdiff_t last) {
    ptrdiff_t place = last;
    uint64_t widest = 0;
    for (ptrdiff_t i = first; i < last; i++) {
        const uint64_t gap = distance(sample[i], sample[i + 1]);
        place = gap > widest ? i : place;
        widest = gap > widest ? gap : widest;
    }
    return place;
}

/* Keys often gather in two clusters. Floats of both signs do, on either side of all the tiny
 * exponents that nobody uses. So the sample is cut at its widest gap, and each side gets a
 * window. */
sw_prefix_map sw_fit_prefixes(const int64_t *sample, ptrdiff_t count, int key_bits, int word_bits,
                              int index_bits) {
    const ptrdiff_t first = count / OUTLIER_DIVISOR, last = count - 1 - first;
    const ptrdiff_t cut = widest_gap(sample, first, last);
    const int64_t low[2] = {sample[first], sample[sw_min(cut + 1, last)]};
    const int64_t high[2] = {sample[cut], sample[last]};

    /* Both windows have the same size, a power of two. One bit of the prefix tells them apart. */
    const uint64_t spread = distance(low[0], high[0]) | distance(low[1], high[1]);
    const int free_bits = word_bits - index_bits - 1;
    const int needed_bits = spread >> 62 ? 64 : sw_bit_length(spread * WINDOW_MARGIN);
    const int window_bits = (int)sw_min(sw_max(needed_bits, free_bits), key_bits - 1);
    sw_prefix_map map = {.shift = (int)sw_max(0, window_bits - free_bits),
                         .index_bits = index_bits};

    /* Each window is centred on its keys, as far as the other window and the key's type allow. */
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
