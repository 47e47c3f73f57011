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
    const sw_visitor *visitor;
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

/* The row of pairs that starts at the first item of each operand. It is as yet empty. */
SW_INLINE sw_index_row sw_first_row(const sw_indexing *indexing) {
    const sw_array *indices = &indexing->indices;
    return (sw_index_row){.table = indexing->table.data,
                          .items = indexing->items.data,
                          .indices = indices->data,
                          .table_stride = indexing->indexed.strides[0],
                          .cell_bytes = indexing->items.width,
                          .index_width = indices->width,
                          .limit = sw_plain_limit(indices->type, indexing->indexed.shape[0])};
}
