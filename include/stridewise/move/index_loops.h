/* Loops that turn indices into byte offsets, and that move items to and from those offsets. */
#pragma once

#include "stridewise/base/dispatch.h"

/* What an index means, on an axis of a given length. */
typedef enum {
    SW_INDEX_STRICT,   /* only 0 to length - 1 are valid */
    SW_INDEX_FROM_END, /* negative indices count from the end, as in NumPy */
    SW_INDEX_WRAP,     /* an index is taken modulo the length */
    SW_INDEX_CLIP,     /* an index beyond either end stands for that end */
} sw_index_mode;

typedef struct {
    ptrdiff_t length, stride;
    sw_index_mode mode;
    bool is_unsigned; /* indices that look negative are in fact above 2^63 */
} sw_index_rule;

/* `count` pairs of cells, one in the table and one among the items. A cell is a dense row of items
 * that share an index. It is often a single item. */
typedef struct {
    char *table, *items;
    const ptrdiff_t *places;       /* the offset of each cell from `table` */
    const ptrdiff_t *item_offsets; /* the same from `items`, or NULL if those cells are dense */
    ptrdiff_t count;
} sw_pairs;

/* Memory that will soon be read from end to end: `step` bytes of it for each pair. */
typedef struct {
    const char *data;
    ptrdiff_t step;
} sw_lookahead;

/* With a longer step, a loop asks for only some of the lines. */
enum { SW_MOST_LOOKAHEAD_STEP = 16 };

/* While a loop waits for scattered places, the hardware stops fetching even the arrays that are
 * read in order. So a loop prefetches all that later batches will need, a little with each pair. */
typedef struct {
    sw_pairs pairs;
    ptrdiff_t cell_bytes; /* among the items */
    sw_pairs upcoming;    /* none if the table is likely to be in the cache */
    bool looks_ahead;     /* whether to use the next two */
    sw_lookahead indices_ahead, items_ahead;
    bool stream; /* a gather should write past the cache */
} sw_index_batch;

/* Memory can have about this many lines on their way at once, and needs as many to hide its
 * delay. */
enum { SW_LINES_AHEAD = 256 };

/* Leaves out the pairs before `first`. */
SW_INLINE sw_pairs sw_pairs_from(sw_pairs pairs, ptrdiff_t first, ptrdiff_t cell_bytes) {
    first = sw_min(first, pairs.count);
    pairs.count -= first;
    pairs.places += first;
    if (pairs.item_offsets) pairs.item_offsets += first;
    else pairs.items += first * cell_bytes;
    return pairs;
}

/* Makes a long batch of dense items prefetch for its own later pairs. */
SW_INLINE void sw_prefetch_own_pairs(sw_index_batch *batch) {
    const ptrdiff_t ahead = SW_LINES_AHEAD / sw_ceil_div(batch->cell_bytes, SW_LINE_BYTES) + 1;
    batch->upcoming = sw_pairs_from(batch->pairs, ahead, batch->cell_bytes);
    const sw_pairs far = sw_pairs_from(batch->upcoming, 2 * ahead, batch->cell_bytes);
    batch->looks_ahead = true;
    batch->indices_ahead = (sw_lookahead){(const char *)far.places, sizeof *far.places};
    batch->items_ahead = (sw_lookahead){far.items, batch->cell_bytes};
}

/* A smaller array is likely to be in a cache so near that the CPU hides the delay by itself. */
enum { SW_LEAST_PREFETCHED_BYTES = 3 << 20 };

/* A row of cells, each with an index as it is stored. Most indices are plain positions on
 * the indexed axis, so a loop can go from index to place without a pass that locates them. */
typedef struct {
    char *table, *items;
    const char *indices;
    ptrdiff_t table_stride, item_stride, index_stride, count;
    ptrdiff_t cell_bytes, index_width;
    uint64_t limit;  /* an index is plain if it is below this when it is read as unsigned */
    bool prefetches; /* the table is unlikely to be in the cache */
} sw_index_row;

/* The `limit` for indices of `type` into an axis of `length`. */
SW_INLINE uint64_t sw_plain_limit(sw_type type, ptrdiff_t length) {
    if (type == SW_BOOL) return (uint64_t)sw_min(length, 2);
    const int bits = 8 * (int)sw_width(type) - sw_is_signed_integer(type);
    return (uint64_t)(bits < 63 ? sw_min(length, (ptrdiff_t)1 << bits) : length);
}

/* What is done to a pair, as two loops. */
typedef struct {
    void (*batch)(const sw_index_batch *batch);
    /* Stops at the first index that is not plain, and returns how many pairs it has done. It does
     * none if it has no loop for cells of this length. */
    ptrdiff_t (*row)(const sw_index_row *row);
} sw_visitor;

/* Every place has a hash of 32 bits, which is that of the block of 2^shift bytes that it lies in.
 * A thread that owns the hashes from `first` to `last` is the only one to write to such places. */
typedef struct {
    uint32_t first, last;
    int shift;
} sw_ownership;

/* 2^32 over the golden ratio. Its multiples spread any stretch of blocks evenly over the hashes. */
static const uint32_t SW_BLOCK_HASH = 0x9e3779b9;

SW_INLINE uint32_t sw_hash_of_place(ptrdiff_t place, int shift) {
    return (uint32_t)((uint64_t)place >> shift) * SW_BLOCK_HASH;
}

/* Arrays of offsets have room for this many more, so that loops may store whole vectors. */
enum { SW_SPARE_OFFSETS = SW_LINE_BYTES / sizeof(ptrdiff_t) };

struct sw_index_loops {
    /* places[i] = position of indices[i] * stride + bases[i], where `bases` may be NULL. Returns
     * false if an index is not valid. Each index is read once, so the one checked is the one used,
     * whatever another thread does to it. */
    bool (*locate)(ptrdiff_t *places, const char *indices, const ptrdiff_t *bases, ptrdiff_t count,
                   const sw_index_rule *rule);
    /* Copies the offsets of the batch's owned pairs, in order, and returns how many there are. */
    ptrdiff_t (*keep_owned)(ptrdiff_t *places, ptrdiff_t *item_offsets, const sw_index_batch *batch,
                            sw_ownership owned);
    /* Which of so many equal ranges of hashes each place belongs to. */
    void (*find_owners)(uint16_t *owners, const ptrdiff_t *places, ptrdiff_t count, int shift,
                        ptrdiff_t ranges);
    sw_visitor gather; /* from the table to the items */
    sw_visitor put;    /* from the items to the table, in order */
};
SW_DECLARE_LOOPS(index)
