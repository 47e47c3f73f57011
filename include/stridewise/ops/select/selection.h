/* Finds the keys that a sort would put at some ranks of a dense row, without sorting the row.
 *
 * Which ranks are wanted may depend on how many items are NaN, and only a pass over the row tells.
 * So there are two steps: sw_read_row, with the ranks of a row that has no NaN, and sw_place_ranks,
 * with the true ones. If another thread changes the items meanwhile, keys are still keys. */
#pragma once

#include <stdatomic.h>

#include "loops.h"
#include "stridewise/exec/rows.h"

/* Each bracket costs a pass over the row's keys. With more, a quickselect of them all is
 * quicker. */
enum { SW_MOST_BRACKETS = 12 };

typedef struct {
    const ptrdiff_t *rank; /* ascending; a rank may repeat */
    ptrdiff_t count;
} sw_ranks;

/* The keys of a row from `low` to `high`. Those equal to either end are only counted, since a row
 * may have any number of them, and those in between are kept in `keys` while there is room. */
typedef struct {
    int64_t low, high;
    char *keys;
    ptrdiff_t room;
    _Atomic ptrdiff_t below, at_low, between, at_high;
} sw_bracket;

typedef struct {
    /* Set by sw_selection_init. The caller moves `items` on to each further row. */
    const char *items;
    ptrdiff_t count;
    const sw_coding *coding;
    int team;
    char *scratch;
    ptrdiff_t scratch_bytes;
    /* Set by sw_read_row. */
    sw_nans nans;
    int brackets;
    sw_bracket bracket[SW_MOST_BRACKETS];
    void *allocated;
} sw_selection;

/* Starts on the first row of a batch, whose scratch begins with `scratch_bytes` for the
 * selection. */
void sw_selection_init(sw_selection *row, const sw_batch *batch, ptrdiff_t count,
                       const sw_coding *coding, ptrdiff_t scratch_bytes);

/* The scratch for a row of `count` items and this many ranks. */
ptrdiff_t sw_selection_bytes(ptrdiff_t count, ptrdiff_t ranks, const sw_coding *coding);

/* Roughly what one thread takes for the row. */
double sw_selection_nanoseconds(ptrdiff_t count, const sw_coding *coding);

/* `skips_nans` says that the true ranks will be these, scaled down to the items that are not NaN.
 * Whatever it returns, sw_end_selection must follow. */
sw_status sw_read_row(sw_selection *row, sw_ranks ranks, bool skips_nans);

sw_status sw_place_ranks(sw_selection *row, sw_ranks ranks);

/* `rank` is one of those that were placed, or that of the last item if it is NaN. */
int64_t sw_key_at_rank(const sw_selection *row, ptrdiff_t rank);

void sw_end_selection(sw_selection *row);
