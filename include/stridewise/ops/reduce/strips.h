/* What the inner loops of all reducers share. They go down the columns of a matrix in strips that
 * are one cache line wide, and keep the states of a strip in registers meanwhile. */
#pragma once

#include "stridewise/exec/reducer.h"
#include "stridewise/simd/reduce.h"

enum {
    /* Each of several long rows is prefetched this far along. */
    ROW_PREFETCH_BYTES = 512,
    /* The lanes of 64 bits in a vector. */
    WIDE_LANE_COUNT = SW_VECTOR_BYTES / 8,
    LINE_VECTORS = SW_LINE_BYTES / SW_VECTOR_BYTES,
};

/* Names for the templates, whose includer defines STORED, the sw_type of the items without its
 * prefix, and LANE, the C type in which they are worked on. OWN(row) is row_F32 if STORED is F32.
 */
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
/* The bytes of items that make a vector of lanes, and the vectors that a cache line of items makes.
 */
#define VECTOR_STEP (LANE_COUNT * ITEM_BYTES)
#define STRIP_VECTORS (SW_LINE_BYTES / VECTOR_STEP)

/* How far beyond an item to prefetch. No hardware prefetcher follows a walk in strips over short
 * rows, so there the same place in the next tile is asked for. */
SW_INLINE ptrdiff_t strip_prefetch_distance(const sw_matrix *items) {
    return sw_abs(items->pitch) <= SW_PREFETCH_BYTES ? items->rows * items->pitch
                                                     : ROW_PREFETCH_BYTES;
}

/* One field of some states, as items that a loop over `width` bytes can go down. */
SW_INLINE sw_matrix field_as_items(const sw_state_matrix *others, int field, ptrdiff_t width) {
    return (sw_matrix){.data = others->states->field[field],
                       .pitch = others->pitch * width,
                       .rows = others->rows,
                       .cols = others->cols};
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
