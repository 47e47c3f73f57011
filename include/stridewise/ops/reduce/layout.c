#include "layout.h"

#include "loops.h"

enum {
    /* From here on, adding the lanes of a row costs less than transposing rows into lanes. */
    LEAST_ROW_BYTES = 64,
    /* So many kept items fill several vectors. */
    LEAST_COLUMNS = 64,
    /* Unfolding at the end takes about as long as summing this many items. */
    LEAST_FOLDED_ITEMS = 512,
};

static bool is_summed(const sw_plan *plan, int axis) { return !plan->axis[axis].stride[1]; }

static sw_sum_mode cut_columns(sw_tiling *tiling, int col_axes, ptrdiff_t cell,
                               ptrdiff_t capacity) {
    sw_plan *plan = &tiling->plan;
    int summed = col_axes;
    while (summed < plan->rank && !is_summed(plan, summed)) summed++;
    sw_plan_move_axis(plan, summed, col_axes);
    ptrdiff_t rows =
        capacity / (cell * plan->axis[col_axes - 1].size) / SW_TREE_ROWS * SW_TREE_ROWS;
    rows = sw_min(sw_max(rows, SW_TREE_ROWS), plan->axis[col_axes].size);
    sw_tiling_cut(tiling, col_axes, capacity / (cell * rows), rows);
    return SW_DOWN_COLUMNS;
}

/* The `kept` axes make a `cell`, and summed axes follow it until the row is long enough. */
static sw_sum_mode cut_folded(sw_tiling *tiling, int kept, ptrdiff_t cell, ptrdiff_t capacity) {
    const sw_axis *axis = tiling->plan.axis;
    int run = kept;
    while (run + 1 < SW_MAX_COL_AXES && cell * axis[run].size < LEAST_FOLDED_ITEMS)
        cell *= axis[run++].size;
    sw_tiling_cut(tiling, run + 1, capacity / cell, 1);
    return SW_FOLDED;
}

sw_sum_mode sw_cut_sum(sw_tiling *tiling, ptrdiff_t width, ptrdiff_t capacity) {
    sw_plan *plan = &tiling->plan;
    ptrdiff_t cell = 1;
    for (int a = 0; is_summed(plan, a); cell *= plan->axis[a++].size) {
        if (a + 1 < plan->rank && cell * plan->axis[a].size < LEAST_ROW_BYTES / width) continue;
        ptrdiff_t run = sw_min(capacity / cell, plan->axis[a].size);
        sw_tiling_cut(tiling, a + 1, run, capacity / (cell * run));
        return SW_ALONG_ROWS;
    }
    /* Kept axes move inwards, past short summed ones, until they are enough. */
    int kept = 0;
    cell = 1;
    for (int a = 0; a < plan->rank && cell < LEAST_COLUMNS; a++) {
        ptrdiff_t size = plan->axis[a].size;
        if (!is_summed(plan, a)) {
            sw_plan_move_axis(plan, a, kept++);
            cell *= size;
        } else if (kept && cell * size >= LEAST_FOLDED_ITEMS) {
            sw_plan_move_axis(plan, a, kept);
            return cut_folded(tiling, kept, cell, capacity);
        }
    }
    if (cell < LEAST_COLUMNS && plan->items >= LEAST_FOLDED_ITEMS)
        return cut_folded(tiling, kept, cell, capacity);
    return cut_columns(tiling, kept, cell / plan->axis[kept - 1].size, capacity);
}
