/* The bookkeeping of quicksort, on one thread or on many. */
#pragma once

#include "stridewise/base/base.h"

typedef struct {
    ptrdiff_t count, from, to; /* only the words that belong at [from, to) are wanted */
    int64_t low, high;         /* bounds on the words */
    int guesses;               /* how many more pivots may come from a sample */
} sw_piece;

SW_INLINE sw_piece sw_whole_piece(ptrdiff_t count, ptrdiff_t from, ptrdiff_t to, ptrdiff_t width) {
    int64_t high = INT64_MAX >> (64 - 8 * width);
    return (sw_piece){count, from, to, ~high, high, 2 * sw_bit_length((uint64_t)count)};
}

SW_INLINE bool sw_piece_needs_work(const sw_piece *piece) {
    return piece->count > 1 && piece->low < piece->high && piece->from < piece->count &&
           piece->to > 0;
}

/* Words up to the pivot go left. It is below `high`, so both sides get tighter bounds and equal
 * words end the descent. When guesses run out the bounds are halved instead, which no input can
 * make happen more often than a word has bits. */
SW_INLINE int64_t sw_piece_pivot(const sw_piece *piece, int64_t guess) {
    if (piece->guesses > 0) return guess < piece->high ? guess : piece->high - 1;
    return piece->low + (int64_t)(((uint64_t)piece->high - (uint64_t)piece->low) / 2);
}

/* Returns the first `lesser` words of a partitioned piece, and leaves the rest in it. */
SW_INLINE sw_piece sw_piece_cut(sw_piece *piece, ptrdiff_t lesser, int64_t pivot) {
    piece->guesses--;
    sw_piece left = {lesser, piece->from, piece->to, piece->low, pivot, piece->guesses};
    piece->count -= lesser;
    piece->from -= lesser;
    piece->to -= lesser;
    piece->low = pivot + 1;
    return left;
}

/* Steps of the golden ratio spread a sample evenly, in step with no period of the data. */
SW_INLINE ptrdiff_t sw_sample_position(int i, ptrdiff_t count) {
    uint64_t fraction = (uint64_t)(i + 1) * 0x9e3779b97f4a7c15;
    return (ptrdiff_t)((unsigned __int128)fraction * (uint64_t)count >> 64);
}
