/* Cuts a plan into tiles, the unit of work of every inner loop.
 *
 * A tile is a matrix. Its columns are the plan's first `col_axes` axes laid end to end: all of them
 * whole (the cell) but the last, of which it takes a run. Its rows are part of the next axis. So an
 * (N, 3) array has tiles of one long row, and costs no call per three items. */
#pragma once

#include "plan.h"

enum {
    SW_MAX_COL_AXES = 7,
    /* So few items take less time row by row than it takes to prepare a rearrangement. */
    SW_TINY_ITEMS = 256,
};

typedef struct {
    sw_plan plan;
    int col_axes;
    ptrdiff_t cell, run, rows;  /* of a full tile */
    ptrdiff_t count;            /* of tiles */
    int order[SW_MAX_RANK + 2]; /* the axes from the run's on, fastest first */
} sw_tiling;

typedef struct {
    char *data[SW_MAX_OPERANDS];
    ptrdiff_t run, rows, cols;
    ptrdiff_t index[SW_MAX_RANK + 2];
} sw_tile;

/* Cuts as the caller says, but may round a long run or many rows down to a multiple of 64. */
void sw_tiling_cut(sw_tiling *tiling, int col_axes, ptrdiff_t run, ptrdiff_t rows);

/* Cuts into tiles of one row, each with up to `items` items along as many axes as that takes. */
void sw_tiling_cut_into_rows(sw_tiling *tiling, ptrdiff_t items);

/* Cuts for elementwise work on items of `width` bytes, with at most `capacity` of them a tile. */
void sw_tiling_fit(sw_tiling *tiling, ptrdiff_t width, ptrdiff_t capacity);

/* Reorders the walk so that the tiles which share their items of `operand` follow one another, in
 * the order that they had, and returns how many do. The groups go in the memory order of
 * `leader`. */
ptrdiff_t sw_tiling_group_by(sw_tiling *tiling, int operand, int leader);

void sw_tile_seek(sw_tile *tile, const sw_tiling *tiling, ptrdiff_t number);
void sw_tile_next(sw_tile *tile, const sw_tiling *tiling);
