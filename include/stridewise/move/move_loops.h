/* The inner loops of the copy engine. They know items by width alone. */
#pragma once

#include "stridewise/base/dispatch.h"

typedef struct {
    ptrdiff_t size, dst, src;
} sw_move_axis;

enum {
    SW_MAX_SHUFFLE_STEPS = 96,
    SW_MAX_SHUFFLE_PARTS = 2,
    SW_MAX_HELD_WINDOWS = 4,
    SW_PICK_NOTHING = 0x80
};

/* Fills a dense run of cells. Each of `vectors` vectors picks its bytes from `windows` places in
 * the source; then the pattern repeats, `advance` bytes further on. */
typedef struct {
    int vectors, windows;
    int parts;                          /* of a vector, each with windows of its own */
    ptrdiff_t advance, lowest, highest; /* the last two bound what one period reads */
    sw_extent readable;
    ptrdiff_t offset[SW_MAX_SHUFFLE_STEPS][SW_MAX_SHUFFLE_PARTS];
    _Alignas(SW_LINE_BYTES) uint8_t control[SW_MAX_SHUFFLE_STEPS * SW_LINE_BYTES];
} sw_shuffle;

typedef struct {
    ptrdiff_t width;
    bool stream, prefetch;
    sw_shuffle shuffle;
} sw_move_setup;

/* Moves a matrix of items. axes[0] is the inner axis. */
typedef void sw_move_loop(char *dst, const char *src, const sw_move_axis axes[2],
                          const sw_move_setup *setup);

/* Writes `room` items: `first` copies of the first source item, which is in `column` of its row,
 * and then as many copies of each item as the count of its column says. The last of the `items`
 * fills whatever room is left. */
typedef void sw_repeat_loop(char *dst, ptrdiff_t room, const char *src, ptrdiff_t items,
                            const int64_t *counts, ptrdiff_t columns, ptrdiff_t column,
                            int64_t first, ptrdiff_t width);

struct sw_move_loops {
    int vector_bytes, window_bytes;
    sw_move_loop *items; /* any strides */
    sw_move_loop *rows;  /* the inner axis is dense on both sides */
    sw_move_loop *splat; /* it is dense in dst and stands still in src */
    sw_move_loop
        *steps; /* it is dense in dst, and goes backwards or skips every other item in src */
    sw_move_loop *transpose; /* it is dense in dst, and the outer axis in src, up or down */
    sw_move_loop *shuffle;
    sw_repeat_loop *repeat;
    void (*fence)(void); /* ends a series of streaming stores */
};
SW_DECLARE_LOOPS(move)
