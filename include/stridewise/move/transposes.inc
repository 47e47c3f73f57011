/* Part of move_loops.c: transposes in registers. */

enum {
    /* Transposing so many lines, or copying so many bursts, takes as long as a read from memory. */
    PREFETCHED_LINES = 32,
    PREFETCHED_BURSTS = 4,
    /* Rows a multiple of this apart compete for few sets of each cache, and few banks of memory.
     * The CPUs whose vectors fill a line bear more of that. */
    CROWDED_BYTES = SW_VECTOR_BYTES < SW_LINE_BYTES ? 512 : 8192,
    /* Memory reaches its full speed on runs of this length, and a square of them fits the cache. */
    BURST_BYTES = 512,
    BURST_PITCH = BURST_BYTES + SW_LINE_BYTES,
};

/* Transposes `blocks` squares of 16 bytes a side, which lie one below the other in the source. */
SW_INLINE void transpose_squares(u8v *rows, const char *src, ptrdiff_t pitch, int blocks,
                                 ptrdiff_t width) {
    const int side = SW_BLOCK_BYTES / (int)width;
    u8v zipped[SW_BLOCK_BYTES];
    SW_UNROLL
    for (int i = 0; i < side; i++) rows[i] = sw_load_blocks(src + i * pitch, side * pitch, blocks);
    SW_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        SW_UNROLL
        for (int i = 0; i < side; i++)
            zipped[i] = sw_zip_blocks(rows[i / 2], rows[i / 2 + side / 2], width, i % 2);
        SW_UNROLL
        for (int i = 0; i < side; i++) rows[i] = zipped[i];
    }
}

/* Writes `bytes`, a block or a cache line, to each row of a square. A line is written in one go,
 * since rows a power of two apart would push each other's halves out of the cache. */
SW_INLINE void transpose_step(char *dst, ptrdiff_t dst_pitch, const char *src, ptrdiff_t src_pitch,
                              int bytes, bool stream, ptrdiff_t width) {
    const int vectors = (int)sw_ceil_div(bytes, V), side = SW_BLOCK_BYTES / (int)width;
    u8v rows[SW_LINE_BYTES / V][SW_BLOCK_BYTES];
    SW_UNROLL
    for (int v = 0; v < vectors; v++)
        transpose_squares(rows[v], src + v * (V / width) * src_pitch, src_pitch,
                          bytes < V ? 1 : SW_BLOCKS, width);
    SW_UNROLL
    for (int i = 0; i < side; i++) {
        if (bytes < V) memcpy(dst + i * dst_pitch, &rows[0][i], SW_BLOCK_BYTES);
        SW_UNROLL
        for (int v = 0; v < bytes / V; v++)
            sw_store_or_stream(dst + i * dst_pitch + v * V, rows[v][i], stream);
    }
}

/* A ragged edge is covered by a last step that overlaps the one before. No hardware prefetcher
 * follows so many short rows, so the lines of a later step, which may be in the next tile, are
 * asked for. */
SW_INLINE void transpose_by(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                            int bytes, bool stream, bool prefetch, ptrdiff_t width) {
    const ptrdiff_t side = SW_BLOCK_BYTES / width, span = bytes / width;
    const ptrdiff_t row_bytes = outer.size * width;
    const ptrdiff_t lead = sw_min(row_bytes, sw_max(1, PREFETCHED_LINES / span) * SW_LINE_BYTES);
    for (ptrdiff_t next_i = 0; next_i < inner.size; next_i += span) {
        ptrdiff_t i = sw_min(next_i, inner.size - span);
        for (ptrdiff_t next_r = 0; next_r < outer.size; next_r += side) {
            ptrdiff_t r = sw_min(next_r, outer.size - side);
            char *to = dst + r * outer.dst + i * width;
            const char *from = src + i * inner.src + r * width;
            if (prefetch && next_r * width % SW_LINE_BYTES == 0) {
                ptrdiff_t ahead = lead + SW_LINE_BYTES - 1;
                if (next_r * width + lead >= row_bytes) ahead += span * inner.src - row_bytes;
                for (ptrdiff_t k = 0; k < span; k++) sw_prefetch(from, k * inner.src + ahead);
            }
            if (prefetch && !stream)
                for (ptrdiff_t k = 0; k < side; k++)
                    sw_prefetch(to, k * outer.dst + 2 * SW_LINE_BYTES);
            transpose_step(to, outer.dst, from, inner.src, bytes, stream, width);
        }
    }
}

/* Goes over each side in bursts along its rows, with padded buffers in between. */
SW_INLINE void transpose_in_bursts(char *dst, const char *src, sw_move_axis inner,
                                   sw_move_axis outer, char *gathered, ptrdiff_t width) {
    const ptrdiff_t side = SW_BLOCK_BYTES / width, burst = BURST_BYTES / width;
    _Alignas(SW_LINE_BYTES) char turned[SW_BLOCK_BYTES][BURST_PITCH];
    /* Bursts end on the lines of the first row written, and so often on those of all. */
    const ptrdiff_t span = SW_LINE_BYTES / width,
                    skew = (ptrdiff_t)((uintptr_t)dst % SW_LINE_BYTES) / width;
    for (ptrdiff_t next_i = -skew; next_i < inner.size; next_i += burst) {
        const ptrdiff_t i = sw_clamp(next_i, 0, inner.size - span);
        const ptrdiff_t rows = sw_min(next_i + burst, inner.size) - i;
        for (ptrdiff_t next_c = 0; next_c < outer.size; next_c += burst) {
            const ptrdiff_t c = sw_min(next_c, outer.size - side),
                            cols = sw_min(burst, outer.size - c);
            for (ptrdiff_t k = 0; k < rows; k++) {
                const char *from = src + (i + k) * inner.src + c * width;
                sw_prefetch_range(from, PREFETCHED_BURSTS * inner.src, BURST_PITCH);
                copy_row(gathered + k * BURST_PITCH, from, cols * width, false);
            }
            for (ptrdiff_t next_r = 0; next_r < cols; next_r += side) {
                const ptrdiff_t r = sw_min(next_r, cols - side);
                transpose_by(
                    turned[0], gathered + r * width, (sw_move_axis){rows, width, BURST_PITCH},
                    (sw_move_axis){side, BURST_PITCH, width}, SW_LINE_BYTES, false, false, width);
                for (ptrdiff_t k = 0; k < side; k++)
                    copy_row(dst + (c + r + k) * outer.dst + i * width, turned[k], rows * width,
                             true);
            }
        }
    }
}

SW_INLINE void transpose_of(char *dst, const char *src, sw_move_axis inner, sw_move_axis outer,
                            const sw_move_setup *setup, ptrdiff_t width) {
    if (inner.size * width < SW_LINE_BYTES) {
        transpose_by(dst, src, inner, outer, SW_BLOCK_BYTES, false, false, width);
        return;
    }
    const bool bursts = setup->stream &&
                        (inner.src % CROWDED_BYTES == 0 || outer.dst % CROWDED_BYTES == 0) &&
                        sw_min(inner.size, outer.size) * width >= BURST_BYTES;
    char *buffer = bursts ? sw_allocate((size_t)(BURST_BYTES / width * BURST_PITCH)) : NULL;
    if (buffer) {
        transpose_in_bursts(dst, src, inner, outer, buffer, width);
        sw_free(buffer);
        return;
    }
    /* Streaming pays only where whole cache lines are written. */
    const bool stream = setup->stream && sw_are_whole_lines(dst, outer.dst, inner.size * width);
    transpose_by(dst, src, inner, outer, SW_LINE_BYTES, stream, setup->prefetch, width);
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
    SW_WITH_WIDTH(setup->width, transpose_of, dst, src, inner, outer, setup);
}
