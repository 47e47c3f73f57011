/* The reduce engine. The order of its additions depends on shapes and strides alone. */
#pragma once

#include "loops.h"
#include "stridewise/exec/map.h"
#include "stridewise/exec/runs.h"

/* Sums `in`, taken as items of `type`, over the axes along which `out` is broadcast to it. They
 * must not overlap. */
sw_status sw_sum(const sw_array *out, const sw_array *in, sw_type type);

/* As sw_map, but SW_OUT receives the sums of what the loop computes over the shape of SW_GRAD. With
 * no loop, those are the items of SW_GRAD themselves. */
sw_status sw_reduce(const sw_map_call *call);

/* The reverse of sw_repeat_runs, for dense arrays of a sw_sum_type, in which each
 * repeated item is `inner` numbers. */
void sw_sum_runs(char *dst, const char *src, sw_type type, ptrdiff_t rows, ptrdiff_t inner,
                 const sw_runs *runs);
