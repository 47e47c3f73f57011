/* Floating-point lanes: the 16-bit formats, and operations that C has no operator for. */
#pragma once

#include "vector.h"

/* Whether the instruction set converts between floats and 64-bit integers in lanes. */
#if SW_AVX512 || !defined __x86_64__
#define SW_CONVERTS_WIDE_LANES 1
#else
#define SW_CONVERTS_WIDE_LANES 0
#endif

typedef uint16_t u16h __attribute__((vector_size(SW_VECTOR_BYTES / 2)));

SW_INLINE u32v sw_widen_u16(u16h v) {
#if SW_AVX512
    return (u32v)_mm512_cvtepu16_epi32((__m256i)v);
#elif SW_AVX2
    return (u32v)_mm256_cvtepu16_epi32((__m128i)v);
#else
    return __builtin_convertvector(v, u32v);
#endif
}

SW_INLINE f32v sw_from_f16(u16h half) {
#if SW_AVX512
    return (f32v)_mm512_cvtph_ps((__m256i)half);
#elif SW_AVX2
    return (f32v)_mm256_cvtph_ps((__m128i)half);
#elif SW_NEON
    return (f32v)vcvt_f32_f16((float16x4_t)half);
#else
    u32v bits = sw_widen_u16(half);
    i32v size = (i32v)(bits & 0x7fff);
    i32v normal = (size << 13) + (112 << 23);
    normal |= ((size >= 0x7c00) & 0x7f800000) | ((size > 0x7c00) & 0x00400000);
    i32v subnormal = (i32v)(__builtin_convertvector(size, f32v) * 0x1p-24f);
    return (f32v)((u32v)SW_SELECT(size < 0x400, subnormal, normal) | (bits & 0x8000) << 16);
#endif
}

SW_INLINE u16h sw_to_f16(f32v v) {
#if SW_AVX512 || SW_AVX2
    return (u16h)X86(cvtps_ph)(v, _MM_FROUND_TO_NEAREST_INT);
#elif SW_NEON
    return (u16h)vcvt_f16_f32((float32x4_t)v);
#else
    /* Adding a power of two 13 places up rounds away the bits that do not fit. */
    i32v size = (i32v)v & 0x7fffffff, exponent = size & 0x7f800000;
    exponent = SW_SELECT(exponent < (113 << 23), (i32v){0} + (113 << 23), exponent);
    exponent = SW_SELECT(exponent > (143 << 23), (i32v){0} + (143 << 23), exponent);
    f32v carrier = (f32v)(exponent + (13 << 23)), rounded = ((f32v)size + carrier) - carrier;
    /* Out of range, the first product overflows and raises the flag as the hardware would. */
    i32v normal = ((i32v)(rounded * 0x1p112f) >> 13) - (224 << 10);
    i32v subnormal = (i32v)((f32v)size + 0.5f) & 0x7ff;
    i32v half = SW_SELECT(size < (113 << 23), subnormal, normal);
    return __builtin_convertvector((u32v)half | ((u32v)v >> 16 & 0x8000), u16h);
#endif
}

SW_INLINE u16h sw_to_bf16(f32v v) {
    u32v bits = (u32v)v, rounded = bits + 0x7fff + (bits >> 16 & 1);
    u32v nan = (bits & 0x80000000) | 0x7fc00000;
    return __builtin_convertvector(SW_SELECT(v != v, nan, rounded) >> 16, u16h);
}

/* Lanes are float32 for a 16-bit `type`, and as stored for any other. */
SW_INLINE u8v sw_lanes_from(u8v stored, sw_type type) {
    if (!sw_is_half(type)) return stored;
    u16h half;
    memcpy(&half, &stored, sizeof half);
    return type == SW_F16 ? (u8v)sw_from_f16(half) : (u8v)(sw_widen_u16(half) << 16);
}

/* The bytes that a vector of lanes takes in memory. */
SW_INLINE ptrdiff_t sw_stored_bytes(sw_type type) { return SW_VECTOR_BYTES >> sw_is_half(type); }

SW_INLINE u16h sw_to_half(f32v v, sw_type type) {
    return type == SW_F16 ? sw_to_f16(v) : sw_to_bf16(v);
}

SW_INLINE u8v sw_load_as(const void *src, sw_type type) {
    if (!sw_is_half(type)) return sw_load(src);
    u16h half;
    memcpy(&half, src, sizeof half);
    return type == SW_F16 ? (u8v)sw_from_f16(half) : (u8v)(sw_widen_u16(half) << 16);
}

SW_INLINE void sw_store_as(void *dst, u8v lanes, sw_type type, bool stream) {
    if (sw_is_half(type)) {
        u16h half = sw_to_half((f32v)lanes, type);
        memcpy(dst, &half, sizeof half);
    } else {
        sw_store_or_stream(dst, lanes, stream);
    }
}

SW_INLINE void sw_store_part_as(void *dst, ptrdiff_t bytes, u8v lanes, sw_type type) {
    if (sw_is_half(type)) sw_store_as(&lanes, lanes, type, false);
    sw_store_part(dst, bytes, lanes);
}

SW_INLINE f32v sw_sqrt_f32(f32v v) {
#ifdef X86
    return X86(sqrt_ps)(v);
#else
    for (int i = 0; i < SW_VECTOR_BYTES / 4; i++) v[i] = __builtin_sqrtf(v[i]);
    return v;
#endif
}

SW_INLINE f64v sw_sqrt_f64(f64v v) {
#ifdef X86
    return X86(sqrt_pd)(v);
#else
    for (int i = 0; i < SW_VECTOR_BYTES / 8; i++) v[i] = __builtin_sqrt(v[i]);
    return v;
#endif
}

/* sw_fma_f32 and sw_fma_f64 give a * b + c, rounded once, for finite lanes. */
#if SW_AVX512 || SW_AVX2
SW_INLINE f32v sw_fma_f32(f32v a, f32v b, f32v c) { return X86(fmadd_ps)(a, b, c); }
SW_INLINE f64v sw_fma_f64(f64v a, f64v b, f64v c) { return X86(fmadd_pd)(a, b, c); }
#elif SW_NEON
SW_INLINE f32v sw_fma_f32(f32v a, f32v b, f32v c) {
    return (f32v)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

SW_INLINE f64v sw_fma_f64(f64v a, f64v b, f64v c) {
    return (f64v)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
}
#else
/* Without the instruction, a fused multiply-add is put together from exact steps, so that it has
 * the same bits (Boldo and Melquiond, 2008). The C library's own is many times slower on such a
 * CPU. */

/* What rounding took from `sum`, which is a + b. */
SW_INLINE f64v sw_sum_error(f64v a, f64v b, f64v sum) {
    const f64v taken = sum - a;
    return (a - (sum - taken)) + (b - taken);
}

/* a + b, where an inexact sum goes to whichever neighbour is odd. Rounding that again, to fewer
 * bits, gives what rounding the exact sum would. */
SW_INLINE f64v sw_add_to_odd(f64v a, f64v b) {
    const f64v sum = a + b, error = sw_sum_error(a, b, sum);
    const u64v is_inexact = (u64v)(error != 0) & 1;
    const u64v is_too_large = ((u64v)error ^ (u64v)sum) >> 63 & is_inexact;
    return (f64v)(((u64v)sum - is_too_large) | is_inexact);
}

/* The upper 26 bits of each lane, so that products of such halves are exact. */
SW_INLINE f64v sw_upper_half(f64v v) {
    const f64v scaled = v * (0x1p27 + 1);
    return scaled - (scaled - v);
}

/* Where a lane is so large or so small that those steps could overflow or underflow. */
SW_INLINE u64v sw_is_extreme(f64v v) {
    const f64v size = (f64v)((u64v)v & INT64_MAX);
    return (u64v)(size > 0x1p400) | ((u64v)(size < 0x1p-400) & (u64v)(size != 0));
}

/* Were this inlined, GCC 12 would drop the rounding to float between one call and the next. */
SW_NOINLINE __attribute__((unused)) f32v sw_fma_f32(f32v a, f32v b, f32v c) {
    const f64v low = sw_add_to_odd((f64v){a[0], a[1]} * (f64v){b[0], b[1]}, (f64v){c[0], c[1]});
    const f64v high = sw_add_to_odd((f64v){a[2], a[3]} * (f64v){b[2], b[3]}, (f64v){c[2], c[3]});
    return (f32v){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}

SW_NOINLINE __attribute__((unused)) f64v sw_fma_f64(f64v a, f64v b, f64v c) {
    if (SW_ANY(sw_is_extreme(a) | sw_is_extreme(b) | sw_is_extreme(c)))
        return (f64v){__builtin_fma(a[0], b[0], c[0]), __builtin_fma(a[1], b[1], c[1])};
    const f64v a_high = sw_upper_half(a), a_low = a - a_high;
    const f64v b_high = sw_upper_half(b), b_low = b - b_high;
    const f64v product = a * b, sum = product + c;
    const f64v product_error =
        (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low;
    const f64v rest = sw_add_to_odd(sw_sum_error(product, c, sum), product_error);
    /* Adding a rest of zero would lose the sign of a sum of zero. */
    return SW_SELECT(rest == 0, sum, sum + rest);
}
#endif
