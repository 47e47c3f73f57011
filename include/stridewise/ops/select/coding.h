/* The keys that selection works on. They ascend as the sort's keys do, NaN last, but no two items
 * share one: -0.0 comes just before 0.0, and each NaN has its own. So a selected key turns back
 * into the very item, and nobody has to remember where it came from. */
#pragma once

#include "stridewise/base/words.h"
#include "stridewise/ops/sort/order.h"

/* A key is (item ^ flip) + bias, with the `magnitude` bits of a negative item inverted first. */
typedef struct {
    sw_type type;
    ptrdiff_t item_width, key_width;
    int64_t magnitude, flip, bias;
    int64_t last_number; /* greater keys are NaN or NaT */
} sw_coding;

SW_INLINE sw_coding sw_coding_of(sw_type type, bool descending) {
    const sw_order order = sw_order_of(type, descending, false);
    const ptrdiff_t key_width = sw_max(2, order.width);
    const int64_t greatest = sw_greatest_word(key_width);
    if (!order.is_float)
        return (sw_coding){
            type, order.width, key_width, 0, order.flip, order.bias, greatest - (type == SW_TIME)};
    /* NaN lie beyond both infinities. The bias wraps those at the low end round to the high end. */
    const int64_t nans_at_each_end = greatest - order.infinity;
    return (sw_coding){type,
                       order.width,
                       key_width,
                       greatest,
                       order.flip,
                       -nans_at_each_end,
                       order.infinity - nans_at_each_end};
}

SW_INLINE int64_t sw_greatest_key(const sw_coding *coding) {
    return sw_greatest_word(coding->key_width);
}
