/* The reducers that find a largest item. They serve the smallest too, and unsigned integers: each
 * item has some of its bits flipped as it is loaded, so that the one wanted is the largest in
 * signed order. States hold items in this flipped form. */
#pragma once

#include <stdatomic.h>

#include "stridewise/base/dispatch.h"
#include "stridewise/exec/reducer.h"

/* The context of these reducers. */
typedef struct {
    uint64_t flip; /* the bits to flip, in a lane of the reducer's result type */
    /* If both are set, the quick reducer may have given the wrong one of two equal zeros. */
    atomic_bool saw_negative_zero, gave_zero;
} sw_extreme_context;

typedef struct {
    /* Gives the largest item, and visits the items in any order. */
    sw_reducer value;
    /* Gives the number of the first largest item, as an int64. */
    sw_reducer position;
    /* Makes `position` give that item itself, in the result type of `value`. */
    void (*finish_with_value)(char *results, const sw_states *states, ptrdiff_t count);
} sw_extreme_reducers;

struct sw_extreme_loops {
    const sw_extreme_reducers *of_type[SW_NUMERIC_TYPES]; /* signed integers and floats */
};
SW_DECLARE_LOOPS(extreme)
