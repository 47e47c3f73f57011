/* A cumulative sum must be accurate at any length, and must never fall while the items are not
 * negative, since people search in it. Vectors make the second hard: two neighbouring sums that are
 * added up in different orders round differently, and the later one may come out lower.
 *
 * So every result is worked out as  offset + (total + local).  `local` is the sum within a small
 * group of items, `total` that of the block's earlier groups, and `offset` that of earlier blocks.
 *
 * - Within a group, each sum is an earlier sum plus something that is not negative. Rounding keeps
 *   order, so these never fall.
 * - A total or an offset is a pair: the last result, exactly as it was rounded, and what rounding
 *   took from it. It is applied as  rounded + (error + x).  With x = 0 that gives `rounded` again,
 *   so a group starts no lower than the one before it ended. And since the error is carried along,
 *   it does not grow with the length.
 *
 * Groups have the same size on every instruction set, so the bits are the same too. */
#include "loops.h"

#include "stridewise/simd/lanes.h"

enum {
    /* A group along a dense column. It is long enough to hide the latency of updating the total. */
    GROUP_BYTES = 256,
    GROUP_VECTORS = GROUP_BYTES / SW_VECTOR_BYTES,
    GROUP_LEVELS = __builtin_ctz(GROUP_VECTORS),
    /* The ragged vectors of so short a column take longer than its items do one by one. */
    MOST_SHORT_ITEMS = 20,
};
_Static_assert(SW_SCAN_ITEM_GROUP * sizeof(float) % GROUP_BYTES == 0, "Tiles hold whole groups.");

#define TYPE F32
#define ITEM float
#include "prefix_sums.inc"

#define TYPE F64
#define ITEM double
#include "prefix_sums.inc"

#define TYPE I64
#define ITEM int64_t
#include "prefix_sums.inc"

SW_LOOPS_TABLE(cumsum) = {{
    [SW_F32] = {run_F32, advance_F32},
    [SW_F64] = {run_F64, advance_F64},
    [SW_I64] = {run_I64, advance_I64},
}};
