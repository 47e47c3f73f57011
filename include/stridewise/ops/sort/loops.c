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
    .widen_range = widen_range,
    .insert_field = insert_field,
    .list_ties = list_ties,
    .widen_words = widen_words,
    .count_within_rows = count_within_rows,
    .write_counted = write_counted,
};
