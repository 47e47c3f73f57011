#include "loops.h"

#include <stdatomic.h>

#include "stridewise/simd/floats.h"
#include "stridewise/simd/lanes.h"

enum {
    /* Powers are taken this many vectors at a time, which keeps the CPU's pipelines full. */
    POWER_GROUP = 32,
    /* The ragged ends of streamed rows are asked for this many rows ahead. */
    PREFETCHED_ENDS = 8,
    LINE_VECTORS = SW_LINE_BYTES / SW_VECTOR_BYTES,
};

#define COST(name, traits, dx, dy, cost) cost,
static const int costs[] = {SW_OPERATIONS(COST)};

/* One row. An operand that repeats is read from a line of copies, at an offset masked to zero. */
typedef struct {
    char *out;
    const char *in[SW_MAX_OPERANDS], *ahead;
    ptrdiff_t moves[SW_MAX_OPERANDS], bytes, head, ahead_offset;
    ptrdiff_t stream_from, streamed_bytes;
} row_walk;

SW_INLINE row_walk start_row(const sw_blocks *blocks, ptrdiff_t r, int reads, sw_type stored,
                             u8v splats[][LINE_VECTORS]) {
    const ptrdiff_t width = sw_width(stored);
    row_walk walk = {.out = blocks->block[SW_OUT].data + r * blocks->block[SW_OUT].pitch,
                     .bytes = blocks->cols * width};
    SW_UNROLL
    for (int o = SW_X; o <= SW_GRAD; o++) {
        if (!(reads >> o & 1)) continue;
        const sw_block *block = &blocks->block[o];
        walk.in[o] = block->data + r * block->pitch;
        walk.moves[o] = block->repeats - 1;
        if (!block->repeats) continue;
        const u8v copies = sw_splat(walk.in[o], width);
        for (int v = 0; v < LINE_VECTORS; v++) splats[o][v] = copies;
        walk.in[o] = (const char *)splats[o];
    }
    if (blocks->ahead != SW_NOTHING) {
        walk.ahead = blocks->block[blocks->ahead].data;
        walk.ahead_offset = r * blocks->block[blocks->ahead].pitch + blocks->ahead_bytes;
    }
    ptrdiff_t head = sw_bytes_to_boundary(walk.out);
    bool aligns = !sw_is_half(stored) && walk.bytes >= SW_LEAST_ALIGNED_BYTES && head % width == 0;
    walk.head = aligns ? head : 0;
    const ptrdiff_t pitch = blocks->block[SW_OUT].pitch;
    if (aligns && blocks->stream && sw_rows_stream(walk.out, pitch, walk.bytes)) {
        /* Only whole lines are streamed, and none that the store of a ragged end touches. */
        const ptrdiff_t skew = (ptrdiff_t)((uintptr_t)walk.out % SW_LINE_BYTES);
        const ptrdiff_t end =
            walk.bytes - ((walk.bytes - head) % SW_VECTOR_BYTES ? SW_VECTOR_BYTES : 0);
        walk.stream_from = sw_round_up(skew + (head ? SW_VECTOR_BYTES : 0), SW_LINE_BYTES) - skew;
        walk.streamed_bytes = (end - walk.stream_from) & -SW_LINE_BYTES;
        if (walk.streamed_bytes < walk.bytes)
            sw_prefetch_range(walk.out, PREFETCHED_ENDS * pitch - SW_VECTOR_BYTES,
                              2 * SW_LINE_BYTES);
    }
    return walk;
}

SW_INLINE bool streams_at(const row_walk *walk, ptrdiff_t i) {
    return (size_t)(i - walk->stream_from) < (size_t)walk->streamed_bytes;
}

#define IS_FLOAT 0
#define IS_SIGNED 0
#define NAME U8
#define ITEM uint8_t
#define BITS 8
#include "lanes.inc"
#define NAME U16
#define ITEM uint16_t
#define BITS 16
#include "lanes.inc"
#define NAME U32
#define ITEM uint32_t
#define BITS 32
#include "lanes.inc"
#define NAME U64
#define ITEM uint64_t
#define BITS 64
#include "lanes.inc"

#undef IS_SIGNED
#define IS_SIGNED 1
#define NAME I8
#define ITEM int8_t
#define BITS 8
#include "lanes.inc"
#define NAME I16
#define ITEM int16_t
#define BITS 16
#include "lanes.inc"
#define NAME I32
#define ITEM int32_t
#define BITS 32
#include "lanes.inc"
#define NAME I64
#define ITEM int64_t
#define BITS 64
#include "lanes.inc"

#undef IS_FLOAT
#define IS_FLOAT 1
#define NAME F32
#define ITEM float
#define BITS 32
#include "lanes.inc"
#define NAME F64
#define ITEM double
#define BITS 64
#include "lanes.inc"

SW_LOOPS_TABLE(arithmetic) = {
    .of_type = {&loops_U8, &loops_I8, &loops_U8, &loops_I16, &loops_U16, &loops_I32, &loops_U32,
                &loops_I64, &loops_U64, &loops_F16, &loops_BF16, &loops_F32, &loops_F64},
};
