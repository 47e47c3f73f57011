#include "move_loops.h"

#include "stridewise/runtime/memory.h"
#include "stridewise/simd/shuffle.h"

enum {
    V = SW_VECTOR_BYTES,
    /* From here the C library has ways to write cache lines without reading them first. */
    LEAST_LIBRARY_BYTES = 4096,
};

/* Writes bytes [begin, end) from `src`, or else from copies of `fill`. */
SW_INLINE void write_plainly(char *dst, const char *src, u8v fill, ptrdiff_t begin, ptrdiff_t end,
                             bool from_src) {
    if (end - begin < V) {
        if (from_src) sw_copy_few(dst + begin, src + begin, end - begin);
        else sw_store_part(dst + begin, end - begin, fill);
        return;
    }
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = begin; i + V < end; i += V)
        sw_store(dst + i, from_src ? sw_load(src + i) : fill);
    sw_store(dst + end - V, from_src ? sw_load(src + end - V) : fill);
}

/* The same for a row of items of `width`, on cache lines where that pays. Only whole lines are
 * streamed, since memory would have to be read for the rest of a line. */
SW_INLINE void write_row(char *dst, const char *src, u8v fill, ptrdiff_t width, ptrdiff_t bytes,
                         bool from_src, bool stream) {
    const ptrdiff_t head = (ptrdiff_t)(-(uintptr_t)dst % SW_LINE_BYTES);
    ptrdiff_t i = 0;
    if (bytes >= SW_LEAST_ALIGNED_BYTES ? head % width == 0 : sw_are_whole_lines(dst, 0, bytes)) {
        if (head) write_plainly(dst, src, fill, 0, i = head, from_src);
        for (; stream && i + SW_LINE_BYTES <= bytes; i += SW_LINE_BYTES) {
            SW_UNROLL
            for (ptrdiff_t v = 0; v < SW_LINE_BYTES; v += V)
                sw_store_or_stream(dst + i + v, from_src ? sw_load(src + i + v) : fill, true);
        }
    }
    write_plainly(dst, src, fill, i, bytes, from_src);
}

SW_INLINE void copy_row(char *dst, const char *src, ptrdiff_t bytes, bool stream) {
    if (bytes >= LEAST_LIBRARY_BYTES && !stream) memcpy(dst, src, (size_t)bytes);
    else write_row(dst, src, (u8v){0}, 1, bytes, true, stream);
}

SW_INLINE void copy_fixed(char *dst, const char *src, ptrdiff_t size) {
    if (size < V) memcpy(dst, src, (size_t)size);
    SW_UNROLL
    for (ptrdiff_t i = 0; i + V <= size; i += V) sw_store(dst + i, sw_load(src + i));
}

/* An item of `size` bytes is one move. One up to twice as wide is two, which may overlap. */
SW_INLINE void items_of(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                        ptrdiff_t excess, ptrdiff_t size) {
    for (ptrdiff_t r = 0; r < outer.size; r++) {
        char *to = dst + r * outer.dst;
        const char *from = src + r * outer.src;
        SW_UNROLL_BY(4)
        for (ptrdiff_t i = 0; i < inner.size; i++, to += inner.dst, from += inner.src) {
            copy_fixed(to, from, size);
            if (!__builtin_constant_p(excess) || excess)
                copy_fixed(to + excess, from + excess, size);
        }
    }
}

SW_INLINE void move_matrix(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                           ptrdiff_t width, bool stream) {
    if (sw_is_word(width)) SW_WITH_WIDTH(width, items_of, dst, src, inner, outer, 0);
    else if (width <= 4) items_of(dst, src, inner, outer, width - 2, 2);
    else if (width <= 8) items_of(dst, src, inner, outer, width - 4, 4);
    else if (width < 16) items_of(dst, src, inner, outer, width - 8, 8);
    else if (width == 16) items_of(dst, src, inner, outer, 0, 16);
    else if (width <= 32) items_of(dst, src, inner, outer, width - 16, 16);
    else if (width < 64) items_of(dst, src, inner, outer, width - 32, 32);
    else if (width <= 128 && !(stream && width % SW_LINE_BYTES == 0))
        items_of(dst, src, inner, outer, width - 64, 64);
    else
        for (ptrdiff_t r = 0; r < outer.size; r++)
            for (ptrdiff_t i = 0; i < inner.size; i++)
                copy_row(dst + r * outer.dst + i * inner.dst, src + r * outer.src + i * inner.src,
                         width, stream);
}

static void move_items(char *dst, const char *src, const sw_move_axis axes[2],
                       const sw_move_setup *setup) {
    move_matrix(dst, src, axes[0], axes[1], setup->width, setup->stream);
}

/* With a constant step, the compiler makes vector code of this. */
SW_INLINE void step_by(char *restrict dst, const char *restrict src, ptrdiff_t items,
                       ptrdiff_t step, ptrdiff_t width) {
    for (ptrdiff_t i = 0; i < items; i++)
        sw_copy_item(dst + i * width, src + i * step * width, width);
}

SW_INLINE void steps_of(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                        ptrdiff_t width) {
    for (ptrdiff_t r = 0; r < outer.size; r++, dst += outer.dst, src += outer.src)
        if (inner.src < 0) step_by(dst, src, inner.size, -1, width);
        else step_by(dst, src, inner.size, 2, width);
}

static void move_steps(char *dst, const char *src, const sw_move_axis axes[2],
                       const sw_move_setup *setup) {
    SW_WITH_WIDTH(setup->width, steps_of, dst, src, axes[0], axes[1]);
}

static void move_rows(char *dst, const char *src, const sw_move_axis axes[2],
                      const sw_move_setup *setup) {
    move_matrix(dst, src, axes[1], (sw_move_axis){.size = 1}, axes[0].size * setup->width,
                setup->stream);
}

/* Fills rows of `size` to twice `size` bytes with two stores each, which may overlap. */
SW_INLINE void splat_ends(char *dst, const char *src, ptrdiff_t bytes, sw_move_axis outer,
                          ptrdiff_t size, ptrdiff_t width) {
    for (ptrdiff_t r = 0; r < outer.size; r++, dst += outer.dst, src += outer.src) {
        const u8v copies = sw_splat(src, width);
        memcpy(dst, &copies, (size_t)size);
        memcpy(dst + bytes - size, &copies, (size_t)size);
    }
}

SW_INLINE void splat_of(char *dst, const char *src, ptrdiff_t items, sw_move_axis outer,
                        bool stream, ptrdiff_t width) {
    const ptrdiff_t bytes = items * width;
    if (bytes >= 16 && bytes <= 2 * V && !(stream && bytes % SW_LINE_BYTES == 0)) {
        if (bytes >= V) splat_ends(dst, src, bytes, outer, V, width);
        else if (bytes >= V / 2) splat_ends(dst, src, bytes, outer, V / 2, width);
        else splat_ends(dst, src, bytes, outer, 16, width);
        return;
    }
    for (ptrdiff_t r = 0; r < outer.size; r++, dst += outer.dst, src += outer.src)
        write_row(dst, NULL, sw_splat(src, width), width, bytes, false, stream);
}

static void move_splat(char *dst, const char *src, const sw_move_axis axes[2],
                       const sw_move_setup *setup) {
    SW_WITH_WIDTH(setup->width, splat_of, dst, src, axes[0].size, axes[1], setup->stream);
}

#include "transposes.inc"

#if SW_WINDOW_BYTES
#include "shuffles.inc"
#else
#define move_shuffled NULL
#endif

/* Each count is read once and clamped, since another thread may be changing it. While there is
 * room, a store may run on into the next item's place. */
SW_INLINE void repeat_of(char *dst, ptrdiff_t room, const char *src, ptrdiff_t items,
                         const volatile int64_t *counts, ptrdiff_t columns, ptrdiff_t column,
                         int64_t first, ptrdiff_t width) {
    bool splats = __builtin_constant_p(width);
    for (ptrdiff_t i = 0; room;
         i++, src += width, column = column + 1 == columns ? 0 : column + 1) {
        uint64_t wanted = (uint64_t)(i ? counts[column] : first);
        /* Most counts are small, and one line of copies serves any of those without a branch. */
        const ptrdiff_t stop = sw_min(items - 1, i + columns - 1 - column);
        for (; splats && i < stop && wanted <= SW_LINE_BYTES / (size_t)width &&
               room * width > SW_LINE_BYTES;
             i++, src += width) {
            SW_UNROLL
            for (int v = 0; v < SW_LINE_BYTES; v += V) sw_store(dst + v, sw_splat(src, width));
            dst += (ptrdiff_t)wanted * width;
            room -= (ptrdiff_t)wanted;
            wanted = (uint64_t)counts[++column];
        }
        ptrdiff_t count = wanted < (uint64_t)room && i + 1 < items ? (ptrdiff_t)wanted : room;
        if (splats && (room - count) * width >= V && count * width < SW_LEAST_ALIGNED_BYTES) {
            const u8v copies = sw_splat(src, width);
            sw_store(dst, copies);
            for (ptrdiff_t done = V; done < count * width; done += V) sw_store(dst + done, copies);
        } else if (splats) {
            write_row(dst, NULL, sw_splat(src, width), width, count * width, false, false);
        } else {
            move_matrix(dst, src, (sw_move_axis){count, width, 0}, (sw_move_axis){.size = 1}, width,
                        false);
        }
        dst += count * width;
        room -= count;
    }
}

static void repeat(char *dst, ptrdiff_t room, const char *src, ptrdiff_t items,
                   const int64_t *counts, ptrdiff_t columns, ptrdiff_t column, int64_t first,
                   ptrdiff_t width) {
    if (sw_is_word(width))
        SW_WITH_WIDTH(width, repeat_of, dst, room, src, items, counts, columns, column, first);
    else repeat_of(dst, room, src, items, counts, columns, column, first, width);
}

static void fence(void) { sw_stream_fence(); }

SW_LOOPS_TABLE(move) = {
    .vector_bytes = V,
    .window_bytes = SW_WINDOW_BYTES,
    .items = move_items,
    .rows = move_rows,
    .splat = move_splat,
    .steps = move_steps,
    .transpose = move_transposed,
    .shuffle = move_shuffled,
    .repeat = repeat,
    .fence = fence,
};
