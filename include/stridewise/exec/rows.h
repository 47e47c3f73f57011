/* Hands the rows of arrays, along any axis and in any layout, to a kernel in dense batches. */
#pragma once

#include "stridewise/base/base.h"

enum {
    SW_BATCH_OPERANDS = 3,
    /* Short rows come about this many items at a time, which fit the first level of cache. */
    SW_BATCH_ITEMS = 4096,
    /* Scratch may take this much an item, and each thread so much more, however few its items. */
    SW_SCRATCH_BYTES_PER_ITEM = 8,
    SW_FREE_BYTES = 2 << 20,
};

typedef struct {
    const sw_array *array; /* NULL with a pitch is room for the kernel alone */
    sw_type type;          /* as the kernel sees it */
    ptrdiff_t pitch;       /* items from row to row in a batch; 0 if there is no such operand */
    bool written;
} sw_batch_operand;

typedef struct {
    char *data[SW_BATCH_OPERANDS], *scratch;
    ptrdiff_t rows, buffer_bytes;
    ptrdiff_t first_row; /* counted in the order in which the first operand lies in memory */
    int team;            /* the threads that the kernel may use on each row */
} sw_batch;

typedef struct {
    sw_batch_operand operand[SW_BATCH_OPERANDS];
    int axis;
    ptrdiff_t scratch_bytes;
    ptrdiff_t least_shared; /* a row of fewer items is left to one thread */
    double nanoseconds_per_row;
    void (*kernel)(const sw_batch *batch, void *context);
    void *context;
} sw_batch_call;

/* The first operand is an array. All memory is allocated before anything is written. */
sw_status sw_for_batches(const sw_batch_call *call);
