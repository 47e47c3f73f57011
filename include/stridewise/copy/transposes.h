/* Part of loops.c: transposes in registers. */

/* Transposing so many rows takes about as long as a read from memory. */
enum { PREFETCHED_ROWS = 32 };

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
