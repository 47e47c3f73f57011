/* Whether arrays share memory. Both tests are quick, and say yes when in doubt. */
#pragma once

#include "stridewise/base/base.h"

/* Whether writing `out` item by item could change an item of `in` before it is read. */
bool sw_clobbers(const sw_array *out, const sw_array *in, bool elementwise);

/* Whether two items of the array may share a byte. */
bool sw_overlaps_itself(const sw_array *array);
