/* The algorithms that order dense, aligned rows. None of them can fail. If another thread changes
 * the items meanwhile, every index that they give is still within its row. */
#pragma once

#include "loops.h"
#include "stridewise/exec/rows.h"

/* One row, or several laid end to end. */
typedef struct {
    const char *items;
    ptrdiff_t rows, count;
    const sw_order *order;
    int team;        /* the threads that work on each row together */
    bool low_memory; /* there is no room for scratch of 2 bytes an item */
} sw_rows;

enum {
    /* Short rows go a few networks at a time, so that waiting for memory overlaps with sorting. */
    SW_ITEMS_AT_ONCE = 512,
    /* On a shorter row, looking for an order that is there already costs over a tenth of the
     * sort. */
    SW_LEAST_PRESORTED_ITEMS = 257,
};

SW_INLINE sw_rows sw_some_rows(const sw_rows *all, ptrdiff_t first, ptrdiff_t most) {
    sw_rows some = *all;
    some.items += first * all->count * all->order->width;
    some.rows = sw_min(most, all->rows - first);
    return some;
}

/* Asks for the items that follow these, and for as many bytes after `written`, unless it is
 * NULL. */
SW_INLINE void sw_prefetch_next(const sw_rows *rows, const char *written) {
    const ptrdiff_t bytes = rows->rows * rows->count * rows->order->width;
    sw_prefetch_range(rows->items, bytes, bytes);
    if (written) sw_prefetch_range(written, bytes, bytes);
}

/* The length to which a row is padded for a network. */
SW_INLINE ptrdiff_t sw_network_length(ptrdiff_t count) {
    return (ptrdiff_t)1 << sw_bit_length((uint64_t)count - 1);
}

/* The width of the keys from which narrow words are packed. */
SW_INLINE ptrdiff_t sw_narrow_key_width(const sw_order *order) { return sw_max(4, order->width); }

/* argsort.c. Each row of `indices` has `count` places, of which the first `wanted` end in order. */
void sw_argsort_rows(int64_t *indices, const sw_rows *rows, ptrdiff_t wanted);

/* As that, for all of one row. If it returns true, it has also written to `steps` what the prefixes
 * showed of each sorted item: whether it differs from the one before. */
bool sw_argsort_with_steps(int64_t *indices, uint8_t *steps, const sw_rows *row);

/* values.c */
void sw_sort_rows(char *sorted, const sw_rows *rows);

/* filter.c. For a row in which k items are few, sw_filter_scratch_bytes is above zero, and
 * sw_filter_row finds the indices of the first k without a word for every item. */
void sw_filter_row(int64_t *indices, const sw_rows *row, ptrdiff_t k, char *scratch);
ptrdiff_t sw_filter_scratch_bytes(ptrdiff_t count, ptrdiff_t k);

/* The functions below that return false have then written nothing, because the row does not suit
 * them or there is no memory, and another way must be taken. */

/* presorted.c. Writes the first `wanted` of either `indices` or `values`; the other is NULL. */
bool sw_merge_presorted(int64_t *indices, char *values, const sw_rows *row, ptrdiff_t wanted);

/* buckets.c */
bool sw_argsort_by_buckets(int64_t *indices, uint8_t *steps, const sw_rows *row);

/* value_buckets.c, for items of 4 or 8 bytes. `lossy` is as for sw_word_loops.encode. */
bool sw_sort_by_buckets(char *sorted, const sw_rows *row, bool *lossy);

/* Whether a team would do better with those buckets, and their 2 bytes an item, than with its
 * quicksort. */
SW_INLINE bool sw_team_wants_buckets(int team, ptrdiff_t count) {
    enum { LEAST_TEAM = 4, LEAST_ITEMS = 1 << 20 };
    return team >= LEAST_TEAM && count >= LEAST_ITEMS;
}

/* histogram.c */
void sw_sort_bytes(char *sorted, const sw_rows *row);
bool sw_sort_shorts(char *sorted, const sw_rows *row, bool *lossy);
