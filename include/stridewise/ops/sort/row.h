/* The algorithms that order dense, aligned rows. None of them can fail. If another thread changes
 * the items meanwhile, every index that they give is still within its row. */
#pragma once

#include "loops.h"

/* One row, or several laid end to end. */
typedef struct {
    const char *items;
    ptrdiff_t rows, count;
    const sw_order *order;
    int team;    /* the threads that work on each row together */
    bool frugal; /* there is no room for scratch of 2 bytes an item */
} sw_rows;

enum {
    /* Words of this many items fit the first level of cache, with their keys and indices. */
    SW_BATCH_ITEMS = 4096,
    /* Short rows go a few networks at a time, so that waiting for memory overlaps with sorting. */
    SW_ITEMS_AT_ONCE = 512,
};

SW_INLINE sw_rows sw_some_rows(const sw_rows *all, ptrdiff_t first, ptrdiff_t most) {
    sw_rows some = *all;
    some.items += first * all->count * all->order->width;
    some.rows = sw_min(most, all->rows - first);
    return some;
}

/* Asks for the items that follow these, and for as many bytes after `written`, unless it is NULL.
 */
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

/* values.c. `scratch` has sw_value_scratch_bytes. */
void sw_sort_rows(char *sorted, const sw_rows *rows, char *scratch);
ptrdiff_t sw_value_scratch_bytes(ptrdiff_t count, ptrdiff_t width);

/* filter.c. For a row in which k items are few, sw_filter_scratch_bytes is above zero, and
 * sw_filter_row finds the indices of the first k without a word for every item. */
void sw_filter_row(int64_t *indices, const sw_rows *row, ptrdiff_t k, char *scratch);
ptrdiff_t sw_filter_scratch_bytes(ptrdiff_t count, ptrdiff_t k);

/* counting.c. Returns false, having written nothing, if the row has many distinct keys. */
bool sw_count_row(int64_t *indices, const sw_rows *row);

/* survey.c */
enum { SW_MOST_SAMPLED = 64 };

typedef struct {
    int count;
    int64_t key[SW_MOST_SAMPLED]; /* ascending */
} sw_sample;

void sw_sample_keys(sw_sample *sample, const sw_rows *rows, int count);
bool sw_sample_repeats(const sw_sample *sample);
/* A map from keys of `key_bits` that tells most keys apart, if they are like the sample. */
sw_prefix_map sw_fit_prefixes(const sw_sample *sample, int key_bits, int word_bits, int index_bits);
/* As sw_word_loops.trend, but it stops once the row has both risen and fallen. */
int sw_trend_of(const sw_rows *row);

/* buckets.c. `map` is for wide words. Returns false, having written nothing, if the row is too
 * short to gain by buckets. */
bool sw_bucket_row(int64_t *indices, const sw_rows *row, const sw_sample *sample,
                   const sw_prefix_map *map);

/* ties.c. Both put in order those of `count` indices whose sorted words tie in their prefixes. */
void sw_settle_narrow(int64_t *indices, const int32_t *words, ptrdiff_t count, const sw_rows *rows,
                      int index_bits);
/* This one turns the words into plain indices, and skips ties that are `exact`. */
void sw_settle_wide(int64_t *words, ptrdiff_t count, const sw_rows *row, int index_bits,
                    bool exact);

/* take.c. values[r][i] = items[r][indices[r][i]] for the first `taken` of each row. */
void sw_take_rows(char *values, const sw_rows *rows, const int64_t *indices, ptrdiff_t pitch,
                  ptrdiff_t taken);
