/* The map executor runs elementwise loops over broadcast operands of any layout and type, on all
 * threads. It knows operands by position alone; each client gives the positions its own names. */
#pragma once

#include "stridewise/layout/plan.h"

/* What a loop sees of one tile: blocks of `rows` by `cols` native items. */
typedef struct {
    sw_block out;
    sw_block in[SW_MAX_OPERANDS]; /* by position; only those of the inputs are set */
    ptrdiff_t rows, cols;
    bool stream; /* whether `out` is better written with stores that bypass the cache */
    /* A block to prefetch, `ahead_bytes` beyond the place that the loop has reached, or NULL. */
    const sw_block *ahead;
    ptrdiff_t ahead_bytes;
    void *context;
} sw_blocks;

typedef void sw_map_loop(const sw_blocks *blocks);

/* An operand with a loop is an output, which that loop writes. One without is an input. A loop with
 * no array only looks at the inputs, and a position with neither is unused. */
typedef struct {
    const sw_array *array;
    sw_type type; /* as the loops read or write it, whatever the array holds */
    sw_map_loop *loop;
} sw_operand;

typedef struct {
    sw_operand operand[SW_MAX_OPERANDS];
    void *context; /* passed on to the loops */
    /* Roughly what all the loops together take, which decides only how many threads work. */
    double nanoseconds_per_item;
} sw_map_call;

/* Starts a call with an output and one input. An initializer does the same, but GCC then clears the
 * struct with a string instruction, which takes a tenth of the time of a tiny call. */
SW_INLINE void sw_map_call_init(sw_map_call *call, sw_operand output, sw_operand input) {
    call->operand[0] = output;
    call->operand[1] = input;
    for (int o = 2; o < SW_MAX_OPERANDS; o++) {
        call->operand[o].array = NULL;
        call->operand[o].loop = NULL;
    }
    call->context = NULL;
    call->nanoseconds_per_item = 0;
}

/* Visits the items in the memory order of the first array, which should be an output. An output
 * overlaps an input item for item, or not at all. */
void sw_map(const sw_map_call *call);

/* As sw_copy, for numeric arrays that differ in type or byte order. */
void sw_map_convert(const sw_array *dst, const sw_array *src);
