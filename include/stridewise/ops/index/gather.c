#include "gather.h"

enum {
    /* A smaller source is likely to be in the second level of cache. */
    LEAST_PREFETCHED_BYTES = 2 << 20,
    /* So many items take longer to move than one takes to come from memory. */
    ITEMS_AHEAD = 128,
};

SW_INLINE void gather_of(char *dst, const char *src, const int64_t *indices, ptrdiff_t count,
                         ptrdiff_t prefetched, ptrdiff_t width) {
    ptrdiff_t i = 0;
    for (; i < prefetched; i++) {
        sw_prefetch(src, indices[i + ITEMS_AHEAD] * width);
        memcpy(dst + i * width, src + indices[i] * width, (size_t)width);
    }
    SW_UNROLL_BY(4)
    for (; i < count; i++) memcpy(dst + i * width, src + indices[i] * width, (size_t)width);
}

void sw_gather_items(char *dst, const char *src, ptrdiff_t length, ptrdiff_t width,
                     const int64_t *indices, ptrdiff_t count) {
    ptrdiff_t prefetched = length * width >= LEAST_PREFETCHED_BYTES ? count - ITEMS_AHEAD : 0;
    if (sw_is_word(width)) SW_WITH_WIDTH(width, gather_of, dst, src, indices, count, prefetched);
    else gather_of(dst, src, indices, count, prefetched, width);
}
