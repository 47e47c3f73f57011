/* Groups of equal items, in ascending order: what `unique` and `rankdata` are made of. */
#pragma once

#include "ties.h"

typedef struct {
    /* What the caller wants. */
    bool wants_counts;
    bool wants_only_values; /* the records are numbers, and their indices do not matter */
    int64_t *inverse;       /* receives the group of each record, unless it is NULL */
    /* What was found. */
    ptrdiff_t count;
    int64_t *firsts; /* the index of each group's first record */
    int64_t *counts;
} sw_groups;

/* If only values are wanted and no table suits them, it leaves `firsts`
 * NULL: the caller then does best to sort the values and use sw_ties. sw_groups_free must follow.
 */
sw_status sw_find_groups(sw_groups *groups, sw_records *records);

void sw_groups_free(sw_groups *groups);

typedef enum { SW_AVERAGE, SW_LOWEST, SW_HIGHEST, SW_DENSE, SW_ORDINAL } sw_rank_method;

/* Ranks the rows of `items` along `axis`, from 1 up, in float64. NaN and NaT get NaN, and so does
 * the rest of their row unless `omits_nans`. `met_nan` tells whether there were any. */
sw_status sw_rank(const sw_array *ranks, const sw_array *items, int axis, sw_rank_method method,
                  bool omits_nans, int *met_nan);
