/* The sort engine. */
#pragma once

#include "stridewise/base/base.h"

/* Orders the rows of `items` along `axis`, and writes the first of each to `values` and `indices`,
 * as many as those are long. Either may be NULL, and neither may overlap `items`. */
sw_status sw_sort(const sw_array *values, const sw_array *indices, const sw_array *items, int axis,
                  bool descending, bool nans_first);
