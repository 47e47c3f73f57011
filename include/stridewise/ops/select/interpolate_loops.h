/* From the two keys around each quantile to its value, with NumPy's roundings. */
#pragma once

#include "loops.h"
#include "select.h"

/* The loops take at most this many results at a time. */
enum { SW_MOST_INTERPOLATED = 256 };

struct sw_interpolate_loops {
    /* `steps` are as in sw_position. Like keys, they are read in whole vectors. */
    void (*interpolate)(char *results, const void *lower, const void *upper, const double *steps,
                        ptrdiff_t count, const sw_coding *coding,
                        const sw_quantile_request *request);
    /* Rounds each value to the nearest that the float `type` holds. */
    void (*round)(double *values, ptrdiff_t count, sw_type type);
};
SW_DECLARE_LOOPS(interpolate)
