/* The inner loops of the arithmetic engine. */
#pragma once

#include "operations.h"
#include "stridewise/base/dispatch.h"
#include "stridewise/exec/map.h"

/* The positions of the operands. A gradient may write its second result in the same pass. */
enum { SW_OUT, SW_X, SW_Y, SW_GRAD, SW_SECOND_OUT };

/* What a loop computes: the operation itself, or its gradient for x or for y. */
typedef enum { SW_VALUE, SW_DX, SW_DY, SW_PARTS } sw_part;

enum {
    SW_SIGN_BLIND = 1,  /* signed integers use the loops of unsigned ones */
    SW_FLOATS_ONLY = 2, /* NumPy never computes it in integers */
    SW_DIVIDES = 4,     /* an integer y must not be zero */
    SW_RAISES = 8,      /* an integer y must not be negative */
    SW_QUIET = 16,      /* it only compares, so raises no error */
};

/* What a derivative is made of. */
enum {
    SW_NO_GRADIENT = 0,
    SW_READS_GRAD = 1 << SW_GRAD,
    SW_IS_GRAD = SW_READS_GRAD | 1, /* the gradient itself, which a sum can read in place */
    SW_READS_X = SW_READS_GRAD | 1 << SW_X,
    SW_READS_Y = SW_READS_GRAD | 1 << SW_Y,
    SW_READS_BOTH = SW_READS_X | SW_READS_Y,
};

#define SW_OPERATION_NUMBER(name, ...) SW_OPERATION_##name,
enum { SW_OPERATIONS(SW_OPERATION_NUMBER) SW_OPERATION_COUNT };

typedef struct {
    /* Derivatives exist for float32 and float64. */
    sw_map_loop *of[SW_OPERATION_COUNT][SW_PARTS];
    /* Sets bits SW_DIVIDES and SW_RAISES of the atomic_int at `context` for a y that they
     * forbid. */
    sw_map_loop *screen;
} sw_lane_loops;

struct sw_arithmetic_loops {
    const sw_lane_loops *of_type[SW_NUMERIC_TYPES];
};
SW_DECLARE_LOOPS(arithmetic)
