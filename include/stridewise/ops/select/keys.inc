/* Template: the loops for keys of BITS bits, and their table. */

#include "stridewise/ops/sort/merge.inc"

SW_INLINE WORDS OWN(splat)(int64_t key) { return (WORDS){0} + (WORD)key; }

/* The keys of up to a vector of items. Missing items count as zeros. */
SW_INLINE WORDS OWN(load_keys)(const char *items, ptrdiff_t count, sw_coding coding) {
    const bool are_bytes = WIDTH == 2 && coding.item_width == 1;
    u8v stored = {0};
    if (count < LANES) stored = sw_load_part(items, count * (are_bytes ? 1 : WIDTH), stored);
    else if (are_bytes) memcpy(&stored, items, LANES);
    else stored = sw_load(items);
    WORDS v = are_bytes ? (WORDS)sw_widen_bytes(stored) : (WORDS)stored;
    if (are_bytes && coding.type == SW_BOOL) v = (v != 0) & 1;
    return (v ^ ((v < 0) & (WORD)coding.magnitude) ^ (WORD)coding.flip) + (WORD)coding.bias;
}

static sw_nans OWN(encode)(void *keys, const char *items, ptrdiff_t count,
                           const sw_coding *shared) {
    const sw_coding coding = *shared;
    const WORDS last_number = OWN(splat)(coding.last_number);
    WORD *dst = keys;
    WORDS greatest = last_number;
    ptrdiff_t i = 0;
    SW_UNROLL_BY(2)
    for (; i + LANES <= count; i += LANES, items += LANES * coding.item_width) {
        sw_prefetch(items, SW_PREFETCH_BYTES);
        const WORDS v = OWN(load_keys)(items, LANES, coding);
        sw_store(dst + i, (u8v)v);
        greatest = OWN(greater)(greatest, v);
    }
    if (i < count) {
        const WORDS v = OWN(load_keys)(items, count - i, coding);
        sw_store(dst + i, (u8v)v);
        greatest = OWN(greater)(greatest, v);
    }
    sw_nans nans = {0, coding.last_number};
    if (!SW_ANY(greatest > last_number)) return nans;
    for (int lane = 0; lane < LANES; lane++) nans.key = sw_max(nans.key, greatest[lane]);
    for (i = 0; i < count; i += LANES)
        nans.count += __builtin_popcount(sw_above(sw_load(dst + i), (u8v)last_number, WIDTH));
    return nans;
}

SW_INLINE WORD OWN(item_of)(WORD key, sw_coding coding) {
    const WORD turned = (WORD)(key - (WORD)coding.bias) ^ (WORD)coding.flip;
    return turned ^ (turned >> (BITS - 1) & (WORD)coding.magnitude);
}

static void OWN(decode)(char *restrict items, const void *restrict keys, ptrdiff_t count,
                        const sw_coding *shared) {
    const sw_coding coding = *shared;
    const WORD *from = keys;
    if (WIDTH == 2 && coding.item_width == 1)
        for (ptrdiff_t i = 0; i < count; i++) items[i] = (char)OWN(item_of)(from[i], coding);
    else
        for (ptrdiff_t i = 0; i < count; i++) ((WORD *)items)[i] = OWN(item_of)(from[i], coding);
}

static sw_sifted OWN(sift)(void *dst, const void *keys, ptrdiff_t count, int64_t low,
                           int64_t high) {
    const WORD *from = keys;
    WORD *kept = dst;
    /* Once `low` has been moved to the least word there is, one comparison tests both ends. */
    const WORDS lows = OWN(splat)(low), shift = OWN(splat)(~WORD_MAX - low);
    const u8v limit = (u8v)(OWN(splat)(high) + shift);
    WORDS below = {0};
    SW_UNROLL_BY(4)
    for (; count >= LANES; count -= LANES, from += LANES) {
        const WORDS v = (WORDS)sw_load(from);
        below -= v < lows;
        kept += sw_compress_unless_above(kept, (u8v)v, (u8v)(v + shift), limit, WIDTH);
    }
    if (count) {
        const WORDS v = (WORDS)sw_load(from);
        const uint32_t outside = sw_above((u8v)(v + shift), limit, WIDTH);
        below -= (v < lows) & ((WORDS)sw_iota(WIDTH) < (WORD)count);
        kept += sw_compress(kept, (u8v)v, ~outside & ((1u << count) - 1), WIDTH);
    }
    WORD lanes[LANES], total = 0;
    sw_store(lanes, (u8v)below);
    SW_UNROLL_BY(1)
    for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
    return (sw_sifted){total, kept - (WORD *)dst};
}

static ptrdiff_t OWN(mark_above)(uint64_t *bitmap, const void *keys, ptrdiff_t count,
                                 int64_t limit) {
    const WORD *from = keys;
    const u8v limits = (u8v)OWN(splat)(limit);
    ptrdiff_t marked = 0;
    for (; count > 0; count -= SW_BITMAP_WORD, from += SW_BITMAP_WORD) {
        uint64_t bits = 0;
        if (count >= SW_BITMAP_WORD) {
            SW_UNROLL
            for (int i = 0; i < SW_BITMAP_WORD; i += LANES)
                bits |= (uint64_t)sw_above(sw_load(from + i), limits, WIDTH) << i;
        } else {
            for (int i = 0; i < count; i += LANES)
                bits |= (uint64_t)sw_above(sw_load(from + i), limits, WIDTH) << i;
            bits &= (1ull << count) - 1;
        }
        *bitmap++ = bits;
        marked += __builtin_popcountll(bits);
    }
    return marked;
}

/* Encodes and sorts the first group of some `lines`, a vector wide, and pads it to a whole group.
 * Each line asks for its like in the next group, or if it has none, for what lies `wrap` bytes
 * on. */
SW_INLINE void OWN(sort_group)(char *keys, ptrdiff_t key_pitch, const char *items,
                               ptrdiff_t item_pitch, ptrdiff_t lines, ptrdiff_t columns,
                               ptrdiff_t wrap, sw_coding coding) {
    WORDS v[SW_COLUMN_GROUP];
    SW_UNROLL
    for (int i = 0; i < SW_COLUMN_GROUP; i++, items += item_pitch) {
        v[i] = OWN(splat)(WORD_MAX);
        if (i >= lines) continue;
        sw_prefetch(items, i + SW_COLUMN_GROUP < lines ? SW_COLUMN_GROUP * item_pitch : wrap);
        v[i] = OWN(load_keys)(items, columns, coding);
    }
    /* Once the first run holds all the lines, the rest is padding, which is in order. */
    SW_UNROLL
    for (int level = 0; level < __builtin_ctz(SW_COLUMN_GROUP); level++)
        if (lines > 1 << level) OWN(merge_vectors)(v, SW_COLUMN_GROUP, 1 << level);
    SW_UNROLL
    for (int i = 0; i < SW_COLUMN_GROUP; i++) sw_store(keys + i * key_pitch, (u8v)v[i]);
}

/* Leaves the lesser half of two sorted groups in the first, and the greater half in the second. */
SW_INLINE void OWN(merge_groups)(char *first, char *second, ptrdiff_t pitch) {
    WORDS v[2 * SW_COLUMN_GROUP];
    SW_UNROLL
    for (int i = 0; i < SW_COLUMN_GROUP; i++) {
        v[i] = (WORDS)sw_load(first + i * pitch);
        v[SW_COLUMN_GROUP + i] = (WORDS)sw_load(second + i * pitch);
    }
    OWN(merge_vectors)(v, 2 * SW_COLUMN_GROUP, SW_COLUMN_GROUP);
    SW_UNROLL
    for (int i = 0; i < SW_COLUMN_GROUP; i++) {
        sw_store(first + i * pitch, (u8v)v[i]);
        sw_store(second + i * pitch, (u8v)v[SW_COLUMN_GROUP + i]);
    }
}

/* A network that sorts single keys also sorts sorted groups, if each comparison becomes a merge.
 * The network here is Batcher's odd-even merge sort, which takes any number of groups. */
static void OWN(sort_columns)(char *keys, ptrdiff_t key_pitch, const char *items,
                              ptrdiff_t item_pitch, ptrdiff_t length, ptrdiff_t columns,
                              const sw_coding *shared) {
    const sw_coding coding = *shared;
    const ptrdiff_t groups = sw_ceil_div(length, SW_COLUMN_GROUP);
    const ptrdiff_t group_pitch = SW_COLUMN_GROUP * key_pitch;
    /* Lines are read a group at a time. Those of a stack of images are often a power of two apart,
     * so more of them at once would evict each other from the cache. */
    for (ptrdiff_t i = 0; i < length; i += SW_COLUMN_GROUP) {
        const ptrdiff_t to_next_columns = columns * coding.item_width - i * item_pitch;
        for (ptrdiff_t c = 0; c < columns; c += LANES)
            OWN(sort_group)(keys + i * key_pitch + c * WIDTH, key_pitch,
                            items + i * item_pitch + c * coding.item_width, item_pitch, length - i,
                            columns - c, to_next_columns, coding);
    }
    for (; columns > 0; columns -= LANES, keys += LANES * WIDTH) {
        for (ptrdiff_t half = 1; half < groups; half *= 2)
            for (ptrdiff_t gap = half; gap; gap /= 2)
                for (ptrdiff_t g = 0; g + gap < groups; g++)
                    if ((g ^ (g + gap)) < 2 * half && !(g & gap) == (gap == half))
                        OWN(merge_groups)(keys + g * group_pitch, keys + (g + gap) * group_pitch,
                                          key_pitch);
    }
}

static ptrdiff_t OWN(count_column_nans)(void *counts, const char *keys, ptrdiff_t key_pitch,
                                        ptrdiff_t length, ptrdiff_t columns,
                                        const sw_coding *coding) {
    const WORDS last_number = OWN(splat)(coding->last_number);
    ptrdiff_t most = 0;
    for (ptrdiff_t first = 0; first < columns; first += LANES) {
        const char *line = keys + first * WIDTH + (length - 1) * key_pitch;
        WORDS nans = {0};
        ptrdiff_t depth = 0;
        for (; depth < length; depth++, line -= key_pitch) {
            const WORDS is_nan = (WORDS)sw_load(line) > last_number;
            if (!SW_ANY(is_nan)) break;
            nans -= is_nan;
        }
        sw_store((WORD *)counts + first, (u8v)nans);
        most = sw_max(most, depth);
    }
    return most;
}

static const sw_key_loops OWN(loops) = {
    /* Without a way to separate lanes, a quickselect goes key by key and is several times
     * slower. */
    .least_sampled_items = SW_CAN_SEPARATE(WIDTH) ? 16384 : 2048,
    .encode = OWN(encode),
    .decode = OWN(decode),
    .sift = OWN(sift),
    .mark_above = OWN(mark_above),
    .sort_columns = OWN(sort_columns),
    .count_column_nans = OWN(count_column_nans),
};

#undef BITS
