/* The copy engine. */
#pragma once

#include "runs.h"

/* Broadcasts `src` into `dst`, which must not overlap it. Numeric items may differ in type or byte
 * order, and are converted on the way. */
void sw_copy(const sw_array *dst, const sw_array *src);

/* Sets items of up to 8 bytes to zero. */
void sw_clear(const sw_array *dst);

/* Repeats each of the `runs->count` items of `width` bytes, in each of `rows` dense rows, by its
 * own count. */
void sw_repeat_runs(char *dst, const char *src, ptrdiff_t rows, ptrdiff_t width,
                    const sw_runs *runs);
