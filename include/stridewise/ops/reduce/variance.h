/* Variances and standard deviations. Floating-point flags are left raised. */
#pragma once

#include "stridewise/base/base.h"

/* Sums the squared deviations of `in` from its mean, over the axes along which `out` is broadcast
 * to it, divides by `divisor`, and takes the root if asked. `mean` is NULL, or else is broadcast to
 * `in` and stands in for the real one. `in` must not be empty, and `out` must hold floats. */
sw_status sw_variance(const sw_array *out, const sw_array *in, const sw_array *mean, double divisor,
                      bool takes_root);
