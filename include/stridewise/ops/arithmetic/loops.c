#include "loops.h"

#include <stdatomic.h>

#include "stridewise/simd/floats.h"
#include "stridewise/simd/lanes.h"

enum {
    /* Powers are taken this many vectors at a time, which keeps the CPU's pipelines full. */
    POWER_GROUP = 32,
    /* The ragged ends of streamed rows are asked for this many rows ahead. */
    PREFETCHED_ENDS = 8,
    /* Beside a dearer operation, the work around a row is too little to matter. */
    MOST_PLAIN_COST = 2,
    /* A shorter row loses more by planning its prefetches than it gains by them. */
    LEAST_PREFETCHED_ROW_BYTES = 1024,
    LINE_VECTORS = SW_LINE_BYTES / SW_VECTOR_BYTES,
};

#define COST(name, traits, dx, dy, cost) cost,
static const int costs[] = {SW_OPERATIONS(COST)};

/* What a loop computes. Every field is a constant, so each loop compiles to its own operation. */
typedef struct {
    int operation, traits;
    sw_part part;
    int reads;      /* the positions of its inputs, as bits */
    sw_type stored; /* the type of the items in memory */
} loop_kind;

/* One row of a tile. Offsets count bytes from its start. */
typedef struct {
    char *out;
    const char *in[SW_MAX_OPERANDS];
    /* All ones for a dense input. An input that repeats one item is read from a cache line of
     * copies of it, at offsets that this masks to zero, so one loop serves both kinds. */
    ptrdiff_t offset_mask[SW_MAX_OPERANDS];
    ptrdiff_t bytes;
    ptrdiff_t head; /* the bytes before the output's first aligned vector, or 0 if not aligning */
    ptrdiff_t stream_from, streamed_bytes; /* the part that is stored past the cache */
    const char *ahead;                     /* what to prefetch, or NULL */
    ptrdiff_t ahead_offset;
} row_walk;

SW_INLINE bool has_plain_rows(const sw_blocks *blocks, sw_type stored) {
    const ptrdiff_t bytes = blocks->cols * sw_width(stored);
    const bool streams =
        blocks->stream && sw_rows_stream(blocks->out.data, blocks->out.pitch, bytes);
    const bool prefetches = blocks->ahead && bytes >= LEAST_PREFETCHED_ROW_BYTES;
    return bytes >= sw_stored_bytes(stored) && !streams && !prefetches;
}

/* Only whole cache lines are streamed, and none that the store of a ragged end touches. */
SW_INLINE void plan_streaming(row_walk *walk, ptrdiff_t pitch) {
    const ptrdiff_t skew = (ptrdiff_t)((uintptr_t)walk->out % SW_LINE_BYTES);
    const ptrdiff_t head_bytes = walk->head ? SW_VECTOR_BYTES : 0;
    const ptrdiff_t tail_bytes = (walk->bytes - walk->head) % SW_VECTOR_BYTES ? SW_VECTOR_BYTES : 0;
    walk->stream_from = sw_round_up(skew + head_bytes, SW_LINE_BYTES) - skew;
    walk->streamed_bytes = (walk->bytes - tail_bytes - walk->stream_from) & -SW_LINE_BYTES;
    if (walk->streamed_bytes < walk->bytes)
        sw_prefetch_range(walk->out, PREFETCHED_ENDS * pitch - SW_VECTOR_BYTES, 2 * SW_LINE_BYTES);
}

/* `copies` is room for the lines of the inputs that repeat. */
SW_INLINE row_walk start_row(const sw_blocks *blocks, ptrdiff_t r, loop_kind kind,
                             u8v copies[][LINE_VECTORS]) {
    const ptrdiff_t width = sw_width(kind.stored), pitch = blocks->out.pitch;
    row_walk walk = {.out = blocks->out.data + r * pitch, .bytes = blocks->cols * width};
    SW_UNROLL
    for (int o = SW_X; o <= SW_GRAD; o++) {
        if (!(kind.reads >> o & 1)) continue;
        const sw_block *block = &blocks->in[o];
        walk.in[o] = block->data + r * block->pitch;
        walk.offset_mask[o] = block->repeats ? 0 : -1;
        if (!block->repeats) continue;
        const u8v repeated = sw_splat(walk.in[o], width);
        for (int v = 0; v < LINE_VECTORS; v++) copies[o][v] = repeated;
        walk.in[o] = (const char *)copies[o];
    }
    if (blocks->ahead) {
        walk.ahead = blocks->ahead->data;
        walk.ahead_offset = r * blocks->ahead->pitch + blocks->ahead_bytes;
    }
    const ptrdiff_t head = sw_bytes_to_boundary(walk.out);
    if (sw_is_half(kind.stored) || walk.bytes < SW_LEAST_ALIGNED_BYTES || head % width) return walk;
    walk.head = head;
    if (blocks->stream && sw_rows_stream(walk.out, pitch, walk.bytes)) plan_streaming(&walk, pitch);
    return walk;
}

SW_INLINE const char *input_at(const row_walk *walk, int operand, ptrdiff_t offset) {
    return walk->in[operand] + (offset & walk->offset_mask[operand]);
}

SW_INLINE void store_at(const row_walk *walk, ptrdiff_t offset, u8v lanes, sw_type stored) {
    const bool streams = (size_t)(offset - walk->stream_from) < (size_t)walk->streamed_bytes;
    sw_store_as(walk->out + offset, lanes, stored, streams);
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
