/* The tiles of a call, with a stage for each operand: the part that map and reduce share. */
#pragma once

#include "map.h"
#include "stridewise/move/stage.h"

/* Threads share this. The plan's operands have the positions that they have in the call. */
typedef struct {
    const sw_map_call *call;
    sw_tiling tiling;
    bool stream; /* whether outputs are written with stores that bypass the cache */
    sw_stage stage[SW_MAX_OPERANDS];
} sw_staged;

/* One thread's place among the tiles, and its buffers. */
typedef struct {
    sw_tile tile;
    sw_blocks blocks;
    sw_stage_buffer buffer[SW_MAX_OPERANDS];
} sw_cursor;

SW_INLINE bool sw_is_input(const sw_operand *operand) { return operand->array && !operand->loop; }

/* Plans the walk, in the memory order of the operand at `leader`. */
void sw_staged_plan(sw_staged *staged, const sw_map_call *call, int leader);

/* The most items that a tile may have, if the operands from `first` on are to fit their buffers. */
ptrdiff_t sw_staged_capacity(const sw_staged *staged, int first);

/* Once the tiles are cut, prepares the stages of the operands from `first` on. Inputs get
 * `input_role`. Returns roughly how many nanoseconds one thread would take over all the tiles. */
double sw_staged_prepare(sw_staged *staged, int first, sw_stage_role input_role);

/* Puts a new cursor on the tile with this number. */
void sw_cursor_start(sw_cursor *cursor, const sw_staged *staged, ptrdiff_t number);

/* Ends a thread's work, so that other threads see what it has streamed. */
SW_INLINE void sw_cursor_stop(const sw_staged *staged) {
    if (staged->stream) sw_move_loops()->fence();
}

/* Points the cursor's blocks at its tile of each input from `first` on. */
SW_INLINE void sw_cursor_read(sw_cursor *cursor, const sw_staged *staged, int first) {
    const sw_operand *operand = staged->call->operand;
    sw_blocks *blocks = &cursor->blocks;
    blocks->rows = cursor->tile.rows;
    blocks->cols = cursor->tile.cols;
    for (int o = first; o < staged->tiling.plan.operands; o++) {
        if (!sw_is_input(&operand[o])) continue;
        /* An array that is passed twice in a row, as in x * x, is converted only once. */
        if (o > first && operand[o].array == operand[o - 1].array &&
            operand[o].type == operand[o - 1].type && !operand[o - 1].loop)
            blocks->in[o] = blocks->in[o - 1];
        else
            sw_stage_read(&blocks->in[o], &staged->stage[o], &cursor->buffer[o],
                          cursor->tile.data[o], &cursor->tile);
    }
}

/* Runs the loop of each operand from `first` on, and stores what it computes. */
SW_INLINE void sw_cursor_write(sw_cursor *cursor, const sw_staged *staged, int first) {
    sw_blocks *blocks = &cursor->blocks;
    for (int o = first; o < staged->tiling.plan.operands; o++) {
        const sw_operand *operand = &staged->call->operand[o];
        const sw_stage *stage = &staged->stage[o];
        if (!operand->loop) continue;
        if (operand->array) {
            blocks->out = sw_stage_target(stage, &cursor->buffer[o], cursor->tile.data[o]);
            blocks->stream = staged->stream && stage->direct;
        }
        operand->loop(blocks);
        if (operand->array && !stage->direct)
            sw_stage_write(stage, blocks->out.data, cursor->tile.data[o], &cursor->tile);
    }
}
