/* The largest and smallest items along some axes. NaN wins over any number, and the first of equal
 * items, in C order, wins over the others. `in` must not be empty, and must not overlap `out`,
 * which has the same rank, and size 1 along the reduced axes. */
#pragma once

#include "stridewise/base/base.h"

sw_status sw_extreme_value(const sw_array *out, const sw_array *in, bool largest);

/* Gives the place of each winner, as an int64. One axis is reduced, or else all, in C order. */
sw_status sw_extreme_position(const sw_array *out, const sw_array *in, bool largest);
