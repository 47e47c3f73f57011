/* Template: every arithmetic loop for one type of lane. ITEM is its C type, BITS its size, and NAME
 * its sw_type without the prefix. OWN(row) gives a function its name for this type, such as
 * row_F32. */

#define OWN(name) SW_JOIN(name, NAME)
#define LANES OWN(lanes)
#define SIGNED SW_PASTE(int, BITS, _t)
#define UNSIGNED SW_PASTE(uint, BITS, _t)
#define SIGNED_LANES OWN(signed_lanes)
#define UNSIGNED_LANES OWN(unsigned_lanes)

typedef SW_VECTOR(ITEM) LANES;
typedef SW_VECTOR(SIGNED) SIGNED_LANES;
typedef SW_VECTOR(UNSIGNED) UNSIGNED_LANES;

/* x86 cannot multiply bytes. Compilers unpack them, but masking odd and even ones is quicker. */
SW_INLINE LANES OWN(product)(LANES x, LANES y) {
#if BITS == 8 && defined X86
    const u16v a = (u16v)x, b = (u16v)y;
    return (LANES)((a * b & 0xff) | (a >> 8) * (b & 0xff00));
#else
    return x * y;
#endif
}

#if IS_FLOAT
#include "floats.inc"
#else
#include "integers.inc"
#endif
#include "operations.h"

/* One vector of results from one vector of each input. `fixed` is NULL, or else an integer y that
 * is the same in every lane, prepared for quick division. */
SW_INLINE LANES OWN(apply)(loop_kind kind, const LANES in[SW_MAX_OPERANDS],
                           const OWN(divisor) * fixed) {
#define CASE(name, ...)                                                                            \
    case SW_OPERATION_##name: return OWN(name)(kind.part, in[SW_X], in[SW_Y], in[SW_GRAD], fixed);
    switch (kind.operation) { SW_OPERATIONS(CASE) }
#undef CASE
    __builtin_unreachable();
}

/* The results of the whole vector that starts `skip` bytes after `offset`, within one cache
 * line. */
SW_INLINE u8v OWN(compute)(const row_walk *walk, ptrdiff_t offset, ptrdiff_t skip, loop_kind kind,
                           const OWN(divisor) * fixed) {
    LANES in[SW_MAX_OPERANDS] = {{0}};
    SW_UNROLL
    for (int o = SW_X; o <= SW_GRAD; o++)
        if (kind.reads >> o & 1)
            in[o] = (LANES)sw_load_as(input_at(walk, o, offset) + skip, kind.stored);
    return (u8v)OWN(apply)(kind, in, fixed);
}

/* Computes and stores whole vectors, at most a cache line of them, from `offset` on. */
SW_INLINE void OWN(store_vectors)(const row_walk *walk, ptrdiff_t offset, ptrdiff_t vectors,
                                  loop_kind kind, const OWN(divisor) * fixed) {
    const ptrdiff_t step = sw_stored_bytes(kind.stored);
    u8v results[2 * LINE_VECTORS];
    SW_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        results[v] = OWN(compute)(walk, offset, v * step, kind, fixed);
    if (walk->ahead) sw_prefetch(walk->ahead, walk->ahead_offset + offset);
    SW_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        store_at(walk, offset + v * step, results[v], kind.stored);
}

/* Computes the vector for `bytes` bytes at one end of a row. If the row is shorter than a vector,
 * the lanes beyond it hold 1, with which no operation raises a flag. */
SW_INLINE u8v OWN(compute_end)(const row_walk *walk, ptrdiff_t offset, ptrdiff_t bytes,
                               loop_kind kind, const OWN(divisor) * fixed) {
    const u8v ones = kind.stored == SW_F16    ? (u8v)((u16v){0} + 0x3c00)
                     : kind.stored == SW_BF16 ? (u8v)((u16v){0} + 0x3f80)
                                              : (u8v)((LANES){0} + 1);
    LANES in[SW_MAX_OPERANDS] = {{0}};
    SW_UNROLL
    for (int o = SW_X; o <= SW_GRAD; o++)
        if (kind.reads >> o & 1)
            in[o] = (LANES)sw_lanes_from(sw_load_part(input_at(walk, o, offset), bytes, ones),
                                         kind.stored);
    return (u8v)OWN(apply)(kind, in, fixed);
}

#if IS_FLOAT
/* Does all the whole vectors of a row of powers, a group at a time. Returns where they end. */
SW_INLINE ptrdiff_t OWN(store_powers)(const row_walk *walk, sw_type stored) {
    const ptrdiff_t step = sw_stored_bytes(stored);
    ptrdiff_t offset = walk->head;
    while (offset + step <= walk->bytes) {
        const int count = (int)sw_min(POWER_GROUP, (walk->bytes - offset) / step);
        LANES group[SW_Y + 1][POWER_GROUP];
        for (int v = 0; v < count; v++)
            for (int o = SW_X; o <= SW_Y; o++)
                group[o][v] = (LANES)sw_load_as(input_at(walk, o, offset + v * step), stored);
        OWN(raise_group)(group[SW_OUT], group[SW_X], group[SW_Y], count);
        for (int v = 0; v < count; v++, offset += step)
            store_at(walk, offset, (u8v)group[SW_OUT][v], stored);
    }
    return offset;
}
#endif

/* The middle of a row is whole vectors. A ragged head or tail is one more vector, which overlaps
 * its neighbour. Those are computed first and stored last, since the output may be an input too. */
SW_INLINE void OWN(row)(const row_walk *walk, loop_kind kind, const OWN(divisor) * fixed) {
    enum { HEAD, TAIL };
    const ptrdiff_t step = sw_stored_bytes(kind.stored), end_bytes = sw_min(step, walk->bytes);
    const ptrdiff_t tail_offset = walk->bytes - end_bytes;
    const int first_end = walk->head ? HEAD : TAIL;
    const int last_end = (walk->bytes - walk->head) % step ? TAIL : HEAD;
    /* A loop over the ends keeps the code of the operation from being compiled twice more. */
    u8v ends[2] = {{0}};
    SW_UNROLL_BY(1)
    for (int end = first_end; end <= last_end; end++)
        ends[end] = OWN(compute_end)(walk, end * tail_offset, end_bytes, kind, fixed);

    ptrdiff_t offset = walk->head;
#if IS_FLOAT
    if (kind.operation == SW_OPERATION_power && kind.part == SW_VALUE)
        offset = OWN(store_powers)(walk, kind.stored);
#endif
    /* The cheapest operations cost less than a turn of the loop, so they take a line a turn. */
    if (costs[kind.operation] == 1)
        for (; offset + SW_LINE_BYTES <= walk->bytes; offset += SW_LINE_BYTES)
            OWN(store_vectors)(walk, offset, SW_LINE_BYTES / step, kind, fixed);
    for (; offset + step <= walk->bytes; offset += step)
        OWN(store_vectors)(walk, offset, 1, kind, fixed);

    SW_UNROLL_BY(1)
    for (int end = first_end; end <= last_end; end++)
        sw_store_part_as(walk->out + end * tail_offset, end_bytes, ends[end], kind.stored);
}

/* As `row`, for rows of at least a vector that are neither streamed nor prefetched. Deciding on
 * those, and on which ends are ragged, takes longer than a cheap operation does. */
SW_INLINE void OWN(plain_rows)(sw_blocks blocks, loop_kind kind) {
    const ptrdiff_t step = sw_stored_bytes(kind.stored);
    blocks.stream = false;
    blocks.ahead = NULL;
    for (ptrdiff_t r = 0; r < blocks.rows; r++) {
        u8v copies[SW_MAX_OPERANDS][LINE_VECTORS];
        const row_walk walk = start_row(&blocks, r, kind, copies);
        const ptrdiff_t tail_offset = walk.bytes - step;
        const u8v head = OWN(compute)(&walk, 0, 0, kind, NULL);
        const u8v tail = OWN(compute)(&walk, tail_offset, 0, kind, NULL);
        ptrdiff_t offset = walk.head ? walk.head : step;
        for (; offset + SW_LINE_BYTES - step < tail_offset; offset += SW_LINE_BYTES)
            OWN(store_vectors)(&walk, offset, SW_LINE_BYTES / step, kind, NULL);
        SW_UNROLL_BY(1)
        for (; step < SW_LINE_BYTES && offset < tail_offset; offset += step)
            OWN(store_vectors)(&walk, offset, 1, kind, NULL);
        store_at(&walk, 0, head, kind.stored);
        store_at(&walk, tail_offset, tail, kind.stored);
    }
}

SW_INLINE void OWN(loop)(const sw_blocks *blocks, loop_kind kind) {
    if (costs[kind.operation] <= MOST_PLAIN_COST && has_plain_rows(blocks, kind.stored)) {
        OWN(plain_rows)(*blocks, kind);
        return;
    }
    const bool has_one_divisor = !IS_FLOAT && kind.traits & SW_DIVIDES && blocks->in[SW_Y].repeats;
    for (ptrdiff_t r = 0; r < blocks->rows; r++) {
        u8v copies[SW_MAX_OPERANDS][LINE_VECTORS];
        const row_walk walk = start_row(blocks, r, kind, copies);
        if (has_one_divisor) {
            const OWN(divisor) fixed = OWN(prepare)(((LANES)copies[SW_Y][0])[0]);
            OWN(row)(&walk, kind, &fixed);
        } else {
            OWN(row)(&walk, kind, NULL);
        }
    }
}

/* The rest makes a function of `loop` for each operation and part, and a table of them. The
 * compiler drops those that the table leaves out. */
#define DEFINE_LOOP(name, traits, part, reads, stored)                                             \
    static void SW_JOIN(name##_##part, stored)(const sw_blocks *blocks) {                          \
        OWN(loop)(blocks,                                                                          \
                  (loop_kind){SW_OPERATION_##name, traits, part, reads, SW_JOIN(SW, stored)});     \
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
