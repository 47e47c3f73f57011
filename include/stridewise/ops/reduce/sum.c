#include "sum.h"

#include "flags.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/reduce.h"
#include "sum_loops.h"
#include "wide_sum.h"

enum { SUMS, ITEMS };

/* The reducer for `items`. If it is to divide its sums, it is put together in `room`. */
static const sw_reducer *dividing_reducer(sw_reducer *room, sw_type items, double divisor) {
    if (divisor == 1) return sw_sum_loops()->of_type[items];
    *room = *sw_sum_loops()->of_type[items];
    room->finish = sw_sum_loops()->divide[room->result_type];
    if (room->result_type == SW_I64) room->result_type = SW_F64;
    return room;
}

/* Lanes add up apart, so they can overflow where the total would not. Such a call is done again. */
sw_status sw_map_sum(sw_map_call *call, int leader, double divisor) {
    if (!sw_items(call->operand[leader].array)) {
        sw_clear(call->operand[SUMS].array);
        return SW_OK;
    }
    call->context = &divisor;
    const sw_type type = call->operand[SUMS].type;
    sw_reducer room;
    const sw_reducer *reducer = dividing_reducer(
        &room, call->operand[SUMS].loop ? type : call->operand[leader].type, divisor);
    sw_watch_flags(FE_OVERFLOW);
    const sw_status status = sw_map_reduce(reducer, call, leader);
    if (status || !sw_must_redo(FE_OVERFLOW)) return status;
    call->operand[leader].type = type;
    return sw_map_reduce(sw_wide_sum_reducer(type), call, leader);
}

static sw_status sum_floats(const sw_array *out, const sw_array *in, sw_type type, double divisor) {
    const bool loads_halves = type == SW_F32 && sw_is_half(in->type);
    sw_map_call call;
    sw_map_call_init(&call, (sw_operand){out, type, NULL},
                     (sw_operand){in, loads_halves ? in->type : type, NULL});
    return sw_map_sum(&call, ITEMS, divisor);
}

sw_status sw_sum(const sw_array *out, const sw_array *in, sw_type type) {
    if (sw_is_float(type) || !sw_items(in)) return sum_floats(out, in, sw_sum_type(type), 1);
    /* Sums wrap, so signed and unsigned ones have the same bits and need no conversion. */
    sw_reducer reducer = *sw_sum_loops()->of_type[sw_is_float(in->type) ? SW_I64 : in->type];
    if (in->type == SW_U64) reducer.item_type = SW_U64;
    reducer.result_type = sw_sum_type(type);
    return sw_reduce(&reducer, NULL, out, in);
}

sw_status sw_mean(const sw_array *out, const sw_array *in, sw_type type) {
    double count = (double)(sw_items(in) / sw_items(out));
    /* Integers are quickest to add as they are, as long as their sum is sure to fit 64 bits. */
    if (type != SW_F64 || sw_is_float(in->type) || in->width == 8 || count > INT32_MAX)
        return sum_floats(out, in, sw_sum_type(type), count);
    sw_reducer room;
    return sw_reduce(dividing_reducer(&room, in->type, count), &count, out, in);
}

/* One column is a row in memory, and is read as one, in parts of the length that a tile has. */
static void sum_column(const sw_reducer *reducer, const sw_states *state, const char *src,
                       ptrdiff_t rows) {
    const ptrdiff_t width = sw_width(reducer->item_type), most = SW_MOST_SUMMED_ROW_BYTES / width;
    if (rows <= most) {
        reducer->accumulate_rows(state, &(sw_matrix){.data = src, .rows = 1, .cols = rows});
        return;
    }
    double fields[SW_MAX_FIELDS];
    sw_states total = *state, part = {.depth = most};
    total.is_last = false;
    for (int f = 0; f < SW_MAX_FIELDS; f++) part.field[f] = (char *)&fields[f];
    for (; total.depth < rows; total.depth += most) {
        reducer->accumulate_rows(&part, &(sw_matrix){.data = src + total.depth * width,
                                                     .rows = 1,
                                                     .cols = sw_min(most, rows - total.depth)});
        reducer->combine(&total, &(sw_state_matrix){.states = &part, .rows = 1, .cols = 1});
    }
}

/* The wide reducer has states of its own, and gives float64. */
static void sum_column_widely(char *sum, const sw_matrix *column, sw_type type) {
    const sw_reducer *reducer = sw_wide_sum_reducer(type);
    double fields[SW_MAX_FIELDS], divisor = 1, wide;
    sw_states state = {.context = &divisor};
    for (int f = 0; f < SW_MAX_FIELDS; f++) state.field[f] = (char *)&fields[f];
    reducer->accumulate_columns(&state, column);
    state.depth = column->rows;
    reducer->finish((char *)&wide, &state, 1);
    if (type == SW_F32) memcpy(sum, &(float){(float)wide}, 4);
    else memcpy(sum, &wide, 8);
}

static bool is_finite(const char *item, sw_type type) {
    union {
        float f32;
        double f64;
    } value;
    sw_copy_item(&value, item, sw_width(type));
    return type == SW_F32 ? __builtin_isfinite(value.f32) : __builtin_isfinite(value.f64);
}

/* Only the sums that are not finite are done again, so that the others have the same bits however
 * the caller shares its blocks among threads. */
static void mend_sums(char *sums, const sw_matrix *block, sw_type type) {
    const ptrdiff_t width = sw_width(type);
    for (ptrdiff_t offset = 0; offset < block->cols * width; offset += width)
        if (!is_finite(sums + offset, type))
            sum_column_widely(
                sums + offset,
                &(sw_matrix){block->data + offset, block->pitch, block->rows, 1, 0, 1}, type);
}

static void sum_each_block(char *sums, sw_matrix matrix, sw_type type, const int64_t *heights,
                           ptrdiff_t count, bool mends) {
    const sw_reducer *reducer = sw_sum_loops()->of_type[type];
    double error;
    sw_states states = {.field[SW_SUM_ERROR_FIELD] = (char *)&error, .is_last = true};
    ptrdiff_t left = matrix.rows;
    for (ptrdiff_t i = 0; i < count; i++) {
        /* Each height is read once and clamped, since another thread may be changing it. */
        matrix.rows = sw_clamp(((const volatile int64_t *)heights)[i], 0, left);
        states.field[SW_SUM_FIELD] = sums + i * matrix.pitch;
        if (matrix.cols == 1) sum_column(reducer, &states, matrix.data, matrix.rows);
        else reducer->accumulate_columns(&states, &matrix);
        if (mends) mend_sums(states.field[SW_SUM_FIELD], &matrix, type);
        matrix.data += matrix.rows * matrix.pitch;
        left -= matrix.rows;
    }
}

void sw_sum_blocks(char *sums, const char *src, sw_type type, ptrdiff_t cols,
                   const int64_t *heights, ptrdiff_t count, ptrdiff_t rows) {
    const sw_matrix matrix = {src, cols * sw_width(type), rows, cols, 0, 1};
    sw_watch_flags(FE_OVERFLOW);
    sum_each_block(sums, matrix, type, heights, count, false);
    if (sw_must_redo(FE_OVERFLOW)) sum_each_block(sums, matrix, type, heights, count, true);
}
