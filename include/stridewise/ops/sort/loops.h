/* The inner loops of the sort engine. They work on signed words of 2, 4 or 8 bytes: either keys, or
 * a prefix of a key above an index. Items must be dense and no wider than the words. */
#pragma once

#include "order.h"
#include "stridewise/base/dispatch.h"

/* Buffers given to `respace` and `sort_rows` need this much room beyond their words. */
enum { SW_SORT_SLACK_BYTES = 16 * SW_LINE_BYTES };

enum { SW_RISES = 1, SW_FALLS = 2, SW_TIES = 4 };

/* Counts or places of the floats whose keys do not keep all their bits. */
typedef struct {
    ptrdiff_t zeros, nans;
} sw_lossy;

typedef struct {
    /* The longest row that fits a sorting network. */
    ptrdiff_t network_words;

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
    /* The least key of each group of `size` items; the last group may be short. */
    void (*minima)(int64_t *keys, const char *items, ptrdiff_t count, ptrdiff_t size,
                   const sw_order *order);
    /* Lists those of items [begin, end) whose key is at most `limit`. Returns how many. */
    ptrdiff_t (*list_up_to)(int64_t *indices, const char *items, ptrdiff_t begin, ptrdiff_t end,
                            int64_t limit, const sw_order *order);
    /* 32-bit words that hold a prefix above an index of zero. Returns whether keys may tie that
     * were not equal. */
    bool (*pack_narrow)(int32_t *words, const char *items, ptrdiff_t count, const sw_order *order,
                        const sw_prefix_map *map);
    /* The first word whose prefix is that of the next, or `count - 1`. */
    ptrdiff_t (*find_tie)(const void *words, ptrdiff_t count, int index_bits);
    /* Whether 32-bit words tie only where the `sorted` items, as wide as these words, are
     * identical. */
    bool (*ties_are_true)(const int32_t *words, const void *sorted, ptrdiff_t count,
                          int index_bits);
    /* Widens the indices in `words`, which may be `indices`. */
    void (*unpack)(int64_t *indices, const void *words, ptrdiff_t count, int index_bits);
} sw_word_loops;

struct sw_sort_loops {
    const sw_word_loops *of_width[9];
    /* As `pack_narrow`, for items [begin, end) and 64-bit words that hold their indices too. */
    bool (*pack_wide)(int64_t *words, const char *items, ptrdiff_t begin, ptrdiff_t end,
                      const sw_order *order, const sw_prefix_map *map);
    /* The keys of the items whose indices are the bits of `words` under `mask`. */
    void (*gather_keys)(int64_t *keys, const char *items, const int64_t *words, int64_t mask,
                        ptrdiff_t count, const sw_order *order);
};
SW_DECLARE_LOOPS(sort)

/* The loops for the narrowest words that hold `width` bytes. */
SW_INLINE const sw_word_loops *sw_words(ptrdiff_t width) {
    return sw_sort_loops()->of_width[sw_max(2, width)];
}
