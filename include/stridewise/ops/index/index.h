/* Moving items by index. An sw_indexing says which item goes with which place of a table. */
#pragma once

#include "stridewise/exec/indexed.h"

/* These two fill in all of an indexing but its `items`, which are left with no axes. */

/* As in take_along_axis: `indices` has an axis for each of the array's. */
void sw_index_along(sw_indexing *indexing, const sw_array *array, int axis, const sw_array *indices,
                    sw_index_mode mode);

/* As in take: the axes of `indices` replace `axis`. With SW_ALL_AXES they replace all, and indices
 * count through the array in C order. That goes for sw_index_along too. */
void sw_index_across(sw_indexing *indexing, const sw_array *array, int axis,
                     const sw_array *indices, sw_index_mode mode);

enum { SW_ALL_AXES = -1 };

/* The highest of some indices when they are read as unsigned, so that a negative one is higher than
 * any other. There is at least one. */
sw_status sw_highest_index(uint64_t *highest, const sw_array *indices);

/* SW_BAD_INDEX unless the table has a place for every index. */
sw_status sw_check_indices(const sw_indexing *indexing);

/* Copies places to items. After SW_BAD_INDEX some items may have been written. */
sw_status sw_gather(const sw_indexing *indexing);

/* Copies items to places. The last of those that collide wins. After SW_BAD_INDEX none has been
 * written, unless another thread changed the indices. */
sw_status sw_scatter(const sw_indexing *indexing);

/* The same into a new table, whose other places become zero. It may be spoilt by a bad index. */
sw_status sw_scatter_into_zeros(const sw_indexing *indexing);

/* Whether sw_add_at has a loop for these types. */
bool sw_can_add_at(sw_type table, sw_type items);

/* Adds items to their places, in a native table. The order of the additions depends on the shapes
 * alone. Bad indices are treated as in sw_scatter. */
sw_status sw_add_at(const sw_indexing *indexing);

/* Sets each of the dense `bins` to the sum of the `weights` whose index names it, as float64, or
 * without weights to the number of such indices, as int64. */
sw_status sw_bincount(const sw_array *bins, const sw_array *indices, const sw_array *weights);
