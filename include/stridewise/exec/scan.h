/* The executor for running totals.
 *
 * Each item depends on all before it, so the items are cut into blocks. A first pass finds the
 * total of each block, on all threads. Adding those up gives each block its offset, which is the
 * total of the blocks before it. A second pass then finishes the blocks, again on all threads. */
#pragma once

#include "stridewise/base/base.h"

/* A scan of counts whose offsets are kept, so that the caller can allocate between the passes. */
typedef struct {
    ptrdiff_t items, block_items, blocks, total;
    ptrdiff_t *offsets; /* one for each block, and then the total */
} sw_tally;

/* Counts something in the items [begin, end), which are one block. To fail the tally, it returns
 * the negative of an sw_status. */
typedef ptrdiff_t sw_count_block(void *context, ptrdiff_t begin, ptrdiff_t end);

/* `offset` is the sum of the counts before this block, and `count` is its own. */
typedef void sw_finish_block(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t offset,
                             ptrdiff_t count);

/* The first pass, which would take one thread about `nanoseconds`. Returns SW_TOO_LARGE if the
 * total overflows. Whatever it returns, sw_tally_free may follow. */
sw_status sw_tally_init(sw_tally *tally, ptrdiff_t items, ptrdiff_t block_items, double nanoseconds,
                        sw_count_block *count, void *context);

/* The second pass. */
void sw_tally_finish(const sw_tally *tally, double nanoseconds, sw_finish_block *finish,
                     void *context);

/* The block in which the running total passes `position`, which is below the total. */
ptrdiff_t sw_tally_find(const sw_tally *tally, ptrdiff_t position);

void sw_tally_free(sw_tally *tally);
