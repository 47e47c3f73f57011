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
};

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
