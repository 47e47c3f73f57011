/* Stores that keep only the lanes which a set of bits names, lowest lane first. Each returns how
 * many lanes it kept, and may write rubbish after them, as far as if it had kept them all. */
#pragma once

#include "lanes.h"

#if SW_AVX2
/* The numbers of the chosen ones among eight lanes, as bytes. */
SW_INLINE __m128i sw_chosen_of_eight(uint64_t chosen) {
    return _mm_loadl_epi64((const void *)sw_lane_orders[~chosen & 0xff]);
}
#endif

/* `chosen` has no bit beyond the lanes of a vector. */
SW_INLINE ptrdiff_t sw_compress(void *dst, u8v v, uint64_t chosen, ptrdiff_t width) {
#if SW_AVX512
    /* Some CPUs are very slow at compressing straight to memory, or under a zeroing mask. */
    const __m512i x = (__m512i)v;
    sw_store(dst, (u8v)(width == 1   ? _mm512_mask_compress_epi8(x, chosen, x)
                        : width == 2 ? _mm512_mask_compress_epi16(x, (__mmask32)chosen, x)
                        : width == 4 ? _mm512_mask_compress_epi32(x, (__mmask16)chosen, x)
                                     : _mm512_mask_compress_epi64(x, (__mmask8)chosen, x)));
    return __builtin_popcountll(chosen);
#else
    const int lanes = (int)(SW_VECTOR_BYTES / width);
    ptrdiff_t kept = 0;
#if SW_AVX2
    if (width >= 4) {
        sw_store(dst, sw_separate(v, (uint32_t)chosen ^ ((1u << lanes) - 1), width));
        return __builtin_popcountll(chosen);
    }
    SW_UNROLL
    for (int lane = 0; lane < lanes; lane += 8, chosen >>= 8) {
        __m128i eight = {0}, order = sw_chosen_of_eight(chosen);
        if (width == 2) order = (__m128i)((__v8hi)_mm_cvtepu8_epi16(order) * 0x0202 + 0x0100);
        memcpy(&eight, (char *)&v + lane * width, 8 * (size_t)width);
        eight = _mm_shuffle_epi8(eight, order);
        memcpy((char *)dst + kept * width, &eight, 8 * (size_t)width);
        kept += __builtin_popcountll(chosen & 0xff);
    }
#else
    SW_UNROLL
    for (int lane = 0; lane < lanes; lane++) {
        sw_copy_item((char *)dst + kept * width, (char *)&v + lane * width, width);
        kept += chosen >> lane & 1;
    }
#endif
    return kept;
#endif
}

/* As sw_compress, for the lanes of 2, 4 or 8 bytes in which `a` is not above `b`, both signed. */
SW_INLINE ptrdiff_t sw_compress_unless_above(void *dst, u8v v, u8v a, u8v b, ptrdiff_t width) {
#if SW_AVX512
    /* Inverting the result of sw_above would move it out of the mask registers and back. */
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (width == 2) return sw_compress(dst, v, _mm512_cmple_epi16_mask(x, y), width);
    if (width == 4) return sw_compress(dst, v, SW_MASK(_mm512_cmple_epi32_mask(x, y)), width);
    return sw_compress(dst, v, SW_MASK(_mm512_cmple_epi64_mask(x, y)), width);
#else
    const uint32_t all = (1u << SW_VECTOR_BYTES / width) - 1;
    return sw_compress(dst, v, sw_above(a, b, width) ^ all, width);
#endif
}

/* As sw_compress, for the eight numbers from `first` on. */
SW_INLINE ptrdiff_t sw_compress_numbers(int64_t *dst, int64_t first, uint8_t chosen) {
    const uint8_t *lanes = sw_lane_orders[(uint8_t)~chosen];
#if SW_AVX512
    sw_store(dst, (u8v)((i64v)_mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)lanes)) + first));
#elif SW_AVX2
    for (int i = 0; i < 8; i += 4)
        sw_store(dst + i, (u8v)((i64v)_mm256_cvtepu8_epi64(_mm_loadu_si32(lanes + i)) + first));
#else
    for (int i = 0; i < 8; i++) dst[i] = first + lanes[i];
#endif
    return __builtin_popcount(chosen);
}

/* The signed bytes in the lower half of a vector, each in a lane of 16 bits. */
SW_INLINE i16v sw_widen_bytes(u8v v) {
    int8_t __attribute__((vector_size(SW_VECTOR_BYTES / 2))) half;
    memcpy(&half, &v, sizeof half);
#if SW_AVX512
    return (i16v)_mm512_cvtepi8_epi16((__m256i)half);
#elif SW_AVX2
    return (i16v)_mm256_cvtepi8_epi16((__m128i)half);
#else
    return __builtin_convertvector(half, i16v);
#endif
}
