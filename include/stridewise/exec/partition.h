/* Sorts items into buckets, stably and across threads, without knowing what the items are.
 *
 * The items are cut into chunks. A first pass counts each chunk's items in each bucket. A prefix
 * sum turns those counts into places, and a second pass tells the client where each item goes. The
 * second pass uses the bucket numbers that the first one saw, so every place is given exactly once
 * even if another thread changes the items. That takes 2 bytes of scratch for each item. */
#pragma once

#include "stridewise/base/base.h"

/* The client is asked about this many items at a time, or fewer at the very end, and always from a
 * multiple of this number on. So many stay in the nearest cache. */
enum { SW_PARTITION_STEP = 256 };

/* A CPU that cannot tell which loads follow a store makes them wait for every store whose address
 * is unknown. So a scatter claims this many places before it writes to any of them. */
enum { SW_CLAIMED_AT_ONCE = 8 };

typedef struct {
    ptrdiff_t items;
    ptrdiff_t buckets; /* at most 65,536; beyond about 2,000 the scatter outgrows the cache */
    int team;
    /* Writes the bucket numbers of `count` items from item `begin` on. */
    void (*classify)(void *context, uint16_t *buckets, ptrdiff_t begin, ptrdiff_t count);
    void *context;
    /* With this table, `classify` gives numbers that it turns into buckets. */
    const uint16_t *bucket_of_class;
    /* Moves the same items to the places that sw_claim_places gives them. */
    void (*scatter)(void *context, ptrdiff_t *next, const uint16_t *buckets, ptrdiff_t begin,
                    ptrdiff_t count);
} sw_partition_call;

/* Bucket b gets the places from starts[b] to starts[b + 1], whatever the team. If there is no
 * memory, the client is never called. */
sw_status sw_partition(const sw_partition_call *call, ptrdiff_t *starts);

/* Takes the next place in the bucket of each of `count` items. Places run from 0 to `items`. */
SW_INLINE void sw_claim_places(ptrdiff_t *places, ptrdiff_t *next, const uint16_t *buckets,
                               ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + SW_CLAIMED_AT_ONCE <= count; i += SW_CLAIMED_AT_ONCE) {
        ptrdiff_t own[SW_CLAIMED_AT_ONCE];
        SW_UNROLL
        for (int k = 0; k < SW_CLAIMED_AT_ONCE; k++) own[k] = buckets[i + k];
        SW_UNROLL
        for (int k = 0; k < SW_CLAIMED_AT_ONCE; k++) places[i + k] = next[own[k]]++;
    }
    for (; i < count; i++) places[i] = next[buckets[i]]++;
}

/* Writes one item of a scatter. No hardware prefetcher follows so many buckets at once, so this
 * asks for the bucket's next cache line. */
SW_INLINE void sw_put(void *items, ptrdiff_t place, const void *item, ptrdiff_t width) {
    sw_prefetch(items, place * width + SW_LINE_BYTES);
    memcpy((char *)items + place * width, item, (size_t)width);
}
