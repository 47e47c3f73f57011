#include "reduce_cut.h"

enum {
    /* Loops and movers are slow on shorter rows, even where the reducer is not. */
    LEAST_MAPPED_ROW_BYTES = 64,
    /* So many kept items fill several vectors. */
    LEAST_COLUMNS = 64,
    /* Combining the folds at the end takes about as long as accumulating this many items. */
    LEAST_FOLDED_ITEMS = 512,
    /* Folding fills the lanes that short rows leave empty. It pays once they make so many
     * vectors. */
    LEAST_WASTED_VECTORS = 128,
    /* A smaller matrix is quicker to gather, with others, than to call the reducer for. */
    LEAST_STACKED_ITEMS = 64,

    /* Where a reduction is split changes its rounding, so the number of units cannot depend on the
     * threads. This many keep 64 cores evenly busy. */
    LEAST_WANTED_UNITS = 192,
    /* A smaller segment does not repay a thread. */
    LEAST_SEGMENT_BYTES = 128 << 10,
    /* A segment reads at least so many bytes for each byte of state that the second pass reads. */
    LEAST_BYTES_PER_STATE_BYTE = 64,

    /* Fewer units than this for each thread would leave some without work. */
    LEAST_UNITS_PER_THREAD = 3,
    /* So many long rows side by side make the step from one tile to the next negligible. */
    LEAST_WIDE_ROWS = 8,
};

static bool is_reduced(const sw_plan *plan, int axis) {
    return !plan->axis[axis].stride[SW_RESULTS];
}

void sw_order_reduced_axes(sw_plan *plan, int numbers) {
    for (int a = 0; a < plan->rank; a++) {
        sw_axis *axis = &plan->axis[a];
        if (axis->stride[numbers] >= 0) continue;
        for (int o = 0; o < plan->operands; o++) {
            if (o != numbers) plan->data[o] += (axis->size - 1) * axis->stride[o];
            axis->stride[o] = -axis->stride[o];
        }
    }
    for (sw_axis *inner = plan->axis; inner < plan->axis + plan->rank; inner++) {
        for (sw_axis *outer = inner + 1; outer < plan->axis + plan->rank; outer++) {
            if (!outer->stride[numbers] || outer->stride[numbers] >= inner->stride[numbers])
                continue;
            const sw_axis held = *inner;
            *inner = *outer;
            *outer = held;
        }
    }
}

/* The first `col_axes` axes are reduced, and all but the last of them have `cell` items. */
static void cut_along_rows(sw_reduce_cut *cut, sw_tiling *tiling, int col_axes, ptrdiff_t cell) {
    const bool is_dense =
        col_axes == 1 && tiling->plan.axis[0].stride[cut->leader] == cut->stored_width;
    const ptrdiff_t run = sw_min(is_dense ? cut->row_capacity : cut->capacity / cell,
                                 tiling->plan.axis[col_axes - 1].size);
    const bool is_whole = run == tiling->plan.axis[col_axes - 1].size;
    ptrdiff_t rows = is_whole ? sw_min(cut->capacity / (cell * run), SW_MOST_SHORT_STATES) : 1;
    /* A reducer takes short rows a vector of results at a time. */
    if (rows > cut->reducer->lanes) rows &= -cut->reducer->lanes;
    sw_tiling_cut(tiling, col_axes, run, rows);
    cut->mode = SW_ALONG_ROWS;
}

/* The first `col_axes` axes are kept, and have `cols` items. The nearest reduced axis gives
 * rows. */
static void cut_down_columns(sw_reduce_cut *cut, sw_tiling *tiling, int col_axes, ptrdiff_t cols) {
    sw_plan *plan = &tiling->plan;
    int reduced = col_axes;
    while (reduced < plan->rank && !is_reduced(plan, reduced)) reduced++;
    sw_plan_move_axis(plan, reduced, col_axes);
    const ptrdiff_t least_rows = cut->reducer->tile_rows;
    ptrdiff_t rows = sw_max(least_rows, cut->capacity / cols / least_rows * least_rows);
    rows = sw_min(rows, plan->axis[col_axes].size);
    const ptrdiff_t cell = cols / plan->axis[col_axes - 1].size;
    sw_tiling_cut(tiling, col_axes, sw_min(cut->capacity / rows, cut->result_capacity) / cell,
                  rows);
    cut->mode = SW_DOWN_COLUMNS;
}

/* The first `kept` axes make a turn. Reduced axes follow them until the row is long enough. */
static void cut_folded(sw_reduce_cut *cut, sw_tiling *tiling, int kept, ptrdiff_t turn) {
    const sw_axis *axis = tiling->plan.axis;
    int run_axis = kept;
    ptrdiff_t cell = turn;
    while (run_axis + 1 < SW_MAX_COL_AXES && cell * axis[run_axis].size < LEAST_FOLDED_ITEMS)
        cell *= axis[run_axis++].size;
    sw_tiling_cut(tiling, run_axis + 1, cut->capacity / cell, 1);
    cut->mode = SW_FOLDED;
    cut->turn = turn;
    /* The fewest turns that fill whole vectors, unless there is no room for their states. */
    const ptrdiff_t lanes = cut->reducer->lanes, common_factor = sw_min(lanes, turn & -turn);
    cut->folds = lanes / common_factor;
    while (cut->folds * turn > sw_most_long_states(cut->reducer)) cut->folds /= 2;
}

/* Whether the first axis is kept, the second is reduced, and together they make a matrix
 * that is best read where it lies. */
static bool starts_with_matrix(const sw_reduce_cut *cut, const sw_plan *plan) {
    if (plan->rank < 3 || is_reduced(plan, 0) || !is_reduced(plan, 1)) return false;
    const ptrdiff_t cols = plan->axis[0].size, rows = plan->axis[1].size;
    const ptrdiff_t lanes = cut->reducer->lanes, empty_lanes = -cols & (lanes - 1);
    return cols * rows >= LEAST_STACKED_ITEMS &&
           (cols >= LEAST_COLUMNS || rows * empty_lanes < LEAST_WASTED_VECTORS * lanes);
}

/* Stacks as many such matrices as fit a tile, along the nearest kept axis. */
static void cut_matrices(sw_reduce_cut *cut, sw_tiling *tiling) {
    sw_plan *plan = &tiling->plan;
    const ptrdiff_t cols = plan->axis[0].size, rows = plan->axis[1].size;
    const ptrdiff_t matrices = sw_min(cut->capacity / rows, cut->result_capacity) / cols;
    int kept = 2;
    while (kept < plan->rank && is_reduced(plan, kept)) kept++;
    if (matrices < 2 || kept == plan->rank) {
        cut_down_columns(cut, tiling, 1, cols);
        return;
    }
    sw_plan_move_axis(plan, kept, 1);
    sw_tiling_cut(tiling, 2, matrices, rows);
    cut->mode = SW_STACKED;
}

static void cut_tiles(sw_reduce_cut *cut, sw_tiling *tiling) {
    sw_plan *plan = &tiling->plan;
    /* Reduced axes that are innermost in memory make rows, if together they are long enough. */
    const bool is_dense = cut->is_plain && plan->axis[0].stride[cut->leader] == cut->stored_width;
    const ptrdiff_t least_row_items =
        sw_max(cut->reducer->least_row_items,
               is_dense ? 0 : LEAST_MAPPED_ROW_BYTES / sw_width(cut->reducer->item_type));
    ptrdiff_t cell = 1;
    for (int a = 0; is_reduced(plan, a); cell *= plan->axis[a++].size) {
        if (a + 1 < plan->rank && cell * plan->axis[a].size < least_row_items) continue;
        cut_along_rows(cut, tiling, a + 1, cell);
        return;
    }
    if (is_dense && starts_with_matrix(cut, plan)) {
        cut_matrices(cut, tiling);
        return;
    }
    /* Otherwise kept axes move inwards, past short reduced ones, until they are enough columns. */
    int kept = 0;
    ptrdiff_t cols = 1;
    for (int a = 0; a < plan->rank && cols < LEAST_COLUMNS; a++) {
        const ptrdiff_t size = plan->axis[a].size;
        if (!is_reduced(plan, a)) {
            sw_plan_move_axis(plan, a, kept++);
            cols *= size;
        } else if (kept && cols * size >= LEAST_FOLDED_ITEMS) {
            if (!cut->reducer->needs_order) sw_plan_move_axis(plan, a, kept);
            cut_folded(cut, tiling, kept, cols);
            return;
        }
    }
    if (cols < LEAST_COLUMNS && plan->items >= LEAST_FOLDED_ITEMS)
        cut_folded(cut, tiling, kept, cols);
    else cut_down_columns(cut, tiling, kept, cols);
}

typedef struct {
    ptrdiff_t run, rows, results;
} tile_shape;

/* Results are computed apart, so a tile may hold more of them without changing any. That reads
 * longer stretches of memory, but only a tile that needs no buffer has the room. */
static tile_shape widest_tile(const sw_reduce_cut *cut, const sw_tiling *tiling) {
    const sw_axis *run_axis = &tiling->plan.axis[tiling->col_axes - 1], *row_axis = run_axis + 1;
    tile_shape wide = {tiling->run, tiling->rows, cut->mode == SW_FOLDED ? cut->turn : 1};
    if (cut->mode == SW_DOWN_COLUMNS) {
        wide.run = sw_min(cut->result_capacity / tiling->cell, run_axis->size);
        wide.results = tiling->cell * wide.run;
    } else if (cut->mode == SW_STACKED) {
        wide.results = tiling->cell * wide.run;
    } else if (cut->mode == SW_ALONG_ROWS && row_axis->stride[SW_RESULTS]) {
        if (wide.run == run_axis->size)
            wide.rows = sw_clamp(LEAST_WIDE_ROWS, wide.rows, row_axis->size);
        wide.results = wide.rows;
    }
    return wide;
}

/* Whether tiles are widened depends on the threads, and the segments must not. So they are counted
 * for the fewest groups that there could be. */
static ptrdiff_t count_segments(const sw_reduce_cut *cut, const sw_tiling *tiling) {
    const sw_reducer *reducer = cut->reducer;
    const ptrdiff_t items = tiling->plan.items, width = sw_width(reducer->item_type);
    const ptrdiff_t least_items = LEAST_SEGMENT_BYTES / width;
    if (items < 2 * least_items) return 1;
    const ptrdiff_t groups = sw_ceil_div(cut->results, widest_tile(cut, tiling).results);
    const ptrdiff_t least_depth =
        LEAST_BYTES_PER_STATE_BYTE * sw_state_bytes(reducer, reducer->kept_fields) / width;
    const ptrdiff_t most = sw_min(items / groups / least_items, items / cut->results / least_depth);
    const ptrdiff_t segments =
        sw_clamp(sw_min(sw_ceil_div(2 * LEAST_WANTED_UNITS, groups), most), 1, cut->group_tiles);
    /* A power of two is shared evenly by the commonest numbers of threads. */
    return (ptrdiff_t)1 << (sw_bit_length((uint64_t)segments) - 1);
}

void sw_cut_reduction(sw_reduce_cut *cut, sw_tiling *tiling) {
    cut->results = 1;
    for (int a = 0; a < tiling->plan.rank; a++)
        if (!is_reduced(&tiling->plan, a)) cut->results *= tiling->plan.axis[a].size;
    cut_tiles(cut, tiling);
    cut->group_tiles = sw_tiling_group_by(tiling, SW_RESULTS, cut->leader);
    cut->segments = count_segments(cut, tiling);
}

void sw_widen_tiles(const sw_reduce_cut *cut, sw_tiling *tiling, int threads) {
    const tile_shape wide = widest_tile(cut, tiling);
    if (wide.run == tiling->run && wide.rows == tiling->rows) return;
    if (sw_ceil_div(cut->results, wide.results) * cut->segments < LEAST_UNITS_PER_THREAD * threads)
        return;
    sw_tiling_cut(tiling, tiling->col_axes, wide.run, wide.rows);
    sw_tiling_group_by(tiling, SW_RESULTS, cut->leader);
}
