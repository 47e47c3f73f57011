/* The inner loops of cumsum. */
#pragma once

#include "stridewise/base/dispatch.h"
#include "stridewise/exec/scan_axis.h"

struct sw_cumsum_loops {
    sw_scanner of_type[SW_NUMERIC_TYPES]; /* float32, float64 and int64 */
};
SW_DECLARE_LOOPS(cumsum)
