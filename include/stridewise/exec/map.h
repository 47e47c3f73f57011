/* Runs an elementwise loop over broadcast operands of any layout and type, on all threads. */
#pragma once

#include "stridewise/move/stage.h"

/* Where a loop finds its operands. The second output has a loop of its own, which sees it first. */
enum { SW_NOTHING = -1, SW_OUT, SW_X, SW_Y, SW_GRAD, SW_SECOND_OUT };

typedef struct {
    sw_block block[SW_MAX_OPERANDS];
    ptrdiff_t rows, cols;
    bool stream; /* the output is better written past the cache */
    /* The loop prefetches this operand as it goes, so far beyond the place that it has reached. */
    int ahead;
    ptrdiff_t ahead_bytes;
    void *context;
} sw_blocks;

typedef void sw_map_loop(const sw_blocks *blocks);

typedef struct {
    sw_map_loop *loop, *second_loop;
    void *context;
    int operands;
    const sw_array *array[SW_MAX_OPERANDS]; /* NULL where a loop has no such operand */
    sw_type out_type, in_type;              /* as the loops write and read them */
    double nanoseconds_per_byte;            /* of the loop's output */
} sw_map_call;

void sw_map(const sw_map_call *call);

/* Runs a loop on one tile, whose inputs are in `blocks`, into the operand at `data`. */
SW_INLINE void sw_map_output(sw_map_loop *loop, sw_blocks *blocks, const sw_stage *stage,
                             sw_stage_buffer *buffer, char *data, const sw_tile *tile,
                             bool stream) {
    blocks->block[SW_OUT] = sw_stage_target(stage, buffer, data);
    blocks->stream = stream && stage->direct;
    loop(blocks);
    if (!stage->direct) sw_stage_write(stage, buffer->items, data, tile);
}

/* As sw_copy, for numeric arrays that differ in type or byte order. */
void sw_map_convert(const sw_array *dst, const sw_array *src);
