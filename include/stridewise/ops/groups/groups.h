/* Groups of equal items, in ascending order: what `unique` and `rankdata` are made of. */
#pragma once

#include "ties.h"

typedef struct {
    /* What the caller wants. */
    bool wants_counts;
    bool wants_only_values; /* the records are numbers, and their indices do not matter */
    int64_t *inverse;       /* receives the group of each record, unless it is NULL */
    /* What was found. A table leaves lists, and a sort leaves an order and its ties. */
    ptrdiff_t count;
    int64_t *firsts; /* the index of each group's first record */
    int64_t *counts;
    int64_t *order;
    sw_ties ties;
} sw_groups;

/* Finds the groups, so that the caller can make room for them. `groups` starts out zeroed but for
 * what is wanted, and sw_groups_free must follow. If only values are wanted and no table suits
 * them, the count stays 0. The caller then does best to sort the values and call
 * sw_group_sorted. */
sw_status sw_find_groups(sw_groups *groups, sw_records *records);

/* The same for numbers that lie in order. Their `firsts` will be values, not indices. */
sw_status sw_group_sorted(sw_groups *groups, const sw_records *numbers);

/* Completes the inverse, and writes `firsts` and `counts`. The latter may be NULL, and so may the
 * former after sw_group_sorted. */
void sw_write_groups(const sw_groups *groups, void *firsts, int64_t *counts);

void sw_groups_free(sw_groups *groups);

typedef enum { SW_AVERAGE, SW_LOWEST, SW_HIGHEST, SW_DENSE, SW_ORDINAL } sw_rank_method;

/* Ranks the rows of `items` along `axis`, from 1 up, in float64. NaN and NaT get NaN, and so does
 * the rest of their row unless `omits_nans`. `met_nan` tells whether there were any. */
sw_status sw_rank(const sw_array *ranks, const sw_array *items, int axis, sw_rank_method method,
                  bool omits_nans, int *met_nan);
