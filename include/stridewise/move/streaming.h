/* Passes over arrays that exceed the cache: what they cost, and whether their results are written
 * with streaming stores, which bypass it. */
#pragma once

#include "stridewise/base/base.h"

/* Whether to stream the `items` of `out`, in a pass that also goes over `count` other arrays. Some
 * of `others` may be NULL. */
bool sw_should_stream(const sw_array *out, const sw_array *const *others, int count,
                      ptrdiff_t items);

/* Roughly what memory adds to one thread's pass over so many bytes. It is nothing if they fit the
 * cache. */
double sw_memory_nanoseconds(double bytes);
