/* Sorting values needs no indices: keys are sorted and decoded. Items that tie are identical, but
 * for zeros and NaN, whose bits are copied from the input afterwards if any were unusual. */
#include <stdatomic.h>

#include "parallel_quicksort.h"
#include "sample.h"
#include "stridewise/runtime/team.h"

enum {
    /* From here on, counting the keys beats a quicksort in spite of its table. */
    LEAST_COUNTED_BYTES = 1024,
    LEAST_COUNTED_SHORTS = 1 << 17,
};

typedef struct {
    char *sorted;
    const sw_rows *row;
    ptrdiff_t chunks;
    sw_lossy places[SW_MAX_THREADS];
} reinstate_job;

/* A chunk's counts go to the place of the next, so the last chunk needs none. */
static void count_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t end, int worker) {
    reinstate_job *job = argument;
    const sw_order *order = job->row->order;
    for (; chunk < end; chunk++) {
        const ptrdiff_t first = sw_part_start(job->row->count, job->chunks, chunk);
        job->places[chunk + 1] =
            sw_words(order->width)
                ->count_lossy(job->row->items + first * order->width,
                              sw_part_start(job->row->count, job->chunks, chunk + 1) - first,
                              order);
    }
}

static void reinstate_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t end, int worker) {
    const reinstate_job *job = argument;
    const sw_rows *row = job->row;
    const ptrdiff_t first = sw_part_start(row->count, job->chunks, chunk);
    sw_words(row->order->width)
        ->reinstate(job->sorted, row->count, job->places[chunk],
                    row->items + first * row->order->width,
                    sw_part_start(row->count, job->chunks, end) - first, row->order);
}

SW_NOINLINE void reinstate_row(char *sorted, const sw_rows *row) {
    reinstate_job job;
    job.sorted = sorted;
    job.row = row;
    job.chunks = row->team;
    job.places[0] = sw_words(row->order->width)->locate_lossy(sorted, row->count, row->order);
    sw_parallel(row->team, job.chunks - 1, count_chunks, &job);
    for (sw_lossy *place = job.places + 1; place < job.places + job.chunks; place++)
        *place = (sw_lossy){place[-1].zeros + place->zeros, place[-1].nans + place->nans};
    sw_parallel(row->team, job.chunks, reinstate_chunks, &job);
}

SW_NOINLINE void sort_by_network(char *sorted, const sw_rows *rows) {
    enum { BYTES = SW_ITEMS_AT_ONCE * 8 };
    _Alignas(SW_LINE_BYTES) char keys[BYTES + SW_SORT_SLACK_BYTES],
        padded[2 * BYTES + SW_SORT_SLACK_BYTES];
    const sw_order *order = rows->order;
    const sw_word_loops *loops = sw_words(order->width);
    const ptrdiff_t count = rows->count, pitch = sw_network_length(count);
    const ptrdiff_t together = SW_ITEMS_AT_ONCE / count;
    for (ptrdiff_t r = 0; r < rows->rows; r += together) {
        sw_rows some = sw_some_rows(rows, r, together);
        char *own = sorted + r * count * order->width;
        sw_prefetch_next(&some, own);
        bool lossy = loops->encode(keys, some.items, some.rows * count, order);
        if (pitch != count) loops->respace(padded, pitch, keys, count, some.rows, count, false);
        loops->sort_rows(pitch != count ? padded : keys, some.rows, pitch);
        if (pitch != count) loops->respace(keys, count, padded, pitch, some.rows, count, false);
        loops->decode(own, keys, some.rows * count, order);
        for (ptrdiff_t i = 0; lossy && i < some.rows; i++) {
            char *row = own + i * count * order->width;
            loops->reinstate(row, count, loops->locate_lossy(row, count, order),
                             some.items + i * count * order->width, count, order);
        }
    }
}

typedef struct {
    char *sorted, *keys;
    const char *items;
    const sw_order *order;
    ptrdiff_t key_width;
    atomic_bool lossy;
} row_job;

static void encode_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    row_job *job = argument;
    if (sw_words(job->key_width)
            ->encode(job->keys + begin * job->key_width, job->items + begin * job->order->width,
                     end - begin, job->order))
        job->lossy = true;
}

static void decode_keys(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job *job = argument;
    sw_words(job->key_width)
        ->decode(job->sorted + begin * job->order->width, job->keys + begin * job->key_width,
                 end - begin, job->order);
}

/* Keys live in the result, unless they are wider than its items. Returns whether bits were lost. */
static bool sort_by_quicksort(char *sorted, const sw_rows *row) {
    const sw_order *order = row->order;
    int16_t byte_keys[LEAST_COUNTED_BYTES];
    row_job job = {sorted,
                   order->width == 1 ? (char *)byte_keys : sorted,
                   row->items,
                   order,
                   sw_max(2, order->width),
                   false};
    sw_parallel(row->team, row->count, encode_items, &job);
    if (row->count <= SW_BATCH_ITEMS) sw_prefetch_next(row, sorted);
    sw_sort_words(job.keys, job.key_width, row->count, 0, row->count, row->team);
    if (job.keys != sorted || !sw_keys_are_items(order))
        sw_parallel(row->team, row->count, decode_keys, &job);
    return job.lossy;
}

/* Counting one key again and again keeps a CPU waiting, whereas ties cut a quicksort short. */
static bool suits_counting(const sw_rows *row) {
    enum { SAMPLED = 64 };
    int64_t sample[SAMPLED];
    if (row->order->width != 2 || row->count < LEAST_COUNTED_SHORTS) return false;
    sw_sample_keys(sample, row, SAMPLED);
    return !sw_words(2)->partitions_in_lanes || sw_drop_repeats(sample, SAMPLED) > SAMPLED * 3 / 4;
}

static void sort_row(char *sorted, const sw_rows *row) {
    const ptrdiff_t width = row->order->width;
    if (row->count >= SW_LEAST_PRESORTED_ITEMS && sw_merge_presorted(NULL, sorted, row, row->count))
        return;
    bool lossy = false;
    bool is_sorted = width == 1 && row->count >= LEAST_COUNTED_BYTES;
    if (is_sorted) sw_sort_bytes(sorted, row);
    else if (suits_counting(row)) is_sorted = sw_sort_shorts(sorted, row, &lossy);
    else if (width >= 4 && !row->low_memory && sw_team_wants_buckets(row->team, row->count))
        is_sorted = sw_sort_by_buckets(sorted, row, &lossy);
    if (!is_sorted) lossy = sort_by_quicksort(sorted, row);
    if (lossy) reinstate_row(sorted, row);
}

static void sort_numbers(char *sorted, const sw_rows *rows) {
    if (rows->count <= sw_words(rows->order->width)->network_words) {
        sort_by_network(sorted, rows);
        return;
    }
    for (ptrdiff_t r = 0; r < rows->rows; r++) {
        const sw_rows row = sw_some_rows(rows, r, 1);
        sort_row(sorted + r * rows->count * rows->order->width, &row);
    }
}

/* Bools are sorted as bytes. Any byte but 0 is true, though, so if a row turns out to have bytes
 * above 1, its true items are copied again in their own order. */
static void sort_bools(char *sorted, const sw_rows *rows) {
    sw_order as_bytes = *rows->order;
    as_bytes.is_bool = false;
    sw_rows bytes = *rows;
    bytes.order = &as_bytes;
    sort_numbers(sorted, &bytes);
    const ptrdiff_t count = rows->count;
    for (ptrdiff_t start = 0; start < rows->rows * count; start += count) {
        if (!((sorted[start] | sorted[start + count - 1]) & ~1)) continue;
        ptrdiff_t place = start;
        while (!sorted[place]) place++;
        for (ptrdiff_t i = start; i < start + count && place < start + count; i++)
            if (rows->items[i]) sorted[place++] = rows->items[i];
    }
}

void sw_sort_rows(char *sorted, const sw_rows *rows) {
    if (rows->order->is_bool) sort_bools(sorted, rows);
    else sort_numbers(sorted, rows);
}
