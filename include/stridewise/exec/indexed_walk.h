/* The part of the indexed executor that runs on one thread: from a plan to batches of pairs. */
#pragma once

#include "indexed.h"
#include "stridewise/layout/tiling.h"

/* The operands of a plan. The first one only sets the order of the axes. */
enum { SW_WALK_ORDER, SW_WALK_TABLE, SW_WALK_ITEMS, SW_WALK_INDICES, SW_WALK_OPERANDS };

enum {
    /* Each batch prefetches the places of the next. */
    SW_BATCH_PAIRS = SW_LINES_AHEAD,
    /* Items that need converting pass through buffers of this many. */
    SW_CONVERTED_ITEMS = 2048,
};

typedef struct {
    _Alignas(SW_LINE_BYTES) ptrdiff_t at[SW_BATCH_PAIRS + SW_SPARE_OFFSETS];
} sw_offsets;

/* What is the same for every tile. Threads may share it. */
typedef struct {
    const sw_indexed_call *call;
    sw_tiling tiling;
    sw_index_rule rule;
    ptrdiff_t owners;
    bool has_cells; /* the plan's first axis lies within a cell */
    bool converts, stream;
    bool prefetches_places, looks_ahead;
    /* If the walk sweeps through the table, the bytes that a tile covers on average, and how far
     * beyond a tile's start to prefetch. Otherwise zeros. */
    ptrdiff_t swept_bytes, sweep_lead;
    /* Where an operand's cells lie within a tile. This is NULL for dense items or indices, and for
     * a table that stands still. */
    const ptrdiff_t *pattern[SW_WALK_OPERANDS];
    sw_offsets patterns[SW_WALK_OPERANDS];
} sw_walk;

/* One thread's place in a walk. */
typedef struct {
    const sw_walk *walk;
    sw_tile tile;
    ptrdiff_t tiles_left;
    bool started, bad_index;
    /* The latest `places` came from these indices, and need not be worked out again. Those before
     * them are kept too, since a batch runs only when the next one is known. */
    const char *located;
    ptrdiff_t located_count;
    int latest;
    sw_offsets places[2], indices;
    _Alignas(SW_LINE_BYTES) int64_t stored[SW_CONVERTED_ITEMS], converted[SW_CONVERTED_ITEMS];
} sw_pair_cursor;

/* Plans a walk in the memory order of `order`, which has the shape of the whole walk. */
void sw_walk_plan(sw_plan *plan, const sw_indexing *indexing, const sw_array *order);

/* The items in a cell of this plan. */
ptrdiff_t sw_walk_cell(const sw_plan *plan, const sw_indexing *indexing);

/* Roughly how long one thread takes over the plan. */
double sw_walk_nanoseconds(const sw_plan *plan, const sw_indexing *indexing);

/* Cuts `walk->tiling.plan`, which the caller has filled in and which is not empty, into tiles. Each
 * thread that walks them will keep about one pair in `owners`. */
void sw_walk_init(sw_walk *walk, const sw_indexed_call *call, ptrdiff_t owners);

void sw_pair_cursor_init(sw_pair_cursor *cursor, const sw_walk *walk, ptrdiff_t begin,
                         ptrdiff_t end);

/* Moves to the next tile and fills in the batch's pairs and cells. False at the end, and at a bad
 * index. */
bool sw_pair_cursor_next(sw_pair_cursor *cursor, sw_index_batch *batch);

/* Points the batch at items of the loop's type, if the stored ones are not. */
void sw_pair_cursor_convert(sw_pair_cursor *cursor, sw_index_batch *batch);

/* Runs the call's loop on some tiles: on all their pairs, or only on those that are `owned`.
 * Returns false at a bad index. */
bool sw_walk_tiles(const sw_walk *walk, ptrdiff_t begin, ptrdiff_t end, const sw_ownership *owned);

/* indexed_partition.c. Writes a plan's pairs by first sorting them among the threads that own their
 * places. Returns false, having written nothing, if that would not pay or there is no memory. */
bool sw_write_partitioned(const sw_indexed_call *call, const sw_plan *plan, int team, int shift,
                          sw_status *status);
