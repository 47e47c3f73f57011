/* Partitions and order statistics. */
#pragma once

#include "stridewise/base/base.h"

/* Partitions the rows of `items` along `axis` at each of `kth`, which ascend and are in range.
 * One of `values` and `indices` is NULL, and the other must not overlap `items`. */
sw_status sw_partition_rows(const sw_array *values, const sw_array *indices, const sw_array *items,
                            int axis, const ptrdiff_t *kth, ptrdiff_t kth_count, bool descending);

/* NumPy's methods. The first five choose an item, and the others may fall between two. */
typedef enum {
    SW_INVERTED_CDF,
    SW_CLOSEST_OBSERVATION,
    SW_LOWER,
    SW_HIGHER,
    SW_NEAREST,
    SW_AVERAGED_INVERTED_CDF,
    SW_INTERPOLATED_INVERTED_CDF,
    SW_HAZEN,
    SW_WEIBULL,
    SW_LINEAR,
    SW_MEDIAN_UNBIASED,
    SW_NORMAL_UNBIASED,
    SW_MIDPOINT,
    SW_MEDIAN, /* as the midpoint, but it takes the mean of the two, which rounds differently */
} sw_quantile_method;

SW_INLINE bool sw_chooses_an_item(sw_quantile_method method) { return method <= SW_NEAREST; }
_Static_assert(SW_NEAREST == 4, "the five methods that choose an item come first");

typedef struct {
    sw_quantile_method method;
    const double *q; /* from 0 to 1 */
    ptrdiff_t count;
    sw_type q_type; /* the float type in which NumPy would work out positions */
    /* That of the items if they are times or the method chooses an item, and else a float type. */
    sw_type result_type;
    bool skips_nans;
} sw_quantile_request;

typedef struct {
    sw_status status;
    bool has_all_nan; /* NaN were to be skipped, and a row had nothing else */
} sw_quantile_outcome;

/* Takes quantiles over the `axes` of `items` whose bits are set. `items` is not empty. `results` is
 * native and aligned. Its first axis counts the quantiles, and the others are the remaining axes of
 * `items`, without those of size 1. */
sw_quantile_outcome sw_quantiles(const sw_array *results, const sw_array *items, uint64_t axes,
                                 const sw_quantile_request *request);
