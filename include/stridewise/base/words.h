/* Arrays of signed words of 2, 4 or 8 bytes, for drivers that serve every width. */
#pragma once

#include "base.h"

SW_INLINE int64_t sw_greatest_word(ptrdiff_t width) { return INT64_MAX >> (64 - 8 * width); }

SW_INLINE int64_t sw_get_word(const void *words, ptrdiff_t i, ptrdiff_t width) {
    return width == 8   ? ((const int64_t *)words)[i]
           : width == 4 ? ((const int32_t *)words)[i]
                        : ((const int16_t *)words)[i];
}

SW_INLINE void sw_set_word(void *words, ptrdiff_t i, int64_t word, ptrdiff_t width) {
    if (width == 8) ((int64_t *)words)[i] = word;
    else if (width == 4) ((int32_t *)words)[i] = (int32_t)word;
    else ((int16_t *)words)[i] = (int16_t)word;
}
