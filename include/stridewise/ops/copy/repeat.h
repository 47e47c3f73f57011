/* `repeat` with a count for each item, and its gradient. */
#pragma once

#include "stridewise/exec/scan.h"

/* The counts of the items along an axis, and where their copies start. Another thread may change
 * the counts at any time, so whatever is worked out from them is clamped. */
typedef struct {
    const int64_t *counts;
    sw_tally tally; /* its total is the length of the repeated axis */
} sw_repeats;

/* Whatever this returns, sw_tally_free may follow on `tally`. */
sw_status sw_repeats_init(sw_repeats *repeats, const int64_t *counts, ptrdiff_t items);

/* Repeats the items of `width` bytes in each of `rows` dense rows. */
void sw_repeat(char *dst, const char *src, ptrdiff_t rows, ptrdiff_t width,
               const sw_repeats *repeats);

/* The reverse, which sums the copies of each item. The arrays are dense and not empty, of a
 * sw_sum_type, and an item is `inner` numbers. */
sw_status sw_sum_copies(char *dst, const char *src, sw_type type, ptrdiff_t rows, ptrdiff_t inner,
                        const sw_repeats *repeats);
