/* Cuts a sum into tiles. Operand 0 of the plan is summed; operand 1, the output, stands still along
 * the summed axes. */
#pragma once

#include "stridewise/layout/tiling.h"

typedef enum {
    SW_ALONG_ROWS,   /* the columns are summed axes, so each row of a tile gives one number */
    SW_DOWN_COLUMNS, /* the columns are kept axes, and the rows are summed */
    SW_FOLDED,       /* a few kept items, then summed axes: one row, folded to whole vectors */
} sw_sum_mode;

/* `capacity` is the most items in a tile, of `width` bytes each. */
sw_sum_mode sw_cut_sum(sw_tiling *tiling, ptrdiff_t width, ptrdiff_t capacity);
