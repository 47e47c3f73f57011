/* Template: the largest of items stored as STORED, in lanes of the C type LANE, which is named
 * LANE_NAME. NaN counts as the largest of all. */

#define NUMBERS OWN(numbers)
#define IS_FLOAT sw_is_float(TYPE)
#define LANE_TYPE SW_JOIN(SW, LANE_NAME)
#define LANE_BYTES ((ptrdiff_t)sizeof(LANE))
/* The version of a function for states, which are not stored as 16-bit floats. */
#define FOR_STATES(name) SW_JOIN(name, LANE_NAME)

typedef SW_VECTOR(LANE) LANES;
/* Signed integers of the same width, in which rows and columns are counted. */
typedef __typeof__((LANES){0} < 0) NUMBERS;

SW_INLINE NUMBERS OWN(all)(ptrdiff_t number) { return (NUMBERS)sw_splat(&number, LANE_BYTES); }

SW_INLINE u8v OWN(flip_of)(const sw_states *states) {
    return sw_splat(&((const sw_extreme_context *)states->context)->flip, LANE_BYTES);
}

SW_INLINE u8v OWN(is_nan)(u8v v) {
    if (!IS_FLOAT) return (u8v){0};
    return LANE_BYTES == 4 ? (u8v)((f32v)v != (f32v)v) : (u8v)((f64v)v != (f64v)v);
}

SW_INLINE u8v OWN(larger)(u8v a, u8v b) { return sw_larger(a, b, LANE_TYPE); }

/* Loads `count` items and flips them. For floats, `words` keeps the lowest word that has passed. */
SW_INLINE u8v OWN(load)(const char *src, ptrdiff_t count, u8v padding, u8v flip, u8v *words) {
    const u8v items = sw_load_items(src, count, TYPE, padding);
    if (IS_FLOAT) *words = sw_extreme(*words, items, 4, false);
    return items ^ flip;
}

/* The largest of TREE_VECTORS vectors that lie `pitch` apart. */
SW_INLINE u8v OWN(tree)(const char *src, ptrdiff_t pitch, ptrdiff_t count, u8v flip, u8v *words) {
    u8v v[TREE_VECTORS], own_words = {0};
    SW_UNROLL
    for (int i = 0; i < TREE_VECTORS; i++)
        v[i] = OWN(load)(src + i * pitch, count, (u8v){0}, flip, &own_words);
    if (IS_FLOAT) *words = sw_extreme(*words, own_words, 4, false);
    return OWN(larger)(OWN(larger)(v[0], v[1]), OWN(larger)(v[2], v[3]));
}

/* Sets `best` to the largest item in each column of a strip. */
SW_INLINE void OWN(largest_in_strip)(u8v *best, const sw_matrix *items, u8v flip, u8v *words,
                                     ptrdiff_t col, int vectors, ptrdiff_t count) {
    const ptrdiff_t pitch = items->pitch;
    prefetcher next = strip_prefetcher(items, ITEM_BYTES, col, vectors * count);
    const char *src = items->data + col * ITEM_BYTES;
    SW_UNROLL
    for (int v = 0; v < vectors; v++)
        best[v] = OWN(load)(src + v * VECTOR_STEP, count, (u8v){0}, flip, words);
    ptrdiff_t left = items->rows;
    for (; left >= TREE_VECTORS; left -= TREE_VECTORS, src += TREE_VECTORS * pitch) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++)
            best[v] =
                OWN(larger)(OWN(tree)(src + v * VECTOR_STEP, pitch, count, flip, words), best[v]);
        prefetch_rows(&next, TREE_VECTORS);
    }
    SW_UNROLL_BY(1)
    for (; left; left--, src += pitch) {
        prefetch_rows(&next, 1);
        SW_UNROLL
        for (int v = 0; v < vectors; v++)
            best[v] = OWN(larger)(OWN(load)(src + v * VECTOR_STEP, count, (u8v){0}, flip, words),
                                  best[v]);
    }
}

/* The last items of a row, as a vector that overlaps the one before it. A row that is shorter than
 * a vector is padded with its first item. */
SW_INLINE u8v OWN(load_last)(const char *row, ptrdiff_t cols, u8v flip, u8v *words) {
    if (cols < LANE_COUNT) return OWN(load)(row, cols, sw_splat(row, ITEM_BYTES), flip, words);
    return OWN(load)(row + (cols - LANE_COUNT) * ITEM_BYTES, LANE_COUNT, (u8v){0}, flip, words);
}

/* The largest item of a row, in every lane. */
SW_INLINE u8v OWN(largest_in_row)(const char *row, ptrdiff_t cols, u8v flip, u8v *words) {
    u8v best = OWN(load_last)(row, cols, flip, words);
    const char *const end = row + cols * ITEM_BYTES;
    /* Loads that straddle cache lines take twice as long. Reading some items twice does no harm. */
    if (end - row >= SW_LEAST_ALIGNED_BYTES) {
        best = OWN(larger)(OWN(load)(row, LANE_COUNT, (u8v){0}, flip, words), best);
        row += (ptrdiff_t)(-(uintptr_t)row % VECTOR_STEP) & -ITEM_BYTES;
    }
    for (; end - row >= TREE_VECTORS * VECTOR_STEP; row += TREE_VECTORS * VECTOR_STEP) {
        best = OWN(larger)(OWN(tree)(row, VECTOR_STEP, LANE_COUNT, flip, words), best);
        sw_prefetch_range(row, SW_PREFETCH_BYTES, TREE_VECTORS * VECTOR_STEP);
    }
    SW_UNROLL_BY(1)
    for (; end - row > VECTOR_STEP; row += VECTOR_STEP) {
        best = OWN(larger)(OWN(load)(row, LANE_COUNT, (u8v){0}, flip, words), best);
        sw_prefetch(row, SW_PREFETCH_BYTES);
    }
    return reduce_lanes(best, LANE_BYTES, OWN(larger));
}

SW_INLINE bool OWN(suits_batches)(ptrdiff_t cols) {
    return IS_SHORT(cols) && (CAN_MASK || cols >= LANE_COUNT);
}

/* Stores the largest items of as many short rows as make whole batches, and returns the lowest
 * words. */
SW_NOINLINE u8v OWN(largest_in_short_rows)(LANE *values, const char *src, ptrdiff_t pitch,
                                           ptrdiff_t rows, ptrdiff_t cols, u8v flip) {
    const ptrdiff_t ahead = sw_max(SW_PREFETCH_BYTES, LANE_COUNT * pitch);
    u8v words = {0};
    for (; rows; rows -= LANE_COUNT, values += LANE_COUNT, src += LANE_COUNT * pitch) {
        u8v best[LANE_COUNT];
        const char *at = src;
        UNROLL_BATCH
        for (int r = 0; r < LANE_COUNT; r++, at += pitch) {
            best[r] = OWN(load_last)(at, CAN_MASK ? cols : sw_max(cols, LANE_COUNT), flip, &words);
            sw_prefetch(at, ahead + cols * ITEM_BYTES);
        }
        for (ptrdiff_t col = 0; col + LANE_COUNT < cols; col += LANE_COUNT) {
            at = src + col * ITEM_BYTES;
            UNROLL_BATCH
            for (int r = 0; r < LANE_COUNT; r++, at += pitch) {
                best[r] = OWN(larger)(OWN(load)(at, LANE_COUNT, (u8v){0}, flip, &words), best[r]);
                sw_prefetch(at, ahead);
            }
        }
        sw_store(values, reduce_lanes_of_each(best, LANE_BYTES, OWN(larger)));
    }
    return words;
}

/* The `value` reducer. */

SW_INLINE void OWN(value_strip)(const sw_states *states, const sw_matrix *items, u8v flip,
                                u8v *words, ptrdiff_t col, int vectors, ptrdiff_t count) {
    u8v best[STRIP_VECTORS];
    OWN(largest_in_strip)(best, items, flip, words, col, vectors, count);
    SW_UNROLL
    for (int v = 0; v < vectors; v++) {
        char *const held = states->field[0] + (col + v * LANE_COUNT) * LANE_BYTES;
        if (states->depth)
            best[v] = OWN(larger)(best[v], sw_load_items(held, count, LANE_TYPE, (u8v){0}));
        sw_store_items(held, count * LANE_BYTES, best[v]);
    }
}

/* Returns the lowest words. */
SW_NOINLINE u8v OWN(flipped_columns)(sw_states states, sw_matrix items, u8v flip) {
    u8v words = {0};
    FOR_EACH_STRIP(items.cols, STRIP_VECTORS, LANE_COUNT, OWN(value_strip), &states, &items, flip,
                   &words);
    return words;
}

static void OWN(value_columns)(const sw_states *states, const sw_matrix *items) {
    const u8v words = OWN(flipped_columns)(*states, *items, OWN(flip_of)(states));
    if (IS_FLOAT) note_negative_zero(states->context, words, LANE_BYTES);
}

static void OWN(value_rows)(const sw_states *states, const sw_matrix *items) {
    const sw_matrix own = *items;
    const u8v flip = OWN(flip_of)(states);
    LANE *const values = (LANE *)states->field[0];
    ptrdiff_t r = OWN(suits_batches)(own.cols) ? own.rows & -LANE_COUNT : 0;
    u8v words = OWN(largest_in_short_rows)(values, own.data, own.pitch, r, own.cols, flip);
    for (; r < own.rows; r++)
        values[r] =
            ((LANES)OWN(largest_in_row)(own.data + r * own.pitch, own.cols, flip, &words))[0];
    if (IS_FLOAT) note_negative_zero(states->context, words, LANE_BYTES);
}

static inline void OWN(combine_values)(const sw_states *states, const sw_state_matrix *others) {
    OWN(flipped_columns)(*states, field_as_items(others, 0, LANE_BYTES), (u8v){0});
}

/* Which NaN comes out of sw_larger depends on the instruction set, so all become the same one. */
SW_INLINE void OWN(finish_strip)(char *results, const char *values, u8v flip, u8v *zeros,
                                 ptrdiff_t col, int vectors, ptrdiff_t count) {
    const u8v ones = (u8v)((LANES){0} + 1);
    u8v v = sw_load_items(values + col * LANE_BYTES, count, LANE_TYPE, ones) ^ flip;
    if (IS_FLOAT) {
        const u8v nans = LANE_BYTES == 4 ? (u8v)((f32v){0} + __builtin_nanf(""))
                                         : (u8v)((f64v){0} + __builtin_nan(""));
        v = sw_where_equal(v, v, LANE_TYPE, v, nans);
        *zeros = sw_where_equal(v, (u8v){0}, LANE_TYPE, ones, *zeros);
    }
    sw_store_items(results + col * LANE_BYTES, count * LANE_BYTES, v);
}

static inline void OWN(finish_values)(char *results, const sw_states *states, ptrdiff_t count) {
    const u8v flip = OWN(flip_of)(states);
    const char *const values = states->field[0];
    u8v zeros = {0};
    FOR_EACH_STRIP(count, 1, LANE_COUNT, OWN(finish_strip), results, values, flip, &zeros);
    if (SW_ANY(zeros)) raise_flag(&((sw_extreme_context *)states->context)->gave_zero);
}

#include "positions.inc"

static const sw_extreme_reducers OWN(reducers) = {
    .value = {.item_type = TYPE,
              .result_type = LANE_TYPE,
              .field_width = {LANE_BYTES},
              .kept_fields = 1,
              .accumulate_columns = OWN(value_columns),
              .accumulate_rows = OWN(value_rows),
              .combine = FOR_STATES(combine_values),
              .finish = FOR_STATES(finish_values),
              .lanes = SW_LINE_BYTES / LANE_BYTES,
              .tile_rows = 8,
              .least_row_items = !CAN_MASK         ? LANE_COUNT
                                 : ITEM_BYTES < 4  ? 12
                                 : ITEM_BYTES == 4 ? 6
                                                   : 4,
              .takes_long_rows = true,
              .nanoseconds_per_item = NANOSECONDS_PER_BYTE * LANE_BYTES},
    .position = {.item_type = TYPE,
                 .result_type = SW_I64,
                 .field_width = {[POSITION_FIELD] = 8, [ITEM_FIELD] = LANE_BYTES},
                 .kept_fields = 2,
                 .accumulate_columns = OWN(position_columns),
                 .accumulate_rows = OWN(position_rows),
                 .combine = FOR_STATES(combine_positions),
                 .lanes = SW_LINE_BYTES / LANE_BYTES,
                 .tile_rows = 32,
                 .least_row_items = !CAN_MASK         ? 2 * LANE_COUNT
                                    : ITEM_BYTES < 4  ? 24
                                    : ITEM_BYTES == 4 ? 9
                                                      : 6,
                 .takes_long_rows = true,
                 .needs_order = true,
                 .nanoseconds_per_item = 2 * NANOSECONDS_PER_BYTE * LANE_BYTES},
    .finish_with_value = FOR_STATES(finish_with_value),
};

#undef NUMBERS
#undef IS_FLOAT
#undef LANE_TYPE
#undef LANE_BYTES
#undef FOR_STATES
#undef STORED
#undef LANE_NAME
#undef LANE
