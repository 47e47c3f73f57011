/* Groups of equal items, in ascending order: what `unique` and `rankdata` are made of. */
#pragma once

#include "ties.h"

typedef struct {
    /* What the caller wants. */
    bool wants_firsts, wants_counts;
    int64_t *inverse; /* receives the group of each record, unless it is NULL */
    /* What was found. The caller frees both arrays with sw_groups_free, after a failure too. */
    ptrdiff_t count;
    int64_t *firsts; /* the index of each group's first record; it is there even if not wanted */
    int64_t *counts;
} sw_groups;

/* Groups the records without sorting them all. Returns false if they have too many different keys
 * for a table to pay, or if there is no memory. */
bool sw_group_by_table(sw_groups *groups, const sw_records *records);

sw_status sw_group_by_sort(sw_groups *groups, const sw_records *records);

void sw_groups_free(sw_groups *groups);

typedef enum { SW_AVERAGE, SW_LOWEST, SW_HIGHEST, SW_DENSE, SW_ORDINAL } sw_rank_method;

/* Ranks the rows of `items` along `axis`, from 1 up, in float64. NaN and NaT get NaN, and so does
 * the rest of their row unless `omits_nans`. `met_nan` tells whether there were any. */
sw_status sw_rank(const sw_array *ranks, const sw_array *items, int axis, sw_rank_method method,
                  bool omits_nans, int *met_nan);
