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

void sw_sum_blocks(char *sums, const char *src, sw_type type, ptrdiff_t cols,
                   const int64_t *heights, ptrdiff_t count, ptrdiff_t rows) {
    sw_matrix block = {src, cols * sw_width(type), rows, cols, 0, 1};
    sw_watch_flags(FE_OVERFLOW);
    sw_sum_loops()->blocks[type](sums, &block, heights, count);
    if (!sw_must_redo(FE_OVERFLOW)) return;
    for (ptrdiff_t i = 0; i < count; i++, rows -= block.rows) {
        block.rows = sw_block_height(heights, i, rows);
        mend_sums(sums + i * block.pitch, &block, type);
        block.data += block.rows * block.pitch;
    }
}
