/* The reductions. */
#pragma once

#include "extreme.h"
#include "stridewise/exec/runs.h"
#include "sum.h"
#include "variance.h"

/* The reverse of sw_repeat_runs, for dense arrays of a sw_sum_type, in which each
 * repeated item is `inner` numbers. */
void sw_sum_runs(char *dst, const char *src, sw_type type, ptrdiff_t rows, ptrdiff_t inner,
                 const sw_runs *runs);
