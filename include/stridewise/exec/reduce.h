/* The reduce executor runs a reducer over any axes of an array, on all threads. The order in which
 * items are combined depends on shapes and strides alone, never on the number of threads. */
#pragma once

#include "map.h"
#include "reducer.h"

/* Reduces `in` over the axes along which `out` is broadcast to it. `in` must not be empty, and must
 * not overlap `out`. Both may have any numeric type, and are converted to and from the
 * reducer's. */
sw_status sw_reduce(const sw_reducer *reducer, void *context, const sw_array *out,
                    const sw_array *in);

/* As sw_map, but what the loop at position 0 computes is reduced into its array. The input at
 * `leader` has the whole shape, and its memory order is followed. If position 0 has no loop, the
 * leader's own items are reduced. Other outputs have the whole shape, and are written on the
 * way. */
sw_status sw_map_reduce(const sw_reducer *reducer, const sw_map_call *call, int leader);
