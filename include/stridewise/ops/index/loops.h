/* The loops that add items to their places. */
#pragma once

#include "stridewise/move/index_loops.h"

struct sw_add_at_loops {
    /* By the type of the table, and then of the items. Signed integers use the unsigned loops. */
    sw_visitor add[SW_NUMERIC_TYPES][SW_NUMERIC_TYPES];
    /* Adds one to an int64 place, whatever the item is. */
    sw_visitor count;
};
SW_DECLARE_LOOPS(add_at)
