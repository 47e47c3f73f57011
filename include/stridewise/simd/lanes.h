/* Operations on integer lanes of a given width, which must be a constant. */
#pragma once

#include "vector.h"

#define SW_LANES(vector) ((int)(sizeof(vector) / sizeof((vector)[0])))

/* Lane i of the result is lane index[i] of `a` and `b` laid end to end. */
#ifdef __clang__
#define SW_PERMUTE(a, b, index)                                                                    \
    __extension__({                                                                                \
        __typeof__(a) both_[2] = {a, b}, picked_;                                                  \
        SW_UNROLL                                                                                  \
        for (int i_ = 0; i_ < SW_LANES(a); i_++)                                                   \
            picked_[i_] = both_[(index)[i_] / SW_LANES(a)][(index)[i_] % SW_LANES(a)];             \
        picked_;                                                                                   \
    })
#else
#define SW_PERMUTE(a, b, index) __builtin_shuffle(a, b, index)
#endif

/* 0, 1, 2, ... in lanes of 2, 4 or 8 bytes. */
SW_INLINE u8v sw_iota(ptrdiff_t width) {
    const ptrdiff_t lanes = SW_VECTOR_BYTES / width;
    u16v v = {0};
    SW_UNROLL
    for (int i = 0; i < lanes; i++) v[i * width / 2] = (uint16_t)i;
    return (u8v)v;
}

/* The smaller or larger of each pair of signed lanes of 2, 4 or 8 bytes. */
SW_INLINE u8v sw_extreme(u8v a, u8v b, ptrdiff_t width, bool larger) {
#ifdef X86
    sw_native x = (sw_native)a, y = (sw_native)b;
    if (width == 2) return (u8v)(larger ? X86(max_epi16)(x, y) : X86(min_epi16)(x, y));
#endif
#if SW_AVX512 || SW_AVX2
    if (width == 4) return (u8v)(larger ? X86(max_epi32)(x, y) : X86(min_epi32)(x, y));
#endif
#if SW_NEON
    if (width == 2)
        return (u8v)(larger ? vmaxq_s16((int16x8_t)a, (int16x8_t)b)
                            : vminq_s16((int16x8_t)a, (int16x8_t)b));
    if (width == 4)
        return (u8v)(larger ? vmaxq_s32((int32x4_t)a, (int32x4_t)b)
                            : vminq_s32((int32x4_t)a, (int32x4_t)b));
#endif
#if SW_AVX512
    return (u8v)(larger ? X86(max_epi64)(x, y) : X86(min_epi64)(x, y));
#else
    u8v less = width == 2   ? (u8v)((i16v)a < (i16v)b)
               : width == 4 ? (u8v)((i32v)a < (i32v)b)
                            : (u8v)((i64v)a < (i64v)b);
    return (larger ? a : b) ^ (less & (a ^ b));
#endif
}

/* Bit i tells whether signed lane i of `a` is above that of `b`. */
SW_INLINE uint32_t sw_above(u8v a, u8v b, ptrdiff_t width) {
#if SW_AVX512
    __m512i x = (__m512i)a, y = (__m512i)b;
    return width == 2   ? _mm512_cmpgt_epi16_mask(x, y)
           : width == 4 ? SW_MASK(_mm512_cmpgt_epi32_mask(x, y))
                        : SW_MASK(_mm512_cmpgt_epi64_mask(x, y));
#elif SW_NEON
    if (width == 2)
        return vaddvq_u16((uint16x8_t)((i16v)a > (i16v)b) &
                          (uint16x8_t){1, 2, 4, 8, 16, 32, 64, 128});
    if (width == 4) return vaddvq_u32((uint32x4_t)((i32v)a > (i32v)b) & (uint32x4_t){1, 2, 4, 8});
    return (uint32_t)vaddvq_u64((uint64x2_t)((i64v)a > (i64v)b) & (uint64x2_t){1, 2});
#else
#ifdef X86
    if (width == 4) return (uint32_t)X86(movemask_ps)((f32v)((i32v)a > (i32v)b));
    if (width == 8) return (uint32_t)X86(movemask_pd)((f64v)((i64v)a > (i64v)b));
#endif
#if SW_AVX2
    __m256i above = (__m256i)((i16v)a > (i16v)b);
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(above), _mm256_extracti128_si256(above, 1)));
#else
    uint32_t bits = 0;
    for (int i = 0; i < SW_VECTOR_BYTES / width; i++)
        bits |= (uint32_t)(width == 2   ? ((i16v)a)[i] > ((i16v)b)[i]
                           : width == 4 ? ((i32v)a)[i] > ((i32v)b)[i]
                                        : ((i64v)a)[i] > ((i64v)b)[i])
                << i;
    return bits;
#endif
#endif
}

/* For each set of eight lanes: the lanes outside it, in order, and then those in it. */
extern uint8_t sw_lane_orders[256][8];

/* The same for the bytes of a 16-byte block, by the width of its lanes: first 2, then 4. */
extern uint8_t sw_block_orders[2][256][16];

/* How many bytes sw_separate takes at once; 0 where there is no instruction for it. */
#if SW_AVX512
#define SW_SEPARATED_BYTES(width) SW_VECTOR_BYTES
#elif SW_NEON
/* Two lanes take more instructions than two words do one by one. */
#define SW_SEPARATED_BYTES(width) ((width) <= 4 ? SW_VECTOR_BYTES : 0)
#elif SW_AVX2
#define SW_SEPARATED_BYTES(width) ((width) >= 4 ? SW_VECTOR_BYTES : 16)
#else
#define SW_SEPARATED_BYTES(width) 0
#endif
#define SW_CAN_SEPARATE(width) (SW_SEPARATED_BYTES(width) == SW_VECTOR_BYTES)

/* Moves the lanes named in `upper` to the top. The others go to the bottom and keep their order. */
SW_INLINE u8v sw_separate(u8v v, uint32_t upper, ptrdiff_t width) {
#if SW_AVX512
    __m512i x = (__m512i)v;
    if (width == 8)
        return (u8v)_mm512_permutexvar_epi64(
            _mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)sw_lane_orders[upper])), x);
    __m512i reverse = (__m512i)~sw_iota(width);
    if (width == 4) {
        __m512i top = _mm512_mask_compress_epi32(x, (__mmask16)upper, x);
        return (u8v)_mm512_mask_compress_epi32(_mm512_permutexvar_epi32(reverse, top),
                                               _knot_mask16((__mmask16)upper), x);
    }
    __m512i top = _mm512_mask_compress_epi16(x, upper, x);
    return (u8v)_mm512_mask_compress_epi16(_mm512_permutexvar_epi16(reverse, top),
                                           _knot_mask32(upper), x);
#elif SW_NEON
    return (u8v)vqtbl1q_u8((uint8x16_t)v, vld1q_u8(sw_block_orders[width / 4][upper]));
#elif SW_AVX2
    if (width == 2)
        return (u8v)_mm256_castsi128_si256(
            _mm_shuffle_epi8(_mm256_castsi256_si128((__m256i)v),
                             _mm_loadu_si128((const void *)sw_block_orders[0][upper])));
    static const uint8_t doubled[16] = {0,   3,   12,  15,  48,  51,  60,  63,
                                        192, 195, 204, 207, 240, 243, 252, 255};
    const void *order = sw_lane_orders[width == 8 ? doubled[upper] : upper];
    return (u8v)_mm256_permutevar8x32_epi32((__m256i)v,
                                            _mm256_cvtepu8_epi32(_mm_loadl_epi64(order)));
#else
    __builtin_unreachable();
#endif
}

/* The full products of the low halves of 64-bit lanes. */
SW_INLINE u64v sw_multiply_halves(u64v a, u64v b) {
#ifdef X86
    return (u64v)X86(mul_epu32)((sw_native)a, (sw_native)b);
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

/* The upper half of each product of unsigned lanes. */
SW_INLINE u8v sw_multiply_high(u8v a, u8v b, ptrdiff_t width) {
    if (width == 1) {
        u16v x = (u16v)a, y = (u16v)b;
        return (u8v)((x & 0xff) * (y & 0xff) >> 8 | ((x >> 8) * (y >> 8) & 0xff00));
    }
    if (width == 2) {
#ifdef X86
        return (u8v)X86(mulhi_epu16)((sw_native)a, (sw_native)b);
#else
        u32v x = (u32v)a, y = (u32v)b;
        return (u8v)((x & 0xffff) * (y & 0xffff) >> 16 | ((x >> 16) * (y >> 16) & 0xffff0000));
#endif
    }
    u64v x = (u64v)a, y = (u64v)b;
    u64v low = sw_multiply_halves(x, y) >> 32, high = sw_multiply_halves(x >> 32, y >> 32);
    if (width == 4) return (u8v)(low | (high & ~(uint64_t)UINT32_MAX));
    u64v first = sw_multiply_halves(x >> 32, y) + low;
    u64v second = sw_multiply_halves(x, y >> 32) + (first & UINT32_MAX);
    return (u8v)(high + (first >> 32) + (second >> 32));
}
