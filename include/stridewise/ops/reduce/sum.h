/* Sums and means. Floats are added accurately at any length, and finite items give a finite result
 * whenever the exact one fits. Floating-point flags are left raised. */
#pragma once

#include "stridewise/exec/map.h"

/* The type in which items of `type` are summed. */
SW_INLINE sw_type sw_sum_type(sw_type type) {
    return sw_is_half(type) ? SW_F32 : sw_is_float(type) || type == SW_U64 ? type : SW_I64;
}

/* Sums `in`, taken as items of `type`, over the axes along which `out` is broadcast to it. They
 * must not overlap. */
sw_status sw_sum(const sw_array *out, const sw_array *in, sw_type type);

/* Likewise the mean, in a floating-point `type`. `in` must not be empty. */
sw_status sw_mean(const sw_array *out, const sw_array *in, sw_type type);

/* Sums as sw_map_reduce describes, in the float32 or float64 of position 0, and divides the sums.
 * It takes the call's context for itself, and may run the loops twice. */
sw_status sw_map_sum(sw_map_call *call, int leader, double divisor);

/* On the calling thread, sums `count` blocks of rows of a dense matrix down their columns. Block i
 * is the next heights[i] rows, or as many as are left. `type` is a sw_sum_type. */
void sw_sum_blocks(char *sums, const char *src, sw_type type, ptrdiff_t cols,
                   const int64_t *heights, ptrdiff_t count, ptrdiff_t rows);
