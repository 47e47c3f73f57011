/* Cumulative sums. */
#pragma once

#include "stridewise/base/base.h"

/* Sums `in` cumulatively along `axis`, as items of the type of `out`, which is either `in` itself
 * or apart from it.
 * Floating-point flags are left raised. A sum on the way may overflow where the result would not:
 * the flag then says so, and the items that it spoils are not finite. */
sw_status sw_cumsum(const sw_array *out, const sw_array *in, int axis);
