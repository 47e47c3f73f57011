/* Where in a sorted row a quantile lies. */
#pragma once

#include "select.h"

/* The ranks of the two items around a quantile, which are the same if it falls on an item. NumPy
 * interpolates from the nearer of the two, so `step` is the share of their difference to add to it:
 * positive from the lower item, and with its sign bit set from the upper one. */
typedef struct {
    ptrdiff_t lower, upper;
    double step;
} sw_position;

/* The position of quantile `i` of the request in a row of `count` items, `nans` of them NaN. If the
 * answer is NaN, that is the position of the last item. */
sw_position sw_position_of(const sw_quantile_request *request, ptrdiff_t i, ptrdiff_t count,
                           ptrdiff_t nans);
