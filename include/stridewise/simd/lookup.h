/* Looking bytes up in a table that is held in registers. */
#pragma once

#include "vector.h"

#if SW_AVX512
#define SW_CAN_LOOK_UP 1

/* A byte for each of the 256 values of a byte. */
typedef struct {
    u8v quarter[4];
} sw_byte_table;

SW_INLINE u8v sw_look_up(const sw_byte_table *table, u8v bytes) {
    const __m512i *quarter = (const __m512i *)table->quarter, keys = (__m512i)bytes;
    return (u8v)_mm512_mask_blend_epi8(_mm512_movepi8_mask(keys),
                                       _mm512_permutex2var_epi8(quarter[0], keys, quarter[1]),
                                       _mm512_permutex2var_epi8(quarter[2], keys, quarter[3]));
}

/* Lane i becomes source[control[i]] if bit i of `lanes` is set, and otherwise stays as it was. */
SW_INLINE u8v sw_permute_into(u8v v, uint64_t lanes, u8v control, u8v source) {
    return (u8v)_mm512_mask_permutexvar_epi8((__m512i)v, lanes, (__m512i)control, (__m512i)source);
}
#else
#define SW_CAN_LOOK_UP 0
#endif
