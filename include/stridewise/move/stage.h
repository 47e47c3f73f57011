/* A stage stands between an operand and an inner loop, so that the loop sees native items of its
 * own type in dense rows. If the operand's memory is like that already, the stage is direct and
 * does nothing. Otherwise each tile goes through a buffer that stays in cache: an input is gathered
 * by a mover and then converted, and an output is converted and then scattered. */
#pragma once

#include "cast_loops.h"
#include "mover.h"

enum {
    SW_STAGE_BYTES = 16 << 10,
    /* A byte swap, and a cast by way of a third type. */
    SW_MAX_CASTS = 3,
};

typedef enum {
    SW_STAGE_IN,       /* the loop reads it, and can take a row that is one repeated item */
    SW_STAGE_DENSE_IN, /* the loop reads it, and needs every item of a row in memory */
    SW_STAGE_OUT,      /* the loop writes it; axes along which it stands still are left out */
} sw_stage_role;

/* What is known of an operand before the first tile. Threads share it. */
typedef struct {
    bool direct;     /* the loop works on the operand's own memory */
    bool repeats;    /* each row is one item, which the loop repeats */
    ptrdiff_t pitch; /* from one row of the operand to the next */

    /* The rest describes the buffer, and is set only if the stage is not direct. An axis along
     * which the operand stands still may take a single item of it. */
    bool has_run, has_rows; /* whether it holds more than one item along these axes of the tile */
    ptrdiff_t cell, full_cols; /* its items for each step of the run, and in a row of a full tile */
    ptrdiff_t loop_width;
    /* The casts, in the order that they run. Cast i turns items of width[i] into width[i + 1]. */
    int casts;
    sw_cast_loop *cast[SW_MAX_CASTS];
    ptrdiff_t width[SW_MAX_CASTS + 1];
    bool moves; /* whether the operand's rows are not dense, so that it needs the mover */
    sw_mover mover;
} sw_stage;

/* One thread's room for one operand. Set `source` to NULL before the first use. */
typedef struct {
    _Alignas(SW_LINE_BYTES) char items[SW_STAGE_BYTES];
    /* The tile that it holds. A broadcast operand often needs the same one again. */
    const char *source;
    ptrdiff_t run, rows;
} sw_stage_buffer;

/* Whether the operand can be used in place by a loop over `type`. */
bool sw_stage_is_direct(const sw_tiling *tiling, int operand, const sw_array *array, sw_type type,
                        sw_stage_role role);

/* Unless the stage is direct, a tile must have at most sw_stage_capacity items of the operand. */
void sw_stage_init(sw_stage *stage, const sw_tiling *tiling, int operand, const sw_array *array,
                   sw_type type, sw_stage_role role);

/* The slow half of sw_stage_read. */
void sw_stage_fill(sw_block *block, const sw_stage *stage, sw_stage_buffer *buffer,
                   const char *data, const sw_tile *tile);

/* Points `block` at the tile of an input that starts at `data`, as the loop is to see it. */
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

/* Carries a tile from `items` to the operand at `data`. It uses `items` as scratch on the way, so
 * there must be room for the tile in the widest type that it passes through. */
void sw_stage_write(const sw_stage *stage, char *items, char *data, const sw_tile *tile);

/* Roughly what the stage adds for each item, which decides only whether to start threads. */
SW_INLINE double sw_stage_nanoseconds(const sw_stage *stage) {
    const double per_cast = 0.05;
    if (stage->direct) return 0;
    return per_cast * stage->casts +
           (stage->moves ? stage->mover.nanoseconds_per_byte * (double)stage->width[0] : 0);
}

/* How many items fit a buffer, in either of these types and in any that a cast passes through. */
SW_INLINE ptrdiff_t sw_stage_capacity(sw_type stored, sw_type type) {
    ptrdiff_t width = sw_max(sw_width(stored), sw_width(type));
    if (stored != type && (sw_is_half(stored) || sw_is_half(type)))
        width = sw_max(width, sw_is_float(stored) && sw_is_float(type) ? 4 : 2 * width);
    return width >= 8 ? SW_STAGE_BYTES / 8 : width == 4 ? SW_STAGE_BYTES / 4 : SW_STAGE_BYTES / 2;
}
