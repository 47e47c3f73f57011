/* The strided planner: the simplest loop nest that visits several arrays in step. */
#pragma once

#include "stridewise/base/base.h"

enum { SW_MAX_OPERANDS = 5 };

typedef struct {
    ptrdiff_t size, stride[SW_MAX_OPERANDS];
} sw_axis;

typedef struct {
    int rank, operands;
    ptrdiff_t items;
    char *data[SW_MAX_OPERANDS];
    /* Innermost first. A count of items has at most 63 factors; the rest is room for unit axes. */
    sw_axis axis[SW_MAX_RANK + 2];
} sw_plan;

/* The stride of the axis `back` places from the right, or 0 where the array is broadcast. */
SW_INLINE ptrdiff_t sw_stride_from_right(const sw_array *array, int back) {
    int a = array->rank - 1 - back;
    return a < 0 || array->shape[a] == 1 ? 0 : array->strides[a];
}

/* Broadcasts the operands from the right, drops axes of size 1, orders the rest so that the first
 * operand is walked upwards through memory, and merges neighbours. A NULL operand stands still. */
void sw_plan_init(sw_plan *plan, const sw_array *const *operands, int count);

/* Moves an axis inwards, keeping the order of the others. `from == rank` adds a unit axis. */
void sw_plan_move_axis(sw_plan *plan, int from, int to);

/* Views an array with the fewest axes that visit its items in C order. One item needs none. */
void sw_flatten(sw_array *flat, const sw_array *array);

/* Views the first item of each of the rows that run along the axes from `begin` up to `end`. */
SW_INLINE void sw_view_row_starts(sw_array *starts, const sw_array *array, int begin, int end) {
    sw_view_like(starts, array, array->data);
    for (int a = 0; a < array->rank; a++)
        if (a < begin || a >= end) sw_append_axis(starts, array->shape[a], array->strides[a]);
}

/* Strides for a new array of `shape` whose memory order follows x and y by NumPy's rule "K". */
void sw_strides_like(ptrdiff_t *strides, const ptrdiff_t *shape, int rank, ptrdiff_t width,
                     const sw_array *x, const sw_array *y);
