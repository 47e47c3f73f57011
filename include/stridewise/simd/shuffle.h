/* Rearranging bytes within and between vectors, for the copy engine. */
#pragma once

#include "vector.h"

/* A vector is a row of 16-byte blocks, and most shuffles stay within a block. */
enum { SW_BLOCK_BYTES = 16, SW_BLOCKS = SW_VECTOR_BYTES / SW_BLOCK_BYTES };

/* How many source bytes one sw_pick chooses from; 0 where there is no such instruction. */
#if SW_AVX512
#define SW_WINDOW_BYTES 64
#elif SW_AVX2 || SW_NEON
#define SW_WINDOW_BYTES 16
#else
#define SW_WINDOW_BYTES 0
#endif

/* Fills the lanes of `picked`, still zero, for which `control` names a byte of the window.
 * A control byte with its top bit set names none. The `first` pick may fill other lanes too. If
 * a vector is two windows wide, its upper half may have a window of its own. */
SW_INLINE u8v sw_pick(u8v picked, const char *window, const char *upper_window, bool split,
                      u8v control, bool first) {
#if SW_AVX512
    __m512i bytes = _mm512_loadu_si512(window);
    if (first) return (u8v)_mm512_permutexvar_epi8((__m512i)control, bytes);
    return (u8v)_mm512_mask_permutexvar_epi8(
        (__m512i)picked, _mm512_movepi8_mask((__m512i)~control), (__m512i)control, bytes);
#elif SW_AVX2
    __m256i bytes = split ? _mm256_loadu2_m128i((const void *)upper_window, (const void *)window)
                          : _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)window));
    return picked | (u8v)_mm256_shuffle_epi8(bytes, (__m256i)control);
#elif SW_NEON
    return picked | (u8v)vqtbl1q_u8(vld1q_u8((const uint8_t *)window), (uint8x16_t)control);
#else
    __builtin_unreachable();
#endif
}

/* Interleaves the lower or upper halves of each block of `a` and `b`, in items of `width`. */
SW_INLINE u8v sw_zip_blocks(u8v a, u8v b, ptrdiff_t width, bool upper) {
#ifdef X86
    sw_native x = (sw_native)a, y = (sw_native)b;
    switch (width) {
    case 1: return (u8v)(upper ? X86(unpackhi_epi8)(x, y) : X86(unpacklo_epi8)(x, y));
    case 2: return (u8v)(upper ? X86(unpackhi_epi16)(x, y) : X86(unpacklo_epi16)(x, y));
    case 4: return (u8v)(upper ? X86(unpackhi_epi32)(x, y) : X86(unpacklo_epi32)(x, y));
    default: return (u8v)(upper ? X86(unpackhi_epi64)(x, y) : X86(unpacklo_epi64)(x, y));
    }
#else
    u8v zipped;
    SW_UNROLL
    for (int i = 0; i < SW_BLOCK_BYTES; i++)
        zipped[i] = (i / width % 2 ? b : a)[upper * 8 + i / (2 * width) * width + i % width];
    return zipped;
#endif
}

/* The first `blocks` blocks of a vector, from addresses `stride` apart. */
SW_INLINE u8v sw_load_blocks(const char *src, ptrdiff_t stride, int blocks) {
#if SW_AVX512
    __m512i v = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)src));
    SW_UNROLL
    for (int b = 1; b < blocks; b++)
        v = _mm512_mask_broadcast_i32x4(v, (__mmask16)(15 << 4 * b),
                                        _mm_loadu_si128((const void *)(src + b * stride)));
    return (u8v)v;
#elif SW_AVX2
    return (u8v)_mm256_loadu2_m128i((const void *)(src + (blocks - 1) * stride), (const void *)src);
#else
    return sw_load(src);
#endif
}
