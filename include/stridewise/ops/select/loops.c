#include "loops.h"

#include "stridewise/ops/sort/word.h"
#include "stridewise/simd/compress.h"

enum {
    /* Up to this many bits of a word are quicker taken one by one than a vector at a time. */
    FEW_BITS = 2,
};

#define BITS 16
#include "keys.inc"
#define BITS 32
#include "keys.inc"
#define BITS 64
#include "keys.inc"

/* Vectors write past what they keep, which must not reach the room of another thread or class. */
SW_INLINE bool goes_by_vectors(uint64_t bits, const char *next, const char *end, ptrdiff_t width) {
    return __builtin_popcountll(bits) > FEW_BITS && end - next >= SW_BITMAP_WORD * width;
}

SW_INLINE void append_items_of(sw_room *room, const uint64_t *chosen, const char *items,
                               ptrdiff_t count, ptrdiff_t width) {
    const int lanes = (int)(SW_VECTOR_BYTES / width);
    char *next = room->next, *const end = room->end;
    for (; count > 0; count -= SW_BITMAP_WORD, items += SW_BITMAP_WORD * width) {
        uint64_t bits = *chosen++;
        if (count >= SW_BITMAP_WORD && goes_by_vectors(bits, next, end, width)) {
            SW_UNROLL_BY(8)
            for (int i = 0; i < SW_BITMAP_WORD; i += lanes)
                next += width * sw_compress(next, sw_load(items + i * width),
                                            bits >> i & UINT64_MAX >> (64 - lanes), width);
        } else {
            for (; bits; bits &= bits - 1, next += width)
                sw_copy_item(next, items + __builtin_ctzll(bits) * width, width);
        }
    }
    room->next = next;
}

static void append_items(sw_room *room, const uint64_t *chosen, const char *items, ptrdiff_t count,
                         ptrdiff_t width) {
    SW_WITH_WIDTH(width, append_items_of, room, chosen, items, count);
}

static void append_indices(sw_room *room, const uint64_t *chosen, ptrdiff_t first,
                           ptrdiff_t count) {
    int64_t *next = (int64_t *)room->next;
    for (const ptrdiff_t last = first + count; first < last; first += SW_BITMAP_WORD) {
        uint64_t bits = *chosen++;
        if (goes_by_vectors(bits, (char *)next, room->end, sizeof *next)) {
            SW_UNROLL
            for (int i = 0; i < SW_BITMAP_WORD; i += 8)
                next += sw_compress_numbers(next, first + i, (uint8_t)(bits >> i));
        } else {
            for (; bits; bits &= bits - 1) *next++ = first + __builtin_ctzll(bits);
        }
    }
    room->next = (char *)next;
}

SW_LOOPS_TABLE(select) = {
    .of_width = {[2] = &loops_16, [4] = &loops_32, [8] = &loops_64},
    .append_items = append_items,
    .append_indices = append_indices,
};
