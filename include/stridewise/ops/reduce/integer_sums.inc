/* Template: 64-bit sums of integers stored as STORED. They are first added in lanes of the C type
 * LANE, which is only twice as wide as they are, for as many rows as cannot overflow it. */

#define IS_SIGNED sw_is_signed_integer(TYPE)
#define MOST_ROWS (ITEM_BYTES == 1 ? 1 << 8 : 1 << 16)

typedef SW_VECTOR(LANE) LANES;

/* The first `count` items, and zeros. */
SW_INLINE LANES OWN(load)(const char *src, ptrdiff_t count) {
    if (ITEM_BYTES == 8) return (LANES)sw_load_items(src, count, TYPE, (u8v){0});
    const u8v items = __builtin_constant_p(count) && count == LANE_COUNT
                          ? sw_load_half(src)
                          : sw_load_part(src, count * ITEM_BYTES, (u8v){0});
    const u8v lanes = sw_widen(items, ITEM_BYTES, IS_SIGNED, false);
    /* Any byte but 0 is true. */
    return (LANES)(TYPE == SW_BOOL ? sw_extreme(lanes, (u8v)((LANES){0} + 1), 2, false) : lanes);
}

/* Adds up to MOST_ROWS rows of a strip to `sum`. */
SW_INLINE void OWN(add_rows)(LANES *sum, const char *src, ptrdiff_t pitch, ptrdiff_t rows,
                             prefetcher next, int vectors, ptrdiff_t count) {
    SW_UNROLL_BY(2)
    for (ptrdiff_t r = 0; r < rows; r++, src += pitch) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++) sum[v] += OWN(load)(src + v * VECTOR_STEP, count);
        prefetch_rows(&next, 1);
    }
}

/* Widens the first `count` lanes to 64 bits, and stores them or adds them to what is there. */
SW_INLINE void OWN(spill)(char *sums, LANES lanes, ptrdiff_t count, bool adds) {
    SW_UNROLL
    for (int piece = 0; piece < 8 / (int)sizeof(LANE); piece++, sums += SW_VECTOR_BYTES) {
        const ptrdiff_t used = sw_min(WIDE_LANE_COUNT, count - piece * WIDE_LANE_COUNT);
        if (used <= 0) break;
        i64v wide = sw_widen_fully((u8v)lanes, sizeof(LANE), IS_SIGNED, piece);
        if (adds) wide += (i64v)sw_load_items(sums, used, SW_I64, (u8v){0});
        sw_store_items(sums, used * 8, (u8v)wide);
    }
}

SW_INLINE void OWN(strip)(char *sums, bool adds, const sw_matrix *items, ptrdiff_t col, int vectors,
                          ptrdiff_t count) {
    LANES sum[STRIP_VECTORS] = {{0}};
    OWN(add_rows)(sum, items->data + col * ITEM_BYTES, items->pitch, items->rows,
                  strip_prefetcher(items, ITEM_BYTES, col, vectors * count), vectors, count);
    SW_UNROLL
    for (int v = 0; v < vectors; v++)
        OWN(spill)(sums + (col + v * LANE_COUNT) * 8, sum[v], count, adds);
}

SW_INLINE void OWN(add_columns)(const sw_states *states, const sw_matrix *items) {
    char *const sums = states->field[SW_SUM_FIELD];
    ptrdiff_t done = 0;
    do {
        sw_matrix part = *items;
        part.data += done * part.pitch;
        part.rows = sw_min(MOST_ROWS, part.rows - done);
        const bool adds = states->depth || done;
        FOR_EACH_STRIP(part.cols, STRIP_VECTORS, LANE_COUNT, OWN(strip), sums, adds, &part);
        done += part.rows;
    } while (done < items->rows);
}

static void OWN(columns)(const sw_states *states, const sw_matrix *items) {
    OWN(add_columns)(states, items);
}

SW_INLINE void OWN(store_row_sum)(char *sum_at, const char *src, ptrdiff_t left) {
    enum { SPAN = STRIP_VECTORS * LANE_COUNT };
    i64v total = {0};
    /* The vectors of a line are added together too, and one line's room is left for the end. */
    for (bool is_end = false; !is_end;) {
        const ptrdiff_t lines = sw_min(left / SPAN, MOST_ROWS / STRIP_VECTORS - 1);
        LANES sum[STRIP_VECTORS] = {{0}};
        const prefetcher next = {src, SW_PREFETCH_BYTES, SW_LINE_BYTES};
        OWN(add_rows)(sum, src, SW_LINE_BYTES, lines, next, STRIP_VECTORS, LANE_COUNT);
        src += lines * SW_LINE_BYTES;
        left -= lines * SPAN;
        is_end = left < SPAN;
        for (ptrdiff_t i = 0; is_end && i < left; i += LANE_COUNT)
            sum[0] += OWN(load)(src + i * ITEM_BYTES, sw_min(LANE_COUNT, left - i));
        SW_UNROLL
        for (int v = 1; v < STRIP_VECTORS; v++) sum[0] += sum[v];
        SW_UNROLL
        for (int piece = 0; piece < 8 / (int)sizeof(LANE); piece++)
            total += sw_widen_fully((u8v)sum[0], sizeof(LANE), IS_SIGNED, piece);
    }
    memcpy(sum_at, &(int64_t){((i64v)reduce_lanes((u8v)total, 8, add_wide_lanes))[0]}, 8);
}

static void OWN(rows)(const sw_states *states, const sw_matrix *items) {
    const sw_matrix own = *items;
    char *const sums = states->field[SW_SUM_FIELD];
    for (ptrdiff_t r = 0; r < own.rows; r++)
        OWN(store_row_sum)(sums + r * 8, own.data + r * own.pitch, own.cols);
}

static void OWN(combine)(const sw_states *states, const sw_state_matrix *others) {
    const sw_matrix sums = field_as_items(others, SW_SUM_FIELD, 8);
    columns_I64(states, &sums);
}

static const sw_reducer OWN(reducer) = {
    .item_type = TYPE,
    .result_type = SW_I64,
    .field_width = {8},
    .kept_fields = 1,
    .accumulate_columns = OWN(columns),
    .accumulate_rows = OWN(rows),
    .combine = OWN(combine),
    .lanes = SW_LINE_BYTES / ITEM_BYTES,
    .tile_rows = ITEM_BYTES == 1 ? 16 : 8,
    .least_row_items = ITEM_BYTES < 4 ? 16 : 8,
    .takes_long_rows = true,
    .nanoseconds_per_item = NANOSECONDS_PER_BYTE * sizeof(LANE),
};

#undef IS_SIGNED
#undef MOST_ROWS
#undef STORED
#undef LANE
