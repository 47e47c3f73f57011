/* Part of move_loops.c: runs the byte shuffles that shuffle.c plans. */

/* So many periods repay loading their controls, and stay close together in memory. */
enum { PERIODS_AT_ONCE = 16 };
enum { PARTS = V / SW_WINDOW_BYTES };

/* One vector of a period, in which a window may reach outside the array. */
SW_NOINLINE u8v pick_vector(const char *src, const sw_shuffle *shuffle, int vector) {
    u8v picked = {0};
    ptrdiff_t low = shuffle->readable.low - src, high = shuffle->readable.high - src;
    for (int step = vector * shuffle->windows; step < (vector + 1) * shuffle->windows; step++) {
        char clipped[V] = {0};
        for (int part = 0; part < sw_min(PARTS, shuffle->parts); part++) {
            const ptrdiff_t start = shuffle->offset[step][part];
            const ptrdiff_t from = sw_max(start, low), to = sw_min(start + SW_WINDOW_BYTES, high);
            char *window = clipped + part * SW_WINDOW_BYTES;
            if (to - from == SW_WINDOW_BYTES) memcpy(window, src + start, SW_WINDOW_BYTES);
            else if (from < to) memcpy(window + (from - start), src + from, (size_t)(to - from));
        }
        picked = sw_pick(picked, clipped, clipped + SW_WINDOW_BYTES, shuffle->parts > 1,
                         sw_load(shuffle->control + step * V), false);
    }
    return picked;
}

SW_INLINE bool is_readable(const sw_shuffle *shuffle, const char *src) {
    return shuffle->readable.low - src <= shuffle->lowest &&
           shuffle->readable.high - src >= shuffle->highest;
}

/* Writes the same vector of each of some periods. Up to SW_MAX_HELD_WINDOWS controls stay in
 * registers. */
SW_INLINE void shuffle_periods(char *dst, const char *src, ptrdiff_t periods,
                               const sw_shuffle *shuffle, int vector, bool stream, int windows,
                               bool split) {
    const ptrdiff_t pitch = shuffle->vectors * V, advance = shuffle->advance;
    u8v control[SW_LINE_BYTES];
    ptrdiff_t offset[SW_LINE_BYTES][PARTS];
    for (int w = 0; w < windows; w++) {
        control[w] = sw_load(shuffle->control + (vector * windows + w) * V);
        memcpy(offset[w], shuffle->offset[vector * windows + w], sizeof offset[w]);
    }
    for (ptrdiff_t p = 0; p < periods; p++, dst += pitch, src += advance) {
        u8v picked = {0};
        for (int w = 0; w < windows; w++)
            picked =
                sw_pick(picked, src + offset[w][0], src + offset[w][split], split, control[w], !w);
        if (!stream) sw_prefetch(dst, SW_PREFETCH_BYTES);
        sw_store_or_stream(dst, picked, stream);
    }
}

SW_INLINE void shuffle_row(char *dst, const char *src, ptrdiff_t bytes, const sw_shuffle *shuffle,
                           bool stream, int windows, bool split) {
    const int vectors = shuffle->vectors;
    const ptrdiff_t period = vectors * V, advance = shuffle->advance;
    while (bytes > 0) {
        ptrdiff_t whole = is_readable(shuffle, src) ? bytes / period : 0;
        while (whole && !is_readable(shuffle, src + (whole - 1) * advance)) whole--;
        bytes -= whole * period;
        for (ptrdiff_t some; (some = vectors == 1 ? whole : sw_min(whole, PERIODS_AT_ONCE));
             whole -= some) {
            for (int v = 0; v < vectors; v++)
                shuffle_periods(dst + v * V, src, some, shuffle, v, stream, windows, split);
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
    const ptrdiff_t bytes = axes[0].size * setup->width;
    const int windows = shuffle->windows;
    const bool split = PARTS > 1 && shuffle->parts > 1;
    const bool streams = setup->stream && sw_rows_stream(dst, axes[1].dst, bytes);
    for (ptrdiff_t r = 0; r < axes[1].size; r++) {
        char *to = dst + r * axes[1].dst;
        const char *from = src + r * axes[1].src;
        bool stream = streams && !sw_bytes_to_boundary(to);
        bool lines = stream && (SW_VECTOR_BYTES == SW_LINE_BYTES || shuffle->vectors == 1);
        if (!shuffle->advance) repeat_period(to, from, bytes, shuffle, stream);
        else if (split && windows == 3) shuffle_row(to, from, bytes, shuffle, lines, 3, true);
        else if (split && windows == 4) shuffle_row(to, from, bytes, shuffle, lines, 4, true);
        else if (split || windows > SW_MAX_HELD_WINDOWS)
            shuffle_row(to, from, bytes, shuffle, lines, windows, PARTS > 1);
        else if (windows == 1) shuffle_row(to, from, bytes, shuffle, lines, 1, false);
        else if (windows == 2) shuffle_row(to, from, bytes, shuffle, lines, 2, false);
        else if (windows == 3) shuffle_row(to, from, bytes, shuffle, lines, 3, false);
        else shuffle_row(to, from, bytes, shuffle, lines, 4, false);
    }
}
