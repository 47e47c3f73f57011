/* Sorts the values of a long row by way of buckets. The keys cross between the threads once, where
 * a team's quicksort passes them round again for every doubling of the team. */
#include <stdatomic.h>

#include "parallel_quicksort.h"
#include "splitters.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

typedef struct {
    sw_splitters splitters; /* first, since callbacks get its address */
    char *sorted;
    atomic_bool lossy;
} value_job;

SW_INLINE void scatter_keys(char *sorted, ptrdiff_t *next, const uint16_t *buckets,
                            const char *keys, ptrdiff_t count, ptrdiff_t width) {
    ptrdiff_t i = 0, places[SW_CLAIMED_AT_ONCE];
    for (; i + SW_CLAIMED_AT_ONCE <= count; i += SW_CLAIMED_AT_ONCE) {
        sw_claim_places(places, next, buckets + i, SW_CLAIMED_AT_ONCE);
        SW_UNROLL
        for (int k = 0; k < SW_CLAIMED_AT_ONCE; k++)
            sw_put(sorted, places[k], keys + (i + k) * width, width);
    }
    for (; i < count; i++) sw_put(sorted, next[buckets[i]]++, keys + i * width, width);
}

static void scatter(void *context, ptrdiff_t *next, const uint16_t *buckets, ptrdiff_t begin,
                    ptrdiff_t count) {
    value_job *job = context;
    const sw_order *order = job->splitters.row->order;
    const char *items = job->splitters.row->items + begin * order->width;
    _Alignas(SW_LINE_BYTES) char keys[SW_PARTITION_STEP * 8];
    sw_prefetch_range(items, SW_PREFETCH_BYTES, count * order->width);
    if (sw_words(order->width)->encode(keys, items, count, order) && !job->lossy) job->lossy = true;
    if (order->width == 4) scatter_keys(job->sorted, next, buckets, keys, count, 4);
    else scatter_keys(job->sorted, next, buckets, keys, count, 8);
}

typedef struct {
    char *keys;
    const sw_order *order;
} decode_job;

static void decode_keys(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const decode_job *job = argument;
    char *keys = job->keys + begin * job->order->width;
    sw_words(job->order->width)->decode(keys, keys, end - begin, job->order);
}

static void finish_bucket(void *context, ptrdiff_t bucket, int team, int worker) {
    const value_job *job = context;
    const sw_order *order = job->splitters.row->order;
    const ptrdiff_t count = sw_bucket_items(&job->splitters, bucket);
    char *keys = job->sorted + job->splitters.starts[bucket] * order->width;
    if (!sw_has_one_key(&job->splitters, bucket))
        sw_sort_words(keys, order->width, count, 0, count, team);
    if (!sw_keys_are_items(order))
        sw_parallel(team, count, decode_keys, &(decode_job){keys, order});
}

bool sw_sort_by_buckets(char *sorted, const sw_rows *row, bool *lossy) {
    value_job *job = sw_allocate(sizeof *job);
    if (!job) return false;
    job->sorted = sorted;
    job->lossy = false;
    sw_choose_splitters(&job->splitters, row);
    const bool has_memory =
        sw_fill_buckets(&job->splitters, (sw_partition_call){.scatter = scatter});
    if (has_memory) sw_finish_buckets(&job->splitters, finish_bucket);
    *lossy = job->lossy;
    sw_free(job);
    return has_memory;
}
