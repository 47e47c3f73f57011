/* The vocabulary that every kernel shares: item types, arrays and outcomes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SW_INLINE static inline __attribute__((always_inline))
#define SW_NOINLINE static __attribute__((noinline))
#define SW_PRAGMA(text) _Pragma(#text)
#define SW_UNROLL_BY(times) SW_PRAGMA(GCC unroll times)
#define SW_UNROLL SW_UNROLL_BY(32)
/* Keeps a value in a register of its own, so that the compiler makes no branch or vector of it. */
#define SW_OPAQUE_VALUE(value) __asm__("" : "+r"(value))
#define SW_JOIN_(a, b) a##_##b
#define SW_JOIN(a, b) SW_JOIN_(a, b)
#define SW_PASTE_(a, b, c) a##b##c
#define SW_PASTE(a, b, c) SW_PASTE_(a, b, c)

enum { SW_MAX_RANK = 64, SW_LINE_BYTES = 64 };

typedef enum {
    SW_BOOL,
    SW_I8,
    SW_U8,
    SW_I16,
    SW_U16,
    SW_I32,
    SW_U32,
    SW_I64,
    SW_U64,
    SW_F16,
    SW_BF16,
    SW_F32,
    SW_F64,
    SW_NUMERIC_TYPES,
    SW_TIME = SW_NUMERIC_TYPES, /* an int64 whose lowest value is NaT */
    SW_OPAQUE,                  /* bytes that can only be copied */
} sw_type;

typedef enum {
    SW_OK,
    SW_NO_MEMORY,
    SW_TOO_LARGE,
    SW_NEGATIVE_COUNT,
    SW_BAD_INDEX,
    SW_ZERO_DIVISOR,
    SW_NEGATIVE_POWER,
} sw_status;

/* A view of someone else's memory. Strides are in bytes; nothing need be aligned. */
typedef struct {
    char *data;
    sw_type type;
    ptrdiff_t width;
    bool swapped;
    int rank;
    ptrdiff_t shape[SW_MAX_RANK], strides[SW_MAX_RANK];
} sw_array;

SW_INLINE ptrdiff_t sw_min(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
SW_INLINE ptrdiff_t sw_max(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
SW_INLINE ptrdiff_t sw_abs(ptrdiff_t a) { return a < 0 ? -a : a; }
SW_INLINE ptrdiff_t sw_ceil_div(ptrdiff_t a, ptrdiff_t b) { return (a + b - 1) / b; }
SW_INLINE ptrdiff_t sw_round_up(ptrdiff_t a, ptrdiff_t b) { return sw_ceil_div(a, b) * b; }
SW_INLINE int sw_bit_length(uint64_t a) { return a ? 64 - __builtin_clzll(a) : 0; }

SW_INLINE ptrdiff_t sw_clamp(ptrdiff_t a, ptrdiff_t low, ptrdiff_t high) {
    return sw_max(low, sw_min(a, high));
}

/* Where part `i` begins when `total` items are cut into `parts` nearly equal parts. */
SW_INLINE ptrdiff_t sw_part_start(ptrdiff_t total, ptrdiff_t parts, ptrdiff_t i) {
    return total / parts * i + sw_min(i, total % parts);
}

/* Going over this much takes longer than a line takes to come from memory. */
enum { SW_PREFETCH_BYTES = 4096 };

/* Asks for a cache line. It need not be part of any array, nor exist. */
SW_INLINE void sw_prefetch(const void *base, ptrdiff_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset));
}

SW_INLINE void sw_prefetch_range(const void *base, ptrdiff_t offset, ptrdiff_t bytes) {
    for (ptrdiff_t i = 0; i < bytes; i += SW_LINE_BYTES) sw_prefetch(base, offset + i);
}

SW_INLINE bool sw_is_float(sw_type type) { return type >= SW_F16 && type <= SW_F64; }
SW_INLINE bool sw_is_half(sw_type type) { return type == SW_F16 || type == SW_BF16; }

SW_INLINE bool sw_is_signed_integer(sw_type type) {
    return type == SW_I8 || type == SW_I16 || type == SW_I32 || type == SW_I64;
}

SW_INLINE ptrdiff_t sw_width(sw_type type) {
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8};
    return widths[type];
}

SW_INLINE sw_type sw_signed_type(ptrdiff_t width) {
    return width == 1 ? SW_I8 : width == 2 ? SW_I16 : width == 4 ? SW_I32 : SW_I64;
}

_Static_assert(SW_U8 == SW_I8 + 1 && SW_U64 == SW_I64 + 1, "Unsigned types follow signed ones.");

/* The unsigned counterpart of a signed integer. Any other type stays as it is. */
SW_INLINE sw_type sw_unsigned_type(sw_type type) { return type + sw_is_signed_integer(type); }

SW_INLINE bool sw_is_word(ptrdiff_t width) {
    return width == 1 || width == 2 || width == 4 || width == 8;
}

/* Calls `loop` with the item width, which is 1, 2, 4 or 8, as its constant last argument. */
#define SW_WITH_WIDTH(width, loop, ...)                                                            \
    ((width) == 1   ? loop(__VA_ARGS__, 1)                                                         \
     : (width) == 2 ? loop(__VA_ARGS__, 2)                                                         \
     : (width) == 4 ? loop(__VA_ARGS__, 4)                                                         \
                    : loop(__VA_ARGS__, 8))

/* Copies one item of 1, 2, 4 or 8 bytes without a call. */
SW_INLINE void sw_copy_item(void *dst, const void *src, ptrdiff_t width) {
    switch (width) {
    case 1: memcpy(dst, src, 1); break;
    case 2: memcpy(dst, src, 2); break;
    case 4: memcpy(dst, src, 4); break;
    default: memcpy(dst, src, 8);
    }
}

/* Makes `view` a 0-d array of items like those of `like`; sw_append_axis gives it a shape. */
SW_INLINE void sw_view_like(sw_array *view, const sw_array *like, char *data) {
    view->data = data;
    view->type = like->type;
    view->width = like->width;
    view->swapped = like->swapped;
    view->rank = 0;
}

SW_INLINE void sw_view_of(sw_array *view, void *data, sw_type type) {
    view->data = data;
    view->type = type;
    view->width = sw_width(type);
    view->swapped = false;
    view->rank = 0;
}

SW_INLINE void sw_append_axis(sw_array *array, ptrdiff_t size, ptrdiff_t stride) {
    array->shape[array->rank] = size;
    array->strides[array->rank++] = stride;
}

SW_INLINE ptrdiff_t sw_items(const sw_array *array) {
    ptrdiff_t items = 1;
    for (int a = 0; a < array->rank; a++) items *= array->shape[a];
    return items;
}

/* The addresses from an array's lowest byte to just past its highest. */
typedef struct {
    const char *low, *high;
} sw_extent;

SW_INLINE sw_extent sw_extent_of(const sw_array *array) {
    sw_extent extent = {array->data, array->data + array->width};
    for (int a = 0; a < array->rank; a++) {
        ptrdiff_t reach = (array->shape[a] - 1) * array->strides[a];
        *(reach < 0 ? &extent.low : &extent.high) += reach;
    }
    return extent;
}

SW_INLINE ptrdiff_t sw_bytes_spanned(const sw_array *array) {
    const sw_extent extent = sw_extent_of(array);
    return extent.high - extent.low;
}

/* A matrix as inner loops see it: rows `pitch` bytes apart, each dense or a single repeated
 * item. */
typedef struct {
    char *data;
    ptrdiff_t pitch;
    bool repeats;
} sw_block;
