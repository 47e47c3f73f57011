/* Template: variances of items stored as STORED, in lanes of the C type LANE, which is named SUMS.
 * It follows float_sums.inc, and uses its loads and its compensated addition.
 *
 * A state holds a pivot, and the sums of the items' deviations from it and of their squares. The
 * squares about the mean are then squares - deviations^2 / n. That subtraction loses little as long
 * as the pivot is near the mean, so the pivot is moved to the mean so far before each tile. Memory
 * is read once, and nothing is lost however far the mean is from zero. */

#define MOMENTS OWN(moments)
#define FOR_STATES(name) SW_JOIN(name, SUMS)

typedef struct {
    LANES deviations, squares;
} MOMENTS;

typedef struct {
    LANES pivot, deviations, squares, error;
} OWN(state);

SW_INLINE MOMENTS OWN(plus)(MOMENTS a, MOMENTS b) {
    return (MOMENTS){a.deviations + b.deviations, a.squares + b.squares};
}

SW_INLINE MOMENTS OWN(moments_of)(const char *src, ptrdiff_t count, LANES pivot) {
    const LANES deviation = OWN(load)(src, count) - pivot;
    return (MOMENTS){deviation, deviation * deviation};
}

/* Eight rows, added in pairs. */
SW_INLINE MOMENTS OWN(moment_tree)(const char *src, ptrdiff_t pitch, ptrdiff_t count, LANES pivot) {
    MOMENTS m[TREE_ROWS];
    SW_UNROLL
    for (int i = 0; i < TREE_ROWS; i++) m[i] = OWN(moments_of)(src + i * pitch, count, pivot);
    return OWN(plus)(OWN(plus)(OWN(plus)(m[0], m[1]), OWN(plus)(m[2], m[3])),
                     OWN(plus)(OWN(plus)(m[4], m[5]), OWN(plus)(m[6], m[7])));
}

SW_INLINE LANES OWN(load_field)(const sw_states *states, int field, ptrdiff_t at, ptrdiff_t count) {
    return (LANES)sw_load_items(states->field[field] + at * (ptrdiff_t)sizeof(LANE), count,
                                SW_JOIN(SW, SUMS), (u8v){0});
}

SW_INLINE OWN(state)
    OWN(load_state)(const sw_states *states, ptrdiff_t at, ptrdiff_t count, bool has_error) {
    return (OWN(state)){OWN(load_field)(states, PIVOT_FIELD, at, count),
                        OWN(load_field)(states, DEVIATIONS_FIELD, at, count),
                        OWN(load_field)(states, SQUARES_FIELD, at, count),
                        has_error ? OWN(load_field)(states, SQUARES_ERROR_FIELD, at, count)
                                  : (LANES){0}};
}

SW_INLINE void OWN(store_state)(const sw_states *states, ptrdiff_t at, ptrdiff_t count,
                                OWN(state) state) {
    const ptrdiff_t offset = at * (ptrdiff_t)sizeof(LANE), bytes = count * (ptrdiff_t)sizeof(LANE);
    sw_store_items(states->field[PIVOT_FIELD] + offset, bytes, (u8v)state.pivot);
    sw_store_items(states->field[DEVIATIONS_FIELD] + offset, bytes, (u8v)state.deviations);
    sw_store_items(states->field[SQUARES_FIELD] + offset, bytes, (u8v)state.squares);
    if (!states->is_last)
        sw_store_items(states->field[SQUARES_ERROR_FIELD] + offset, bytes, (u8v)state.error);
}

/* What the sums of a state of `depth` items change by when its pivot moves to `pivot`. Squares that
 * have overflowed stay infinite. */
SW_INLINE MOMENTS OWN(change_for)(OWN(state) state, LANE depth, LANES pivot) {
    const LANES move = pivot - state.pivot, moves = move * depth;
    const LANES factor = SW_KEEP(OWN(is_finite)(state.squares), move);
    return (MOMENTS){-moves, factor * (moves - 2 * state.deviations)};
}

SW_INLINE void OWN(add_moments)(OWN(state) * state, MOMENTS more) {
    state->deviations += more.deviations;
    OWN(add)(&state->squares, &state->error, more.squares);
}

SW_INLINE void OWN(move_pivot)(OWN(state) * state, LANE depth, LANES distance) {
    const LANES pivot = state->pivot + distance;
    if (depth) OWN(add_moments)(state, OWN(change_for)(*state, depth, pivot));
    state->pivot = pivot;
}

/* `share` is 1 over the number of items whose mean the pivot moves to. */
SW_INLINE void OWN(variance_vector)(const sw_states *states, const sw_matrix *items, LANE share,
                                    ptrdiff_t col, ptrdiff_t count) {
    const char *src = items->data + col * ITEM_BYTES;
    const ptrdiff_t pitch = items->pitch;
    ptrdiff_t rows = items->rows;
    OWN(state) state = {.pivot = OWN(load)(src, count)};
    if (states->depth) state = OWN(load_state)(states, col, count, true);
    /* If the tile outweighs what came before it, its own mean has to be found first. */
    LANES deviations = state.deviations;
    for (ptrdiff_t r = 0; states->depth < rows && r < rows; r++)
        deviations += OWN(load)(src + r * pitch, count) - state.pivot;
    OWN(move_pivot)(&state, (LANE)states->depth, deviations * share);

    prefetcher next = strip_prefetcher(items, ITEM_BYTES, col, count);
    for (; rows >= TREE_ROWS; rows -= TREE_ROWS, src += TREE_ROWS * pitch) {
        OWN(add_moments)(&state, OWN(moment_tree)(src, pitch, count, state.pivot));
        prefetch_rows(&next, TREE_ROWS);
    }
    MOMENTS rest = {{0}, {0}};
    SW_UNROLL_BY(1)
    for (ptrdiff_t r = 0; r < rows; r++)
        rest = OWN(plus)(rest, OWN(moments_of)(src + r * pitch, count, state.pivot));
    if (rows) OWN(add_moments)(&state, rest);
    OWN(store_state)(states, col, count, state);
}

static void OWN(variance_columns)(const sw_states *states, const sw_matrix *items) {
    const sw_states own_states = *states;
    const sw_matrix own = *items;
    const ptrdiff_t depth = states->depth;
    const LANE share = 1 / (LANE)(depth < own.rows ? depth + own.rows : depth);
    ptrdiff_t col = 0;
    for (; col + LANE_COUNT <= own.cols; col += LANE_COUNT)
        OWN(variance_vector)(&own_states, &own, share, col, LANE_COUNT);
    if (col < own.cols) OWN(variance_vector)(&own_states, &own, share, col, own.cols - col);
}

/* Up to a line's worth of lanes at the start or the end of a row. Lanes beyond `count` add
 * nothing. */
SW_INLINE void OWN(add_partial_line)(MOMENTS *total, const char *src, ptrdiff_t count,
                                     LANES pivot) {
    SW_UNROLL
    for (int v = 0; v < LINE_VECTORS; v++) {
        const ptrdiff_t used = sw_min(LANE_COUNT, count - v * LANE_COUNT);
        if (used <= 0) break;
        const MASKS is_used = (MASKS)sw_iota(sizeof(LANE)) < (int)used;
        total[v] = OWN(plus)(total[v],
                             OWN(moments_of)(src + v * VECTOR_STEP, used, SW_KEEP(is_used, pivot)));
    }
}

SW_INLINE MOMENTS OWN(add_moment_lanes)(const MOMENTS *total) {
    LANES deviations[LINE_VECTORS], squares[LINE_VECTORS];
    SW_UNROLL
    for (int v = 0; v < LINE_VECTORS; v++) {
        deviations[v] = total[v].deviations;
        squares[v] = total[v].squares;
    }
    return (MOMENTS){(LANES)reduce_lanes(OWN(add_line)(deviations), sizeof(LANE), OWN(add_vectors)),
                     (LANES)reduce_lanes(OWN(add_line)(squares), sizeof(LANE), OWN(add_vectors))};
}

/* The sums of a row about `pivot`, in every lane. As in a plain sum, lanes make up 64 bytes. */
SW_INLINE MOMENTS OWN(row_moments)(const char *src, ptrdiff_t left, LANES pivot) {
    enum { SPAN = LINE_VECTORS * LANE_COUNT };
    const ptrdiff_t pitch = LINE_VECTORS * VECTOR_STEP;
    MOMENTS total[LINE_VECTORS] = {{{0}, {0}}};
    /* The ragged end goes first, so that its small terms are not rounded against a large total. */
    const ptrdiff_t whole = left / SPAN * SPAN;
    OWN(add_partial_line)(total, src + whole * ITEM_BYTES, left - whole, pivot);
    SW_UNROLL_BY(1)
    for (left = whole; left % (TREE_ROWS * SPAN); left -= SPAN, src += pitch) {
        SW_UNROLL
        for (int v = 0; v < LINE_VECTORS; v++)
            total[v] =
                OWN(plus)(total[v], OWN(moments_of)(src + v * VECTOR_STEP, LANE_COUNT, pivot));
        sw_prefetch(src, SW_PREFETCH_BYTES);
    }
    for (; left; left -= TREE_ROWS * SPAN, src += TREE_ROWS * pitch) {
        SW_UNROLL
        for (int v = 0; v < LINE_VECTORS; v++)
            total[v] = OWN(plus)(total[v],
                                 OWN(moment_tree)(src + v * VECTOR_STEP, pitch, LANE_COUNT, pivot));
        sw_prefetch_range(src, SW_PREFETCH_BYTES, TREE_ROWS * pitch);
    }
    return OWN(add_moment_lanes)(total);
}

/* The mean of the first items is usually near enough for a pivot. If it proves to be more than a
 * standard deviation off, the row is summed again about its real mean, from cache. */
static void OWN(variance_rows)(const sw_states *states, const sw_matrix *items) {
    const sw_states own_states = *states;
    const sw_matrix own = *items;
    const ptrdiff_t sampled = sw_min(own.cols, LINE_VECTORS * LANE_COUNT);
    const LANE sample_share = 1 / (LANE)sampled, share = 1 / (LANE)own.cols;
    for (ptrdiff_t r = 0; r < own.rows; r++) {
        const char *const row = own.data + r * own.pitch;
        LANES pivot = (LANES)sw_lanes_from(sw_splat(row, ITEM_BYTES), TYPE);
        MOMENTS sample[LINE_VECTORS] = {{{0}, {0}}}, sums;
        OWN(add_partial_line)(sample, row, sampled, pivot);
        LANES distance = OWN(add_moment_lanes)(sample).deviations * sample_share;
        SW_UNROLL_BY(1)
        for (int attempt = 0; attempt < 2; attempt++) {
            pivot += distance;
            sums = OWN(row_moments)(row, own.cols, pivot);
            distance = sums.deviations * share;
            if (!__builtin_isgreater(distance[0] * sums.deviations[0], sums.squares[0] / 2)) break;
        }
        ((LANE *)own_states.field[PIVOT_FIELD])[r] = pivot[0];
        ((LANE *)own_states.field[DEVIATIONS_FIELD])[r] = sums.deviations[0];
        ((LANE *)own_states.field[SQUARES_FIELD])[r] = sums.squares[0];
    }
}

/* All the states move their pivots to the mean of the whole, and then their sums simply add up. */
static inline void OWN(combine_variances)(const sw_states *states, const sw_state_matrix *others) {
    const sw_states *from = others->states;
    const LANE depth = (LANE)from->depth;
    const LANE share = 1 / (LANE)(states->depth + others->rows * from->depth);
    for (ptrdiff_t col = 0; col < others->cols; col += LANE_COUNT) {
        const ptrdiff_t count = sw_min(LANE_COUNT, others->cols - col);
        OWN(state) state = {.pivot = OWN(load_field)(from, PIVOT_FIELD, col, count)};
        if (states->depth) state = OWN(load_state)(states, col, count, true);
        LANES deviations = state.deviations;
        for (ptrdiff_t r = 0; r < others->rows; r++) {
            const OWN(state) other = OWN(load_state)(from, r * others->pitch + col, count, false);
            deviations += other.deviations + (other.pivot - state.pivot) * depth;
        }
        OWN(move_pivot)(&state, (LANE)states->depth, deviations * share);
        for (ptrdiff_t r = 0; r < others->rows; r++) {
            const OWN(state) other = OWN(load_state)(from, r * others->pitch + col, count, false);
            OWN(add_moments)(&state, OWN(plus)((MOMENTS){other.deviations, other.squares},
                                               OWN(change_for)(other, depth, state.pivot)));
        }
        OWN(store_state)(states, col, count, state);
    }
}

static inline void OWN(finish_variances)(char *results, const sw_states *states, ptrdiff_t count) {
    const sw_variance_context how = *(const sw_variance_context *)states->context;
    const LANE share = 1 / (LANE)states->depth;
    for (ptrdiff_t col = 0; col < count; col += LANE_COUNT) {
        const ptrdiff_t used = sw_min(LANE_COUNT, count - col);
        const OWN(state) state = OWN(load_state)(states, col, used, false);
        /* An overflow stays infinite, but an infinite item gives NaN. */
        const LANES deviations = SW_KEEP(
            OWN(is_finite)(state.squares) | ~OWN(is_finite)(state.deviations), state.deviations);
        LANES squares = state.squares - deviations * (deviations * share);
        /* Underflow can leave a little less than nothing. */
        squares = SW_KEEP(((MASKS)squares >= 0) | (squares != squares), squares);
        /* Unused lanes are divided by 1, so that a divisor of 0 raises no false flag. */
        const MASKS is_used = (MASKS)sw_iota(sizeof(LANE)) < (int)used;
        LANES result = squares / SW_SELECT(is_used, (LANES){0} + (LANE)how.divisor, (LANES){0} + 1);
        if (how.takes_root)
            result = sizeof(LANE) == 4 ? (LANES)sw_sqrt_f32((f32v)result)
                                       : (LANES)sw_sqrt_f64((f64v)result);
        sw_store_items(results + col * (ptrdiff_t)sizeof(LANE), used * (ptrdiff_t)sizeof(LANE),
                       (u8v)result);
    }
}

static const sw_reducer OWN(variance_reducer) = {
    .item_type = TYPE,
    .result_type = SW_JOIN(SW, SUMS),
    .field_width = {sizeof(LANE), sizeof(LANE), sizeof(LANE), sizeof(LANE)},
    .kept_fields = SQUARES_ERROR_FIELD,
    .accumulate_columns = OWN(variance_columns),
    .accumulate_rows = OWN(variance_rows),
    .combine = FOR_STATES(combine_variances),
    .finish = FOR_STATES(finish_variances),
    .lanes = SW_LINE_BYTES / sizeof(LANE),
    .tile_rows = 2 * TREE_ROWS,
    .least_row_items = 3 * SW_LINE_BYTES / sizeof(LANE),
    .nanoseconds_per_item = 2 * NANOSECONDS_PER_BYTE * sizeof(LANE),
};

#undef MOMENTS
#undef FOR_STATES
