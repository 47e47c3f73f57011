#include "tiling.h"

enum {
    /* A shorter row spends more on its ragged end than laying rows end to end costs. */
    MIN_ROW_BYTES = 256,
    /* A tile below this size, or this share of its room, does not pay for the walk to the next. */
    MIN_TILE_BYTES = 2048,
    MIN_TILE_DIVISOR = 8,
    /* Runs of this many items keep tiles on cache lines of every operand that starts on one. */
    ALIGNED_RUN = SW_LINE_BYTES,
};

static inline ptrdiff_t step_along(const sw_tiling *tiling, int axis) {
    return axis == tiling->col_axes - 1 ? tiling->run : axis == tiling->col_axes ? tiling->rows : 1;
}

static inline ptrdiff_t tiles_along(const sw_tiling *tiling, int axis) {
    ptrdiff_t size = tiling->plan.axis[axis].size, step = step_along(tiling, axis);
    return size <= step ? 1 : sw_ceil_div(size, step);
}

static ptrdiff_t aligned(ptrdiff_t run, ptrdiff_t size) {
    return run >= size ? size : run > ALIGNED_RUN ? run - run % ALIGNED_RUN : sw_max(1, run);
}

void sw_tiling_cut(sw_tiling *tiling, int col_axes, ptrdiff_t run, ptrdiff_t rows) {
    sw_plan *plan = &tiling->plan;
    if (plan->rank == col_axes) sw_plan_move_axis(plan, col_axes, col_axes);
    tiling->col_axes = col_axes;
    tiling->run = aligned(run, plan->axis[col_axes - 1].size);
    tiling->rows = aligned(rows, plan->axis[col_axes].size);
    tiling->cell = tiling->count = 1;
    for (int a = 0; a < col_axes - 1; a++) tiling->cell *= plan->axis[a].size;
    for (int a = col_axes - 1; a < plan->rank; a++) {
        tiling->order[a - (col_axes - 1)] = a;
        tiling->count *= tiles_along(tiling, a);
    }
}

void sw_tiling_cut_into_rows(sw_tiling *tiling, ptrdiff_t items) {
    const sw_plan *plan = &tiling->plan;
    int axes = 1;
    while (axes < sw_min(plan->rank, SW_MAX_COL_AXES) && items >= 2 * plan->axis[axes - 1].size)
        items /= plan->axis[axes++ - 1].size;
    sw_tiling_cut(tiling, axes, items, 1);
}

/* An outer axis along which some operand is packed more tightly than along `run`, or 0. */
static int crosswise_axis(const sw_plan *plan, int run) {
    for (int o = 0; o < plan->operands; o++) {
        int tightest = run;
        for (int a = run + 1; a < plan->rank; a++) {
            ptrdiff_t stride = sw_abs(plan->axis[a].stride[o]);
            if (stride && stride < sw_abs(plan->axis[tightest].stride[o])) tightest = a;
        }
        if (tightest != run) return tightest;
    }
    return 0;
}

/* A tile near to a square uses whole cache lines of operands that run either way. */
static void cut_crosswise(sw_tiling *tiling, int run_axis, int across, ptrdiff_t cells) {
    sw_plan *plan = &tiling->plan;
    sw_plan_move_axis(plan, across, run_axis + 1);
    ptrdiff_t side = (ptrdiff_t)1 << (sw_bit_length((uint64_t)cells) - 1) / 2;
    ptrdiff_t rows = sw_min(side, plan->axis[run_axis + 1].size);
    ptrdiff_t run = aligned(cells / rows, plan->axis[run_axis].size);
    sw_tiling_cut(tiling, run_axis + 1, run, cells / run);
}

void sw_tiling_fit(sw_tiling *tiling, ptrdiff_t width, ptrdiff_t capacity) {
    const sw_plan *plan = &tiling->plan;
    if (plan->items <= sw_min(SW_TINY_ITEMS, capacity) && plan->rank <= 2) {
        sw_tiling_cut(tiling, 1, plan->items, plan->items);
        return;
    }
    int a = 0;
    ptrdiff_t cell = 1;
    for (; a + 1 < plan->rank; cell *= plan->axis[a++].size) {
        ptrdiff_t cols = cell * plan->axis[a].size;
        bool last_chance = a + 1 == SW_MAX_COL_AXES || cols > capacity;
        if (cols * width < MIN_ROW_BYTES && !last_chance) continue;
        int across = crosswise_axis(plan, a);
        if (across) {
            cut_crosswise(tiling, a, across, capacity / cell);
            return;
        }
        if (last_chance || a + 2 == plan->rank) break;
        if (cols * plan->axis[a + 1].size * width >=
            sw_max(MIN_TILE_BYTES, capacity * width / MIN_TILE_DIVISOR))
            break;
    }
    ptrdiff_t run = aligned(capacity / cell, plan->axis[a].size);
    sw_tiling_cut(tiling, a + 1, run, capacity / (cell * run));
}

static bool walked_before(const sw_tiling *tiling, int operand, int leader, int a, int b) {
    const sw_axis *first = &tiling->plan.axis[a], *second = &tiling->plan.axis[b];
    if (!first->stride[operand] || !second->stride[operand]) return second->stride[operand];
    return first->stride[leader] * step_along(tiling, a) <
           second->stride[leader] * step_along(tiling, b);
}

ptrdiff_t sw_tiling_group_by(sw_tiling *tiling, int operand, int leader) {
    ptrdiff_t sharing = 1;
    for (int i = 0; i <= tiling->plan.rank - tiling->col_axes; i++) {
        int axis = tiling->order[i], place = i;
        for (; place && walked_before(tiling, operand, leader, axis, tiling->order[place - 1]);
             place--)
            tiling->order[place] = tiling->order[place - 1];
        tiling->order[place] = axis;
        if (!tiling->plan.axis[axis].stride[operand]) sharing *= tiles_along(tiling, axis);
    }
    return sharing;
}

static inline void shift(sw_tile *tile, const sw_plan *plan, int axis, ptrdiff_t items) {
    tile->index[axis] += items;
    for (int o = 0; o < plan->operands; o++) tile->data[o] += items * plan->axis[axis].stride[o];
}

static inline void measure(sw_tile *tile, const sw_tiling *tiling) {
    int run = tiling->col_axes - 1;
    tile->run = sw_min(tiling->run, tiling->plan.axis[run].size - tile->index[run]);
    tile->rows = sw_min(tiling->rows, tiling->plan.axis[run + 1].size - tile->index[run + 1]);
    tile->cols = tiling->cell * tile->run;
}

void sw_tile_seek(sw_tile *tile, const sw_tiling *tiling, ptrdiff_t number) {
    for (int o = 0; o < tiling->plan.operands; o++) tile->data[o] = tiling->plan.data[o];
    for (int i = 0; i <= tiling->plan.rank - tiling->col_axes; i++) {
        int axis = tiling->order[i];
        tile->index[axis] = 0;
        if (!number) continue;
        ptrdiff_t tiles = tiles_along(tiling, axis);
        shift(tile, &tiling->plan, axis, number % tiles * step_along(tiling, axis));
        number /= tiles;
    }
    measure(tile, tiling);
}

void sw_tile_next(sw_tile *tile, const sw_tiling *tiling) {
    for (int i = 0; i <= tiling->plan.rank - tiling->col_axes; i++) {
        int axis = tiling->order[i];
        ptrdiff_t step = step_along(tiling, axis);
        if (tile->index[axis] + step < tiling->plan.axis[axis].size) {
            shift(tile, &tiling->plan, axis, step);
            break;
        }
        if (tile->index[axis]) shift(tile, &tiling->plan, axis, -tile->index[axis]);
    }
    measure(tile, tiling);
}
