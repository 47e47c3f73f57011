/* Plans the byte shuffles that put short axes, reversals and small steps on vectors. */
#pragma once

#include "move_loops.h"

/* `axes` are `cell_axes` axes of a cell and then the run. Fails if the destination is not dense
 * along them, or if the pattern needs more vectors, or windows a vector, than allowed. */
bool sw_shuffle_plan(sw_shuffle *shuffle, const sw_move_axis *axes, int cell_axes, ptrdiff_t width,
                     ptrdiff_t most_vectors, int most_windows);
