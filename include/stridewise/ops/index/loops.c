#include "loops.h"

#include "stridewise/simd/floats.h"

/* A loop over so few items, such as a point's coordinates, spends its time on starting. */
enum { FEW = 4 };

/* With items of type SW_OPAQUE, each counts as one. */
typedef struct {
    sw_type table, items;
    bool has_few; /* a cell has from 2 to FEW items */
} visit_kind;

#define ADD_AS(sum_type, item_type)                                                                \
    do {                                                                                           \
        sum_type sum_;                                                                             \
        item_type item_;                                                                           \
        memcpy(&sum_, place, sizeof sum_);                                                         \
        memcpy(&item_, item, sizeof item_);                                                        \
        sum_ = (sum_type)(sum_ + item_);                                                           \
        memcpy(place, &sum_, sizeof sum_);                                                         \
    } while (0)

SW_INLINE void add_one(char *restrict place, const char *restrict item, visit_kind kind) {
    const uint64_t one = 1;
    if (kind.items == SW_OPAQUE) item = (const char *)&one;
    switch (kind.table) {
    case SW_BOOL: *place = (*place | *item) != 0; break;
    case SW_U8: ADD_AS(uint8_t, uint8_t); break;
    case SW_U16: ADD_AS(uint16_t, uint16_t); break;
    case SW_U32: ADD_AS(uint32_t, uint32_t); break;
    case SW_U64: ADD_AS(uint64_t, uint64_t); break;
    case SW_F64:
        if (kind.items == SW_F32) ADD_AS(double, float);
        else ADD_AS(double, double);
        break;
    default:
        if (kind.items == SW_F64) ADD_AS(float, double);
        else ADD_AS(float, float);
    }
}

SW_INLINE f32v load_floats(const char *src, ptrdiff_t count, sw_type type) {
    u8v stored = {0};
    if (__builtin_constant_p(count)) memcpy(&stored, src, (size_t)(count * sw_width(type)));
    else stored = sw_load_part(src, count * sw_width(type), stored);
    return (f32v)sw_lanes_from(stored, type);
}

/* Adds up to a vector of items to 16-bit floats. */
SW_INLINE void add_to_halves(char *place, const char *item, ptrdiff_t count, visit_kind kind) {
    const f32v sums = load_floats(place, count, kind.table) + load_floats(item, count, kind.items);
    const u16h halves = sw_to_half(sums, kind.table);
    if (__builtin_constant_p(count)) memcpy(place, &halves, (size_t)count * sizeof halves[0]);
    else sw_store_part_as(place, count * sw_width(kind.table), (u8v)sums, kind.table);
}

SW_INLINE ptrdiff_t item_width(visit_kind kind) {
    return kind.items == SW_OPAQUE ? 1 : sw_width(kind.items);
}

SW_INLINE void visit(char *restrict place, char *restrict item, ptrdiff_t bytes, visit_kind kind) {
    enum { LANES = SW_VECTOR_BYTES / sizeof(float) };
    const ptrdiff_t width = sw_width(kind.table), step = item_width(kind), count = bytes / step;
    ptrdiff_t i = 0;
    if (kind.has_few) {
        SW_UNROLL
        for (; i < FEW; i++)
            if (i < 2 || i * step < bytes) add_one(place + i * width, item + i * step, kind);
        return;
    }
    if (!sw_is_half(kind.table)) {
        for (; i < count; i++) add_one(place + i * width, item + i * step, kind);
        return;
    }
    for (; i + LANES <= count; i += LANES)
        add_to_halves(place + i * width, item + i * step, LANES, kind);
    if (i < count) add_to_halves(place + i * width, item + i * step, count - i, kind);
}

#include "stridewise/move/pairs.inc"

SW_INLINE void add_cells(const sw_index_batch *batch, visit_kind kind) {
    const ptrdiff_t bytes = batch->cell_bytes, width = item_width(kind);
    if (bytes == width) visit_pairs(batch, true, width, kind);
    else if (kind.table >= SW_U32 && !sw_is_half(kind.table) && bytes <= FEW * width)
        visit_pairs(batch, true, bytes, (visit_kind){kind.table, kind.items, .has_few = true});
    else visit_pairs(batch, false, bytes, kind);
}

SW_INLINE ptrdiff_t add_row(const sw_index_row *row, visit_kind kind) {
    if (row->cell_bytes != item_width(kind)) return 0;
    return visit_row(*row, sw_width(kind.table), item_width(kind), kind);
}

/* clang-format off */
#define PAIRS(X) \
    X(BOOL, BOOL) X(U8, U8) X(U16, U16) X(U32, U32) X(U64, U64) \
    X(F16, F16) X(F16, F32) X(BF16, BF16) X(BF16, F32) X(F32, F32) X(F32, F64) \
    X(F64, F32) X(F64, F64)
/* clang-format on */

#define LOOP(table, items)                                                                         \
    static void add_##items##_to_##table(const sw_index_batch *batch) {                            \
        add_cells(batch, (visit_kind){SW_##table, SW_##items, false});                             \
    }                                                                                              \
    static ptrdiff_t add_row_of_##items##_to_##table(const sw_index_row *row) {                    \
        return add_row(row, (visit_kind){SW_##table, SW_##items, false});                          \
    }
PAIRS(LOOP)

static void count(const sw_index_batch *batch) {
    visit_pairs_as(batch, (pair_format){true, true, 1}, (visit_kind){SW_U64, SW_OPAQUE, false});
}

static ptrdiff_t count_row(const sw_index_row *given) {
    sw_index_row row = *given;
    row.item_stride = 1; /* the items are never read, so they may as well be dense */
    return visit_row(row, sizeof(int64_t), 1, (visit_kind){SW_U64, SW_OPAQUE, false});
}

#define ENTRY(table, items)                                                                        \
    [SW_##table][SW_##items] = {add_##items##_to_##table, add_row_of_##items##_to_##table},
SW_LOOPS_TABLE(add_at) = {{PAIRS(ENTRY)}, {count, count_row}};
