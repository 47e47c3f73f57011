/* Chooses buckets of like size for a row, whatever its keys, and finds the bucket of each item.
 *
 * Splitters are drawn from a sorted sample. To find a key's bucket, its leading bits name a cell,
 * and a table gives the first bucket that reaches into that cell. Splitters sit on the edges of
 * cells where they can, so for smooth keys that is all. Where keys crowd into a cell, a few steps
 * of binary search follow. A key that is common gets a bucket of its own, which needs no
 * sorting. */
#pragma once

#include "row.h"
#include "stridewise/exec/partition.h"

enum {
    /* The cache lines that more buckets are filling would not stay in the second level of cache. */
    SW_MOST_FILLED_BUCKETS = 1024,
    /* A common key's bucket is followed by one for the keys between it and the next. */
    SW_MOST_BUCKETS = 4 * SW_MOST_FILLED_BUCKETS + 2,
    SW_MOST_CELL_BITS = 15,
    SW_MOST_SAMPLED_PER_BUCKET = 16,
    SW_LABEL_SLOT_BITS = 11,
};

typedef struct {
    const sw_rows *row;
    ptrdiff_t sampled, buckets;
    int search_steps;
    sw_prefix_map cell_map;
    /* The greatest key of each bucket. A search may look beyond the last one. */
    int64_t last_key[2 * SW_MOST_BUCKETS];
    /* A few labels are found by a perfect hash instead, if this is not 0. */
    uint64_t label_multiplier;
    int64_t label[1 << SW_LABEL_SLOT_BITS];
    uint16_t bucket_of_label[1 << SW_LABEL_SLOT_BITS];
    uint16_t first_bucket[1 << SW_MOST_CELL_BITS];
    int64_t sample[SW_MOST_FILLED_BUCKETS * SW_MOST_SAMPLED_PER_BUCKET];
    ptrdiff_t starts[SW_MOST_BUCKETS + 1]; /* where each bucket begins, once they are filled */
} sw_splitters;

void sw_choose_splitters(sw_splitters *splitters, const sw_rows *row);

SW_INLINE int64_t sw_first_key(const sw_splitters *splitters, ptrdiff_t bucket) {
    if (bucket) return splitters->last_key[bucket - 1] + 1;
    return sw_key_floor(splitters->row->order);
}

SW_INLINE bool sw_has_one_key(const sw_splitters *splitters, ptrdiff_t bucket) {
    return sw_first_key(splitters, bucket) == splitters->last_key[bucket];
}

SW_INLINE ptrdiff_t sw_bucket_items(const sw_splitters *splitters, ptrdiff_t bucket) {
    return splitters->starts[bucket + 1] - splitters->starts[bucket];
}

/* Partitions the row with the `scatter` and `counted` of a call, whose context will be `splitters`.
 * Returns false, having called neither, if there is no memory. */
bool sw_fill_buckets(sw_splitters *splitters, sw_partition_call call);

/* Calls `finish` for each bucket that is not empty. A large one gets the whole team. */
typedef void sw_finish_bucket(void *splitters, ptrdiff_t bucket, int team, int worker);
void sw_finish_buckets(sw_splitters *splitters, sw_finish_bucket *finish);
