/* Running totals along an axis of an array, in any layout.
 *
 * The axis is cut into blocks, as in scan.h, at points that depend on the shape alone. So a loop
 * may round as it goes, and still give the same bits on any number of threads. */
#pragma once

#include "stridewise/base/base.h"

enum {
    /* A loop may take rows in groups of a size that divides one of these. A tile ends within a
     * group only at the end of the axis. The second applies to tiles that are `along`. */
    SW_SCAN_ROW_GROUP = 8,
    SW_SCAN_ITEM_GROUP = 64,
};

/* Matrices of native items, which a loop runs down. Their rows are dense. */
typedef struct {
    char *data;
    ptrdiff_t pitch, matrix_pitch;
} sw_scan_operand;

/* A running total of some columns is two dense rows of items, which only the loops interpret. */
typedef struct {
    sw_scan_operand dst, src; /* without dst, only `total` is wanted */
    ptrdiff_t matrices, rows, cols;
    bool is_along; /* each matrix is one dense column */
    /* The running total of the block so far, which the loop updates. It has no value yet if the
     * tile `starts` a block. It is NULL if no later tile needs it, as with several matrices. */
    char *total;
    bool starts;
    const char *offset; /* the running total of all earlier blocks, or NULL if there are none */
    bool stream;        /* dst should bypass the cache, and its rows start on lines */
} sw_scan_tile;

typedef struct {
    void (*run)(const sw_scan_tile *tile);
    /* Turns a block's `total` into the next block's offset, given its own `offset`, or NULL. */
    void (*advance)(char *total, const char *offset, ptrdiff_t cols);
} sw_scanner;

/* The loops see items as `type`. On their way in they pass through `entry_type`. `out` has the
 * shape of `in`, and is either `in` itself or apart from it. */
sw_status sw_scan_axis(const sw_array *out, const sw_array *in, int axis, sw_type entry_type,
                       sw_type type, const sw_scanner *scanner);
