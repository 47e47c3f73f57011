/* The sort engine. */
#pragma once

#include "columns.h"

/* Orders the rows of `items` along `axis`, and writes the first of each to `values` and `indices`,
 * as many as those are long. Either may be NULL, and neither may overlap `items`. */
sw_status sw_sort(const sw_array *values, const sw_array *indices, const sw_array *items, int axis,
                  bool descending, bool nans_first);

/* One key of a lexsort. */
typedef struct {
    sw_array array;
    sw_column_kind kind;
    bool descending, nans_first;
    sw_string_reader *read; /* for UTF-8 strings alone */
    void *context;
} sw_key;

/* As sw_sort, by keys of one shape, the most significant first. `indices` is C-contiguous. */
sw_status sw_lexsort(const sw_array *indices, const sw_key *keys, ptrdiff_t key_count, int axis);
