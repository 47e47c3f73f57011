/* Sorting values needs no indices: keys are sorted and decoded. Items that tie are identical, but
 * for zeros and NaN, whose bits are copied from the input afterwards if any were unusual. */
#include <stdatomic.h>

#include "../core/parallel.h"
#include "cooperate.h"
#include "row.h"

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
        if (lossy) loops->reinstate(own, some.items, some.rows, count, order);
    }
}

typedef struct {
    char *sorted, *keys;
    const char *items;
    const sw_order *order;
    ptrdiff_t key_width;
    atomic_bool lossy;
} row_job;

static void copy_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job *job = argument;
    const ptrdiff_t width = job->order->width;
    memcpy(job->sorted + begin * width, job->items + begin * width,
           (size_t)((end - begin) * width));
}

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

/* Keys live in the result, unless they are wider than its items. */
static void sort_row(char *sorted, const sw_rows *row, char *scratch) {
    const sw_order *order = row->order;
    row_job job = {
        sorted, order->width == 1 ? scratch : sorted, row->items, order, sw_max(2, order->width),
        false};
    if (!(sw_trend_of(row) & SW_FALLS)) {
        sw_parallel(row->team, row->count, copy_items, &job);
        return;
    }
    sw_parallel(row->team, row->count, encode_items, &job);
    if (row->count <= SW_BATCH_ITEMS) sw_prefetch_next(row, sorted);
    sw_sort_words(job.keys, job.key_width, row->count, row->count, row->team);
    bool keys_are_items = job.keys == sorted && !order->is_float && !order->flip && !order->bias;
    if (!keys_are_items) sw_parallel(row->team, row->count, decode_keys, &job);
    if (job.lossy) sw_words(order->width)->reinstate(sorted, row->items, 1, row->count, order);
}

ptrdiff_t sw_value_scratch_bytes(ptrdiff_t count, ptrdiff_t width) {
    return width == 1 && count > sw_words(width)->network_words ? 2 * count : 0;
}

void sw_sort_rows(char *sorted, const sw_rows *rows, char *scratch) {
    if (rows->count <= sw_words(rows->order->width)->network_words) {
        sort_by_network(sorted, rows);
        return;
    }
    for (ptrdiff_t r = 0; r < rows->rows; r++) {
        sw_rows row = sw_some_rows(rows, r, 1);
        sort_row(sorted + r * rows->count * rows->order->width, &row, scratch);
    }
}
