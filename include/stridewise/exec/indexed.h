/* The executor for work that goes through indices: gathers, scatters and histograms.
 *
 * It pairs each of the `items` with the place in the `table` that its index names, and hands the
 * pairs to a loop in batches. Along a lane axis the table moves too, so two lanes never meet. Along
 * any other axis only the indices say where an item goes, and items may collide. */
#pragma once

#include "stridewise/move/index_loops.h"

typedef struct {
    /* These three broadcast against one another. The table lacks the indexed axis. */
    sw_array table, indices, items;
    /* The axis that indices count along. Several axes are counted through in C order, and then the
     * table has no others. Only the shape and the strides matter. */
    sw_array indexed;
    sw_index_mode mode;
} sw_indexing;

typedef struct {
    const sw_indexing *indexing;
    sw_index_loop *loop;
    /* The loop's type for items that it reads. With SW_OPAQUE it sees them as they are stored. */
    sw_type item_type;
    /* For writes: an item that fills the whole table first, or NULL. */
    const sw_array *filler;
    /* For writes: of items that collide, any may be the one that stays. */
    bool any_order;
} sw_indexed_call;

/* For a loop that reads the table and writes the items. After SW_BAD_INDEX some may be written. */
sw_status sw_read_by_index(const sw_indexed_call *call);

/* For a loop that writes the table. The items that collide at a place reach it in C order, on any
 * number of threads. After SW_BAD_INDEX some may have. */
sw_status sw_write_by_index(const sw_indexed_call *call);

/* Whether an array is one dense row of at `most` so many native items of `type`. A loop goes over
 * that in less time than it takes to plan a walk. */
SW_INLINE bool sw_is_one_batch(const sw_array *array, sw_type type, ptrdiff_t most) {
    return array->rank == 1 && array->shape[0] <= most && array->type == type && !array->swapped &&
           array->strides[0] == array->width;
}

/* The lowest and the highest of some indices, read as int64. There is at least one. */
void sw_index_bounds(int64_t bounds[2], const sw_array *indices);
