/* Runs of given lengths laid end to end: the layout that `repeat` makes from one count an item.
 * Another thread may change the lengths at any time, so their users clamp them. */
#pragma once

#include "stridewise/base/base.h"

enum { SW_RUNS_PER_MARK = 1024 };

typedef struct {
    const int64_t *lengths;
    ptrdiff_t count, total;
    ptrdiff_t *marks; /* where every SW_RUNS_PER_MARK-th run starts, then the total */
} sw_runs;

/* Whatever this returns, sw_runs_free may follow. */
sw_status sw_runs_init(sw_runs *runs, const int64_t *lengths, ptrdiff_t count);
void sw_runs_free(sw_runs *runs);

/* The run that holds `position`; `left` receives how much of it lies from there on. */
ptrdiff_t sw_runs_find(const sw_runs *runs, ptrdiff_t position, ptrdiff_t *left);
