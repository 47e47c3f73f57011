/* Template, for 64-bit words alone: the passes that refining groups of ties needs. */

static void widen_range(sw_range *range, const int64_t *keys, ptrdiff_t count) {
    int64_t low = range->low, high = range->high, varying = 0;
    const int64_t any_key = low;
    for (ptrdiff_t i = 0; i < count; i++) {
        low = sw_min(low, keys[i]);
        high = sw_max(high, keys[i]);
        varying |= keys[i] ^ any_key;
    }
    *range = (sw_range){low, high, range->varying | (uint64_t)varying};
}

/* The field is cut to its bits, so that a key that has changed meanwhile cannot spoil an index. */
static void insert_field(int64_t *restrict words, const int64_t *keys, ptrdiff_t count,
                         const sw_field *any_field) {
    const sw_field field = *any_field;
    const uint64_t mask = UINT64_MAX >> (64 - field.bits);
    const int64_t sign = field.kept == -1 ? 0 : INT64_MIN;
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t value = (uint64_t)(keys[i] - field.low) >> field.dropped_bits & mask;
        words[i] = (words[i] & field.kept) ^ sign ^ (int64_t)(value << field.place);
    }
}

/* Bit i tells whether word i ties with the next, for up to 64 words that each have a next. */
SW_INLINE uint64_t ties_with_next(const int64_t *words, ptrdiff_t count, int64_t index_mask) {
    uint64_t ties = 0;
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        ties |= (uint64_t)OWN(tied_lanes)(words + i, index_mask) << i;
    for (; i < count; i++) ties |= (uint64_t)!((words[i] ^ words[i + 1]) & ~index_mask) << i;
    return ties;
}

static ptrdiff_t list_ties(int64_t *restrict tied, uint16_t *restrict places, const int64_t *words,
                           ptrdiff_t count, int64_t index_mask) {
    enum { BLOCK = 64 };
    ptrdiff_t listed = 0;
    uint64_t carry = 0;
    for (ptrdiff_t begin = 0; begin < count; begin += BLOCK) {
        const uint64_t ties =
            ties_with_next(words + begin, sw_min(BLOCK, count - begin - 1), index_mask);
        uint64_t members = ties | ties << 1 | carry;
        carry = ties >> (BLOCK - 1);
        /* Where most words tie, listing the others too is quicker than leaving them out. */
        if (begin + BLOCK <= count && __builtin_popcountll(members) > BLOCK * 3 / 4) {
            memcpy(tied + listed, words + begin, BLOCK * sizeof *words);
            for (int i = 0; i < BLOCK; i++) places[listed + i] = (uint16_t)(begin + i);
            listed += BLOCK;
            continue;
        }
        for (; members; members &= members - 1, listed++) {
            places[listed] = (uint16_t)(begin + __builtin_ctzll(members));
            tied[listed] = words[begin + __builtin_ctzll(members)];
        }
    }
    return listed;
}

static void find_steps(uint8_t *restrict steps, const int64_t *words, ptrdiff_t begin,
                       ptrdiff_t end, int64_t index_mask, uint8_t tied) {
    if (begin == 0) steps[begin++] = SW_STEP;
    for (ptrdiff_t i = begin; i < end; i++)
        steps[i] = (words[i] ^ words[i - 1]) & ~index_mask ? SW_STEP : tied;
}

/* The row that a position lies in. A division would not be vectorised. */
SW_INLINE uint64_t row_at(ptrdiff_t position, uint32_t reciprocal) {
    return (uint64_t)(uint32_t)position * reciprocal >> 31;
}
SW_INLINE uint32_t reciprocal_of(ptrdiff_t length) {
    return (uint32_t)sw_ceil_div((ptrdiff_t)1 << 31, length);
}

static void widen_words(int64_t *restrict wide, const int32_t *words, ptrdiff_t count,
                        ptrdiff_t length, int index_bits, bool keeps_prefixes) {
    const uint32_t reciprocal = reciprocal_of(length),
                   index_mask = (uint32_t)sw_index_mask(index_bits);
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t row = row_at(i, reciprocal), word = (uint32_t)(words[i] ^ INT32_MIN);
        const uint64_t index = row * (uint64_t)length + (word & index_mask);
        const uint64_t prefix = keeps_prefixes ? row << 32 | word >> index_bits : 0;
        wide[i] = (int64_t)(prefix << SW_WIDENED_INDEX_BITS | index);
    }
}

static void count_within_rows(int64_t *indices, ptrdiff_t count, ptrdiff_t length) {
    const uint32_t reciprocal = reciprocal_of(length);
    for (ptrdiff_t i = 0; i < count; i++) indices[i] -= (int64_t)row_at(i, reciprocal) * length;
}
