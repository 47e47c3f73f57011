/* Template: sums of items stored as STORED, in lanes of the C type LANE, which is named SUMS.
 *
 * Items are added in trees of eight, and every few trees join the total with Kahan's compensation.
 * That keeps each item within a few roundings of the total, however many there are. */

#define MASKS OWN(masks)

typedef SW_VECTOR(LANE) LANES;
typedef __typeof__((LANES){0} < 0) MASKS;

/* The first `count` items, and zeros. */
SW_INLINE LANES OWN(load)(const char *src, ptrdiff_t count) {
    return (LANES)sw_load_items(src, count, TYPE, (u8v){0});
}

/* Adds eight rows in pairs. */
SW_INLINE LANES OWN(tree)(const char *src, ptrdiff_t pitch, ptrdiff_t count) {
    LANES v[TREE_ROWS];
    SW_UNROLL
    for (int i = 0; i < TREE_ROWS; i++) v[i] = OWN(load)(src + i * pitch, count);
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

/* Comparing the bits raises no flag for a NaN. */
SW_INLINE MASKS OWN(is_finite)(LANES v) {
    const MASKS infinite = (MASKS)((LANES){0} + (LANE)__builtin_inf());
    return ((MASKS)v & infinite) != infinite;
}

/* Kahan's step. A sum that is not finite gets no correction, which would turn it into NaN. */
SW_INLINE void OWN(add)(LANES *sum, LANES *error, LANES term) {
    const LANES corrected = term - *error, total = *sum + corrected;
    const MASKS finite = OWN(is_finite)(total);
    *error = (SW_KEEP(finite, total) - SW_KEEP(finite, *sum)) - SW_KEEP(finite, corrected);
    *sum = total;
}

SW_INLINE void OWN(strip)(const sw_states *states, const sw_matrix *items, ptrdiff_t col,
                          int vectors, ptrdiff_t count) {
    const ptrdiff_t offset = col * (ptrdiff_t)sizeof(LANE), bytes = count * (ptrdiff_t)sizeof(LANE);
    char *const sums = states->field[SW_SUM_FIELD] + offset;
    char *const errors = states->field[SW_SUM_ERROR_FIELD] + offset;
    LANES sum[STRIP_VECTORS] = {{0}}, error[STRIP_VECTORS] = {{0}};
    SW_UNROLL
    for (int v = 0; v < vectors; v++) {
        if (!states->depth) break;
        sum[v] = (LANES)sw_load_items(sums + v * bytes, count, SW_JOIN(SW, SUMS), (u8v){0});
        error[v] = (LANES)sw_load_items(errors + v * bytes, count, SW_JOIN(SW, SUMS), (u8v){0});
    }
    const ptrdiff_t step = VECTOR_STEP, pitch = items->pitch;
    prefetcher next = strip_prefetcher(items, ITEM_BYTES, col, vectors * count);
    const char *src = items->data + col * ITEM_BYTES;
    ptrdiff_t rows = items->rows;
    while (rows >= TREE_ROWS) {
        LANES trees[STRIP_VECTORS] = {{0}};
        int room = COMPENSATED_TREES;
        do {
            SW_UNROLL
            for (int v = 0; v < vectors; v++) trees[v] += OWN(tree)(src + v * step, pitch, count);
            prefetch_rows(&next, TREE_ROWS);
            src += TREE_ROWS * pitch;
            rows -= TREE_ROWS;
        } while (rows >= TREE_ROWS && --room);
        SW_UNROLL
        for (int v = 0; v < vectors; v++) OWN(add)(&sum[v], &error[v], trees[v]);
    }
    if (rows) {
        LANES rest[STRIP_VECTORS] = {{0}};
        for (; rows; rows--, src += pitch) {
            SW_UNROLL
            for (int v = 0; v < vectors; v++) rest[v] += OWN(load)(src + v * step, count);
            prefetch_rows(&next, 1);
        }
        SW_UNROLL
        for (int v = 0; v < vectors; v++) OWN(add)(&sum[v], &error[v], rest[v]);
    }
    SW_UNROLL
    for (int v = 0; v < vectors; v++) {
        sw_store_items(sums + v * bytes, bytes, (u8v)sum[v]);
        if (!states->is_last) sw_store_items(errors + v * bytes, bytes, (u8v)error[v]);
    }
}

/* A whole sum of too few rows for a tree, as over the colours of pixels, needs no compensation. */
SW_INLINE void OWN(shallow_strip)(char *sums, const sw_matrix *items, ptrdiff_t col, int vectors,
                                  ptrdiff_t count) {
    const ptrdiff_t bytes = count * (ptrdiff_t)sizeof(LANE);
    prefetcher next = strip_prefetcher(items, ITEM_BYTES, col, vectors * count);
    const char *src = items->data + col * ITEM_BYTES;
    LANES sum[STRIP_VECTORS] = {{0}};
    for (ptrdiff_t r = 0; r < TREE_ROWS - 1 && r < items->rows; r++, src += items->pitch) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++) sum[v] += OWN(load)(src + v * VECTOR_STEP, count);
        prefetch_rows(&next, 1);
    }
    SW_UNROLL
    for (int v = 0; v < vectors; v++)
        sw_store_items(sums + col * (ptrdiff_t)sizeof(LANE) + v * bytes, bytes, (u8v)sum[v]);
}

/* The structs are copied so that the compiler need not read them again after each store. */
SW_INLINE void OWN(add_columns)(const sw_states *states, const sw_matrix *items) {
    const sw_states own_states = *states;
    const sw_matrix own_items = *items;
    if (own_items.rows < TREE_ROWS && !own_states.depth && own_states.is_last)
        FOR_EACH_STRIP(own_items.cols, STRIP_VECTORS, LANE_COUNT, OWN(shallow_strip),
                       own_states.field[SW_SUM_FIELD], &own_items);
    else
        FOR_EACH_STRIP(own_items.cols, STRIP_VECTORS, LANE_COUNT, OWN(strip), &own_states,
                       &own_items);
}

static void OWN(columns)(const sw_states *states, const sw_matrix *items) {
    OWN(add_columns)(states, items);
}

SW_INLINE u8v OWN(add_vectors)(u8v a, u8v b) { return (u8v)((LANES)a + (LANES)b); }

/* Halves 64 bytes of lanes down to one vector, in the order that reduce_lanes goes on in. */
SW_INLINE u8v OWN(add_line)(LANES v[LINE_VECTORS]) {
    SW_UNROLL
    for (int half = LINE_VECTORS / 2; half; half /= 2)
        for (int i = 0; i < half; i++) v[i] += v[i + half];
    return (u8v)v[0];
}

/* A row is summed in the lanes of 64 bytes, however wide vectors really are, so that every
 * instruction set adds in the same order. Each lane adds up trees of eight, eight at a time. */
SW_INLINE u8v OWN(row)(const char *src, ptrdiff_t left) {
    enum { SPAN = LINE_VECTORS * LANE_COUNT };
    const ptrdiff_t step = VECTOR_STEP, pitch = LINE_VECTORS * step;
    LANES total[LINE_VECTORS] = {{0}}, rest[LINE_VECTORS] = {{0}};
    while (left >= TREE_ROWS * SPAN) {
        LANES trees[LINE_VECTORS] = {{0}};
        for (int t = 0; t < TREE_ROWS && left >= TREE_ROWS * SPAN; t++) {
            SW_UNROLL
            for (int v = 0; v < LINE_VECTORS; v++)
                trees[v] += OWN(tree)(src + v * step, pitch, LANE_COUNT);
            sw_prefetch_range(src, SW_PREFETCH_BYTES, TREE_ROWS * pitch);
            src += TREE_ROWS * pitch;
            left -= TREE_ROWS * SPAN;
        }
        SW_UNROLL
        for (int v = 0; v < LINE_VECTORS; v++) total[v] += trees[v];
    }
    for (; left >= SPAN; left -= SPAN, src += pitch) {
        SW_UNROLL
        for (int v = 0; v < LINE_VECTORS; v++) rest[v] += OWN(load)(src + v * step, LANE_COUNT);
        sw_prefetch(src, SW_PREFETCH_BYTES);
    }
    SW_UNROLL
    for (int v = 0; v < LINE_VECTORS; v++) {
        if (v == 0 || left > v * LANE_COUNT)
            rest[v] += OWN(load)(src + v * step, sw_min(LANE_COUNT, left - v * LANE_COUNT));
        total[v] += rest[v];
    }
    return OWN(add_line)(total);
}

SW_INLINE void OWN(store_row_sum)(char *sum, const char *src, ptrdiff_t cols) {
    const u8v lanes = reduce_lanes(OWN(row)(src, cols), sizeof(LANE), OWN(add_vectors));
    memcpy(sum, &(LANE){((LANES)lanes)[0]}, sizeof(LANE));
}

/* The sums of a batch of short rows, with the same bits as `row` would give. */
SW_INLINE u8v OWN(short_rows)(const char *src, ptrdiff_t pitch, ptrdiff_t cols) {
    LANES sums[LANE_COUNT][LINE_VECTORS];
    SW_UNROLL
    for (int v = 0; v < LINE_VECTORS; v++) {
        LANES sum[LANE_COUNT];
        clear_batch((u8v *)sum, LANE_COUNT);
        for (ptrdiff_t col = v * LANE_COUNT; col < cols; col += LINE_VECTORS * LANE_COUNT) {
            const ptrdiff_t count = sw_min(LANE_COUNT, cols - col);
            const char *at = src + col * ITEM_BYTES;
            UNROLL_BATCH
            for (int r = 0; r < LANE_COUNT; r++, at += pitch) {
                sum[r] += OWN(load)(at, count);
                if (!v) sw_prefetch(at, SW_PREFETCH_BYTES);
            }
        }
        UNROLL_BATCH
        for (int r = 0; r < LANE_COUNT; r++) sums[r][v] = sum[r];
    }
    u8v lines[LANE_COUNT];
    UNROLL_BATCH
    for (int r = 0; r < LANE_COUNT; r++) lines[r] = OWN(add_line)(sums[r]);
    return reduce_lanes_of_each(lines, sizeof(LANE), OWN(add_vectors));
}

static void OWN(rows)(const sw_states *states, const sw_matrix *items) {
    const sw_matrix own = *items;
    char *const sums = states->field[SW_SUM_FIELD];
    ptrdiff_t r = 0;
    for (; CAN_MASK && IS_SHORT(own.cols) && r + LANE_COUNT <= own.rows; r += LANE_COUNT)
        sw_store(sums + r * (ptrdiff_t)sizeof(LANE),
                 OWN(short_rows)(own.data + r * own.pitch, own.pitch, own.cols));
    for (; r < own.rows; r++)
        OWN(store_row_sum)(sums + r * (ptrdiff_t)sizeof(LANE), own.data + r * own.pitch, own.cols);
}

static void OWN(combine)(const sw_states *states, const sw_state_matrix *others) {
    const sw_matrix sums = field_as_items(others, SW_SUM_FIELD, sizeof(LANE));
    SW_JOIN(columns, SUMS)(states, &sums);
}

static const sw_reducer OWN(reducer) = {
    .item_type = TYPE,
    .result_type = SW_JOIN(SW, SUMS),
    .field_width = {sizeof(LANE), sizeof(LANE)},
    .kept_fields = 1,
    .accumulate_columns = OWN(columns),
    .accumulate_rows = OWN(rows),
    .combine = OWN(combine),
    .lanes = SW_LINE_BYTES / sizeof(LANE),
    .tile_rows = TREE_ROWS,
    .least_row_items = ITEM_BYTES == 2   ? 16
                       : ITEM_BYTES == 4 ? 6
                                         : 3,
    .nanoseconds_per_item = NANOSECONDS_PER_BYTE * sizeof(LANE),
};

#include "variances.inc"

#undef MASKS
#undef STORED
#undef SUMS
#undef LANE
