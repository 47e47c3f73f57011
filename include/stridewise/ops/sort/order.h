/* One encoding serves every sort: each item maps to a signed key, and keys ascend in the order
 * asked for. Items that tie, such as both zeros or any two NaN, have one key. */
#pragma once

#include "stridewise/base/base.h"

typedef struct {
    ptrdiff_t width;
    bool is_float, is_bool; /* any byte but 0 is true, and counts as 1 */
    /* An integer's key is (item ^ flip) + bias. A float's is its magnitude with its sign, turned
     * round if `flip` is -1. Items are sign-extended first. */
    int64_t flip, bias;
    int64_t infinity, quiet_nan, nan_key;
} sw_order;

SW_INLINE sw_order sw_order_of(sw_type type, bool descending, bool nans_first) {
    sw_order order = {.width = sw_width(type),
                      .is_float = sw_is_float(type),
                      .is_bool = type == SW_BOOL,
                      .flip = -descending};
    if (order.is_float) {
        int fraction_bits = type == SW_F16 ? 10 : type == SW_BF16 ? 7 : type == SW_F32 ? 23 : 52;
        order.infinity = INT64_MAX >> (64 - 8 * order.width) >> fraction_bits << fraction_bits;
        order.quiet_nan = order.infinity | (int64_t)1 << (fraction_bits - 1);
        /* A round key leaves the low bits of a column of round floats unused. */
        order.nan_key = nans_first ? -order.quiet_nan : order.quiet_nan;
    } else if (type == SW_TIME) {
        /* NaT has the extreme key at one end; a step of one wraps it round to the other. */
        order.bias = nans_first == descending ? (descending ? 1 : -1) : 0;
    } else if (!sw_is_signed_integer(type)) {
        order.flip ^= INT64_MIN >> (64 - 8 * order.width);
    }
    return order;
}

SW_INLINE bool sw_keys_are_items(const sw_order *order) {
    return !order->is_float && !order->flip && !order->bias;
}

/* Bounds on the keys. Those of floats are the two places that NaN may have. */
SW_INLINE int64_t sw_key_ceiling(const sw_order *order) {
    return order->is_float ? order->quiet_nan : INT64_MAX >> (64 - 8 * order->width);
}

SW_INLINE int64_t sw_key_floor(const sw_order *order) {
    return -sw_key_ceiling(order) - !order->is_float;
}

/* Squeezes keys into the bits that a word has left beside an index. Two windows of keys are laid
 * end to end and shifted down; a key outside them counts as the nearest edge. The map never
 * reverses two keys, but may make them tie. */
typedef struct {
    int64_t low[2], high[2]; /* high[0] itself lies outside the first window */
    int shift, index_bits;
} sw_prefix_map;
