/* Decides whether a result is written with streaming stores, which bypass the cache. */
#pragma once

#include "stridewise/base/base.h"

/* Whether to stream the `items` of `out`, in a pass that also goes over `count` other arrays. Some
 * of `others` may be NULL. */
bool sw_should_stream(const sw_array *out, const sw_array *const *others, int count,
                      ptrdiff_t items);
