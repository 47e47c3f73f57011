/* Converts a few dense items on the spot, for loops that have no tiles for a stage to work on. */
#pragma once

#include "cast_loops.h"

enum { SW_MOST_CONVERTED = 256 };

/* `to` is float32 or wider if `from` is a 16-bit float, and the other way round. */
SW_INLINE void sw_convert_few(void *dst, sw_type to, const void *src, sw_type from,
                              ptrdiff_t count) {
    float singles[SW_MOST_CONVERTED];
    if (sw_is_half(from) && to != SW_F32) {
        sw_cast_loops()->find(SW_F32, from)((char *)singles, src, count);
        sw_cast_loops()->find(to, SW_F32)(dst, (char *)singles, count);
    } else {
        sw_cast_loops()->find(to, from)(dst, src, count);
    }
}
