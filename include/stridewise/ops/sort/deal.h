/* The scatter of a counting sort. */
#pragma once

#include "stridewise/base/base.h"

/* Appends each word to its pile; `next` tells where each pile goes on. Without `words`, they are
 * the numbers from `first`. Places are claimed several at a time, since a CPU that cannot tell
 * which loads of `next` follow a store makes them wait for every store whose address is unknown. */
SW_INLINE void sw_deal(int64_t *dst, ptrdiff_t *next, const uint16_t *piles, const int64_t *words,
                       int64_t first, ptrdiff_t count) {
    enum { HAND = 8 };
    ptrdiff_t i = 0;
    for (; i + HAND <= count; i += HAND) {
        ptrdiff_t places[HAND];
        SW_UNROLL
        for (int k = 0; k < HAND; k++) places[k] = piles[i + k];
        SW_UNROLL
        for (int k = 0; k < HAND; k++) places[k] = next[places[k]]++;
        SW_UNROLL
        for (int k = 0; k < HAND; k++) {
            sw_prefetch(dst + places[k], SW_LINE_BYTES);
            dst[places[k]] = words ? words[i + k] : first + i + k;
        }
    }
    for (; i < count; i++) dst[next[piles[i]]++] = words ? words[i] : first + i;
}
