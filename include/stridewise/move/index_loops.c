#include "index_loops.h"

#include "move_loops.h"
#include "stridewise/simd/lanes.h"

_Static_assert(sizeof(ptrdiff_t) == sizeof(int64_t), "Offsets share the lanes of 64-bit indices.");

enum { LANES = SW_VECTOR_BYTES / sizeof(int64_t) };

SW_INLINE int64_t index_at(const char *indices, ptrdiff_t i) {
    int64_t index;
    memcpy(&index, indices + i * (ptrdiff_t)sizeof index, sizeof index);
    return index;
}

/* The compiler may repeat an ordinary load rather than keep its value, but not a volatile one. */
SW_INLINE i64v load_once(const char *indices) {
    typedef int64_t unaligned __attribute__((vector_size(SW_VECTOR_BYTES), aligned(1)));
    return *(const volatile unaligned *)indices;
}

static void clip(ptrdiff_t *restrict positions, const char *indices, ptrdiff_t count,
                 sw_index_rule rule) {
    const ptrdiff_t last = rule.length - 1, if_negative = rule.is_unsigned ? last : 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t index = index_at(indices, i);
        positions[i] = index < 0 ? if_negative : sw_min(index, last);
    }
}

/* Most indices that wrap are within one turn of the axis, and need no division. */
static void wrap(ptrdiff_t *restrict positions, const char *indices, ptrdiff_t count,
                 sw_index_rule rule) {
    const ptrdiff_t length = rule.length, if_negative = rule.is_unsigned ? 0 : length;
    int64_t outside = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t index = index_at(indices, i);
        positions[i] = index + (index < 0 ? if_negative : index >= length ? -length : 0);
        outside |= positions[i] | (length - 1 - positions[i]);
    }
    if (outside >= 0) return;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t rest = rule.is_unsigned ? (int64_t)((uint64_t)positions[i] % (uint64_t)length)
                                              : positions[i] % length;
        positions[i] = rest < 0 ? rest + length : rest;
    }
}

/* Stores a vector of places. The sign bit of a lane of the result says that its index is bad. */
SW_INLINE i64v locate_lanes(ptrdiff_t *places, i64v indices, const ptrdiff_t *bases, ptrdiff_t i,
                            ptrdiff_t if_negative, sw_index_rule rule, bool is_narrow) {
    const i64v positions = indices + (indices >> 63 & if_negative);
    const i64v offsets =
        is_narrow ? (i64v)sw_multiply_halves((u64v)positions, (u64v){0} + (uint64_t)rule.stride)
                  : positions * rule.stride;
    sw_store(places + i, (u8v)(bases ? offsets + (i64v)sw_load(bases + i) : offsets));
    return positions | (rule.length - 1 - positions);
}

static bool locate(ptrdiff_t *places, const char *indices, const ptrdiff_t *bases, ptrdiff_t count,
                   const sw_index_rule *given) {
    const sw_index_rule rule = *given;
    if (!rule.length) return false;
    if (rule.mode == SW_INDEX_WRAP || rule.mode == SW_INDEX_CLIP) {
        (rule.mode == SW_INDEX_WRAP ? wrap : clip)(places, indices, count, rule);
        indices = (const char *)places;
    }
    const bool from_end = rule.mode == SW_INDEX_FROM_END && !rule.is_unsigned;
    const ptrdiff_t if_negative = from_end ? rule.length : 0;
    i64v outside = {0};
    ptrdiff_t i = 0;
    /* Factors of 32 bits are several times quicker to multiply. */
    const bool is_narrow = (uint64_t)(rule.length | rule.stride) <= UINT32_MAX;
    for (; i + LANES <= count; i += LANES, indices += SW_VECTOR_BYTES)
        outside |= locate_lanes(places, load_once(indices), bases, i, if_negative, rule, is_narrow);
    if (i < count) {
        const u8v rest = sw_load_part(indices, (count - i) * (ptrdiff_t)sizeof(int64_t), (u8v){0});
        outside |= locate_lanes(places, load_once((const char *)&rest), bases, i, if_negative, rule,
                                false);
    }
    return !SW_ANY(outside >> 63);
}

static ptrdiff_t keep_owned(ptrdiff_t *places, ptrdiff_t *item_offsets, const sw_index_batch *batch,
                            sw_ownership owned) {
    const sw_pairs pairs = batch->pairs;
    const ptrdiff_t cell_bytes = batch->cell_bytes;
    const uint32_t span = owned.last - owned.first;
    ptrdiff_t i = 0, kept = 0;
    i64v dense = (i64v)sw_iota(sizeof(int64_t)) * cell_bytes;
    for (; SW_CAN_SEPARATE(8) && i + LANES <= pairs.count; i += LANES) {
        const u64v own = (u64v)sw_load(pairs.places + i);
        const u64v hash = sw_multiply_halves(own >> owned.shift, (u64v){0} + SW_BLOCK_HASH);
        const uint32_t foreign =
            sw_above((u8v)((hash - owned.first) & UINT32_MAX), (u8v)((u64v){0} + span), 8);
        const u8v items = pairs.item_offsets ? sw_load(pairs.item_offsets + i) : (u8v)dense;
        sw_store(places + kept, sw_separate((u8v)own, foreign, 8));
        sw_store(item_offsets + kept, sw_separate(items, foreign, 8));
        kept += LANES - __builtin_popcount(foreign);
        dense += LANES * cell_bytes;
    }
    for (; i < pairs.count; i++) {
        places[kept] = pairs.places[i];
        item_offsets[kept] = pairs.item_offsets ? pairs.item_offsets[i] : i * cell_bytes;
        kept += sw_hash_of_place(pairs.places[i], owned.shift) - owned.first <= span;
    }
    return kept;
}

static void find_owners(uint16_t *owners, const ptrdiff_t *places, ptrdiff_t count, int shift,
                        ptrdiff_t ranges) {
    for (ptrdiff_t i = 0; i < count; i++)
        owners[i] = (uint16_t)((sw_hash_of_place(places[i], shift) >> 16) * (uint32_t)ranges >> 16);
}

/* A cell of `size` bytes is one move, and one up to twice as long is two, which may overlap. A cell
 * that is streamed, or longer than two lines, has a `size` of 0. The first kind has a `setup` for
 * the mover's loop for rows. */
typedef struct {
    bool puts;
    ptrdiff_t size;
    const sw_move_setup *setup;
} visit_kind;

SW_INLINE void visit(char *place, char *item, ptrdiff_t bytes, visit_kind kind) {
    char *dst = kind.puts ? place : item;
    const char *src = kind.puts ? item : place;
    if (kind.setup)
        sw_move_loops()->rows(dst, src, (sw_move_axis[]){{bytes, 1, 1}, {.size = 1}}, kind.setup);
    else if (!kind.size || __builtin_constant_p(bytes)) memcpy(dst, src, (size_t)bytes);
    else sw_copy_ends(dst, src, bytes, kind.size);
}

#include "pairs.inc"

SW_INLINE void move_words(const sw_index_batch *batch, bool puts, ptrdiff_t width) {
    visit_pairs(batch, true, width, (visit_kind){puts, width, NULL});
}

SW_INLINE void move_cells(const sw_index_batch *batch, bool puts) {
    const ptrdiff_t bytes = batch->cell_bytes;
    const bool streams = batch->stream && sw_rows_stream(batch->pairs.items, 0, bytes);
    if (sw_is_word(bytes)) SW_WITH_WIDTH(bytes, move_words, batch, puts);
    else if (bytes < 4) visit_pairs(batch, true, bytes, (visit_kind){puts, 2, NULL});
    else if (bytes < 8) visit_pairs(batch, true, bytes, (visit_kind){puts, 4, NULL});
    else if (bytes < 16) visit_pairs(batch, true, bytes, (visit_kind){puts, 8, NULL});
    else if (bytes <= MOST_SHORT_BYTES)
        visit_pairs(batch, true, bytes, (visit_kind){puts, 16, NULL});
    else if (!streams && bytes <= 64)
        visit_pairs(batch, false, bytes, (visit_kind){puts, 32, NULL});
    else if (!streams && bytes <= 128)
        visit_pairs(batch, false, bytes, (visit_kind){puts, 64, NULL});
    else if (!streams) visit_pairs(batch, false, bytes, (visit_kind){puts, 0, NULL});
    else {
        sw_move_setup setup;
        setup.width = 1;
        setup.stream = true;
        visit_pairs(batch, false, bytes, (visit_kind){puts, 0, &setup});
    }
}

static void gather(const sw_index_batch *batch) { move_cells(batch, false); }
static void put(const sw_index_batch *batch) { move_cells(batch, true); }

SW_INLINE ptrdiff_t move_row(const sw_index_row *row, bool puts, ptrdiff_t width) {
    return visit_row(*row, width, width, (visit_kind){puts, width, NULL});
}

static ptrdiff_t gather_row(const sw_index_row *row) {
    return sw_is_word(row->cell_bytes) ? SW_WITH_WIDTH(row->cell_bytes, move_row, row, false) : 0;
}

static ptrdiff_t put_row(const sw_index_row *row) {
    return sw_is_word(row->cell_bytes) ? SW_WITH_WIDTH(row->cell_bytes, move_row, row, true) : 0;
}

SW_LOOPS_TABLE(index) = {locate, keep_owned, find_owners, {gather, gather_row}, {put, put_row}};
