#include "loops.h"

#include "stridewise/ops/sort/word.h"
#include "stridewise/simd/lanes.h"

enum {
    /* So many nodes stay in the nearest cache, and prefetching them would only take time. */
    CACHED_NODES = 512,
    /* Keys are asked for this many needles before they are compared. */
    AHEAD = 32,
};

#define BITS 32
#include "needles.inc"
#define BITS 64
#include "needles.inc"

SW_LOOPS_TABLE(search) = {.of_width = {[4] = &loops_32, [8] = &loops_64}};
