#include "cast_loops.h"

#include "stridewise/simd/floats.h"

SW_INLINE double with_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Each half of the integer becomes the low bits of a float, and only their sum is rounded. */
SW_INLINE double wide_to_double(uint64_t item, bool is_signed) {
    const double high = with_bits(item >> 32 ^ 0x4530000000000000 ^ (uint64_t)is_signed << 31);
    const double low = with_bits((item & UINT32_MAX) | 0x4330000000000000);
    return (high - (0x1p84 + is_signed * 0x1p63 + 0x1p52)) + low;
}

/* For a narrower float to be made of it. Bits that a double would round away leave their mark in
 * the lowest that it keeps. */
SW_INLINE double wide_to_sticky(uint64_t item, bool is_signed) {
    const uint64_t lost = -(uint64_t)((item + ((uint64_t)is_signed << 52)) >> 53 != 0) & 0x7ff;
    return wide_to_double((item | ((item & lost) + lost)) & ~lost, is_signed);
}

/* Unsigned integers share the loops of signed ones, but for the two wide ones made from floats. */
#define TARGETS(X) X(BOOL) X(I8) X(I16) X(I32) X(I64) X(F32) X(F64)

#define NAME BOOL
#define FROM uint8_t
#include "casts.inc"
#define NAME I8
#define FROM int8_t
#include "casts.inc"
#define NAME U8
#define FROM uint8_t
#include "casts.inc"
#define NAME I16
#define FROM int16_t
#include "casts.inc"
#define NAME U16
#define FROM uint16_t
#include "casts.inc"
#define NAME I32
#define FROM int32_t
#include "casts.inc"
#define NAME U32
#define FROM uint32_t
#include "casts.inc"
#define NAME I64
#define FROM int64_t
#include "casts.inc"
#define NAME U64
#define FROM uint64_t
#include "casts.inc"

#undef TARGETS
#define TARGETS(X) X(BOOL) X(I8) X(I16) X(I32) X(U32) X(I64) X(U64) X(F32) X(F64)

#define NAME F32
#define FROM float
#include "casts.inc"
#define NAME F64
#define FROM double
#include "casts.inc"

SW_INLINE void convert_lanes(char *dst, const char *src, ptrdiff_t count, sw_type to,
                             sw_type from) {
    enum { LANES = SW_VECTOR_BYTES / 4 };
    const ptrdiff_t to_width = sw_width(to), from_width = sw_width(from);
    for (; count >= LANES; count -= LANES, dst += LANES * to_width, src += LANES * from_width)
        sw_store_as(dst, sw_load_as(src, from), to, false);
    if (count <= 0) return;
    u8v last = sw_lanes_from(sw_load_part(src, count * from_width, (u8v){0}), from);
    sw_store_part_as(dst, count * to_width, last, to);
}

#define HALF_LOOP(to, from)                                                                        \
    static void to##_from_##from(char *dst, const char *src, ptrdiff_t count) {                    \
        convert_lanes(dst, src, count, SW_##to, SW_##from);                                        \
    }
HALF_LOOP(F32, F16)
HALF_LOOP(F32, BF16)
HALF_LOOP(F16, F32)
HALF_LOOP(BF16, F32)

/* Rounding to float32 on the way would round twice. Cutting towards zero instead, and setting the
 * last bit if anything was lost, leaves the only rounding to the second step. */
SW_INLINE void halves_from_wide(char *dst, const char *src, ptrdiff_t count, sw_type from,
                                sw_cast_loop *from_F32) {
    enum { BATCH = 256 };
    int32_t singles[BATCH];
    for (ptrdiff_t done = 0; done < count; done += BATCH) {
        ptrdiff_t batch = sw_min(BATCH, count - done);
        for (ptrdiff_t i = 0; i < batch; i++) {
            double item;
            int64_t exact, rounded;
            memcpy(&item, src + (done + i) * 8, 8);
            memcpy(&exact, &item, 8);
            if (from != SW_F64) item = wide_to_sticky((uint64_t)exact, from == SW_I64);
            memcpy(&exact, &item, 8);
            memcpy(&rounded, &(double){(float)item}, 8);
            memcpy(&singles[i], &(float){(float)item}, 4);
            singles[i] = (singles[i] - (rounded > exact)) | (rounded != exact);
        }
        from_F32(dst + done * 2, (char *)singles, batch);
    }
}

#define WIDE_LOOP(to, from)                                                                        \
    static void to##_from_##from(char *dst, const char *src, ptrdiff_t count) {                    \
        halves_from_wide(dst, src, count, SW_##from, to##_from_F32);                               \
    }
WIDE_LOOP(F16, F64)
WIDE_LOOP(BF16, F64)
WIDE_LOOP(BF16, I64)
WIDE_LOOP(BF16, U64)

static sw_cast_loop *find(sw_type to, sw_type from) {
    static sw_cast_loop *const *const tables[SW_NUMERIC_TYPES] = {
        from_BOOL, from_I8,  from_U8, from_I16, from_U16, from_I32, from_U32,
        from_I64,  from_U64, NULL,    NULL,     from_F32, from_F64,
    };
    static sw_cast_loop *const to_BF16[SW_NUMERIC_TYPES] = {[SW_I64] = BF16_from_I64,
                                                            [SW_U64] = BF16_from_U64,
                                                            [SW_F32] = BF16_from_F32,
                                                            [SW_F64] = BF16_from_F64};
    if (sw_is_half(from))
        return to != SW_F32 ? NULL : from == SW_F16 ? F32_from_F16 : F32_from_BF16;
    if (to == SW_F16) return from == SW_F32 ? F16_from_F32 : from == SW_F64 ? F16_from_F64 : NULL;
    if (to == SW_BF16) return to_BF16[from];
    return tables[from][to] ? tables[from][to] : tables[from][sw_signed_type(sw_width(to))];
}

SW_INLINE void swap_of(char *restrict dst, const char *restrict src, ptrdiff_t count,
                       ptrdiff_t width) {
    for (ptrdiff_t i = 0; i < count; i++) {
        union {
            uint16_t u16;
            uint32_t u32;
            uint64_t u64;
        } item;
        memcpy(&item, src + i * width, (size_t)width);
        if (width == 2) item.u16 = __builtin_bswap16(item.u16);
        if (width == 4) item.u32 = __builtin_bswap32(item.u32);
        if (width == 8) item.u64 = __builtin_bswap64(item.u64);
        memcpy(dst + i * width, &item, (size_t)width);
    }
}

static void swap_2(char *dst, const char *src, ptrdiff_t count) { swap_of(dst, src, count, 2); }
static void swap_4(char *dst, const char *src, ptrdiff_t count) { swap_of(dst, src, count, 4); }
static void swap_8(char *dst, const char *src, ptrdiff_t count) { swap_of(dst, src, count, 8); }

SW_LOOPS_TABLE(cast) = {.find = find, .swap = {[2] = swap_2, [4] = swap_4, [8] = swap_8}};
