/* Chooses buckets of like size for a row, whatever its keys, and finds the bucket of each item.
 *
 * Splitters are drawn from a sorted sample. To find a key's bucket, its leading bits name a cell,
 * and a table gives the first bucket that reaches into that cell. Splitters sit on the edges of
 * cells where they can, so for smooth keys that is all. Where keys crowd into a cell, a few steps
 * of binary search follow. A key that is common gets a bucket of its own, which needs no sorting.
 */
#pragma once

#include "row.h"

enum {
    /* The cache lines that more buckets are filling would not stay in the second level of cache. */
    SW_MOST_FILLED_BUCKETS = 1024,
    /* A common key's bucket is followed by one for the keys between it and the next. */
    SW_MOST_BUCKETS = 4 * SW_MOST_FILLED_BUCKETS + 2,
    SW_MOST_CELL_BITS = 15,
    SW_MOST_SAMPLED_PER_BUCKET = 16,
};

typedef struct {
    const sw_rows *row;
    ptrdiff_t sampled, buckets;
    int search_steps;
    sw_prefix_map cell_map;
    /* The greatest key of each bucket. A search may look beyond the last one. */
    int64_t last_key[2 * SW_MOST_BUCKETS];
    uint16_t first_bucket[1 << SW_MOST_CELL_BITS];
    int64_t sample[SW_MOST_FILLED_BUCKETS * SW_MOST_SAMPLED_PER_BUCKET];
} sw_splitters;

void sw_choose_splitters(sw_splitters *splitters, const sw_rows *row);

SW_INLINE int64_t sw_first_key(const sw_splitters *splitters, ptrdiff_t bucket) {
    if (bucket) return splitters->last_key[bucket - 1] + 1;
    return sw_key_floor(splitters->row->order);
}

/* The buckets of up to SW_PARTITION_STEP items of the row. If there are no `search_steps`, it gives
 * their cells instead, and the caller looks those up in `first_bucket`. */
void sw_find_buckets(const sw_splitters *splitters, uint16_t *buckets, ptrdiff_t begin,
                     ptrdiff_t count);
