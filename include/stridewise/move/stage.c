#include "stage.h"

/* How an operand lies along a row of a tile. */
typedef enum { SCATTERED, DENSE, ONE_ITEM } row_layout;

static row_layout layout_of(const sw_tiling *tiling, int operand, ptrdiff_t width) {
    bool is_dense = true, is_one_item = true;
    ptrdiff_t dense_stride = width;
    for (int a = 0; a < tiling->col_axes; a++) {
        const sw_axis *axis = &tiling->plan.axis[a];
        is_dense &= axis->stride[operand] == dense_stride || axis->size == 1;
        is_one_item &= !axis->stride[operand];
        dense_stride *= axis->size;
    }
    return is_dense ? DENSE : is_one_item ? ONE_ITEM : SCATTERED;
}

static bool needs_moving(const sw_tiling *tiling, int operand, ptrdiff_t width, row_layout layout,
                         sw_stage_role role) {
    if (layout != ONE_ITEM) return layout == SCATTERED;
    if (role != SW_STAGE_OUT) return role == SW_STAGE_DENSE_IN;
    /* A loop that gives one result for each row writes them side by side. */
    const ptrdiff_t pitch = tiling->plan.axis[tiling->col_axes].stride[operand];
    return pitch && pitch != width;
}

bool sw_stage_is_direct(const sw_tiling *tiling, int operand, const sw_array *array, sw_type type,
                        sw_stage_role role) {
    row_layout layout = layout_of(tiling, operand, array->width);
    return array->type == type && !array->swapped &&
           !needs_moving(tiling, operand, array->width, layout, role);
}

static void add_cast(sw_stage *stage, sw_cast_loop *loop, sw_type result) {
    stage->cast[stage->casts++] = loop;
    stage->width[stage->casts] = sw_width(result);
}

static void add_conversion(sw_stage *stage, sw_type to, sw_type from) {
    if (to == from) return;
    if (!sw_cast_loops()->find(to, from)) {
        sw_type between = sw_type_between(to, from);
        add_cast(stage, sw_cast_loops()->find(between, from), between);
        from = between;
    }
    add_cast(stage, sw_cast_loops()->find(to, from), to);
}

/* Conversions take native items, so the byte swap is the cast that is nearest to the array. */
static void plan_casts(sw_stage *stage, const sw_array *array, sw_type type, bool is_output) {
    stage->casts = 0;
    stage->width[0] = is_output ? stage->loop_width : array->width;
    if (is_output) add_conversion(stage, array->type, type);
    if (array->swapped) add_cast(stage, sw_cast_loops()->swap[array->width], array->type);
    if (!is_output) add_conversion(stage, type, array->type);
}

/* Describes the move between the operand and a dense buffer, and notes the buffer's shape. */
static void plan_buffer(sw_stage *stage, sw_box *box, const sw_tiling *tiling, int operand,
                        ptrdiff_t width, bool is_output) {
    const int run_axis = tiling->col_axes - 1, row_axis = run_axis + 1;
    sw_box_of(box, tiling, operand, operand);
    ptrdiff_t items = 1;
    for (int a = 0; a < box->rank; a++) {
        sw_move_axis *axis = &box->axis[a];
        /* A repeated item is spelt out only within a row that the loop needs dense. */
        if (!axis->src && (is_output || stage->repeats || a == row_axis)) axis->size = 1;
        if (is_output) axis->src = items * width;
        else axis->dst = items * width;
        if (a == run_axis) stage->cell = items;
        items *= axis->size;
    }
    stage->has_run = box->axis[run_axis].size > 1;
    stage->has_rows = box->axis[row_axis].size > 1;
    stage->full_cols = stage->cell * box->axis[run_axis].size;
}

void sw_stage_init(sw_stage *stage, const sw_tiling *tiling, int operand, const sw_array *array,
                   sw_type type, sw_stage_role role) {
    const bool is_output = role == SW_STAGE_OUT;
    const row_layout layout = layout_of(tiling, operand, array->width);
    stage->pitch = tiling->plan.axis[tiling->col_axes].stride[operand];
    stage->moves = needs_moving(tiling, operand, array->width, layout, role);
    stage->repeats = layout == ONE_ITEM && role == SW_STAGE_IN;
    stage->direct = array->type == type && !array->swapped && !stage->moves;
    if (stage->direct) return;

    stage->loop_width = sw_width(type);
    plan_casts(stage, array, type, is_output);
    sw_box box;
    plan_buffer(stage, &box, tiling, operand, array->width, is_output);
    if (!stage->moves) return;
    /* The mover of an output reads from some thread's buffer, whose place is not known here. So it
     * gets an empty extent, which forbids it to read around the items. */
    const sw_extent readable = is_output ? (sw_extent){NULL, NULL} : sw_extent_of(array);
    sw_mover_init(&stage->mover, &box, array->width, tiling->plan.items, readable, false);
}

static void run_cast(const sw_stage *stage, int cast, sw_block dst, sw_block src,
                     const sw_tile *tile) {
    ptrdiff_t cols = stage->cell * (stage->has_run ? tile->run : 1);
    ptrdiff_t rows = stage->has_rows ? tile->rows : 1;
    /* Rows that lie end to end on both sides are converted in one call. */
    if (src.pitch == cols * stage->width[cast] && dst.pitch == cols * stage->width[cast + 1]) {
        cols *= rows;
        rows = 1;
    }
    for (ptrdiff_t r = 0; r < rows; r++)
        stage->cast[cast](dst.data + r * dst.pitch, src.data + r * src.pitch, cols);
}

/* A tile as it lies in a buffer when `casts` casts have run. */
static sw_block buffered(const sw_stage *stage, char *items, int casts) {
    return (sw_block){items, stage->has_rows ? stage->full_cols * stage->width[casts] : 0,
                      stage->repeats};
}

/* The items go back and forth between two buffers, starting so that they end in `items`. */
static void gather(const sw_stage *stage, char *items, const char *data, const sw_tile *tile) {
    _Alignas(SW_LINE_BYTES) char spare[SW_STAGE_BYTES];
    sw_block current = {(char *)data, stage->pitch, false};
    if (stage->moves) {
        current = buffered(stage, stage->casts % 2 ? spare : items, 0);
        sw_move(&stage->mover, current.data, data, tile->run, tile->rows);
    }
    for (int cast = 0; cast < stage->casts; cast++) {
        const int casts_left = stage->casts - cast - 1;
        const sw_block next = buffered(stage, casts_left % 2 ? spare : items, cast + 1);
        run_cast(stage, cast, next, current, tile);
        current = next;
    }
}

void sw_stage_fill(sw_block *block, const sw_stage *stage, sw_stage_buffer *buffer,
                   const char *data, const sw_tile *tile) {
    if (buffer->source != data || buffer->run < tile->run || buffer->rows < tile->rows) {
        gather(stage, buffer->items, data, tile);
        buffer->source = data;
        buffer->run = tile->run;
        buffer->rows = tile->rows;
    }
    *block = buffered(stage, buffer->items, stage->casts);
}

void sw_stage_write(const sw_stage *stage, char *items, char *data, const sw_tile *tile) {
    _Alignas(SW_LINE_BYTES) char spare[SW_STAGE_BYTES];
    sw_block current = buffered(stage, items, 0);
    for (int cast = 0; cast < stage->casts; cast++) {
        const bool reaches_operand = cast + 1 == stage->casts && !stage->moves;
        const sw_block next = reaches_operand ? (sw_block){data, stage->pitch, false}
                                              : buffered(stage, cast % 2 ? items : spare, cast + 1);
        run_cast(stage, cast, next, current, tile);
        current = next;
    }
    if (stage->moves) sw_move(&stage->mover, data, current.data, tile->run, tile->rows);
}
