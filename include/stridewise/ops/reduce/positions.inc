/* Part of extremes.inc: the `position` reducer. A position is found in two passes over a tile that
 * stays in cache: one for the largest item, and one for the first item that equals it. */

/* The first row in which each column has its `best` item, which is then set to that very item. */
SW_INLINE u8v OWN(first_rows)(u8v *best, const char *src, ptrdiff_t pitch, ptrdiff_t rows,
                              ptrdiff_t count, u8v flip) {
    const u8v wanted = *best ^ flip;
    const bool has_nan = IS_FLOAT && SW_ANY(OWN(is_nan)(wanted));
    u8v first = {0}, found = wanted;
    NUMBERS row = OWN(all)(rows);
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
        const u8v rows = OWN(first_rows)(&best[v], items->data + col * ITEM_BYTES, items->pitch,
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
    if (cols < LANE_COUNT) {
        const u8v items = sw_load_items(row, cols, TYPE, (u8v){0});
        const ptrdiff_t byte = sw_first_true_byte(OWN(matches)(items, wanted, wants_nan));
        return sw_min(byte / LANE_BYTES, cols - 1);
    }
    ptrdiff_t col = 0;
    for (; col + TREE_VECTORS * LANE_COUNT < cols; col += TREE_VECTORS * LANE_COUNT) {
        u8v any = {0};
        SW_UNROLL
        for (int v = 0; v < TREE_VECTORS; v++)
            any |= OWN(matches)(sw_load_as(row + col * ITEM_BYTES + v * VECTOR_STEP, TYPE), wanted,
                                wants_nan);
        if (SW_ANY(any)) break;
    }
    /* The last few vectors are searched backwards, with no branch on the items to mispredict. */
    const ptrdiff_t end = sw_min(cols, col + TREE_VECTORS * LANE_COUNT);
    const u8v last = sw_load_as(row + (end - LANE_COUNT) * ITEM_BYTES, TYPE);
    ptrdiff_t place =
        end - LANE_COUNT + sw_first_true_byte(OWN(matches)(last, wanted, wants_nan)) / LANE_BYTES;
    for (ptrdiff_t at = (end - 1) / LANE_COUNT * LANE_COUNT - LANE_COUNT; at >= col;
         at -= LANE_COUNT) {
        const u8v items = sw_load_as(row + at * ITEM_BYTES, TYPE);
        const ptrdiff_t byte = sw_first_true_byte(OWN(matches)(items, wanted, wants_nan));
        const ptrdiff_t is_found = -(ptrdiff_t)(byte < SW_VECTOR_BYTES);
        place += (at + byte / LANE_BYTES - place) & is_found;
    }
    return sw_min(place, cols - 1);
}

/* A long row is cut into parts, and only the first part that has its largest item is read twice. */
SW_NOINLINE void OWN(search_row)(char *position, LANE *value, const char *row, ptrdiff_t cols,
                                 u8v flip) {
    const ptrdiff_t part_cols = SEARCHED_BYTES / ITEM_BYTES;
    LANE largest = 0;
    ptrdiff_t first = 0;
    bool has_nan = false;
    for (ptrdiff_t col = 0; col < cols && !has_nan; col += part_cols) {
        u8v unused_words = {0};
        const LANE found = ((LANES)OWN(largest_in_row)(
            row + col * ITEM_BYTES, sw_min(part_cols, cols - col), flip, &unused_words))[0];
        has_nan = IS_FLOAT && __builtin_isnan((double)found);
        const bool wins = !col | has_nan | (found > largest);
        largest = wins ? found : largest;
        first = wins ? col : first;
    }
    const char *const part = row + first * ITEM_BYTES;
    const ptrdiff_t searched = sw_min(part_cols, cols - first);
    const u8v wanted = sw_splat(&largest, LANE_BYTES) ^ flip;
    const int64_t place = first + (has_nan ? OWN(find_in_row)(part, searched, wanted, true)
                                           : OWN(find_in_row)(part, searched, wanted, false));
    const u8v item = sw_lanes_from(sw_splat(row + place * ITEM_BYTES, ITEM_BYTES), TYPE);
    *value = ((LANES)(item ^ flip))[0];
    memcpy(position, &place, 8);
}

SW_INLINE u8v OWN(larger_number)(u8v a, u8v b) {
    return sw_larger(a, b, sw_signed_type(LANE_BYTES));
}

/* The first column in which each of a batch of short rows has its item of `best`, or else the
 * last. Lanes hold the distance of a match from the end of the row, so the largest is the first. */
SW_INLINE u8v OWN(first_columns)(const char *src, ptrdiff_t pitch, ptrdiff_t cols, const LANE *best,
                                 u8v flip) {
    const ptrdiff_t count = CAN_MASK ? sw_min(cols, LANE_COUNT) : LANE_COUNT;
    u8v distances[LANE_COUNT];
    clear_batch(distances, LANE_COUNT);
    for (ptrdiff_t left = 0; left < cols;) {
        left = sw_min(left + LANE_COUNT, cols);
        const u8v distance = (u8v)(OWN(all)(left) - (NUMBERS)sw_lane_numbers(LANE_BYTES));
        const char *at = src + (cols - left) * ITEM_BYTES;
        UNROLL_BATCH
        for (int r = 0; r < LANE_COUNT; r++, at += pitch)
            distances[r] = sw_where_equal(sw_load_items(at, count, TYPE, (u8v){0}),
                                          sw_splat(best + r, LANE_BYTES) ^ flip, LANE_TYPE,
                                          distance, distances[r]);
    }
    const u8v distance = reduce_lanes_of_each(distances, LANE_BYTES, OWN(larger_number));
    return (u8v)(OWN(all)(cols) - (NUMBERS)OWN(larger_number)(distance, (u8v)OWN(all)(1)));
}

static void OWN(position_rows)(const sw_states *states, const sw_matrix *items) {
    const sw_matrix own = *items;
    const u8v flip = OWN(flip_of)(states);
    char *const positions = states->field[POSITION_FIELD];
    LANE *const values = (LANE *)states->field[ITEM_FIELD];
    const ptrdiff_t batched =
        OWN(suits_batches)(own.cols) && own.cols <= INT8_MAX ? own.rows & -LANE_COUNT : 0;
    const u8v words =
        OWN(largest_in_short_rows)(values, own.data, own.pitch, batched, own.cols, flip);
    const bool has_both_zeros = IS_FLOAT && has_negative_zero(words, LANE_BYTES);
    ptrdiff_t r = 0;
    for (; r < batched; r += LANE_COUNT) {
        const char *const batch = own.data + r * own.pitch;
        const u8v best = sw_load(values + r),
                  columns = OWN(first_columns)(batch, own.pitch, own.cols, values + r, flip);
        OWN(store_positions)(positions + r * 8, columns, &(sw_matrix){.step = 1}, LANE_COUNT, true,
                             best);
        /* That finds no NaN, and does not tell which form of zero it has found. */
        if (!IS_FLOAT) continue;
        const u8v is_unsure =
            OWN(is_nan)(best) | (has_both_zeros ? (u8v)((LANES)best == 0) : (u8v){0});
        for (ptrdiff_t i = SW_ANY(is_unsure) ? 0 : LANE_COUNT; i < LANE_COUNT; i++)
            if (is_unsure[i * LANE_BYTES])
                OWN(search_row)(positions + (r + i) * 8, values + r + i, batch + i * own.pitch,
                                own.cols, flip);
    }
    for (; r < own.rows; r++)
        OWN(search_row)(positions + r * 8, values + r, own.data + r * own.pitch, own.cols, flip);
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
