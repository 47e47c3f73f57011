#include "sum_loops.h"

#include "strips.h"

/* A rough cost in cache, which decides only whether threads are worth starting. */
#define NANOSECONDS_PER_BYTE 0.012

enum {
    /* Rows of floats are added in trees of this many. */
    TREE_ROWS = 8,
    /* So many trees are added plainly before they join a compensated total, whose steps are
     * slow. */
    COMPENSATED_TREES = 4,
    /* A longer row of floats would not be added within the promised error. */
    MOST_ROW_BYTES = 16 << 10,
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

SW_INLINE u8v add_wide_lanes(u8v a, u8v b) { return (u8v)((i64v)a + (i64v)b); }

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

/* A long row is summed in parts of the length that an executor's tiles have. */
SW_NOINLINE void sum_long_row(const sw_reducer *reducer, char *sum, const char *src,
                              ptrdiff_t cols) {
    const ptrdiff_t width = sw_width(reducer->item_type), most = MOST_ROW_BYTES / width;
    double error, part_sum;
    sw_states total = {.field = {sum, (char *)&error}}, part = {.field = {(char *)&part_sum}};
    for (; total.depth < cols; total.depth += part.depth) {
        part.depth = sw_min(most, cols - total.depth);
        reducer->accumulate_rows(
            &part, &(sw_matrix){.data = src + total.depth * width, .rows = 1, .cols = part.depth});
        reducer->combine(&total, &(sw_state_matrix){.states = &part, .rows = 1, .cols = 1});
    }
}

/* Blocks are often only a row or two high, so the loops for one are inlined here. */
SW_INLINE void sum_blocks(char *sums, const sw_matrix *matrix, const int64_t *heights,
                          ptrdiff_t count, const sw_reducer *reducer,
                          void (*store_row_sum)(char *, const char *, ptrdiff_t),
                          void (*add_columns)(const sw_states *, const sw_matrix *)) {
    sw_matrix block = *matrix;
    for (ptrdiff_t i = 0, left = matrix->rows; i < count; i++, sums += block.pitch) {
        block.rows = sw_block_height(heights, i, left);
        /* One column is a row in memory. */
        if (block.cols > 1)
            add_columns(&(sw_states){.field = {sums, sums}, .is_last = true}, &block);
        else if (block.rows * block.pitch <= MOST_ROW_BYTES)
            store_row_sum(sums, block.data, block.rows);
        else sum_long_row(reducer, sums, block.data, block.rows);
        block.data += block.rows * block.pitch;
        left -= block.rows;
    }
}

#define BLOCKS_LOOP(type)                                                                          \
    static void blocks_##type(char *sums, const sw_matrix *matrix, const int64_t *heights,         \
                              ptrdiff_t count) {                                                   \
        sum_blocks(sums, matrix, heights, count, &reducer_##type, store_row_sum_##type,            \
                   add_columns_##type);                                                            \
    }
BLOCKS_LOOP(I64)
BLOCKS_LOOP(F32)
BLOCKS_LOOP(F64)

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
    .blocks = {[SW_I64] = blocks_I64,
               [SW_U64] = blocks_I64,
               [SW_F32] = blocks_F32,
               [SW_F64] = blocks_F64},
    .divide = {[SW_I64] = divide_I64, [SW_F32] = divide_F32, [SW_F64] = divide_F64},
};
