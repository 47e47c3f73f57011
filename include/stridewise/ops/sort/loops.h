/* The inner loops of the sort engine. They work on signed words of 2, 4 or 8 bytes: either keys, or
 * a prefix of a key above an index. Items must be dense and no wider than the words. */
#pragma once

#include "columns.h"
#include "stridewise/base/dispatch.h"

/* Buffers given to `respace` and `sort_rows` need this much room beyond their words. */
enum { SW_SORT_SLACK_BYTES = 16 * SW_LINE_BYTES };

enum { SW_RISES = 1, SW_FALLS = 2, SW_TIES = 4 };

/* Whether a sorted item differs from the one before it. */
enum { SW_NO_STEP, SW_STEP, SW_STEP_UNKNOWN };

/* Counts or places of the floats whose keys do not keep all their bits. */
typedef struct {
    ptrdiff_t zeros, nans;
} sw_lossy;

typedef struct {
    /* The longest row that fits a sorting network. */
    ptrdiff_t network_words;
    bool partitions_in_lanes; /* a whole vector at a time, and not word by word or in halves */

    /* Puts the words that belong at [from, to) there, lesser ones before and greater ones after. */
    void (*sort)(void *words, ptrdiff_t count, ptrdiff_t from, ptrdiff_t to);
    /* Sorts rows whose length is a power of two, up to `network_words`. */
    void (*sort_rows)(void *words, ptrdiff_t rows, ptrdiff_t length);
    /* Moves the words up to `pivot` to the front, and returns how many they are. */
    ptrdiff_t (*partition)(void *words, ptrdiff_t count, int64_t pivot);
    /* An estimate of the median of more than `network_words` words. */
    int64_t (*median)(const void *words, ptrdiff_t count);
    /* Copies rows of `count` words to another pitch, pads them with the greatest word, and may add
     * each word's column to it. */
    void (*respace)(void *dst, ptrdiff_t dst_pitch, const void *src, ptrdiff_t src_pitch,
                    ptrdiff_t rows, ptrdiff_t count, bool number);

    /* Returns whether `decode` would lose the sign of a zero or the bits of a NaN. */
    bool (*encode)(void *keys, const char *items, ptrdiff_t count, const sw_order *order);
    void (*decode)(char *items, const void *keys, ptrdiff_t count, const sw_order *order);
    /* Where the zeros and NaN of a decoded row begin; its length if it has no NaN. */
    sw_lossy (*locate_lossy)(const char *sorted, ptrdiff_t count, const sw_order *order);
    sw_lossy (*count_lossy)(const char *items, ptrdiff_t count, const sw_order *order);
    /* Copies the zeros and NaN of `items`, in order, to their `places` in a row of `room`. */
    void (*reinstate)(char *sorted, ptrdiff_t room, sw_lossy places, const char *items,
                      ptrdiff_t count, const sw_order *order);
    /* Which of SW_RISES, SW_FALLS and SW_TIES occur between neighbours. */
    int (*trend)(const char *items, ptrdiff_t count, const sw_order *order);
    /* The least key of each block of `size` items; the last block may be short. */
    void (*minima)(int64_t *keys, const char *items, ptrdiff_t count, ptrdiff_t size,
                   const sw_order *order);
    /* Lists those of items [begin, end) whose key is at most `limit`. Returns how many. */
    ptrdiff_t (*list_up_to)(int64_t *indices, const char *items, ptrdiff_t begin, ptrdiff_t end,
                            int64_t limit, const sw_order *order);
    /* 32-bit words that hold a prefix above an index of zero. Returns whether keys may tie that
     * were not equal. */
    bool (*pack_narrow)(int32_t *words, const char *items, ptrdiff_t count, const sw_order *order,
                        const sw_prefix_map *map);
    /* Prefixes of 16 bits or less, by themselves. */
    void (*find_cells)(uint16_t *cells, const char *items, ptrdiff_t count, const sw_order *order,
                       const sw_prefix_map *map);
    /* The first word whose prefix is that of the next, or `count - 1`. */
    ptrdiff_t (*find_tie)(const void *words, ptrdiff_t count, int index_bits);
    /* Whether 32-bit words tie only where the `sorted` items, which are as wide as this table's
     * words, are identical. */
    bool (*ties_are_true)(const int32_t *words, const void *sorted, ptrdiff_t count,
                          int index_bits);
    /* Widens the indices in `words`, which may be `indices`. */
    void (*unpack)(int64_t *indices, const void *words, ptrdiff_t count, int index_bits);
} sw_word_loops;

/* The least and greatest of some keys, and the bits in which they differ. */
typedef struct {
    int64_t low, high;
    uint64_t varying;
} sw_range;

SW_INLINE sw_range sw_range_of_one(int64_t key) { return (sw_range){key, key, 0}; }

/* How keys go into words: their offsets from `low`, less `dropped_bits`, fill the `bits` from bit
 * `place` up. The bits of each word under `kept` stay, which for the first field is its index. */
typedef struct {
    int64_t low, kept;
    int dropped_bits, bits, place;
} sw_field;

/* So many `bits`, from bit `low` up, are the same in all keys. */
typedef struct {
    int low, bits;
} sw_gap;

enum {
    /* A larger bucket leaves its stand-ins too few bits, and outgrows the second level of cache. */
    SW_MOST_BUCKET_WORDS = 1 << 14,
    SW_BUCKET_ROOM_BYTES = 12 * SW_MOST_BUCKET_WORDS,
    SW_WIDENED_INDEX_BITS = 16,
};

struct sw_sort_loops {
    const sw_word_loops *of_width[9];
    /* As `pack_narrow`, for items [begin, end) and 64-bit words that hold their indices too. */
    bool (*pack_wide)(int64_t *words, const char *items, ptrdiff_t begin, ptrdiff_t end,
                      const sw_order *order, const sw_prefix_map *map);
    /* Subtracts `origin` from words whose indices ascend, and sorts them. If `unpacks`, it may
     * leave their plain indices instead, and then returns true. `scratch` has
     * SW_BUCKET_ROOM_BYTES. */
    bool (*sort_bucket)(int64_t *words, ptrdiff_t count, int64_t origin, int index_bits,
                        bool unpacks, char *scratch);
    /* Turns cells into buckets, by a binary search of so many `steps` from each cell's first. */
    void (*search_buckets)(uint16_t *buckets, const int64_t *keys, ptrdiff_t count,
                           const uint16_t *first_bucket, const int64_t *last_keys, int steps);
    /* The first key that is above the next, or `count - 1`. */
    ptrdiff_t (*find_descent)(const int64_t *keys, ptrdiff_t count);
    /* Gives words [begin, end) SW_STEP, or `tied` if the one before has the same prefix. */
    void (*find_steps)(uint8_t *steps, const int64_t *words, ptrdiff_t begin, ptrdiff_t end,
                       int64_t index_mask, uint8_t tied);
    void (*widen_range)(sw_range *range, const int64_t *keys, ptrdiff_t count);
    void (*insert_field)(int64_t *words, const int64_t *keys, ptrdiff_t count,
                         const sw_field *field);
    /* Moves the bits below the gap to its top. Returns the bits in which the keys then differ from
     * what `any_key` becomes. */
    uint64_t (*close_gap)(int64_t *keys, ptrdiff_t count, sw_gap gap, int64_t any_key);
    /* Lists the words that tie with a neighbour, and perhaps others, with their places. */
    ptrdiff_t (*list_ties)(int64_t *tied, uint16_t *places, const int64_t *words, ptrdiff_t count,
                           int64_t index_mask);
    /* Makes 64-bit words of the 32-bit words of rows of `length`. Each has SW_WIDENED_INDEX_BITS of
     * an index that counts the items of all the rows. Above that it may keep its prefix, under the
     * number of its row. */
    void (*widen_words)(int64_t *wide, const int32_t *words, ptrdiff_t count, ptrdiff_t length,
                        int index_bits, bool keeps_prefixes);
    /* Makes such indices count from the start of their own row again. */
    void (*count_within_rows)(int64_t *indices, ptrdiff_t count, ptrdiff_t length);
    /* Fills places [begin, end) with copies of each of the `items` in turn, up to its `ends`. */
    void (*write_counted)(char *dst, ptrdiff_t begin, ptrdiff_t end, const char *items,
                          const ptrdiff_t *ends, ptrdiff_t width);
};
SW_DECLARE_LOOPS(sort)

/* The loops for the narrowest words that hold `width` bytes. */
SW_INLINE const sw_word_loops *sw_words(ptrdiff_t width) {
    return sw_sort_loops()->of_width[sw_max(2, width)];
}
