/* A slow sum that cannot overflow on the way, for the rare call whose quick sum did. */
#pragma once

#include "stridewise/exec/reducer.h"

/* For float32 or float64 items. It gives float64 results, divided by the double at `context`. */
const sw_reducer *sw_wide_sum_reducer(sw_type type);
