#include "stage.h"

typedef enum { SCATTERED, DENSE, STILL } row_layout;

static row_layout layout_of(const sw_tiling *tiling, int operand, ptrdiff_t width) {
    bool dense = true, still = true;
    for (int a = 0; a < tiling->col_axes; width *= tiling->plan.axis[a++].size) {
        const sw_axis *axis = &tiling->plan.axis[a];
        dense = dense && (axis->stride[operand] == width || axis->size == 1);
        still = still && !axis->stride[operand];
    }
    return dense ? DENSE : still ? STILL : SCATTERED;
}

static bool needs_moving(const sw_tiling *tiling, int operand, ptrdiff_t width, row_layout layout,
                         sw_stage_role role) {
    if (layout != STILL) return layout == SCATTERED;
    ptrdiff_t pitch = tiling->plan.axis[tiling->col_axes].stride[operand];
    return role == SW_STAGE_DENSE_IN || (role == SW_STAGE_OUT && pitch && pitch != width);
}

bool sw_stage_is_direct(const sw_tiling *tiling, int operand, const sw_array *array, sw_type type,
                        sw_stage_role role) {
    row_layout layout = layout_of(tiling, operand, array->width);
    return array->type == type && !array->swapped &&
           !needs_moving(tiling, operand, array->width, layout, role);
}

static void add_step(sw_stage *stage, sw_cast_loop *loop, sw_type result) {
    stage->step[stage->steps++] = loop;
    stage->width[stage->steps] = sw_width(result);
}

static void add_conversion(sw_stage *stage, sw_type to, sw_type from) {
    if (to == from) return;
    if (!sw_cast_loops()->find(to, from)) {
        sw_type between = sw_type_between(to, from);
        add_step(stage, sw_cast_loops()->find(between, from), between);
        from = between;
    }
    add_step(stage, sw_cast_loops()->find(to, from), to);
}

static void plan_steps(sw_stage *stage, const sw_array *array, sw_type type, bool written) {
    stage->steps = 0;
    stage->width[0] = written ? stage->loop_width : array->width;
    if (written) add_conversion(stage, array->type, type);
    if (array->swapped) add_step(stage, sw_cast_loops()->swap[array->width], array->type);
    if (!written) add_conversion(stage, type, array->type);
}

void sw_stage_init(sw_stage *stage, const sw_tiling *tiling, int operand, const sw_array *array,
                   sw_type type, sw_stage_role role) {
    const int run_axis = tiling->col_axes - 1;
    const bool written = role == SW_STAGE_OUT;
    row_layout layout = layout_of(tiling, operand, array->width);
    stage->pitch = tiling->plan.axis[run_axis + 1].stride[operand];
    stage->moves = needs_moving(tiling, operand, array->width, layout, role);
    stage->repeats = layout == STILL && role == SW_STAGE_IN;
    stage->direct = array->type == type && !array->swapped && !stage->moves;
    if (stage->direct) return;

    stage->loop_width = sw_width(type);
    plan_steps(stage, array, type, written);
    sw_box box;
    sw_box_of(&box, tiling, operand, operand);
    ptrdiff_t items = 1;
    for (int a = 0; a < box.rank; items *= box.axis[a++].size) {
        sw_move_axis *axis = &box.axis[a];
        if (!axis->src && (written || stage->repeats || a > run_axis)) axis->size = 1;
        *(written ? &axis->src : &axis->dst) = items * array->width;
        if (a == run_axis) stage->cell = items;
    }
    stage->has_run = box.axis[run_axis].size > 1;
    stage->has_rows = box.axis[run_axis + 1].size > 1;
    stage->full_cols = stage->cell * box.axis[run_axis].size;
    /* Claiming no items rules out a shuffle, which would read past the end of the buffer. */
    if (stage->moves)
        sw_mover_init(&stage->mover, &box, array->width, written ? 0 : tiling->plan.items,
                      sw_extent_of(array), false);
}

static void run_step(const sw_stage *stage, int step, sw_block dst, sw_block src,
                     const sw_tile *tile) {
    ptrdiff_t cols = stage->cell * (stage->has_run ? tile->run : 1);
    ptrdiff_t rows = stage->has_rows ? tile->rows : 1;
    if (src.pitch == cols * stage->width[step] && dst.pitch == cols * stage->width[step + 1]) {
        cols *= rows;
        rows = 1;
    }
    for (ptrdiff_t r = 0; r < rows; r++)
        stage->step[step](dst.data + r * dst.pitch, src.data + r * src.pitch, cols);
}

/* The items as they lie in a buffer after `steps` steps. */
static sw_block buffered(const sw_stage *stage, char *items, int steps) {
    return (sw_block){items, stage->has_rows ? stage->full_cols * stage->width[steps] : 0,
                      stage->repeats};
}

void sw_stage_fill(sw_block *block, const sw_stage *stage, sw_stage_buffer *buffer,
                   const char *data, const sw_tile *tile) {
    if (buffer->source != data || buffer->run < tile->run || buffer->rows < tile->rows) {
        _Alignas(SW_LINE_BYTES) char spare[SW_STAGE_BYTES];
        char *const by_steps_left[2] = {buffer->items, spare};
        sw_block items = {(char *)data, stage->pitch, false};
        if (stage->moves) {
            items = buffered(stage, by_steps_left[stage->steps % 2], 0);
            sw_move(&stage->mover, items.data, data, tile->run, tile->rows);
        }
        for (int step = 0; step < stage->steps; step++) {
            sw_block next = buffered(stage, by_steps_left[(stage->steps - step - 1) % 2], step + 1);
            run_step(stage, step, next, items, tile);
            items = next;
        }
        buffer->source = data;
        buffer->run = tile->run;
        buffer->rows = tile->rows;
    }
    *block = buffered(stage, buffer->items, stage->steps);
}

void sw_stage_write(const sw_stage *stage, char *items, char *data, const sw_tile *tile) {
    _Alignas(SW_LINE_BYTES) char spare[SW_STAGE_BYTES];
    sw_block current = buffered(stage, items, 0);
    for (int step = 0; step < stage->steps; step++) {
        sw_block next = buffered(stage, step % 2 ? items : spare, step + 1);
        if (step + 1 == stage->steps && !stage->moves) next = (sw_block){data, stage->pitch, false};
        run_step(stage, step, next, current, tile);
        current = next;
    }
    if (stage->moves) sw_move(&stage->mover, data, current.data, tile->run, tile->rows);
}
