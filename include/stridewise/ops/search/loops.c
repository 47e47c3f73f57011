#include "loops.h"

#include "stridewise/ops/sort/word.h"
#include "stridewise/simd/lanes.h"

#define BITS 32
#include "needles.inc"
#define BITS 64
#include "needles.inc"

SW_LOOPS_TABLE(search) = {.of_width = {[4] = &loops_32, [8] = &loops_64}};
