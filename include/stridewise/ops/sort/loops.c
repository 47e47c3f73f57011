#include "loops.h"

#include "piece.h"
#include "stridewise/simd/lanes.h"

enum {
    NETWORK_VECTORS = 16,
    /* A piece and its spare place together stay in the first level of cache. */
    SPARE_BYTES = 16 << 10,
    /* Moving more than this share of a piece one word at a time costs what narrowing gains. */
    MENDED_DIVISOR = 8,
};

SW_INLINE sw_order fixed(const sw_order *order, ptrdiff_t width, bool is_float) {
    sw_order copy = *order;
    copy.width = width;
    copy.is_float = is_float;
    return copy;
}

#define WITH_KIND(order, width, loop, ...)                                                         \
    ((order)->is_float ? loop(__VA_ARGS__, fixed(order, width, true))                              \
                       : loop(__VA_ARGS__, fixed(order, width, false)))

#define BITS 16
#include "words.inc"
#define BITS 32
#include "words.inc"
#define BITS 64
#include "words.inc"

SW_LOOPS_TABLE(sort) = {
    .of_width = {[2] = &loops_16, [4] = &loops_32, [8] = &loops_64},
    .pack_wide = pack_wide,
    .gather_keys = gather_keys,
};
