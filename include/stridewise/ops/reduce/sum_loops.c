#include "sum_loops.h"

#include "strips.h"

/* A rough cost in cache, which decides only whether threads are worth starting. */
#define NANOSECONDS_PER_BYTE 0.012

enum {
    /* Rows of floats are added in trees of this many. */
    TREE_ROWS = 8,
    /* So many trees are added plainly before they join a compensated total, whose steps are slow.
     */
    COMPENSATED_TREES = 4,
};

_Static_assert((int)SHORT_ROW_LINES <= (int)TREE_ROWS, "a short row must be too short for a tree");

/* The fields of a variance's state. */
enum { PIVOT_FIELD, DEVIATIONS_FIELD, SQUARES_FIELD, SQUARES_ERROR_FIELD };

#define STORED F32
#define SUMS F32
#define LANE float
#include "float_sums.inc"
#define STORED F16
#define SUMS F32
#define LANE float
#include "float_sums.inc"
#define STORED BF16
#define SUMS F32
#define LANE float
#include "float_sums.inc"
#define STORED F64
#define SUMS F64
#define LANE double
#include "float_sums.inc"

#define STORED I64
#define LANE int64_t
#include "integer_sums.inc"
#define STORED BOOL
#define LANE int16_t
#include "integer_sums.inc"
#define STORED I8
#define LANE int16_t
#include "integer_sums.inc"
#define STORED U8
#define LANE uint16_t
#include "integer_sums.inc"
#define STORED I16
#define LANE int32_t
#include "integer_sums.inc"
#define STORED U16
#define LANE uint32_t
#include "integer_sums.inc"
#define STORED I32
#define LANE int64_t
#include "integer_sums.inc"
#define STORED U32
#define LANE int64_t
#include "integer_sums.inc"

/* The fields of states are aligned, but the caller's results need not be. */
SW_INLINE void divide_sums(char *restrict results, const sw_states *states, ptrdiff_t count,
                           sw_type type) {
    const double divisor = *(const double *)states->context;
    const void *sums = states->field[SW_SUM_FIELD];
    for (ptrdiff_t i = 0; i < count; i++) {
        if (type == SW_F32) {
            memcpy(results + i * 4, &(float){((const float *)sums)[i] / (float)divisor}, 4);
        } else {
            double sum = type == SW_F64 ? ((const double *)sums)[i] : ((const int64_t *)sums)[i];
            memcpy(results + i * 8, &(double){sum / divisor}, 8);
        }
    }
}

static void divide_F32(char *results, const sw_states *states, ptrdiff_t count) {
    divide_sums(results, states, count, SW_F32);
}

static void divide_F64(char *results, const sw_states *states, ptrdiff_t count) {
    divide_sums(results, states, count, SW_F64);
}

static void divide_I64(char *results, const sw_states *states, ptrdiff_t count) {
    divide_sums(results, states, count, SW_I64);
}

SW_LOOPS_TABLE(sum) = {
    .of_type = {[SW_BOOL] = &reducer_BOOL,
                [SW_I8] = &reducer_I8,
                [SW_U8] = &reducer_U8,
                [SW_I16] = &reducer_I16,
                [SW_U16] = &reducer_U16,
                [SW_I32] = &reducer_I32,
                [SW_U32] = &reducer_U32,
                [SW_I64] = &reducer_I64,
                [SW_U64] = &reducer_I64,
                [SW_F16] = &reducer_F16,
                [SW_BF16] = &reducer_BF16,
                [SW_F32] = &reducer_F32,
                [SW_F64] = &reducer_F64},
    .variance = {[SW_F16] = &variance_reducer_F16,
                 [SW_BF16] = &variance_reducer_BF16,
                 [SW_F32] = &variance_reducer_F32,
                 [SW_F64] = &variance_reducer_F64},
    .divide = {[SW_I64] = divide_I64, [SW_F32] = divide_F32, [SW_F64] = divide_F64},
};
