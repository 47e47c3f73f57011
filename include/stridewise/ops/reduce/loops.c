#include "loops.h"

#include "stridewise/simd/floats.h"
#include "stridewise/simd/lanes.h"

#define STORED F16
#define ITEM float
#include "sums.inc"
#define STORED BF16
#define ITEM float
#include "sums.inc"
#define STORED F32
#define ITEM float
#include "sums.inc"
#define STORED F64
#define ITEM double
#include "sums.inc"
#define STORED I64
#define ITEM int64_t
#include "sums.inc"

SW_LOOPS_TABLE(reduce) = {
    .of_type = {[SW_F16] = &loops_F16,
                [SW_BF16] = &loops_BF16,
                [SW_F32] = &loops_F32,
                [SW_F64] = &loops_F64,
                [SW_I64] = &loops_I64,
                [SW_U64] = &loops_I64},
};
