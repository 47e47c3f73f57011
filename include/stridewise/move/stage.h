/* Stages stand between an operand and an inner loop. The loop sees a block of native items of its
 * own type: the operand's memory where that will do, and otherwise a buffer that stays in cache. */
#pragma once

#include "cast_loops.h"
#include "mover.h"

enum { SW_STAGE_BYTES = 16 << 10 };

typedef enum {
    SW_STAGE_IN,       /* the loop reads it, and takes rows of one repeated item */
    SW_STAGE_DENSE_IN, /* the loop reads it, and needs dense rows */
    SW_STAGE_OUT,      /* the loop writes it; axes along which it stands still are left out */
} sw_stage_role;

/* What is known of an operand before the first tile. Threads share it. */
typedef struct {
    bool direct, repeats, moves;
    bool has_run, has_rows; /* whether the buffer holds more than one item along these axes */
    ptrdiff_t cell, full_cols, pitch, loop_width;
    /* The conversions from the source on, and the item width before and after each. */
    int steps;
    sw_cast_loop *step[3];
    ptrdiff_t width[4];
    sw_mover mover;
} sw_stage;

/* One thread's room for one operand. Set `source` to NULL before the first use. */
typedef struct {
    _Alignas(SW_LINE_BYTES) char items[SW_STAGE_BYTES];
    const char *source;
    ptrdiff_t run, rows;
} sw_stage_buffer;

/* Whether the operand can be used in place by a loop over `type`. */
bool sw_stage_is_direct(const sw_tiling *tiling, int operand, const sw_array *array, sw_type type,
                        sw_stage_role role);

/* A tile of a stage that is not direct must fit the buffer, in either type and any between. */
void sw_stage_init(sw_stage *stage, const sw_tiling *tiling, int operand, const sw_array *array,
                   sw_type type, sw_stage_role role);

void sw_stage_fill(sw_block *block, const sw_stage *stage, sw_stage_buffer *buffer,
                   const char *data, const sw_tile *tile);

SW_INLINE void sw_stage_read(sw_block *block, const sw_stage *stage, sw_stage_buffer *buffer,
                             char *data, const sw_tile *tile) {
    if (stage->direct) *block = (sw_block){data, stage->pitch, stage->repeats};
    else sw_stage_fill(block, stage, buffer, data, tile);
}

/* Where the loop is to write. Unless the stage is direct, sw_stage_write must follow. */
SW_INLINE sw_block sw_stage_target(const sw_stage *stage, sw_stage_buffer *buffer, char *data) {
    if (stage->direct) return (sw_block){data, stage->pitch, false};
    return (sw_block){buffer->items, stage->full_cols * stage->loop_width, false};
}

/* Carries a tile's items to the operand, and spoils them. */
void sw_stage_write(const sw_stage *stage, char *items, char *data, const sw_tile *tile);

/* Roughly what the stage adds for each item, which decides only whether to start threads. */
SW_INLINE double sw_stage_nanoseconds(const sw_stage *stage) {
    const double per_step = 0.05;
    if (stage->direct) return 0;
    return per_step * stage->steps +
           (stage->moves ? stage->mover.nanoseconds_per_byte * (double)stage->width[0] : 0);
}

/* How many items of these two types a staged tile may hold. */
SW_INLINE ptrdiff_t sw_stage_capacity(sw_type stored, sw_type type) {
    ptrdiff_t width = sw_max(sw_width(stored), sw_width(type));
    if (stored != type && (sw_is_half(stored) || sw_is_half(type)))
        width = sw_max(width, sw_is_float(stored) && sw_is_float(type) ? 4 : 2 * width);
    return width >= 8 ? SW_STAGE_BYTES / 8 : width == 4 ? SW_STAGE_BYTES / 4 : SW_STAGE_BYTES / 2;
}
