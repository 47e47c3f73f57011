/* Moving items by index. */
#pragma once

#include "stridewise/base/base.h"

/* Along `axis`, out[indices[j]] = values[j], and the rest of `out` is zero. `values` is not empty.
 */
sw_status sw_scatter(const sw_array *out, const sw_array *values, const sw_array *indices,
                     int axis);
