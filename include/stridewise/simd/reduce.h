/* Operations on lanes that reductions need. Types and widths must be constants. */
#pragma once

#include "floats.h"
#include "lanes.h"
#include "shuffle.h"

/* Loads `count` items, from one to a whole vector of lanes, as sw_load_as does. The lanes beyond
 * them are made from `padding`, which holds items as they are stored. */
SW_INLINE u8v sw_load_items(const char *src, ptrdiff_t count, sw_type type, u8v padding) {
    const ptrdiff_t bytes = count * sw_width(type);
    if (__builtin_constant_p(count) && bytes == sw_stored_bytes(type)) return sw_load_as(src, type);
    return sw_lanes_from(sw_load_part(src, bytes, padding), type);
}

/* Stores the first `bytes` bytes. A whole vector needs no mask, and a later load can use it sooner.
 */
SW_INLINE void sw_store_items(char *dst, ptrdiff_t bytes, u8v lanes) {
    if (__builtin_constant_p(bytes) && bytes == SW_VECTOR_BYTES) sw_store(dst, lanes);
    else sw_store_part(dst, bytes, lanes);
}

/* Extends the integers in the lower or upper half of a vector to twice their width. */
SW_INLINE u8v sw_widen(u8v narrow, ptrdiff_t width, bool is_signed, bool upper) {
#if SW_AVX512 || SW_AVX2
#if SW_AVX512
    const __m256i x = upper ? _mm512_extracti64x4_epi64((__m512i)narrow, 1)
                            : _mm512_castsi512_si256((__m512i)narrow);
#else
    const __m128i x = upper ? _mm256_extracti128_si256((__m256i)narrow, 1)
                            : _mm256_castsi256_si128((__m256i)narrow);
#endif
    if (width == 1) return (u8v)(is_signed ? X86(cvtepi8_epi16)(x) : X86(cvtepu8_epi16)(x));
    if (width == 2) return (u8v)(is_signed ? X86(cvtepi16_epi32)(x) : X86(cvtepu16_epi32)(x));
    return (u8v)(is_signed ? X86(cvtepi32_epi64)(x) : X86(cvtepu32_epi64)(x));
#else
    const u8v signs = width == 1   ? (u8v)(narrow > 127)
                      : width == 2 ? (u8v)((i16v)narrow < 0)
                                   : (u8v)((i32v)narrow < 0);
    return sw_zip_blocks(narrow, is_signed ? signs : (u8v){0}, width, upper);
#endif
}

/* Integers of `width` bytes make 8 / width vectors of 64-bit lanes. This is number `piece` of them.
 */
SW_INLINE i64v sw_widen_fully(u8v narrow, ptrdiff_t width, bool is_signed, int piece) {
    if (width <= 1) narrow = sw_widen(narrow, 1, is_signed, piece & 4);
    if (width <= 2) narrow = sw_widen(narrow, 2, is_signed, piece & 2);
    if (width <= 4) narrow = sw_widen(narrow, 4, is_signed, piece & 1);
    return (i64v)narrow;
}

/* The lower half of a vector from memory. The upper half holds anything. */
SW_INLINE u8v sw_load_half(const char *src) {
#if SW_AVX512
    return (u8v)_mm512_castsi256_si512(_mm256_loadu_si256((const void *)src));
#elif SW_AVX2
    return (u8v)_mm256_castsi128_si256(_mm_loadu_si128((const void *)src));
#else
    uint64_t half;
    memcpy(&half, src, sizeof half);
    return (u8v)(u64v){half};
#endif
}

/* Each lane trades places with the one `bytes` bytes away, a power of two. Combining a vector with
 * this, for each distance from half a vector down to one lane, reduces across its lanes. */
SW_INLINE u8v sw_trade_lanes(u8v v, int bytes) {
    if (bytes == 1) return (u8v)((u16v)v << 8 | (u16v)v >> 8);
    if (bytes == 2) return (u8v)((u32v)v << 16 | (u32v)v >> 16);
    const i32v partner = (i32v)sw_iota(4) ^ bytes / 4;
    return (u8v)SW_PERMUTE((i32v)v, (i32v)v, partner);
}
