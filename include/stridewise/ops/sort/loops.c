#include "loops.h"

#include "piece.h"
#include "stridewise/simd/lanes.h"
#include "stridewise/simd/shuffle.h"

enum {
    NETWORK_VECTORS = 16,
    /* A piece and its spare place together stay in the first level of cache. */
    SPARE_BYTES = 16 << 10,
    /* Moving more than this share of a piece one word at a time costs what narrowing gains. */
    MENDED_DIVISOR = 8,
    SEARCHED_AT_ONCE = 6,
};

SW_INLINE sw_order fixed(const sw_order *order, ptrdiff_t width, bool is_float) {
    sw_order copy = *order;
    copy.width = width;
    copy.is_float = is_float;
    return copy;
}

#define WITH_KIND(order, width, loop, ...)                                                         \
    ((order)->is_float ? loop(__VA_ARGS__, fixed(order, width, true))                              \
                       : loop(__VA_ARGS__, fixed(order, width, false)))

#define BITS 16
#include "words.inc"
#define BITS 32
#include "words.inc"
#define BITS 64
#include "words.inc"

SW_INLINE int64_t without_gap(int64_t key, sw_gap gap) {
    return (key & ~sw_index_mask(gap.low + gap.bits)) | (key & sw_index_mask(gap.low)) << gap.bits;
}

static uint64_t close_gap(int64_t *keys, ptrdiff_t count, sw_gap gap, int64_t any_key) {
    int64_t varying = 0;
    any_key = without_gap(any_key, gap);
    for (ptrdiff_t i = 0; gap.bits && i < count; i++) keys[i] = without_gap(keys[i], gap);
    for (ptrdiff_t i = 0; i < count; i++) varying |= keys[i] ^ any_key;
    return (uint64_t)varying;
}

/* Several searches go in step, with their places in registers. The keys are volatile so that they
 * stay in memory, since there are no registers left for them. */
SW_INLINE void search_in_step(volatile uint16_t *buckets, const volatile int64_t *keys,
                              const uint16_t *first_bucket, const int64_t *last_keys, int steps,
                              int count) {
    const int64_t *found[SEARCHED_AT_ONCE];
    SW_UNROLL
    for (int i = 0; i < count; i++) found[i] = last_keys + first_bucket[buckets[i]];
    ptrdiff_t step = (ptrdiff_t)1 << (steps - 1);
    do {
        SW_UNROLL
        for (int i = 0; i < count; i++) {
            const int64_t *further = found[i] + step;
            SW_OPAQUE_VALUE(further);
            found[i] = keys[i] > further[-1] ? further : found[i];
        }
    } while (step >>= 1);
    SW_UNROLL
    for (int i = 0; i < count; i++) buckets[i] = (uint16_t)(found[i] - last_keys);
}

static void search_buckets(uint16_t *buckets, const int64_t *keys, ptrdiff_t count,
                           const uint16_t *first_bucket, const int64_t *last_keys, int steps) {
    ptrdiff_t i = 0;
    for (; i + SEARCHED_AT_ONCE <= count; i += SEARCHED_AT_ONCE)
        search_in_step(buckets + i, keys + i, first_bucket, last_keys, steps, SEARCHED_AT_ONCE);
    for (; i < count; i++) search_in_step(buckets + i, keys + i, first_bucket, last_keys, steps, 1);
}

/* While there is room, a store may run on into the place of the next item. */
SW_INLINE void write_counted_of(char *dst, ptrdiff_t place, ptrdiff_t end, const char *item,
                                const ptrdiff_t *ends, ptrdiff_t width) {
    const ptrdiff_t lanes = SW_VECTOR_BYTES / width;
    for (; place < end; place = *ends++, item += width) {
        const u8v copies = sw_splat(item, width);
        const ptrdiff_t stop = sw_min(*ends, end);
        do {
            if (place + lanes <= end) sw_store(dst + place * width, copies);
            else sw_store_part(dst + place * width, (end - place) * width, copies);
        } while ((place += lanes) < stop);
    }
}

static void write_counted(char *dst, ptrdiff_t begin, ptrdiff_t end, const char *items,
                          const ptrdiff_t *ends, ptrdiff_t width) {
    if (width == 1) write_counted_of(dst, begin, end, items, ends, 1);
    else write_counted_of(dst, begin, end, items, ends, 2);
}

SW_LOOPS_TABLE(sort) = {
    .of_width = {[2] = &loops_16, [4] = &loops_32, [8] = &loops_64},
    .pack_wide = pack_wide,
    .sort_bucket = sort_bucket,
    .find_descent = find_descent,
    .find_steps = find_steps,
    .widen_range = widen_range,
    .insert_field = insert_field,
    .close_gap = close_gap,
    .search_buckets = search_buckets,
    .list_ties = list_ties,
    .widen_words = widen_words,
    .count_within_rows = count_within_rows,
    .write_counted = write_counted,
};
