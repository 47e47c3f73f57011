/* A reducer tells the reduce executor what to compute. It keeps a state for each result, such as a
 * sum and its rounding error, and works on many states at once. It has four steps:
 *
 *   init        A state of depth 0 has no items yet, and its memory holds rubbish. The next two
 *               steps then start from the identity in registers, which saves a pass over memory.
 *   accumulate  Adds items to states, down the columns of a matrix or along its rows.
 *   combine     Adds states to states.
 *   finish      Turns states into
 * results. */
#pragma once

#include "stridewise/base/base.h"

enum { SW_MAX_FIELDS = 4 };

/* A row of states. Each field is a dense array of its own, so that it loads as vectors. */
typedef struct {
    char *field[SW_MAX_FIELDS];
    ptrdiff_t depth; /* how many items each state holds, before the step that is given it */
    bool is_last;    /* no step will add to these again, so scratch fields need not be stored */
    void *context;   /* the caller's own, from sw_reduce */
} sw_states;

/* Dense rows of items. For a reducer that asks for them in order, the items of one result are
 * numbered from 0, and those in row r have the number `first + r * step`. */
typedef struct {
    const char *data;
    ptrdiff_t pitch, rows, cols;
    ptrdiff_t first, step;
} sw_matrix;

/* Rows of states, `pitch` states apart, all of one depth. Each row has numbered its own items from
 * 0, so the numbers of row r are too low by `first + r * step`. */
typedef struct {
    const sw_states *states;
    ptrdiff_t pitch, rows, cols;
    ptrdiff_t first, step;
} sw_state_matrix;

typedef struct {
    sw_type item_type, result_type;
    /* The width of each field, or 0. `combine` and `finish` read only the first `kept_fields` of
     * another state; the rest are scratch, such as the rounding error of a sum. */
    uint8_t field_width[SW_MAX_FIELDS], kept_fields;

    /* Adds column c to state c. */
    void (*accumulate_columns)(const sw_states *states, const sw_matrix *items);
    /* Makes state r from row r alone, whose items are numbered from 0. */
    void (*accumulate_rows)(const sw_states *states, const sw_matrix *items);
    /* Adds column c of `others` to state c. */
    void (*combine)(const sw_states *states, const sw_state_matrix *others);
    /* NULL if the first field is the result already. */
    void (*finish)(char *results, const sw_states *states, ptrdiff_t count);

    /* How many columns fill a vector of 64 bytes. This and the next two decide the order in which
     * items are combined, so a reducer that rounds must give the same for every instruction set. */
    int lanes;
    /* So many rows repay loading and storing the states of their columns. At most 32. */
    int tile_rows;
    /* A shorter row is quicker to transpose than to reduce across the lanes of a vector. */
    int least_row_items;
    /* Whether rows of any length will do, and where they are split changes no result. */
    bool takes_long_rows;
    bool needs_order; /* the items must be numbered in C order over the reduced axes */
    double nanoseconds_per_item;
} sw_reducer;
