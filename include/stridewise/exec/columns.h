/* Hands many short rows to a kernel side by side, as the columns of a matrix, so that each lane of
 * a vector can work on a row of its own. A stack of images already lies like that. */
#pragma once

#include "stridewise/base/base.h"

/* Line i holds item i of each column. Lines are dense and native, but need not be aligned. */
typedef struct {
    const char *items;
    char *results, *scratch;
    ptrdiff_t item_pitch, result_pitch; /* in bytes */
    ptrdiff_t columns;
} sw_column_batch;

typedef struct {
    /* The first axes of `items`, as many as `column_axes`, make up a column, in no set order.
     * The first axis of `results` has a column's results. The other axes of the two match. */
    const sw_array *items, *results;
    int column_axes;
    ptrdiff_t most_columns, scratch_bytes; /* of a batch */
    double nanoseconds_per_column;
    void (*kernel)(const sw_column_batch *batch, void *context);
    void *context;
} sw_column_call;

/* The pitch for a buffer of lines of so many bytes. An odd number of cache lines spreads a column
 * over all the sets of the cache. */
SW_INLINE ptrdiff_t sw_column_pitch(ptrdiff_t bytes) {
    return sw_round_up(bytes, SW_LINE_BYTES) | SW_LINE_BYTES;
}

/* Neither array is empty, and `results` is native and aligned. */
sw_status sw_for_columns(const sw_column_call *call);
