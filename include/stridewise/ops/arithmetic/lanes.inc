/* Template: the loops for lanes of type ITEM, named NAME, which have BITS bits. */

#define OWN(name) SW_JOIN(name, NAME)
#define LANES OWN(lanes)
#define SIGNED SW_PASTE(int, BITS, _t)
#define UNSIGNED SW_PASTE(uint, BITS, _t)
#define SIGNED_LANES OWN(signed_lanes)
#define UNSIGNED_LANES OWN(unsigned_lanes)

typedef SW_VECTOR(ITEM) LANES;
typedef SW_VECTOR(SIGNED) SIGNED_LANES;
typedef SW_VECTOR(UNSIGNED) UNSIGNED_LANES;

#if IS_FLOAT
#include "floats.inc"
#else
#include "integers.inc"
#endif
#include "operations.h"

SW_INLINE LANES OWN(apply)(int operation, sw_part part, const LANES in[SW_MAX_OPERANDS],
                           const OWN(divisor) * fixed) {
#define CASE(name, ...)                                                                            \
    case SW_OPERATION_##name: return OWN(name)(part, in[SW_X], in[SW_Y], in[SW_GRAD], fixed);
    switch (operation) { SW_OPERATIONS(CASE) }
#undef CASE
    __builtin_unreachable();
}

/* Does whole vectors from byte `i` of a row on. */
SW_INLINE void OWN(advance)(const row_walk *walk, ptrdiff_t i, ptrdiff_t vectors, int operation,
                            sw_part part, int reads, sw_type stored, const OWN(divisor) * fixed) {
    const ptrdiff_t step = sw_stored_bytes(stored);
    u8v results[2 * LINE_VECTORS];
    SW_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++) {
        LANES in[SW_MAX_OPERANDS] = {{0}};
        SW_UNROLL
        for (int o = SW_X; o <= SW_GRAD; o++)
            if (reads >> o & 1)
                in[o] = (LANES)sw_load_as(walk->in[o] + (i & walk->moves[o]) + v * step, stored);
        results[v] = (u8v)OWN(apply)(operation, part, in, fixed);
    }
    if (walk->ahead) sw_prefetch(walk->ahead, walk->ahead_offset + i);
    SW_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        sw_store_as(walk->out + i + v * step, results[v], stored, streams_at(walk, i + v * step));
}

/* Lanes beyond a short row hold 1, with which no operation raises a flag. */
SW_INLINE u8v OWN(end)(const row_walk *walk, ptrdiff_t i, ptrdiff_t bytes, int operation,
                       sw_part part, int reads, sw_type stored, const OWN(divisor) * fixed) {
    const u8v ones = stored == SW_F16    ? (u8v)((u16v){0} + 0x3c00)
                     : stored == SW_BF16 ? (u8v)((u16v){0} + 0x3f80)
                                         : (u8v)((LANES){0} + 1);
    LANES in[SW_MAX_OPERANDS] = {{0}};
    SW_UNROLL
    for (int o = SW_X; o <= SW_GRAD; o++)
        if (reads >> o & 1)
            in[o] = (LANES)sw_lanes_from(
                sw_load_part(walk->in[o] + (i & walk->moves[o]), bytes, ones), stored);
    return (u8v)OWN(apply)(operation, part, in, fixed);
}

/* A ragged end is a whole vector that overlaps its neighbour. It is worked out first and stored
 * last, since the output may be an input. */
SW_INLINE void OWN(row)(const row_walk *walk, int operation, sw_part part, int reads,
                        sw_type stored, const OWN(divisor) * fixed) {
    const ptrdiff_t step = sw_stored_bytes(stored), end_bytes = sw_min(step, walk->bytes);
    const ptrdiff_t last = walk->bytes - end_bytes;
    const bool has_tail = (walk->bytes - walk->head) % step;
    u8v ends[2] = {{0}};
    SW_UNROLL_BY(1)
    for (int e = !walk->head; e <= has_tail; e++)
        ends[e] = OWN(end)(walk, e * last, end_bytes, operation, part, reads, stored, fixed);
    ptrdiff_t i = walk->head;
#if IS_FLOAT
    while (operation == SW_OPERATION_power && part == SW_VALUE && i + step <= walk->bytes) {
        const int count = (int)sw_min(POWER_GROUP, (walk->bytes - i) / step);
        LANES group[SW_Y + 1][POWER_GROUP];
        for (int v = 0; v < count; v++)
            for (int o = SW_X; o <= SW_Y; o++)
                group[o][v] =
                    (LANES)sw_load_as(walk->in[o] + ((i + v * step) & walk->moves[o]), stored);
        OWN(raise_group)(group[SW_OUT], group[SW_X], group[SW_Y], count);
        for (int v = 0; v < count; v++, i += step)
            sw_store_as(walk->out + i, (u8v)group[SW_OUT][v], stored, streams_at(walk, i));
    }
#endif
    /* The cheapest operations cost less than a turn of the loop, so take a line a turn. */
    for (; costs[operation] == 1 && i + SW_LINE_BYTES <= walk->bytes; i += SW_LINE_BYTES)
        OWN(advance)(walk, i, SW_LINE_BYTES / step, operation, part, reads, stored, fixed);
    for (; i + step <= walk->bytes; i += step)
        OWN(advance)(walk, i, 1, operation, part, reads, stored, fixed);
    SW_UNROLL_BY(1)
    for (int e = !walk->head; e <= has_tail; e++)
        sw_store_part_as(walk->out + e * last, end_bytes, ends[e], stored);
}

SW_INLINE void OWN(loop)(const sw_blocks *blocks, int operation, int traits, sw_part part,
                         int reads, sw_type stored) {
    const bool may_fix = !IS_FLOAT && traits & SW_DIVIDES && blocks->block[SW_Y].repeats;
    for (ptrdiff_t r = 0; r < blocks->rows; r++) {
        u8v splats[SW_MAX_OPERANDS][LINE_VECTORS];
        const row_walk walk = start_row(blocks, r, reads, stored, splats);
        if (may_fix) {
            OWN(divisor) fixed = OWN(prepare)(((LANES)splats[SW_Y][0])[0]);
            OWN(row)(&walk, operation, part, reads, stored, &fixed);
        } else {
            OWN(row)(&walk, operation, part, reads, stored, NULL);
        }
    }
}

#define DEFINE_LOOP(name, traits, part, reads, stored)                                             \
    static void SW_JOIN(name##_##part, stored)(const sw_blocks *blocks) {                          \
        OWN(loop)(blocks, SW_OPERATION_##name, traits, part, reads, SW_JOIN(SW, stored));          \
    }
#define VALUE_LOOP(name, traits, ...)                                                              \
    DEFINE_LOOP(name, traits, SW_VALUE, 1 << SW_X | 1 << SW_Y, STORED)
#define VALUE_ENTRY(name, traits, ...)                                                             \
    [SW_OPERATION_##name][SW_VALUE] =                                                              \
        IS_FLOAT || !((traits) & (SW_FLOATS_ONLY | IS_SIGNED * SW_SIGN_BLIND))                     \
            ? SW_JOIN(name##_SW_VALUE, STORED)                                                     \
            : NULL,
#define GRADIENT_LOOPS(name, traits, dx, dy, ...)                                                  \
    DEFINE_LOOP(name, traits, SW_DX, dx, NAME) DEFINE_LOOP(name, traits, SW_DY, dy, NAME)
#define GRADIENT_ENTRIES(name, traits, dx, dy, ...)                                                \
    [SW_OPERATION_##name][SW_DX] = dx != SW_NO_GRADIENT ? OWN(name##_SW_DX) : NULL,                \
    [SW_OPERATION_##name][SW_DY] = dy != SW_NO_GRADIENT ? OWN(name##_SW_DY) : NULL,

#define STORED NAME
SW_OPERATIONS(VALUE_LOOP)
#if IS_FLOAT
SW_OPERATIONS(GRADIENT_LOOPS)
static const sw_lane_loops OWN(loops) = {
    .of = {SW_OPERATIONS(VALUE_ENTRY) SW_OPERATIONS(GRADIENT_ENTRIES)}};
#else
static const sw_lane_loops OWN(loops) = {.of = {SW_OPERATIONS(VALUE_ENTRY)}, .screen = OWN(screen)};
#endif
#undef STORED

/* The 16-bit floats are float32 with another load and store. */
#if IS_FLOAT && BITS == 32
#define STORED F16
SW_OPERATIONS(VALUE_LOOP)
static const sw_lane_loops loops_F16 = {.of = {SW_OPERATIONS(VALUE_ENTRY)}};
#undef STORED
#define STORED BF16
SW_OPERATIONS(VALUE_LOOP)
static const sw_lane_loops loops_BF16 = {.of = {SW_OPERATIONS(VALUE_ENTRY)}};
#undef STORED
#endif

#undef NAME
#undef ITEM
#undef BITS
