#include "loops.h"

#include "../simd/shuffle.h"

enum {
    V = SW_VECTOR_BYTES,
    /* A shorter row loses more on its ragged ends than aligned or streaming stores gain. */
    LEAST_ALIGNED_BYTES = 512,
    /* From here the C library has ways to write cache lines without reading them first. */
    LEAST_LIBRARY_BYTES = 4096,
    /* Transposing so many rows takes about as long as a read from memory. */
    PREFETCHED_ROWS = 32,
    /* So many periods of a shuffle repay loading its controls, and stay close together in memory.
     */
    PERIODS_AT_ONCE = 16,
};

/* Writes `bytes` bytes from `src`, or else from copies of `fill`, whose items have `width`. */
SW_INLINE void write_row(char *dst, const char *src, u8v fill, ptrdiff_t width, ptrdiff_t bytes,
                         bool from_src, bool stream) {
    if (bytes <= V) {
        sw_store_part(dst, bytes, from_src ? sw_load_part(src, bytes, fill) : fill);
        return;
    }
    ptrdiff_t i = 0, head = sw_bytes_to_boundary(dst);
    if (head && bytes >= LEAST_ALIGNED_BYTES && head % width == 0) {
        sw_store_part(dst, head, from_src ? sw_load(src) : fill);
        i = head;
    }
    if (stream && i == head && (bytes >= LEAST_ALIGNED_BYTES || bytes % SW_LINE_BYTES == 0)) {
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

/* Transposes `blocks` squares of 16 bytes a side, which lie one below the other in the source. */
SW_INLINE void transpose_squares(char *dst, ptrdiff_t dst_pitch, const char *src,
                                 ptrdiff_t src_pitch, int blocks, bool stream, ptrdiff_t width) {
    const int side = SW_BLOCK_BYTES / (int)width;
    u8v rows[SW_BLOCK_BYTES], zipped[SW_BLOCK_BYTES];
    SW_UNROLL
    for (int i = 0; i < side; i++)
        rows[i] = sw_load_blocks(src + i * src_pitch, side * src_pitch, blocks);
    SW_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        SW_UNROLL
        for (int i = 0; i < side; i++)
            zipped[i] = sw_zip_blocks(rows[i / 2], rows[i / 2 + side / 2], width, i % 2);
        SW_UNROLL
        for (int i = 0; i < side; i++) rows[i] = zipped[i];
    }
    SW_UNROLL
    for (int i = 0; i < side; i++) {
        if (blocks == SW_BLOCKS) sw_store_or_stream(dst + i * dst_pitch, rows[i], stream);
        else memcpy(dst + i * dst_pitch, &rows[i], SW_BLOCK_BYTES);
    }
}

/* A ragged edge is covered by a last step that overlaps the one before. No hardware prefetcher
 * follows so many short rows, so those of a later step, which may be in the next tile, are asked
 * for. */
SW_INLINE void transpose_by(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                            int blocks, bool stream, bool prefetch, ptrdiff_t width) {
    const ptrdiff_t side = SW_BLOCK_BYTES / width, span = side * blocks;
    const ptrdiff_t ahead = sw_max(span, PREFETCHED_ROWS) * inner.src + SW_LINE_BYTES - 1;
    for (ptrdiff_t next_i = 0; next_i < inner.size; next_i += span) {
        ptrdiff_t i = sw_min(next_i, inner.size - span);
        for (ptrdiff_t next_r = 0; next_r < outer.size; next_r += side) {
            ptrdiff_t r = sw_min(next_r, outer.size - side);
            char *to = dst + r * outer.dst + i * width;
            const char *from = src + i * inner.src + r * width;
            if (prefetch && next_r * width % SW_LINE_BYTES == 0)
                for (ptrdiff_t k = 0; k < span; k++) sw_prefetch(from, k * inner.src + ahead);
            if (prefetch && !stream)
                for (ptrdiff_t k = 0; k < side; k++)
                    sw_prefetch(to, k * outer.dst + 2 * SW_LINE_BYTES);
            transpose_squares(to, outer.dst, from, inner.src, blocks, stream, width);
        }
    }
}

SW_INLINE void transpose_of(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                            bool stream, bool prefetch, ptrdiff_t width) {
    if (SW_BLOCKS > 1 && inner.size * width < V)
        transpose_by(dst, src, inner, outer, 1, false, false, width);
    else transpose_by(dst, src, inner, outer, SW_BLOCKS, stream, prefetch, width);
}

static void move_transposed(char *dst, const char *src, const sw_move_axis axes[2],
                            const sw_move_setup *setup) {
    sw_move_axis inner = axes[0], outer = axes[1];
    if (sw_min(inner.size, outer.size) * setup->width < SW_BLOCK_BYTES) {
        move_items(dst, src, axes, setup);
        return;
    }
    if (outer.src < 0) {
        dst += (outer.size - 1) * outer.dst;
        src += (outer.size - 1) * outer.src;
        outer.dst = -outer.dst;
    }
    /* Streaming pays only where each store fills a cache line. */
    ptrdiff_t offsets = (intptr_t)dst | outer.dst | inner.size * setup->width;
    bool stream = setup->stream && SW_VECTOR_BYTES == SW_LINE_BYTES && offsets % V == 0;
    SW_WITH_WIDTH(setup->width, transpose_of, dst, src, inner, outer, stream, setup->prefetch);
}

#if SW_WINDOW_BYTES
/* One vector of a period, in which a window may reach outside the array. */
SW_NOINLINE u8v pick_vector(const char *src, const sw_shuffle *shuffle, int vector) {
    u8v picked = {0};
    ptrdiff_t low = shuffle->readable.low - src, high = shuffle->readable.high - src;
    for (int step = vector * shuffle->windows; step < (vector + 1) * shuffle->windows; step++) {
        char clipped[SW_WINDOW_BYTES];
        ptrdiff_t start = shuffle->offset[step];
        ptrdiff_t from = sw_max(start, low), to = sw_min(start + SW_WINDOW_BYTES, high);
        bool whole = to - from == SW_WINDOW_BYTES;
        if (!whole) memset(clipped, 0, sizeof clipped);
        if (!whole && from < to) memcpy(clipped + (from - start), src + from, (size_t)(to - from));
        picked = sw_pick(picked, whole ? src + start : clipped,
                         sw_load(shuffle->control + step * V), false);
    }
    return picked;
}

SW_INLINE bool is_readable(const sw_shuffle *shuffle, const char *src) {
    return shuffle->readable.low - src <= shuffle->lowest &&
           shuffle->readable.high - src >= shuffle->highest;
}

/* Writes the same vector of each of some periods. Up to four controls stay in registers. */
SW_INLINE void shuffle_periods(char *dst, const char *src, ptrdiff_t periods,
                               const sw_shuffle *shuffle, int vector, ptrdiff_t ahead, bool stream,
                               int windows) {
    const ptrdiff_t pitch = shuffle->vectors * V, advance = shuffle->advance;
    u8v control[SW_LINE_BYTES];
    ptrdiff_t offset[SW_LINE_BYTES];
    for (int w = 0; w < windows; w++) {
        control[w] = sw_load(shuffle->control + (vector * windows + w) * V);
        offset[w] = shuffle->offset[vector * windows + w];
    }
    for (ptrdiff_t p = 0; p < periods; p++, dst += pitch, src += advance) {
        u8v picked = {0};
        for (int w = 0; w < windows; w++) picked = sw_pick(picked, src + offset[w], control[w], !w);
        sw_prefetch(src, ahead);
        if (!stream) sw_prefetch(dst, SW_PREFETCH_BYTES);
        sw_store_or_stream(dst, picked, stream);
    }
}

SW_INLINE void shuffle_row(char *dst, const char *src, ptrdiff_t bytes, const sw_shuffle *shuffle,
                           ptrdiff_t row, bool stream, int windows) {
    const int vectors = shuffle->vectors;
    const ptrdiff_t period = vectors * V, advance = shuffle->advance;
    /* Rows that pick from the same lines each ask for a different line of the next tile. */
    const ptrdiff_t ahead = bytes / period * advance + row * V;
    while (bytes > 0) {
        ptrdiff_t whole = is_readable(shuffle, src) ? bytes / period : 0;
        while (whole && !is_readable(shuffle, src + (whole - 1) * advance)) whole--;
        bytes -= whole * period;
        for (ptrdiff_t some; (some = vectors == 1 ? whole : sw_min(whole, PERIODS_AT_ONCE));
             whole -= some) {
            for (int v = 0; v < vectors; v++)
                shuffle_periods(dst + v * V, src, some, shuffle, v,
                                ahead + shuffle->offset[v * windows + v % windows], stream,
                                windows);
            dst += some * period;
            src += some * advance;
        }
        for (int v = 0; v < vectors && bytes > 0; v++, dst += V, bytes -= V)
            sw_store_part(dst, sw_min(bytes, V), pick_vector(src, shuffle, v));
        src += advance;
    }
}

/* The source stands still, so one period is worked out and stored again and again. */
static void repeat_period(char *dst, const char *src, ptrdiff_t bytes, const sw_shuffle *shuffle,
                          bool stream) {
    u8v period[SW_MAX_SHUFFLE_STEPS];
    int vectors = shuffle->vectors, v;
    for (v = 0; v < vectors && v * V < bytes; v++) period[v] = pick_vector(src, shuffle, v);
    for (v = 0; bytes >= V; dst += V, bytes -= V, v = v + 1 == vectors ? 0 : v + 1)
        sw_store_or_stream(dst, period[v], stream);
    if (bytes) sw_store_part(dst, bytes, period[v]);
}

static void move_shuffled(char *dst, const char *src, const sw_move_axis axes[2],
                          const sw_move_setup *setup) {
    const sw_shuffle *shuffle = &setup->shuffle;
    ptrdiff_t bytes = axes[0].size * setup->width;
    for (ptrdiff_t r = 0; r < axes[1].size; r++) {
        char *to = dst + r * axes[1].dst;
        const char *from = src + r * axes[1].src;
        bool stream = setup->stream && !sw_bytes_to_boundary(to);
        bool lines = stream && (SW_VECTOR_BYTES == SW_LINE_BYTES || shuffle->vectors == 1);
        if (!shuffle->advance) repeat_period(to, from, bytes, shuffle, stream);
        else if (shuffle->windows == 1) shuffle_row(to, from, bytes, shuffle, r, lines, 1);
        else if (shuffle->windows == 2) shuffle_row(to, from, bytes, shuffle, r, lines, 2);
        else if (shuffle->windows == 3) shuffle_row(to, from, bytes, shuffle, r, lines, 3);
        else if (shuffle->windows == 4) shuffle_row(to, from, bytes, shuffle, r, lines, 4);
        else shuffle_row(to, from, bytes, shuffle, r, lines, shuffle->windows);
    }
}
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
