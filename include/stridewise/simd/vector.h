/* Native vectors, and the ways in and out of memory that GNU vector extensions lack.
 * All intrinsics live in this folder. */
#pragma once

#include "stridewise/base/base.h"

#if defined __AVX512VBMI2__
#define SW_AVX512 1
#define SW_VECTOR_BYTES 64
#define X86(name) _mm512_##name
typedef long long sw_native __attribute__((vector_size(64)));
#elif defined __AVX2__
#define SW_AVX2 1
#define SW_VECTOR_BYTES 32
#define X86(name) _mm256_##name
typedef long long sw_native __attribute__((vector_size(32)));
#else
#define SW_VECTOR_BYTES 16
#ifdef __SSE2__
#define X86(name) _mm_##name
typedef long long sw_native __attribute__((vector_size(16)));
#endif
#endif

#if defined __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#define SW_NEON 1
#include <arm_neon.h>
#endif

/* GCC 12 may spill the widened result of an AVX-512 comparison as one byte, and reload it as four.
 * This keeps the comparison and the widening apart. */
#if SW_AVX512 && !defined __clang__
#define SW_MASK(comparison)                                                                        \
    __extension__({                                                                                \
        __auto_type mask_ = (comparison);                                                          \
        __asm__("" : "+k"(mask_));                                                                 \
        mask_;                                                                                     \
    })
#else
#define SW_MASK(comparison) (comparison)
#endif

#define SW_VECTOR(type) type __attribute__((vector_size(SW_VECTOR_BYTES)))

typedef SW_VECTOR(uint8_t) u8v;
typedef SW_VECTOR(int16_t) i16v;
typedef SW_VECTOR(uint16_t) u16v;
typedef SW_VECTOR(int32_t) i32v;
typedef SW_VECTOR(uint32_t) u32v;
typedef SW_VECTOR(int64_t) i64v;
typedef SW_VECTOR(uint64_t) u64v;
typedef SW_VECTOR(float) f32v;
typedef SW_VECTOR(double) f64v;

/* Lanes of `a` where the comparison `mask` holds, else of `b`. */
#define SW_SELECT(mask, a, b)                                                                      \
    ((__typeof__(a))(((u64v)(mask) & (u64v)(a)) | (~(u64v)(mask) & (u64v)(b))))
/* Lanes of `a` where `mask` holds, else zero. */
#define SW_KEEP(mask, a) ((__typeof__(a))((u64v)(mask) & (u64v)(a)))

SW_INLINE u8v sw_load(const void *src) {
    u8v v;
    memcpy(&v, src, sizeof v);
    return v;
}

SW_INLINE void sw_store(void *dst, u8v v) { memcpy(dst, &v, sizeof v); }

/* Copies from `size` to twice `size` bytes as two moves that may overlap. */
SW_INLINE void sw_copy_ends(char *dst, const char *src, ptrdiff_t bytes, ptrdiff_t size) {
    memcpy(dst, src, (size_t)size);
    memcpy(dst + bytes - size, src + bytes - size, (size_t)size);
}

/* Copies less than a vector, without a call. */
SW_INLINE void sw_copy_few(void *dst, const void *src, ptrdiff_t bytes) {
    bytes &= SW_VECTOR_BYTES - 1; /* tells the compiler what the caller knows */
    if (bytes >= 32) sw_copy_ends(dst, src, bytes, 32);
    else if (bytes >= 16) sw_copy_ends(dst, src, bytes, 16);
    else if (bytes >= 8) sw_copy_ends(dst, src, bytes, 8);
    else if (bytes >= 4) sw_copy_ends(dst, src, bytes, 4);
    else if (bytes >= 2) sw_copy_ends(dst, src, bytes, 2);
    else if (bytes == 1) memcpy(dst, src, 1);
}

/* Loads the first `bytes` bytes, from none to a whole vector, and takes the rest from `padding`. */
SW_INLINE u8v sw_load_part(const void *src, ptrdiff_t bytes, u8v padding) {
#if SW_AVX512
    return (u8v)_mm512_mask_loadu_epi8((__m512i)padding, _bzhi_u64(~0ull, (unsigned)bytes), src);
#else
    if (bytes == SW_VECTOR_BYTES) return sw_load(src);
#if SW_AVX2
    /* Only whole words can be masked. The bytes after them are put together in a register, since a
     * vector that is loaded just after its parts were stored has to wait for them. */
    const i32v starts = {0, 4, 8, 12, 16, 20, 24, 28};
    const int32_t whole = (int32_t)bytes & -4, rest = (int32_t)bytes & 3;
    const i32v wanted = starts < whole;
    const u8v words = (u8v)_mm256_maskload_epi32(src, (__m256i)wanted) | SW_KEEP(~wanted, padding);
    if (!rest) return words;
    const uint8_t *last = (const uint8_t *)src + whole;
    const int32_t word = last[0] | last[rest / 2] << 8 | last[rest - 1] << 16;
    return SW_SELECT((starts == whole) & ((1 << 8 * rest) - 1), (u8v)((i32v){0} + word), words);
#else
    sw_copy_few(&padding, src, bytes);
    return padding;
#endif
#endif
}

SW_INLINE void sw_store_part(void *dst, ptrdiff_t bytes, u8v v) {
#if SW_AVX512
    _mm512_mask_storeu_epi8(dst, _bzhi_u64(~0ull, (unsigned)bytes), (__m512i)v);
#else
    if (bytes == SW_VECTOR_BYTES) sw_store(dst, v);
    else sw_copy_few(dst, &v, bytes);
#endif
}

/* A shorter row loses more on its ragged ends than aligned or streaming stores gain. */
enum { SW_LEAST_ALIGNED_BYTES = 512 };

SW_INLINE ptrdiff_t sw_bytes_to_boundary(const void *address) {
    return (ptrdiff_t)(-(uintptr_t)address % SW_VECTOR_BYTES);
}

SW_INLINE bool sw_are_whole_lines(const void *first, ptrdiff_t pitch, ptrdiff_t bytes) {
    return ((intptr_t)first | pitch | bytes) % SW_LINE_BYTES == 0;
}

/* The lines at a row's ragged ends have to be read, which holds up streaming for longer than a
 * short row takes. */
SW_INLINE bool sw_rows_stream(const void *first, ptrdiff_t pitch, ptrdiff_t bytes) {
    enum { LEAST_RAGGED_BYTES = 1024 };
    return bytes >= LEAST_RAGGED_BYTES || sw_are_whole_lines(first, pitch, bytes);
}

/* A streaming store bypasses the cache, needs an aligned `dst`, and ends with sw_stream_fence. */
SW_INLINE void sw_store_or_stream(void *dst, u8v v, bool stream) {
#if SW_AVX512
    if (stream) _mm512_stream_si512(dst, (__m512i)v);
#elif SW_AVX2
    if (stream) _mm256_stream_si256(dst, (__m256i)v);
#elif defined __SSE2__
    if (stream) _mm_stream_si128(dst, (__m128i)v);
#else
    stream = false;
#endif
    if (!stream) sw_store(dst, v);
}

SW_INLINE void sw_stream_fence(void) {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/* Every lane holds the item of 1, 2, 4 or 8 bytes at `src`. */
SW_INLINE u8v sw_splat(const void *src, ptrdiff_t width) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } item;
    sw_copy_item(&item, src, width);
    switch (width) {
    case 1: return (u8v){0} + item.u8;
    case 2: return (u8v)((u16v){0} + item.u16);
    case 4: return (u8v)((u32v){0} + item.u32);
    default: return (u8v)((u64v){0} + item.u64);
    }
}

/* Whether a comparison holds in any lane. */
#define SW_ANY(mask) sw_any((u64v)(mask))

SW_INLINE bool sw_any(u64v mask) {
#if SW_AVX512
    return SW_MASK(_mm512_test_epi64_mask((__m512i)mask, (__m512i)mask));
#elif defined X86
    return X86(movemask_epi8)((sw_native)mask);
#else
    return mask[0] | mask[1];
#endif
}
