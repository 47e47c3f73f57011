/* Copies between arrays of any layout, on all threads. */
#pragma once

#include "stridewise/base/base.h"

/* Broadcasts `src` into `dst`, which must not overlap it. Numeric items may differ in type or byte
 * order, and are converted on the way. */
void sw_copy(const sw_array *dst, const sw_array *src);

/* Sets items of up to 8 bytes to zero. */
void sw_clear(const sw_array *dst);
