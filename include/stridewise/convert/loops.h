/* Loops that change the type or the byte order of items. */
#pragma once

#include "../core/dispatch.h"

/* Converts `count` dense items. The two sides must not overlap. */
typedef void sw_convert_loop(char *dst, const char *src, ptrdiff_t count);

struct sw_convert_loops {
    /* NULL for the pairs with a 16-bit float that take two steps through float32. */
    sw_convert_loop *(*find)(sw_type to, sw_type from);
    sw_convert_loop *swap[9]; /* by width; these reverse the bytes of each item */
};
