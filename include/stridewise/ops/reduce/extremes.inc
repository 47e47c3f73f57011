/* Template: the largest of items stored as STORED, in lanes of the C type LANE, which is named
 * LANE_NAME. NaN counts as the largest of all.
 *
 * A position is found in two passes over a tile that stays in cache: one for the largest item, and
 * one for the first item that equals it. */

#define IS_FLOAT sw_is_float(TYPE)
#define LANE_TYPE SW_JOIN(SW, LANE_NAME)
#define LANE_BYTES ((ptrdiff_t)sizeof(LANE))
/* The version of a function for states, which are not stored as 16-bit floats. */
#define FOR_STATES(name) SW_JOIN(name, LANE_NAME)

typedef SW_VECTOR(LANE) LANES;

SW_INLINE u8v OWN(flip_of)(const sw_states *states) {
    return sw_splat(&((const sw_extreme_context *)states->context)->flip, LANE_BYTES);
}

SW_INLINE u8v OWN(is_nan)(u8v v) {
    if (!IS_FLOAT) return (u8v){0};
    return LANE_BYTES == 4 ? (u8v)((f32v)v != (f32v)v) : (u8v)((f64v)v != (f64v)v);
}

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
    return sw_larger(sw_larger(v[0], v[1], LANE_TYPE), sw_larger(v[2], v[3], LANE_TYPE), LANE_TYPE);
}

/* Sets `best` to the largest item in each column of a strip. */
SW_INLINE void OWN(largest_in_strip)(u8v *best, const sw_matrix *items, u8v flip, u8v *words,
                                     ptrdiff_t col, int vectors, ptrdiff_t count) {
    const ptrdiff_t pitch = items->pitch, ahead = strip_prefetch_distance(items);
    const char *src = items->data + col * sw_width(TYPE);
    SW_UNROLL
    for (int v = 0; v < vectors; v++)
        best[v] = OWN(load)(src + v * VECTOR_STEP, count, (u8v){0}, flip, words);
    ptrdiff_t left = items->rows;
    for (; left >= TREE_VECTORS; left -= TREE_VECTORS, src += TREE_VECTORS * pitch) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++)
            best[v] = sw_larger(OWN(tree)(src + v * VECTOR_STEP, pitch, count, flip, words),
                                best[v], LANE_TYPE);
        SW_UNROLL
        for (int r = 0; r < TREE_VECTORS; r++) sw_prefetch(src, r * pitch + ahead);
    }
    SW_UNROLL_BY(1)
    for (; left; left--, src += pitch) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++)
            best[v] = sw_larger(OWN(load)(src + v * VECTOR_STEP, count, (u8v){0}, flip, words),
                                best[v], LANE_TYPE);
    }
}

/* The last items of a row, as a vector that overlaps the one before it. A row that is shorter than
 * a vector is padded with its first item. */
SW_INLINE u8v OWN(load_last)(const char *row, ptrdiff_t cols, u8v flip, u8v *words) {
    if (cols < LANE_COUNT) return OWN(load)(row, cols, sw_splat(row, sw_width(TYPE)), flip, words);
    return OWN(load)(row + (cols - LANE_COUNT) * sw_width(TYPE), LANE_COUNT, (u8v){0}, flip, words);
}

/* The largest item of a row, in every lane. */
SW_INLINE u8v OWN(largest_in_row)(const char *row, ptrdiff_t cols, u8v flip, u8v *words) {
    u8v best = OWN(load_last)(row, cols, flip, words);
    const char *const end = row + cols * sw_width(TYPE);
    for (; end - row >= TREE_VECTORS * VECTOR_STEP; row += TREE_VECTORS * VECTOR_STEP) {
        best = sw_larger(OWN(tree)(row, VECTOR_STEP, LANE_COUNT, flip, words), best, LANE_TYPE);
        sw_prefetch_range(row, SW_PREFETCH_BYTES, TREE_VECTORS * VECTOR_STEP);
    }
    SW_UNROLL_BY(1)
    for (; end - row > VECTOR_STEP; row += VECTOR_STEP) {
        best = sw_larger(OWN(load)(row, LANE_COUNT, (u8v){0}, flip, words), best, LANE_TYPE);
        sw_prefetch(row, SW_PREFETCH_BYTES);
    }
    SW_UNROLL
    for (int level = __builtin_ctz(LANE_COUNT) - 1; level >= 0; level--)
        best = sw_larger(best, sw_trade_lanes(best, (int)LANE_BYTES << level), LANE_TYPE);
    return best;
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
            best[v] =
                sw_larger(best[v], sw_load_items(held, count, LANE_TYPE, (u8v){0}), LANE_TYPE);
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
    u8v words = {0};
    for (ptrdiff_t r = 0; r < own.rows; r++)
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

/* The `position` reducer. */

/* The first row in which each column has its `best` item, which is then set to that very item. */
SW_INLINE u8v OWN(first_rows)(u8v *best, const char *src, ptrdiff_t pitch, ptrdiff_t rows,
                              ptrdiff_t count, u8v flip) {
    typedef __typeof__((LANES){0} < 0) numbers;
    const u8v wanted = *best ^ flip;
    const bool has_nan = IS_FLOAT && SW_ANY(OWN(is_nan)(wanted));
    u8v first = {0}, found = wanted;
    numbers row = (numbers)sw_splat(&rows, LANE_BYTES);
    /* Going up the rows lets an earlier match replace a later one. */
    for (src += rows * pitch; rows; rows--) {
        src -= pitch;
        row -= 1;
        const u8v v = sw_load_items(src, count, TYPE, (u8v){0});
        first = sw_where_equal(v, wanted, LANE_TYPE, (u8v)row, first);
        if (IS_FLOAT) found = sw_where_equal(v, wanted, LANE_TYPE, v, found);
        if (has_nan) first = sw_where_equal(v, v, LANE_TYPE, first, (u8v)row);
    }
    *best = found ^ flip;
    return first;
}

/* Stores the numbers of the items in `rows`: everywhere, or else only where `is_better`. */
SW_INLINE void OWN(store_positions)(char *positions, u8v rows, const sw_matrix *items,
                                    ptrdiff_t count, bool everywhere, u8v is_better) {
    const u64v step = (u64v){0} + (uint64_t)items->step;
    SW_UNROLL
    for (int piece = 0; piece < 8 / LANE_BYTES; piece++, positions += SW_VECTOR_BYTES) {
        const ptrdiff_t used = sw_min(WIDE_LANE_COUNT, count - piece * WIDE_LANE_COUNT);
        if (used <= 0) break;
        const u64v row = (u64v)sw_widen_fully(rows, LANE_BYTES, false, piece);
        u8v numbers = (u8v)(sw_multiply_halves(row, step) + (uint64_t)items->first);
        if (!everywhere)
            numbers = SW_SELECT(sw_widen_fully(is_better, LANE_BYTES, true, piece), numbers,
                                sw_load_items(positions, used, SW_I64, (u8v){0}));
        sw_store_items(positions, used * 8, numbers);
    }
}

SW_INLINE void OWN(position_strip)(const sw_states *states, const sw_matrix *items, u8v flip,
                                   ptrdiff_t col, int vectors, ptrdiff_t count) {
    u8v best[STRIP_VECTORS], unused_words = {0};
    OWN(largest_in_strip)(best, items, flip, &unused_words, col, vectors, count);
    SW_UNROLL_BY(1)
    for (int v = 0; v < vectors; v++, col += LANE_COUNT) {
        char *const held_at = states->field[ITEM_FIELD] + col * LANE_BYTES;
        u8v held = {0}, is_better = ~held;
        if (states->depth) {
            /* Lanes beyond `count` tie, so they never look better. */
            held = sw_load_items(held_at, count, LANE_TYPE, best[v]);
            is_better = (u8v) ~((LANES)best[v] <= (LANES)held) & ~OWN(is_nan)(held);
            if (!SW_ANY(is_better)) continue;
        }
        const u8v rows = OWN(first_rows)(&best[v], items->data + col * sw_width(TYPE), items->pitch,
                                         items->rows, count, flip);
        sw_store_items(held_at, count * LANE_BYTES, SW_SELECT(is_better, best[v], held));
        OWN(store_positions)(states->field[POSITION_FIELD] + col * 8, rows, items, count,
                             !states->depth, is_better);
    }
}

static void OWN(position_columns)(const sw_states *states, const sw_matrix *items) {
    const u8v flip = OWN(flip_of)(states);
    sw_states own_states = *states;
    for (ptrdiff_t done = 0; done < items->rows; done += MOST_NUMBERED_ROWS) {
        sw_matrix part = *items;
        part.data += done * part.pitch;
        part.first += done * part.step;
        part.rows = sw_min(MOST_NUMBERED_ROWS, part.rows - done);
        FOR_EACH_STRIP(part.cols, STRIP_VECTORS, LANE_COUNT, OWN(position_strip), &own_states,
                       &part, flip);
        own_states.depth += part.rows;
    }
}

/* Where the items equal `wanted`, or else where they are NaN. */
SW_INLINE u8v OWN(matches)(u8v items, u8v wanted, bool wants_nan) {
    return wants_nan ? OWN(is_nan)(items) : (u8v)((LANES)items == (LANES)wanted);
}

/* The place of the first match. If another thread has removed it, this is still within the row. */
SW_INLINE ptrdiff_t OWN(find_in_row)(const char *row, ptrdiff_t cols, u8v wanted, bool wants_nan) {
    u8v unused_words = {0};
    ptrdiff_t col = 0;
    for (; col + TREE_VECTORS * LANE_COUNT < cols; col += TREE_VECTORS * LANE_COUNT) {
        u8v any = {0};
        SW_UNROLL
        for (int v = 0; v < TREE_VECTORS; v++)
            any |= OWN(matches)(sw_load_as(row + col * sw_width(TYPE) + v * VECTOR_STEP, TYPE),
                                wanted, wants_nan);
        if (SW_ANY(any)) break;
    }
    /* The last few vectors are searched backwards, with no branch on the items to mispredict. */
    const ptrdiff_t end = sw_min(cols, col + TREE_VECTORS * LANE_COUNT);
    const u8v last = OWN(load_last)(row, end, (u8v){0}, &unused_words);
    ptrdiff_t place = sw_max(0, end - LANE_COUNT) +
                      sw_first_true_byte(OWN(matches)(last, wanted, wants_nan)) / LANE_BYTES;
    for (ptrdiff_t at = (end - 1) / LANE_COUNT * LANE_COUNT - LANE_COUNT; at >= col;
         at -= LANE_COUNT) {
        const u8v items = sw_load_as(row + at * sw_width(TYPE), TYPE);
        const ptrdiff_t byte = sw_first_true_byte(OWN(matches)(items, wanted, wants_nan));
        const ptrdiff_t is_found = -(ptrdiff_t)(byte < SW_VECTOR_BYTES);
        place += (at + byte / LANE_BYTES - place) & is_found;
    }
    return sw_min(place, cols - 1);
}

static void OWN(position_rows)(const sw_states *states, const sw_matrix *items) {
    const sw_matrix own = *items;
    const u8v flip = OWN(flip_of)(states);
    char *const positions = states->field[POSITION_FIELD];
    LANE *const values = (LANE *)states->field[ITEM_FIELD];
    for (ptrdiff_t r = 0; r < own.rows; r++) {
        const char *const row = own.data + r * own.pitch;
        u8v unused_words = {0}, best = OWN(largest_in_row)(row, own.cols, flip, &unused_words);
        const LANE largest = ((LANES)best)[0];
        const int64_t place = IS_FLOAT && __builtin_isnan((double)largest)
                                  ? OWN(find_in_row)(row, own.cols, best, true)
                                  : OWN(find_in_row)(row, own.cols, best ^ flip, false);
        if (IS_FLOAT && largest == 0)
            best =
                sw_lanes_from(sw_splat(row + place * sw_width(TYPE), sw_width(TYPE)), TYPE) ^ flip;
        values[r] = ((LANES)best)[0];
        memcpy(positions + r * 8, &place, 8);
    }
}

/* Written without branches, so that the compiler can do several columns at once. */
SW_INLINE void OWN(combine_row)(LANE *restrict values, char *restrict positions,
                                const LANE *other_values, const int64_t *other_positions,
                                ptrdiff_t cols, int64_t offset, bool is_first) {
    for (ptrdiff_t c = 0; c < cols; c++) {
        const LANE value = other_values[c], held = is_first ? value : values[c];
        const int64_t position = other_positions[c] + offset;
        int64_t held_position = position;
        if (!is_first) memcpy(&held_position, positions + c * 8, 8);
        const bool is_nan = __builtin_isnan((double)value),
                   holds_nan = __builtin_isnan((double)held);
        const bool ties = (value == held) | (is_nan & holds_nan);
        const bool wins =
            (value > held) | (is_nan & !holds_nan) | (ties & (position < held_position));
        values[c] = wins ? value : held;
        memcpy(positions + c * 8, &(int64_t){wins ? position : held_position}, 8);
    }
}

static inline void OWN(combine_positions)(const sw_states *states, const sw_state_matrix *others) {
    const sw_states *from = others->states;
    for (ptrdiff_t r = 0; r < others->rows; r++)
        OWN(combine_row)((LANE *)states->field[ITEM_FIELD], states->field[POSITION_FIELD],
                         (const LANE *)from->field[ITEM_FIELD] + r * others->pitch,
                         (const int64_t *)from->field[POSITION_FIELD] + r * others->pitch,
                         others->cols, others->first + r * others->step, !r && !states->depth);
}

static inline void OWN(finish_with_value)(char *results, const sw_states *states, ptrdiff_t count) {
    sw_states values = *states;
    values.field[0] = states->field[ITEM_FIELD];
    OWN(finish_values)(results, &values, count);
}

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
              .least_row_items = LANE_BYTES == 8 ? 8 : 16,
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
                 .least_row_items = LANE_BYTES == 8 ? 12 : 24,
                 .needs_order = true,
                 .nanoseconds_per_item = 2 * NANOSECONDS_PER_BYTE * LANE_BYTES},
    .finish_with_value = FOR_STATES(finish_with_value),
};

#undef IS_FLOAT
#undef LANE_TYPE
#undef LANE_BYTES
#undef FOR_STATES
#undef STORED
#undef LANE_NAME
#undef LANE
