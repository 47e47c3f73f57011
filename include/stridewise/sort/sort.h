/* The sort engine. */
#pragma once

#include "../core/base.h"

/* Orders the rows of `items` along `axis`, and writes the first of each to `values` and `indices`,
 * as many as those are long. Either may be NULL, and neither may overlap `items`. */
sw_status sw_sort(const sw_array *values, const sw_array *indices, const sw_array *items, int axis,
                  bool descending, bool nans_first);

/* Along `axis`, out[indices[j]] = values[j], and the rest of `out` is zero. `values` is not empty.
 */
sw_status sw_scatter(const sw_array *out, const sw_array *values, const sw_array *indices,
                     int axis);
