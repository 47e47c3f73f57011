/* Operations on lanes that reductions need. Types and widths must be constants. */
#pragma once

#include "floats.h"
#include "lanes.h"
#include "shuffle.h"

/* Part of a vector is quick to load if its items have at least this many bytes. */
#if SW_AVX512
#define SW_LEAST_MASKED_BYTES 1
#else
#define SW_LEAST_MASKED_BYTES 4
#endif

/* As sw_load_part, for a whole number of 4-byte words. */
SW_INLINE u8v sw_load_words(const char *src, ptrdiff_t bytes, u8v padding) {
#if SW_AVX512
    return sw_load_part(src, bytes, padding);
#elif SW_AVX2
    const i32v wanted = (i32v)sw_iota(4) * 4 < (int32_t)bytes;
    return (u8v)_mm256_maskload_epi32((const void *)src, (__m256i)wanted) |
           SW_KEEP(~wanted, padding);
#else
    if (bytes == SW_VECTOR_BYTES) return sw_load(src);
    u32v words = (u32v)padding;
    SW_UNROLL
    for (int i = 0; i < SW_VECTOR_BYTES / 4 - 1; i++) {
        uint32_t word;
        if (4 * i >= bytes) break;
        memcpy(&word, src + 4 * i, sizeof word);
        words[i] = word;
    }
    return (u8v)words;
#endif
}

/* Loads `count` items, from one to a whole vector of lanes, as sw_load_as does. The lanes beyond
 * them are made from `padding`, which holds items as they are stored. */
SW_INLINE u8v sw_load_items(const char *src, ptrdiff_t count, sw_type type, u8v padding) {
    const ptrdiff_t bytes = count * sw_width(type);
    if (__builtin_constant_p(count) && bytes == sw_stored_bytes(type)) return sw_load_as(src, type);
    if (sw_width(type) >= 4) return sw_load_words(src, bytes, padding);
    return sw_lanes_from(sw_load_part(src, bytes, padding), type);
}

/* Stores the first `bytes` bytes. A whole vector needs no mask, and a later load can use it
 * sooner. */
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

/* Integers of `width` bytes make 8 / width vectors of 64-bit lanes. This is number `piece` of
 * them. */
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

/* As sw_iota, for bytes too. */
SW_INLINE u8v sw_lane_numbers(ptrdiff_t width) {
    return width == 1 ? (u8v)((u16v)sw_iota(2) * 0x202 + 0x100) : sw_iota(width);
}

/* Cuts `a` and `b` into pairs of blocks of `bytes` bytes, a power of two. `lower` receives the
 * first block of each pair, from a and b in turn, and `upper` likewise the second. */
SW_INLINE void sw_deal_lanes(u8v *lower, u8v *upper, u8v a, u8v b, int bytes) {
    if (bytes == 1) {
        *lower = (u8v)(((u16v)a & 0xff) | (u16v)b << 8);
        *upper = (u8v)((u16v)a >> 8 | ((u16v)b & 0xff00));
    } else if (bytes == 2) {
        *lower = (u8v)(((u32v)a & 0xffff) | (u32v)b << 16);
        *upper = (u8v)((u32v)a >> 16 | ((u32v)b & 0xffff0000));
    } else {
        const i32v lane = (i32v)sw_iota(4), is_second = (lane & bytes / 4) != 0;
        const i32v first = lane + (is_second & (SW_VECTOR_BYTES - bytes) / 4);
        const i32v second = first + bytes / 4;
        *lower = (u8v)SW_PERMUTE((i32v)a, (i32v)b, first);
        *upper = (u8v)SW_PERMUTE((i32v)a, (i32v)b, second);
    }
}

/* The larger of each pair of signed integers or floats, or a NaN if either is one. Of two zeros, it
 * may give either. */
SW_INLINE u8v sw_larger(u8v a, u8v b, sw_type type) {
    if (type == SW_I8) {
#if SW_AVX512 || SW_AVX2
        return (u8v)X86(max_epi8)((sw_native)a, (sw_native)b);
#else
        return SW_SELECT((SW_VECTOR(int8_t))a > (SW_VECTOR(int8_t))b, a, b);
#endif
    }
    if (!sw_is_float(type)) return sw_extreme(a, b, sw_width(type), true);
    const f32v a32 = (f32v)a, b32 = (f32v)b;
    const f64v a64 = (f64v)a, b64 = (f64v)b;
    /* The x86 instruction gives its second operand beside a NaN, so only the first needs a test. */
#if SW_AVX512
    if (type == SW_F32)
        return (u8v)_mm512_mask_max_ps(a32, _mm512_cmp_ps_mask(a32, a32, _CMP_ORD_Q), a32, b32);
    return (u8v)_mm512_mask_max_pd(a64, _mm512_cmp_pd_mask(a64, a64, _CMP_ORD_Q), a64, b64);
#elif defined X86
    if (type == SW_F32) return (u8v)X86(max_ps)(a32, b32) | (u8v)(a32 != a32);
    return (u8v)X86(max_pd)(a64, b64) | (u8v)(a64 != a64);
#else
    if (type == SW_F32) return SW_SELECT((a32 > b32) | (a32 != a32), a, b);
    return SW_SELECT((a64 > b64) | (a64 != a64), a, b);
#endif
}

/* Where `a` equals `b`, as signed integers or floats, the lanes of `chosen`; elsewhere `other`. */
SW_INLINE u8v sw_where_equal(u8v a, u8v b, sw_type type, u8v chosen, u8v other) {
#if SW_AVX512
    /* GCC would expand the mask register to a vector, and blend with that. */
    const __m512i x = (__m512i)a, y = (__m512i)b, yes = (__m512i)chosen, no = (__m512i)other;
    switch (type) {
    case SW_I8: return (u8v)_mm512_mask_mov_epi8(no, _mm512_cmpeq_epi8_mask(x, y), yes);
    case SW_I16: return (u8v)_mm512_mask_mov_epi16(no, _mm512_cmpeq_epi16_mask(x, y), yes);
    case SW_I32: return (u8v)_mm512_mask_mov_epi32(no, _mm512_cmpeq_epi32_mask(x, y), yes);
    case SW_I64: return (u8v)_mm512_mask_mov_epi64(no, _mm512_cmpeq_epi64_mask(x, y), yes);
    case SW_F32:
        return (u8v)_mm512_mask_mov_epi32(no, _mm512_cmp_ps_mask((f32v)a, (f32v)b, _CMP_EQ_OQ),
                                          yes);
    default:
        return (u8v)_mm512_mask_mov_epi64(no, _mm512_cmp_pd_mask((f64v)a, (f64v)b, _CMP_EQ_OQ),
                                          yes);
    }
#else
    const u8v equal = type == SW_I8    ? (u8v)(a == b)
                      : type == SW_I16 ? (u8v)((i16v)a == (i16v)b)
                      : type == SW_I32 ? (u8v)((i32v)a == (i32v)b)
                      : type == SW_I64 ? (u8v)((i64v)a == (i64v)b)
                      : type == SW_F32 ? (u8v)((f32v)a == (f32v)b)
                                       : (u8v)((f64v)a == (f64v)b);
    return SW_SELECT(equal, chosen, other);
#endif
}

/* The place of the first byte for which a comparison holds, or SW_VECTOR_BYTES if there is none. */
SW_INLINE ptrdiff_t sw_first_true_byte(u8v mask) {
#if SW_AVX512
    return (ptrdiff_t)_tzcnt_u64(_mm512_movepi8_mask((__m512i)mask));
#elif defined X86
    return __builtin_ctzll((uint32_t)X86(movemask_epi8)((sw_native)mask) | 1ull << SW_VECTOR_BYTES);
#else
    const u64v halves = (u64v)mask;
    return halves[0]   ? __builtin_ctzll(halves[0]) / 8
           : halves[1] ? 8 + __builtin_ctzll(halves[1]) / 8
                       : SW_VECTOR_BYTES;
#endif
}
