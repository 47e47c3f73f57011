/* The reducers that add: sums and variances. */
#pragma once

#include "stridewise/base/dispatch.h"
#include "stridewise/exec/reducer.h"

enum {
    /* The first field is the sum. Floats have a second, scratch field: its rounding error. */
    SW_SUM_FIELD,
    SW_SUM_ERROR_FIELD,
};

/* The longest row that a float reducer adds within the promised error, as an executor's tiles are.
 */
enum { SW_MOST_SUMMED_ROW_BYTES = 16 << 10 };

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
    /* By the type of the sums: divides them by the double at `context`. Integers give float64. */
    sw_finish_loop *divide[SW_NUMERIC_TYPES];
};
SW_DECLARE_LOOPS(sum)
