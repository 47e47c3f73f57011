/* The inner loops of selection. They read and write whole vectors of keys, so every buffer of keys
 * needs a cache line of room beyond its end. Items need none. */
#pragma once

#include "coding.h"
#include "stridewise/base/dispatch.h"

enum {
    /* sort_columns pads each column to a multiple of this. Two such groups fill the registers. */
    SW_COLUMN_GROUP = 8,
    /* A bitmap has one bit for each item, in words of this many. */
    SW_BITMAP_WORD = 64,
};

/* The NaN or NaT among some items. */
typedef struct {
    ptrdiff_t count;
    int64_t key; /* the greatest, if there are any */
} sw_nans;

/* How many keys lie below a range, and how many in it. */
typedef struct {
    ptrdiff_t below, inside;
} sw_sifted;

/* The room that is left in a dense array. */
typedef struct {
    char *next, *end;
} sw_room;

/* The loops for keys of one width. */
typedef struct {
    /* A quickselect of a shorter row takes less than drawing a sample and sifting. */
    ptrdiff_t least_sampled_items;

    sw_nans (*encode)(void *keys, const char *items, ptrdiff_t count, const sw_coding *coding);
    void (*decode)(char *items, const void *keys, ptrdiff_t count, const sw_coding *coding);
    /* Copies the keys from `low` to `high`, both included, to `dst`, which may be `keys`.
     * `low` is at most `high`, and `count` is under 2^15. */
    sw_sifted (*sift)(void *dst, const void *keys, ptrdiff_t count, int64_t low, int64_t high);
    /* Sets the bits of the keys above `limit`, clears the others, and returns how many it set. */
    ptrdiff_t (*mark_above)(uint64_t *bitmap, const void *keys, ptrdiff_t count, int64_t limit);
    /* Encodes a matrix of `length` lines, and sorts each of its columns. Pitches are in bytes. */
    void (*sort_columns)(char *keys, ptrdiff_t key_pitch, const char *items, ptrdiff_t item_pitch,
                         ptrdiff_t length, ptrdiff_t columns, const sw_coding *coding);
    /* Counts the NaN in each sorted column, and returns the greatest count. */
    ptrdiff_t (*count_column_nans)(void *counts, const char *keys, ptrdiff_t key_pitch,
                                   ptrdiff_t length, ptrdiff_t columns, const sw_coding *coding);
} sw_key_loops;

struct sw_select_loops {
    const sw_key_loops *of_width[9];
    /* Both append what a bitmap of `count` bits chooses: items, or indices from `first` on. */
    void (*append_items)(sw_room *room, const uint64_t *chosen, const char *items, ptrdiff_t count,
                         ptrdiff_t width);
    void (*append_indices)(sw_room *room, const uint64_t *chosen, ptrdiff_t first, ptrdiff_t count);
};
SW_DECLARE_LOOPS(select)

SW_INLINE const sw_key_loops *sw_key_loops_for(const sw_coding *coding) {
    return sw_select_loops()->of_width[coding->key_width];
}
