#include "extreme_loops.h"

#include "strips.h"

/* A rough cost in cache, which decides only whether threads are worth starting. */
#define NANOSECONDS_PER_BYTE 0.012

enum {
    /* The fields of a state of the `position` reducer. That of `value` has only the item. */
    POSITION_FIELD,
    ITEM_FIELD,
    /* So many vectors are compared among themselves first, which keeps the pipelines full. */
    TREE_VECTORS = 4,
    /* Rows are numbered in lanes as narrow as a byte. */
    MOST_NUMBERED_ROWS = 256,
    /* So much of a row is quick to search, and repays reducing across the lanes of a vector. */
    SEARCHED_BYTES = 4096,
};

/* Threads share the flag, so it is written only when that changes it. */
SW_INLINE void raise_flag(atomic_bool *flag) {
    if (!*flag) *flag = true;
}

/* Read as an int32, the upper word of -0.0 is the lowest there is. So the lowest word among some
 * floats tells whether they include one. A tiny negative double gives a harmless false alarm. */
SW_INLINE bool has_negative_zero(u8v lowest_words, ptrdiff_t width) {
    const i32v is_upper = width == 4 ? (i32v){0} - 1 : ((i32v)sw_iota(4) & 1) != 0;
    return SW_ANY(((i32v)lowest_words == INT32_MIN) & is_upper);
}

SW_INLINE void note_negative_zero(sw_extreme_context *context, u8v lowest_words, ptrdiff_t width) {
    if (has_negative_zero(lowest_words, width)) raise_flag(&context->saw_negative_zero);
}

#define STORED I8
#define LANE_NAME I8
#define LANE int8_t
#include "extremes.inc"
#define STORED I16
#define LANE_NAME I16
#define LANE int16_t
#include "extremes.inc"
#define STORED I32
#define LANE_NAME I32
#define LANE int32_t
#include "extremes.inc"
#define STORED I64
#define LANE_NAME I64
#define LANE int64_t
#include "extremes.inc"
#define STORED F64
#define LANE_NAME F64
#define LANE double
#include "extremes.inc"
#define STORED F32
#define LANE_NAME F32
#define LANE float
#include "extremes.inc"
#define STORED F16
#define LANE_NAME F32
#define LANE float
#include "extremes.inc"
#define STORED BF16
#define LANE_NAME F32
#define LANE float
#include "extremes.inc"

SW_LOOPS_TABLE(extreme) = {
    .of_type = {[SW_I8] = &reducers_I8,
                [SW_I16] = &reducers_I16,
                [SW_I32] = &reducers_I32,
                [SW_I64] = &reducers_I64,
                [SW_F16] = &reducers_F16,
                [SW_BF16] = &reducers_BF16,
                [SW_F32] = &reducers_F32,
                [SW_F64] = &reducers_F64},
};
