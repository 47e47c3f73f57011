/* Cuts a reduction into tiles, and the tiles into units of work for threads.
 *
 * An axis is reduced if the results stand still along it, and kept otherwise. The tiles that add to
 * the same results form a group. A group is one unit of work, unless groups are too few for many
 * cores. Then each is cut into segments, whose states are combined in a second pass. */
#pragma once

#include "reducer.h"
#include "stridewise/layout/tiling.h"

enum {
    SW_RESULTS = 0, /* the position of the results among the operands */
    /* A thread has room for two rows of states, one long and one short. */
    SW_LONG_STATES_BYTES = 32 << 10,
    SW_MOST_SHORT_STATES = 256,
};

typedef enum {
    /* The columns of a tile are reduced axes, so each row gives one state. */
    SW_ALONG_ROWS,
    /* The columns are kept axes, and the rows are reduced. */
    SW_DOWN_COLUMNS,
    /* As above, but the columns are a dense kept axis and then another, which lies beyond the rows
     * in memory. So the tile is a stack of small matrices, which need not be gathered into one. */
    SW_STACKED,
    /* A tile is one long row, in which a few kept items take turns, like the colours of pixels. It
     * is read as a matrix with `folds` turns in each row, so that the columns fill whole vectors.
     * Each result then has `folds` states, which are combined at the end. */
    SW_FOLDED,
} sw_reduce_mode;

typedef struct {
    const sw_reducer *reducer;
    int leader;                /* the operand whose memory order is followed */
    ptrdiff_t capacity;        /* the most items in a tile that goes through a buffer */
    ptrdiff_t row_capacity;    /* the most in a dense row, which may need no buffer */
    ptrdiff_t result_capacity; /* the most results that a tile may have */
    ptrdiff_t stored_width;    /* of its items, before any conversion */
    bool is_plain;             /* the leader's own items are reduced, and no loop runs */
    /* The rest is set by sw_cut_reduction. */
    sw_reduce_mode mode;
    ptrdiff_t turn, folds; /* of a folded tile; a turn is one item for each of its results */
    ptrdiff_t results, group_tiles, segments;
} sw_reduce_cut;

/* The bytes that the first `fields` fields of one state take. */
SW_INLINE ptrdiff_t sw_state_bytes(const sw_reducer *reducer, int fields) {
    ptrdiff_t bytes = 0;
    for (int f = 0; f < fields; f++) bytes += reducer->field_width[f];
    return bytes;
}

/* How many states the long row holds. Each of its fields starts on a cache line. */
SW_INLINE ptrdiff_t sw_most_long_states(const sw_reducer *reducer) {
    return SW_LONG_STATES_BYTES / (int)sw_state_bytes(reducer, SW_MAX_FIELDS) & -SW_LINE_BYTES;
}

/* Rearranges a plan so that it walks the reduced axes in C order. Operand `numbers` has the strides
 * of an imaginary array that holds the number of each item. */
void sw_order_reduced_axes(sw_plan *plan, int numbers);

void sw_cut_reduction(sw_reduce_cut *cut, sw_tiling *tiling);

/* For items that need no buffer: puts more results in each tile, which changes none of them, as
 * long as that leaves work for each of `threads`. */
void sw_widen_tiles(const sw_reduce_cut *cut, sw_tiling *tiling, int threads);
