/* Sorts items into buckets, stably and across threads, without knowing what the items are.
 *
 * The items are cut into chunks. A first pass counts each chunk's items in each bucket. A prefix
 * sum turns those counts into places, and a second pass tells the client where each item goes. The
 * second pass uses the bucket numbers that the first one saw, so every place is given exactly once
 * even if another thread changes the items. That takes 2 bytes of scratch for each item. */
#pragma once

#include "stridewise/base/base.h"

/* The client is asked about at most this many items at a time, which stay in the nearest cache. */
enum { SW_PARTITION_STEP = 256 };

typedef struct {
    ptrdiff_t items;
    ptrdiff_t buckets; /* at most 65,536; beyond about 2,000 the scatter outgrows the cache */
    int team;
    /* Writes the bucket numbers of `count` items from item `begin` on. */
    void (*classify)(void *context, uint16_t *buckets, ptrdiff_t begin, ptrdiff_t count);
    /* Moves the same items to their places, which run from 0 to `items`. */
    void (*scatter)(void *context, const ptrdiff_t *places, const uint16_t *buckets,
                    ptrdiff_t begin, ptrdiff_t count);
    void *context;
} sw_partition_call;

/* Bucket b gets the places from starts[b] to starts[b + 1], whatever the team. If there is no
 * memory, the client is never called. */
sw_status sw_partition(const sw_partition_call *call, ptrdiff_t *starts);

/* Writes one item of a scatter. No hardware prefetcher follows so many buckets at once, so this
 * asks for the bucket's next cache line. */
SW_INLINE void sw_put(void *items, ptrdiff_t place, const void *item, ptrdiff_t width) {
    sw_prefetch(items, place * width + SW_LINE_BYTES);
    memcpy((char *)items + place * width, item, (size_t)width);
}
