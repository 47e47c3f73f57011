/* The reducers that add: sums and variances. */
#pragma once

#include "stridewise/base/dispatch.h"
#include "stridewise/exec/reducer.h"

enum {
    /* The first field is the sum. Floats have a second, scratch field: its rounding error. */
    SW_SUM_FIELD,
    SW_SUM_ERROR_FIELD,
};

/* Each height is read once and clamped, since another thread may be changing it. */
SW_INLINE ptrdiff_t sw_block_height(const int64_t *heights, ptrdiff_t block, ptrdiff_t rows_left) {
    return sw_clamp(((const volatile int64_t *)heights)[block], 0, rows_left);
}

/* As sw_sum_blocks, but a sum may overflow on the way. */
typedef void sw_blocks_loop(char *sums, const sw_matrix *matrix, const int64_t *heights,
                            ptrdiff_t count);
typedef void sw_finish_loop(char *results, const sw_states *states, ptrdiff_t count);

/* The context of a variance. */
typedef struct {
    double divisor;
    bool takes_root;
} sw_variance_context;

struct sw_sum_loops {
    /* By the type of the items. Integers are summed in 64 bits, and 16-bit floats in float32. */
    const sw_reducer *of_type[SW_NUMERIC_TYPES];
    const sw_reducer *variance[SW_NUMERIC_TYPES]; /* for floats */
    sw_blocks_loop *blocks[SW_NUMERIC_TYPES];     /* for each sw_sum_type */
    /* By the type of the sums: divides them by the double at `context`. Integers give float64. */
    sw_finish_loop *divide[SW_NUMERIC_TYPES];
};
SW_DECLARE_LOOPS(sum)
