/* Gathering items by index. */
#pragma once

#include "stridewise/base/base.h"

/* dst[i] = src[indices[i]] for `count` dense items of `width` bytes, on the calling thread. `src`
 * holds `length` items, and every index is known to be among them. */
void sw_gather_items(char *dst, const char *src, ptrdiff_t length, ptrdiff_t width,
                     const int64_t *indices, ptrdiff_t count);
