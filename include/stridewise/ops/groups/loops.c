#include "loops.h"

#include "stridewise/simd/compress.h"

/* So few of 64 marks are listed sooner one by one than with vectors. */
enum { MOST_LISTED_SINGLY = 8 };

static ptrdiff_t mark_steps(uint8_t *restrict marks, const int64_t *keys, ptrdiff_t count) {
    uint32_t marked = 0;
    for (ptrdiff_t i = 0; i < count; i++) marked += marks[i] |= keys[i + 1] != keys[i];
    return marked;
}

/* The product gathers the lowest bit of each byte in its top byte. */
SW_INLINE uint8_t eight_marks(const uint8_t *marks) {
    uint64_t bytes;
    memcpy(&bytes, marks, sizeof bytes);
    return bytes * 0x0102040810204080 >> 56;
}

static ptrdiff_t list_marks(int64_t *places, const uint8_t *marks, ptrdiff_t begin, ptrdiff_t end) {
    ptrdiff_t listed = 0;
    for (; begin + 64 <= end; begin += 64) {
        uint64_t bits = 0;
        SW_UNROLL
        for (int k = 0; k < 64; k += 8) bits |= (uint64_t)eight_marks(marks + begin + k) << k;
        if (__builtin_popcountll(bits) <= MOST_LISTED_SINGLY) {
            for (; bits; bits &= bits - 1) places[listed++] = begin + __builtin_ctzll(bits);
            continue;
        }
        SW_UNROLL
        for (int k = 0; k < 64; k += 8)
            listed += sw_compress_numbers(places + listed, begin + k, (uint8_t)(bits >> k));
    }
    for (; begin < end; listed += marks[begin++]) places[listed] = begin;
    return listed;
}

/* A rotation in place of a shift turns a key between two steps into a huge offset. */
static void find_slots(uint32_t *restrict slots, const int64_t *keys, ptrdiff_t count,
                       sw_window window) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t offset = (uint64_t)keys[i] - (uint64_t)window.low;
        const uint64_t slot = offset >> window.shift | offset << (-window.shift & 63);
        slots[i] = (uint32_t)(slot < window.size ? slot : window.size);
    }
}

SW_INLINE void merge_slots_of(int64_t *restrict firsts, int64_t *restrict counts,
                              const uint32_t *slots, ptrdiff_t count, ptrdiff_t origin,
                              ptrdiff_t fields) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t first = slots[i * fields], is_used = -(int64_t)(first != 0);
        firsts[i] = ((origin + first) & is_used) | (firsts[i] & ~is_used);
        if (fields == 2) counts[i] += slots[i * fields + 1];
    }
}

static void merge_slots(int64_t *firsts, int64_t *counts, const uint32_t *slots, ptrdiff_t count,
                        ptrdiff_t origin, ptrdiff_t fields) {
    if (fields == 1) merge_slots_of(firsts, counts, slots, count, origin, 1);
    else merge_slots_of(firsts, counts, slots, count, origin, 2);
}

/* Each step can be undone. One product alone would leave evenly spaced keys in a few clumps. */
SW_INLINE void scramble_of(uint64_t *restrict prints, const char *items, ptrdiff_t count,
                           ptrdiff_t width) {
    sw_prefetch_range(items, SW_PREFETCH_BYTES, count * width);
    for (ptrdiff_t i = 0; i < count; i++) {
        uint8_t byte;
        uint16_t half;
        uint32_t single;
        uint64_t bits;
        const char *item = items + i * width;
        if (width == 1) bits = *(uint8_t *)memcpy(&byte, item, 1);
        else if (width == 2) bits = *(uint16_t *)memcpy(&half, item, 2);
        else if (width == 4) bits = *(uint32_t *)memcpy(&single, item, 4);
        else memcpy(&bits, item, 8);
        bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
        prints[i] = (bits ^ bits >> 32) * 0x243f6a8885a308d3;
    }
}

static void scramble(uint64_t *prints, const char *items, ptrdiff_t count, ptrdiff_t width) {
    SW_WITH_WIDTH(width, scramble_of, prints, items, count);
}

/* A comparison gives -1 in each byte of an equal item, so every byte counts its own item. */
SW_INLINE ptrdiff_t count_copies_of(const char *items, ptrdiff_t count, const char *model,
                                    ptrdiff_t width) {
    const u8v copies = sw_splat(model, width);
    const ptrdiff_t bytes = count * width;
    u8v totals = {0};
    for (ptrdiff_t i = 0; i < bytes; i += SW_VECTOR_BYTES) {
        const u8v v = i + SW_VECTOR_BYTES <= bytes ? sw_load(items + i)
                                                   : sw_load_part(items + i, bytes - i, ~copies);
        totals -= width == 1   ? (u8v)(v == copies)
                  : width == 2 ? (u8v)((u16v)v == (u16v)copies)
                  : width == 4 ? (u8v)((u32v)v == (u32v)copies)
                               : (u8v)((u64v)v == (u64v)copies);
    }
    uint32_t total = 0;
    for (int byte = 0; byte < SW_VECTOR_BYTES; byte++) total += totals[byte];
    return total / width;
}

static ptrdiff_t count_copies(const char *items, ptrdiff_t count, const char *model,
                              ptrdiff_t width) {
    return SW_WITH_WIDTH(width, count_copies_of, items, count, model);
}

/* No branch depends on a record, so the cache misses overlap. */
static ptrdiff_t probe(uint32_t *restrict found, int64_t *misses, const uint64_t *prints,
                       ptrdiff_t count, ptrdiff_t last, const uint32_t *slots, int slot_bits,
                       const sw_entry *entries) {
    uint32_t homes[SW_MOST_PROBED];
    uint64_t known[SW_MOST_PROBED];
    int64_t firsts[SW_MOST_PROBED];
    uint8_t is_missed[SW_MOST_PROBED];
    for (ptrdiff_t i = 0; i < count; i++) homes[i] = (uint32_t)(prints[i] >> (64 - slot_bits));
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = 0; i < count; i++)
        found[i] = __atomic_load_n(slots + homes[i], __ATOMIC_ACQUIRE);
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = 0; i < count; i++) {
        const sw_entry *entry = entries + found[i];
        known[i] = entry->print;
        firsts[i] = __atomic_load_n(&entry->first, __ATOMIC_RELAXED);
    }
    for (ptrdiff_t i = 0; i < count; i++)
        is_missed[i] = (known[i] != prints[i]) | (firsts[i] > last);
    return list_marks(misses, is_missed, 0, count);
}

/* Few instruction sets convert vectors of 64-bit integers. One below 2**52 can be set in the
 * fraction of 2**52, though. */
SW_INLINE double to_double(int64_t place) {
    const int64_t bits = place | 0x4330000000000000;
    double sum;
    memcpy(&sum, &bits, sizeof sum);
    return sum - 0x1p52;
}

static void rank_groups(double *restrict ranks, const int64_t *starts, ptrdiff_t count,
                        ptrdiff_t before, const sw_rank_weights *weights) {
    const sw_rank_weights w = *weights;
    const double constant = w.constant + w.before * (double)before;
    for (ptrdiff_t g = 0; g < count; g++)
        ranks[g] = w.start * to_double(starts[g]) + w.end * to_double(starts[g + 1]) +
                   w.before * to_double(g) + constant;
}

SW_LOOPS_TABLE(groups) = {
    .mark_steps = mark_steps,
    .list_marks = list_marks,
    .find_slots = find_slots,
    .merge_slots = merge_slots,
    .scramble = scramble,
    .count_copies = count_copies,
    .probe = probe,
    .rank_groups = rank_groups,
};
