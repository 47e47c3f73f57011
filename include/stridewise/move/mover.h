/* Moves tiles of one layout to another. The inner loop is chosen once, for all tiles. */
#pragma once

#include "move_loops.h"
#include "stridewise/layout/tiling.h"

/* A tile's axes, innermost first: those of the cell, then the run, then the rows. */
typedef struct {
    int rank;
    sw_move_axis axis[SW_MAX_COL_AXES + 1];
} sw_box;

typedef struct {
    sw_move_loop *loop;
    sw_box box; /* reordered: the loop takes the first two axes */
    int run_axis, row_axis;
    double nanoseconds_per_byte;
    sw_move_setup setup;
} sw_mover;

/* The box of a full tile, moved from operand `src` of the plan to operand `dst`. */
void sw_box_of(sw_box *box, const sw_tiling *tiling, int dst, int src);

/* `items` is how many will be moved in all, which tells whether a loop repays its preparation.
 * A shuffle reads whole vectors around the items, but never outside `readable`. With an empty
 * `readable`, no byte but those of the items is read. */
void sw_mover_init(sw_mover *mover, const sw_box *box, ptrdiff_t width, ptrdiff_t items,
                   sw_extent readable, bool stream);

/* Moves a matrix too small to repay a mover. */
void sw_move_few(char *dst, const char *src, const sw_move_axis axes[2], ptrdiff_t width);

/* Moves one tile, which may have a shorter run or fewer rows than the box. */
void sw_move(const sw_mover *mover, char *dst, const char *src, ptrdiff_t run, ptrdiff_t rows);
