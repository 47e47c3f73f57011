/* What the inner loops of all reducers share. They go down the columns of a matrix in strips that
 * are one cache line wide, and keep the states of a strip in registers meanwhile. */
#pragma once

#include "stridewise/exec/reducer.h"
#include "stridewise/simd/reduce.h"

enum {
    /* Each of several long rows is prefetched this far along. */
    ROW_PREFETCH_BYTES = 512,
    /* A tile with rows up to this long is prefetched in the order of memory. With rows twice as
     * long, that was slower than following the strips. */
    MOST_SEQUENTIAL_ROW_BYTES = 2048,
    /* A row of fewer vectors of 64 bytes counts as short. */
    SHORT_ROW_LINES = 8,
    /* The lanes of 64 bits in a vector. */
    WIDE_LANE_COUNT = SW_VECTOR_BYTES / 8,
    LINE_VECTORS = SW_LINE_BYTES / SW_VECTOR_BYTES,
};

/* Names for the templates, whose includer defines STORED, the sw_type of the items without its
 * prefix, and LANE, the C type in which they are worked on. OWN(row) is row_F32 if STORED is
 * F32. */
#define OWN(name) SW_JOIN(name, STORED)
#define TYPE SW_JOIN(SW, STORED)
#define LANES OWN(lanes)
#define LANE_COUNT ((ptrdiff_t)(SW_VECTOR_BYTES / sizeof(LANE)))
#define ITEM_BYTES                                                                                 \
    (TYPE <= SW_U8                                         ? 1                                     \
     : TYPE <= SW_U16 || TYPE == SW_F16 || TYPE == SW_BF16 ? 2                                     \
     : TYPE <= SW_U32 || TYPE == SW_F32                    ? 4                                     \
                                                           : 8)
_Static_assert(SW_BOOL == 0 && SW_U8 == 2 && SW_U16 == 4 && SW_U32 == 6,
               "ITEM_BYTES needs this order");
/* The bytes of items that make a vector of lanes, and the vectors that a cache line of items
 * makes. */
#define VECTOR_STEP (LANE_COUNT * ITEM_BYTES)
#define STRIP_VECTORS (SW_LINE_BYTES / VECTOR_STEP)
#define CAN_MASK (ITEM_BYTES >= SW_LEAST_MASKED_BYTES)

/* The address that a strip prefetches at its next row, and how far that moves on with each row. */
typedef struct {
    const char *base;
    ptrdiff_t offset, step;
} prefetcher;

/* Plans the prefetches of the strip of `cols` columns that starts at `col`. No hardware prefetcher
 * follows a walk in strips over short rows, so there the next tile is asked for, or one further on
 * if tiles are small. If that tile has no gaps, each strip asks for one stretch of it, because
 * memory delivers neighbouring lines faster than scattered ones. */
SW_INLINE prefetcher strip_prefetcher(const sw_matrix *items, ptrdiff_t item_bytes, ptrdiff_t col,
                                      ptrdiff_t cols) {
    const ptrdiff_t pitch = items->pitch, tile_bytes = items->rows * pitch;
    const ptrdiff_t offset = col * item_bytes;
    if (sw_abs(pitch) > SW_PREFETCH_BYTES)
        return (prefetcher){items->data, ROW_PREFETCH_BYTES + offset, pitch};
    const ptrdiff_t ahead = tile_bytes < 0 ? tile_bytes : sw_max(tile_bytes, SW_PREFETCH_BYTES);
    if (pitch == items->cols * item_bytes && pitch <= MOST_SEQUENTIAL_ROW_BYTES)
        return (prefetcher){items->data, ahead + offset * items->rows, cols * item_bytes};
    return (prefetcher){items->data, ahead + offset, pitch};
}

SW_INLINE void prefetch_rows(prefetcher *next, int rows) {
    SW_UNROLL
    for (int r = 0; r < rows; r++, next->offset += next->step)
        sw_prefetch(next->base, next->offset);
}

/* One field of some states, as items that a loop over `width` bytes can go down. */
SW_INLINE sw_matrix field_as_items(const sw_state_matrix *others, int field, ptrdiff_t width) {
    return (sw_matrix){.data = others->states->field[field],
                       .pitch = others->pitch * width,
                       .rows = others->rows,
                       .cols = others->cols};
}

/* Short rows are reduced a batch at a time: one row for each lane, each in a vector of its own. The
 * loop over the batch is the inner one, so a row costs no branch or address of its own. */
#define IS_SHORT(cols) ((cols) < SHORT_ROW_LINES * LINE_VECTORS * LANE_COUNT)
#define UNROLL_BATCH SW_UNROLL_BY(16)

/* For an initializer, GCC would clear the vectors in memory with a slow string instruction. */
SW_INLINE void clear_batch(u8v *v, ptrdiff_t count) {
    SW_UNROLL_BY(64)
    for (ptrdiff_t i = 0; i < count; i++) v[i] = (u8v){0};
}

typedef u8v lane_operation(u8v a, u8v b);

/* Reduces across the lanes of a vector: the upper half with the lower, over and over. Every lane
 * receives the result. */
SW_INLINE u8v reduce_lanes(u8v v, int width, lane_operation *operation) {
    SW_UNROLL
    for (int level = __builtin_ctz(SW_VECTOR_BYTES / width) - 1; level >= 0; level--)
        v = operation(v, sw_trade_lanes(v, width << level));
    return v;
}

/* Does the same for as many vectors as there are lanes, and returns the results side by side. It
 * spoils the vectors. Two whose lanes have been halved share a register, so each takes one step. */
SW_INLINE u8v reduce_lanes_of_each(u8v *v, int width, lane_operation *operation) {
    SW_UNROLL
    for (int level = __builtin_ctz(SW_VECTOR_BYTES / width) - 1; level >= 0; level--) {
        UNROLL_BATCH
        for (int i = 0; i < 1 << level; i++) {
            u8v lower, upper;
            sw_deal_lanes(&lower, &upper, v[i], v[i + (1 << level)], width << level);
            v[i] = operation(lower, upper);
        }
    }
    return v[0];
}

/* Calls strip(..., col, vectors, count) until `cols` columns are covered: first for strips of
 * `strip_vectors` whole vectors of `lanes`, then for single vectors of which `count` lanes are
 * used. */
#define FOR_EACH_STRIP(cols, strip_vectors, lanes, strip, ...)                                     \
    do {                                                                                           \
        ptrdiff_t col_ = 0;                                                                        \
        for (; col_ + (strip_vectors) * (lanes) <= (cols); col_ += (strip_vectors) * (lanes))      \
            strip(__VA_ARGS__, col_, strip_vectors, lanes);                                        \
        for (; col_ < (cols); col_ += (lanes))                                                     \
            strip(__VA_ARGS__, col_, 1, sw_min(lanes, (cols) - col_));                             \
    } while (0)
