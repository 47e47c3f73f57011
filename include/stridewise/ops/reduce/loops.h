/* The inner loops of the reduce engine. Their order of additions is the same for every instruction
 * set, and keeps each item within a few roundings of the total. */
#pragma once

#include "stridewise/base/dispatch.h"

enum {
    /* So many rows are added as a tree before their sum joins the compensated total. */
    SW_TREE_ROWS = 8,
    /* A row is summed in the lanes of a vector this wide, whatever the real width. */
    SW_SUM_LANE_BYTES = 64,
    /* A longer row needs the compensation too. */
    SW_MOST_ROW_BYTES = 256 * SW_SUM_LANE_BYTES,
};

/* Dense rows. Unlike a block, this is passed in registers. */
typedef struct {
    char *data;
    ptrdiff_t pitch;
} sw_terms;

/* The sums are float32 for 16-bit floats, and otherwise of the items' type. */
typedef struct {
    /* Adds the rows of a block to `sums`, or with `first` sets them. `errors` carries Kahan's
     * correction from call to call; it may be NULL if there is only one. */
    void (*columns)(char *sums, char *errors, sw_terms block, ptrdiff_t rows, ptrdiff_t cols,
                    bool first);
    /* The sum of each row, of up to SW_MOST_ROW_BYTES once widened. */
    void (*rows)(char *sums, sw_terms block, ptrdiff_t rows, ptrdiff_t cols);
    /* Sums `count` runs that follow one another within `room` items of `inner` numbers each. */
    void (*runs)(char *sums, const char *src, ptrdiff_t room, const int64_t *lengths,
                 ptrdiff_t count, ptrdiff_t inner);
} sw_sum_loops;

struct sw_reduce_loops {
    const sw_sum_loops *of_type[SW_NUMERIC_TYPES]; /* the floats and 64-bit integers */
};
SW_DECLARE_LOOPS(reduce)

/* The type in which items of `type` are summed. */
SW_INLINE sw_type sw_sum_type(sw_type type) {
    return sw_is_half(type) ? SW_F32 : sw_is_float(type) || type == SW_U64 ? type : SW_I64;
}
