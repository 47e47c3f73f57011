/* Loops that change the type or the byte order of items. */
#pragma once

#include "stridewise/base/dispatch.h"

/* Converts `count` dense items. The two sides must not overlap. */
typedef void sw_cast_loop(char *dst, const char *src, ptrdiff_t count);

struct sw_cast_loops {
    /* NULL for the pairs with a 16-bit float that take two steps, through sw_type_between. */
    sw_cast_loop *(*find)(sw_type to, sw_type from);
    sw_cast_loop *swap[9]; /* by width; these reverse the bytes of each item */
};
SW_DECLARE_LOOPS(cast)

/* A type that rounds no item on its way, if the pair needs one. */
SW_INLINE sw_type sw_type_between(sw_type to, sw_type from) {
    return to == SW_BF16 && sw_width(from) >= 4 ? SW_F64 : SW_F32;
}
