/* Template, for 64-bit words alone. Words that are few have a small range, so 32-bit words can
 * stand in for them, and sort in half the time. A stand-in is the top of a word's offset in that
 * range, above the word's position. */

typedef struct {
    int64_t *words; /* a copy of them */
    int32_t *stand_ins;
} narrowing_room;

/* How many low bits of each word its stand-in leaves out. */
SW_INLINE int bits_lost(ptrdiff_t count, int64_t low, int64_t high) {
    return (int)sw_max(0,
                       sw_bit_length((uint64_t)high - (uint64_t)low) - (32 - sw_index_bits(count)));
}

SW_INLINE void sort_stand_ins(narrowing_room room, ptrdiff_t count, int64_t low, int shift) {
    const int position_bits = sw_index_bits(count);
    for (int i = 0; i < count; i++) {
        const uint32_t offset = (uint32_t)((uint64_t)(room.words[i] - low) >> shift);
        room.stand_ins[i] = (int32_t)(offset << position_bits) ^ INT32_MIN ^ i;
    }
    sort_32(room.stand_ins, count, 0, count);
}

/* Writes the copied words in the order of their stand-ins. */
SW_INLINE void follow_stand_ins(int64_t *restrict words, narrowing_room room, ptrdiff_t count) {
    const int32_t position_mask = (int32_t)sw_index_mask(sw_index_bits(count));
    for (ptrdiff_t i = 0; i < count; i++) room.stand_ins[i] &= position_mask;
    /* Volatile, since a compiler would build vectors lane by lane, which is slower. */
    const volatile uint32_t *positions = (uint32_t *)room.stand_ins;
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = 0; i < count; i++) words[i] = room.words[positions[i]];
}

static ptrdiff_t find_descent(const int64_t *words, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + LANES < count; i += LANES) {
        const uint32_t descents = sw_above(sw_load(words + i), sw_load(words + i + 1), WIDTH);
        if (descents) return i + __builtin_ctz(descents);
    }
    while (i + 1 < count && words[i] <= words[i + 1]) i++;
    return i;
}

/* Insertion mends the words whose stand-ins tied. It gives up, and returns false, if they are
 * many. */
static bool mend_by_insertion(int64_t *words, ptrdiff_t count) {
    ptrdiff_t moves_left = count / MENDED_DIVISOR;
    for (ptrdiff_t i = 1; (i += find_descent(words + i - 1, count - i + 1)) < count; i++) {
        const int64_t word = words[i];
        ptrdiff_t place = i;
        for (; place && words[place - 1] > word; place--) words[place] = words[place - 1];
        words[place] = word;
        if ((moves_left -= i - place) < 0) return false;
    }
    return true;
}

/* Whether one word has several close neighbours, and so probably all do. Their stand-ins would tie,
 * and if they are equal they end a quicksort early. */
SW_INLINE bool is_crowded(const int64_t *words, ptrdiff_t count, int lost_bits) {
    int64_t neighbours = 0;
    for (int i = 0; i < NETWORK_WORDS; i++)
        neighbours += !((uint64_t)(words[i] ^ words[count - 1]) >> lost_bits);
    return neighbours >= 2;
}

/* Returns whether the words are sorted. If not, they are still all there. */
SW_NOINLINE bool sort_narrowed(int64_t *restrict words, ptrdiff_t count, int64_t *restrict copy) {
    _Alignas(SW_LINE_BYTES) int32_t stand_ins[SPARE_BYTES / WIDTH];
    const narrowing_room room = {copy, stand_ins};
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (ptrdiff_t i = 0; i < count; i++) {
        copy[i] = words[i];
        low = sw_min(low, words[i]);
        high = sw_max(high, words[i]);
    }
    const int lost_bits = bits_lost(count, low, high);
    if (is_crowded(words, count, lost_bits)) return false;
    sort_stand_ins(room, count, low, lost_bits);
    follow_stand_ins(words, room, count);
    return !lost_bits || mend_by_insertion(words, count);
}

static void sort_without_narrowing(int64_t *words, ptrdiff_t count);

/* Positions in a bucket ascend with the indices, so stand-ins tie only where keys are close but not
 * equal. If no bit of a key is lost, there is nothing to mend. */
static bool sort_bucket(int64_t *restrict words, ptrdiff_t count, int64_t origin, int index_bits,
                        bool unpacks, char *scratch) {
    const narrowing_room room = {(int64_t *)scratch,
                                 (int32_t *)(scratch + 8 * sw_round_up(count, SW_LINE_BYTES))};
    const int64_t index_mask = sw_index_mask(index_bits);
    int64_t low = INT64_MAX, high = INT64_MIN, key_bits = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t word = words[i] - origin;
        room.words[i] = word;
        low = sw_min(low, word);
        high = sw_max(high, word);
        key_bits |= word;
    }
    if (find_descent(room.words, count) == count - 1) {
        for (ptrdiff_t i = 0; i < count; i++)
            words[i] = room.words[i] & (unpacks ? index_mask : -1);
        return unpacks;
    }
    /* The next bucket is asked for in two lots, since a CPU drops what it has no room for. */
    const ptrdiff_t lot = sw_min(count * 4, SW_PREFETCH_BYTES);
    sw_prefetch_range(words, count * 8, lot);
    low &= ~index_mask;
    const int lost_bits = bits_lost(count, low, high);
    sort_stand_ins(room, count, low, lost_bits);
    const bool is_sorted = !(key_bits & ~index_mask & sw_index_mask(lost_bits));
    sw_prefetch_range(words, count * 8 + lot, lot);
    if (is_sorted && unpacks) OWN(unpack)(room.words, room.words, count, index_bits);
    follow_stand_ins(words, room, count);
    if (!is_sorted && !mend_by_insertion(words, count)) sort_without_narrowing(words, count);
    return is_sorted && unpacks;
}
