/* Template: sorting networks over up to 16 vectors of words.
 *
 * Word e of the order sits in lane e / R of vector e % R. Most steps then compare whole vectors
 * and need no shuffle. A transposition at the end restores the order of memory. */

#include "merge.inc"

/* Lane i trades places with lane i ^ bits. */
SW_INLINE WORDS OWN(mirror)(WORDS v, int bits) {
    WORDS index = (WORDS)sw_iota(WIDTH) ^ (WORD)bits;
    return SW_PERMUTE(v, v, index);
}

/* Lanes whose number has `bit` set come from `upper`. */
SW_INLINE WORDS OWN(blend)(WORDS lower, WORDS upper, int bit) {
    WORDS lane = (WORDS)sw_iota(WIDTH), index = lane + (lane & (WORD)bit) * (WORD)(LANES / bit);
    return SW_PERMUTE(lower, upper, index);
}

SW_INLINE WORDS OWN(compare_lanes)(WORDS v, int partner_bits, int upper_bit) {
    WORDS partner = OWN(mirror)(v, partner_bits);
    return OWN(blend)(OWN(lesser)(v, partner), OWN(greater)(v, partner), upper_bit);
}

/* The bitonic merge of sorted groups of `half` lanes. */
SW_INLINE void OWN(merge_lanes)(WORDS *v, int vectors, int half) {
    if (vectors == 1) v[0] = OWN(compare_lanes)(v[0], 2 * half - 1, half);
    SW_UNROLL
    for (int i = 0; i < vectors / 2; i++) {
        WORDS lesser = v[i], greater = OWN(mirror)(v[vectors - 1 - i], 2 * half - 1);
        OWN(compare)(&lesser, &greater);
        v[i] = OWN(blend)(lesser, greater, half);
        v[vectors - 1 - i] = OWN(mirror)(OWN(blend)(greater, lesser, half), 2 * half - 1);
    }
    SW_UNROLL
    for (int level = 3; level >= 0; level--) {
        SW_UNROLL
        for (int i = 0; i < vectors; i++)
            if (1 << level < half) v[i] = OWN(compare_lanes)(v[i], 1 << level, 1 << level);
    }
    SW_UNROLL
    for (int level = 3; level >= 0; level--) {
        SW_UNROLL
        for (int i = 0; i < vectors; i++)
            if (1 << level < vectors && !(i >> level & 1))
                OWN(compare)(&v[i], &v[i + (1 << level)]);
    }
}

/* Each round of perfect shuffles rotates the bits of every word's position by one. */
SW_INLINE void OWN(riffle)(WORDS *v, int vectors, int rounds) {
    const WORDS lane = (WORDS)sw_iota(WIDTH), lower = (lane >> 1) + (lane & 1) * LANES;
    const WORDS upper = lower + LANES / 2;
    SW_UNROLL
    for (int round = 0; round < rounds; round++) {
        WORDS zipped[NETWORK_VECTORS];
        SW_UNROLL
        for (int i = 0; i < vectors / 2; i++) {
            zipped[2 * i] = SW_PERMUTE(v[i], v[i + vectors / 2], lower);
            zipped[2 * i + 1] = SW_PERMUTE(v[i], v[i + vectors / 2], upper);
        }
        SW_UNROLL
        for (int i = 0; i < vectors; i++) v[i] = zipped[i];
    }
}

/* Sorts each group of `length` words, and leaves them in the order of memory. */
SW_INLINE void OWN(network)(WORDS *v, int vectors, ptrdiff_t length) {
    SW_UNROLL
    for (int level = 0; level < 4; level++)
        if (1 << level < vectors && 1 << level < length) OWN(merge_vectors)(v, vectors, 1 << level);
    SW_UNROLL
    for (int level = 0; level < 5; level++)
        if (1 << level < LANES && vectors << level < length)
            OWN(merge_lanes)(v, vectors, 1 << level);
    OWN(riffle)(v, vectors, __builtin_ctz((unsigned)vectors));
}

/* The first half of the vectors is full. */
SW_INLINE void OWN(sort_vectors)(WORD *dst, const WORD *src, ptrdiff_t count, int vectors) {
    const u8v padding = (u8v)((WORDS){0} + WORD_MAX);
    WORDS v[NETWORK_VECTORS];
    SW_UNROLL
    for (int i = 0; i < vectors; i++) {
        ptrdiff_t start = i < vectors / 2 ? i * LANES : sw_min(i * LANES, count);
        v[i] =
            (WORDS)(i < vectors / 2
                        ? sw_load(src + start)
                        : sw_load_part(src + start, sw_min(count - start, LANES) * WIDTH, padding));
    }
    OWN(network)(v, vectors, vectors * LANES);
    SW_UNROLL
    for (int i = 0; i < vectors; i++) {
        ptrdiff_t start = i < vectors / 2 ? i * LANES : sw_min(i * LANES, count);
        if (i < vectors / 2) sw_store(dst + start, (u8v)v[i]);
        else sw_store_part(dst + start, sw_min(count - start, LANES) * WIDTH, (u8v)v[i]);
    }
}

SW_NOINLINE void OWN(sort_few)(WORD *dst, const WORD *src, ptrdiff_t count) {
    if (count > 8 * LANES) OWN(sort_vectors)(dst, src, count, 16);
    else if (count > 4 * LANES) OWN(sort_vectors)(dst, src, count, 8);
    else if (count > 2 * LANES) OWN(sort_vectors)(dst, src, count, 4);
    else if (count > LANES) OWN(sort_vectors)(dst, src, count, 2);
    else OWN(sort_vectors)(dst, src, count, 1);
}

/* Sorts words that rise and then fall, or the other way round, and are in the order of memory. */
SW_INLINE void OWN(sort_bitonic)(WORDS v[NETWORK_VECTORS]) {
    SW_UNROLL
    for (int gap = NETWORK_VECTORS / 2; gap; gap /= 2) {
        SW_UNROLL
        for (int i = 0; i < NETWORK_VECTORS; i++)
            if (!(i & gap)) OWN(compare)(&v[i], &v[i + gap]);
    }
    SW_UNROLL
    for (int level = __builtin_ctz(LANES) - 1; level >= 0; level--) {
        SW_UNROLL
        for (int i = 0; i < NETWORK_VECTORS; i++)
            v[i] = OWN(compare_lanes)(v[i], 1 << level, 1 << level);
    }
}

/* Sorts up to two networks of words. A partition would leave two networks half empty, so one is
 * filled, the rest take a smaller one, and the two are merged. */
SW_NOINLINE void OWN(sort_in_two)(WORD *dst, const WORD *src, ptrdiff_t count) {
    const ptrdiff_t rest = count - NETWORK_WORDS;
    WORDS first[NETWORK_VECTORS], second[NETWORK_VECTORS], greater[NETWORK_VECTORS],
        v[NETWORK_VECTORS];
    SW_UNROLL
    for (int i = 0; i < NETWORK_VECTORS; i++) second[i] = (WORDS){0} + WORD_MAX;
    OWN(sort_few)((WORD *)second, src + NETWORK_WORDS, rest);
    OWN(sort_few)((WORD *)first, src, NETWORK_WORDS);
    SW_UNROLL
    for (int i = 0; i < NETWORK_VECTORS; i++) {
        v[i] = first[i];
        greater[i] = OWN(mirror)(second[NETWORK_VECTORS - 1 - i], LANES - 1);
        OWN(compare)(&v[i], &greater[i]);
    }
    OWN(sort_bitonic)(v);
    SW_UNROLL
    for (int i = 0; i < NETWORK_VECTORS; i++) sw_store(dst + i * LANES, (u8v)v[i]);
    OWN(sort_bitonic)(greater);
    dst += NETWORK_WORDS;
    SW_UNROLL
    for (int i = 0; i < NETWORK_VECTORS; i++) {
        const ptrdiff_t start = sw_min(i * LANES, rest);
        sw_store_part(dst + start, sw_min(rest - start, LANES) * WIDTH, (u8v)greater[i]);
    }
}

static void OWN(sort_rows)(void *words, ptrdiff_t rows, ptrdiff_t length) {
    WORD *block = words, *end = block + rows * length;
    if (rows == 1 || length == NETWORK_WORDS) {
        for (; block < end; block += length) OWN(sort_few)(block, block, length);
        return;
    }
    for (; block < end; block += NETWORK_WORDS) {
        WORDS v[NETWORK_VECTORS];
        SW_UNROLL
        for (int i = 0; i < NETWORK_VECTORS; i++) v[i] = (WORDS)sw_load(block + i * LANES);
        OWN(riffle)(v, NETWORK_VECTORS, __builtin_ctz(LANES));
        if (length >= NETWORK_WORDS) __builtin_unreachable();
        OWN(network)(v, NETWORK_VECTORS, length);
        SW_UNROLL
        for (int i = 0; i < NETWORK_VECTORS; i++) sw_store(block + i * LANES, (u8v)v[i]);
    }
}

/* A row's last store may run on into the next row, which is written afterwards. */
static void OWN(respace)(void *dst, ptrdiff_t dst_pitch, const void *src, ptrdiff_t src_pitch,
                         ptrdiff_t rows, ptrdiff_t count, bool number) {
    const WORDS padding = (WORDS){0} + WORD_MAX;
    WORD *to = dst;
    const WORD *from = src;
    for (ptrdiff_t r = 0; r < rows; r++, to += dst_pitch, from += src_pitch) {
        WORDS column = (WORDS)sw_iota(WIDTH);
        for (ptrdiff_t i = 0; i < dst_pitch; i += LANES, column += LANES) {
            WORDS v = (WORDS)sw_load(from + i) | (column & (WORD)-number);
            sw_store(to + i, (u8v)SW_SELECT(column < (WORD)count, v, padding));
        }
    }
}
