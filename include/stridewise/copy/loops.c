#include "loops.h"

#include "../simd/shuffle.h"

enum {
    V = SW_VECTOR_BYTES,
    /* From here the C library has ways to write cache lines without reading them first. */
    LEAST_LIBRARY_BYTES = 4096,
};

/* Writes `bytes` bytes from `src`, or else from copies of `fill`, whose items have `width`. */
SW_INLINE void write_row(char *dst, const char *src, u8v fill, ptrdiff_t width, ptrdiff_t bytes,
                         bool from_src, bool stream) {
    if (bytes <= V) {
        sw_store_part(dst, bytes, from_src ? sw_load_part(src, bytes, fill) : fill);
        return;
    }
    ptrdiff_t i = 0, head = sw_bytes_to_boundary(dst);
    if (head && bytes >= SW_LEAST_ALIGNED_BYTES && head % width == 0) {
        sw_store_part(dst, head, from_src ? sw_load(src) : fill);
        i = head;
    }
    if (stream && i == head && (bytes >= SW_LEAST_ALIGNED_BYTES || bytes % SW_LINE_BYTES == 0)) {
        for (; i + V <= bytes; i += V)
            sw_store_or_stream(dst + i, from_src ? sw_load(src + i) : fill, true);
        if (i < bytes)
            sw_store_part(dst + i, bytes - i,
                          from_src ? sw_load_part(src + i, bytes - i, fill) : fill);
        return;
    }
    SW_UNROLL_BY(4)
    for (; i + V < bytes; i += V) sw_store(dst + i, from_src ? sw_load(src + i) : fill);
    sw_store(dst + bytes - V, from_src ? sw_load(src + bytes - V) : fill);
}

SW_INLINE void copy_row(char *dst, const char *src, ptrdiff_t bytes, bool stream) {
    if (bytes >= LEAST_LIBRARY_BYTES && !stream) memcpy(dst, src, (size_t)bytes);
    else write_row(dst, src, (u8v){0}, 1, bytes, true, stream);
}

static void move_rows(char *dst, const char *src, const sw_move_axis axes[2],
                      const sw_move_setup *setup) {
    sw_move_axis outer = axes[1];
    ptrdiff_t bytes = axes[0].size * setup->width;
    bool stream = setup->stream;
    for (ptrdiff_t r = 0; r < outer.size; r++)
        copy_row(dst + r * outer.dst, src + r * outer.src, bytes, stream);
}

SW_INLINE void items_of(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                        ptrdiff_t width) {
    for (ptrdiff_t r = 0; r < outer.size; r++) {
        char *to = dst + r * outer.dst;
        const char *from = src + r * outer.src;
        SW_UNROLL_BY(4)
        for (ptrdiff_t i = 0; i < inner.size; i++)
            memcpy(to + i * inner.dst, from + i * inner.src, (size_t)width);
    }
}

static void move_items(char *dst, const char *src, const sw_move_axis axes[2],
                       const sw_move_setup *setup) {
    if (sw_is_word(setup->width)) {
        SW_WITH_WIDTH(setup->width, items_of, dst, src, axes[0], axes[1]);
    } else if (setup->width == 16) {
        items_of(dst, src, axes[0], axes[1], 16);
    } else {
        const sw_move_axis as_rows[2] = {{.size = 1}, axes[0]};
        for (ptrdiff_t r = 0; r < axes[1].size; r++)
            move_rows(dst + r * axes[1].dst, src + r * axes[1].src, as_rows, setup);
    }
}

SW_INLINE void splat_of(char *dst, const char *src, ptrdiff_t items, sw_move_axis outer,
                        bool stream, ptrdiff_t width) {
    for (ptrdiff_t r = 0; r < outer.size; r++)
        write_row(dst + r * outer.dst, NULL, sw_splat(src + r * outer.src, width), width,
                  items * width, false, stream);
}

static void move_splat(char *dst, const char *src, const sw_move_axis axes[2],
                       const sw_move_setup *setup) {
    SW_WITH_WIDTH(setup->width, splat_of, dst, src, axes[0].size, axes[1], setup->stream);
}

#include "transposes.h"

#if SW_WINDOW_BYTES
#include "picks.h"
#else
#define move_shuffled NULL
#endif

/* Each count is read once and clamped, since another thread may be changing it. While there is
 * room, a store may run on into the next item's place. */
SW_INLINE void repeat_of(char *dst, ptrdiff_t room, const char *src, ptrdiff_t items,
                         const volatile int64_t *counts, int64_t first, ptrdiff_t width) {
    bool splats = __builtin_constant_p(width);
    for (ptrdiff_t i = 0; room; i++, src += width) {
        uint64_t wanted = (uint64_t)(i + 1 == items ? room : i ? counts[i] : first);
        ptrdiff_t count = wanted < (uint64_t)room ? (ptrdiff_t)wanted : room;
        if (splats && count * width <= V && room * width >= V) sw_store(dst, sw_splat(src, width));
        else if (splats)
            write_row(dst, NULL, sw_splat(src, width), width, count * width, false, false);
        else if (width <= V && (room - count + 1) * width >= V) {
            const u8v item = sw_load_part(src, width, (u8v){0});
            for (ptrdiff_t c = 0; c < count; c++) sw_store(dst + c * width, item);
        } else
            for (ptrdiff_t c = 0; c < count; c++) copy_row(dst + c * width, src, width, false);
        dst += count * width;
        room -= count;
    }
}

static void repeat(char *dst, ptrdiff_t room, const char *src, ptrdiff_t items,
                   const int64_t *counts, int64_t first, ptrdiff_t width) {
    if (sw_is_word(width)) SW_WITH_WIDTH(width, repeat_of, dst, room, src, items, counts, first);
    else repeat_of(dst, room, src, items, counts, first, width);
}

static void fence(void) { sw_stream_fence(); }

SW_LOOPS_TABLE(copy) = {
    .vector_bytes = V,
    .window_bytes = SW_WINDOW_BYTES,
    .items = move_items,
    .rows = move_rows,
    .splat = move_splat,
    .transpose = move_transposed,
    .shuffle = move_shuffled,
    .repeat = repeat,
    .fence = fence,
};
