/* Template: passes between items and words. They are plain loops that the compiler vectorises,
 * once for each width and kind of item. */

/* Calls `loop` with the order, its width and its kind as constants, as the last argument. */
#define WITH_ORDER(order, loop, ...)                                                               \
    (WIDTH == 8 && (order)->width == 8   ? WITH_KIND(order, WIDTH, loop, __VA_ARGS__)              \
     : WIDTH >= 4 && (order)->width == 4 ? WITH_KIND(order, sw_min(4, WIDTH), loop, __VA_ARGS__)   \
     : (order)->width == 2               ? WITH_KIND(order, 2, loop, __VA_ARGS__)                  \
                                         : loop(__VA_ARGS__, fixed(order, 1, false)))

SW_INLINE WORD OWN(item_at)(const char *items, ptrdiff_t i, ptrdiff_t width) {
    switch (width) {
    case 1: return ((const int8_t *)items)[i];
    case 2: return ((const int16_t *)items)[i];
    case 4: return (WORD)((const int32_t *)items)[i];
    default: return (WORD)((const int64_t *)items)[i];
    }
}

SW_INLINE WORD OWN(magnitude_mask)(ptrdiff_t width) { return WORD_MAX >> 8 * (WIDTH - width); }

SW_INLINE WORD OWN(key_at)(const char *items, ptrdiff_t i, sw_order order) {
    WORD item = OWN(item_at)(items, i, order.width);
    if (order.width == 1 && order.is_bool) item = item != 0;
    const WORD turned = item ^ (WORD)order.flip;
    if (!order.is_float) return (WORD)(turned + (order.width == 8 ? (WORD)order.bias : 0));
    WORD magnitude = item & OWN(magnitude_mask)(order.width);
    /* Masks, since a compiler may turn a choice into a branch and then give up on vectors. */
    WORD sign = turned >> (BITS - 1), is_nan = -(WORD)(magnitude > (WORD)order.infinity);
    return (WORD)((((magnitude ^ sign) - sign) & ~is_nan) | ((WORD)order.nan_key & is_nan));
}

SW_INLINE bool OWN(encode_as)(WORD *restrict keys, const char *restrict items, ptrdiff_t count,
                              sw_order order) {
    WORD lossy = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        WORD item = OWN(item_at)(items, i, order.width), key = OWN(key_at)(items, i, order);
        WORD is_nan = -(WORD)(key == (WORD)order.nan_key), is_zero = -(WORD)(key == 0);
        lossy |= (is_nan & (item ^ (WORD)order.quiet_nan)) | (is_zero & item);
        keys[i] = key;
    }
    return order.is_float && lossy;
}

static bool OWN(encode)(void *keys, const char *items, ptrdiff_t count, const sw_order *order) {
    return WITH_ORDER(order, OWN(encode_as), keys, items, count);
}

SW_INLINE WORD OWN(item_of)(WORD key, sw_order order) {
    if (!order.is_float) return (WORD)(key - (WORD)order.bias) ^ (WORD)order.flip;
    WORD magnitude = key < 0 ? (WORD)-key : key;
    WORD turned = (WORD)((key ^ (WORD)order.flip) - (WORD)order.flip);
    return key == (WORD)order.nan_key ? (WORD)order.quiet_nan : magnitude | (turned & ~WORD_MAX);
}

/* Items are as wide as words here, and may be the keys themselves, unless they are bytes. */
static void OWN(decode)(char *items, const void *keys, ptrdiff_t count, const sw_order *order) {
    const WORD *from = keys;
    const sw_order integers = fixed(order, WIDTH, false), floats = fixed(order, WIDTH, true);
    if (WIDTH == 2 && order->width == 1) {
        for (ptrdiff_t i = 0; i < count; i++) items[i] = (char)OWN(item_of)(from[i], integers);
    } else if (order->is_float) {
        for (ptrdiff_t i = 0; i < count; i++) ((WORD *)items)[i] = OWN(item_of)(from[i], floats);
    } else {
        for (ptrdiff_t i = 0; i < count; i++) ((WORD *)items)[i] = OWN(item_of)(from[i], integers);
    }
}

/* Copies the floats of a row whose magnitude is in (low, high] to [dst, end). */
SW_INLINE void OWN(collect)(WORD *dst, const WORD *end, const WORD *row, ptrdiff_t count, WORD low,
                            WORD high) {
    for (ptrdiff_t i = 0; i < count && dst < end; i += LANES) {
        const u8v one = (u8v)((WORDS){0} + 1);
        WORDS v = (WORDS)sw_load_part(row + i, sw_min(count - i, LANES) * WIDTH, one);
        u8v magnitude = (u8v)(v & WORD_MAX);
        uint32_t wanted = sw_above(magnitude, (u8v)((WORDS){0} + low), WIDTH) &
                          ~sw_above(magnitude, (u8v)((WORDS){0} + high), WIDTH);
        if (SW_CAN_SEPARATE(WIDTH)) {
            ptrdiff_t found = sw_min(__builtin_popcount(wanted), end - dst);
            uint32_t others = wanted ^ (uint32_t)((1ull << LANES) - 1);
            sw_store_part(dst, found * WIDTH, sw_separate((u8v)v, others, WIDTH));
            dst += found;
        } else {
            for (; wanted && dst < end; wanted &= wanted - 1) *dst++ = v[__builtin_ctz(wanted)];
        }
    }
}

/* How many sorted items have keys below `key`. */
SW_INLINE ptrdiff_t OWN(rank_of)(const WORD *sorted, ptrdiff_t count, WORD key, sw_order order) {
    ptrdiff_t below = 0;
    for (; count > 1; count -= count / 2)
        below += OWN(key_at)((const char *)sorted, below + count / 2, order) < key ? count / 2 : 0;
    return below + (OWN(key_at)((const char *)sorted, below, order) < key);
}

static sw_lossy OWN(locate_lossy)(const char *sorted, ptrdiff_t count, const sw_order *any_order) {
    const sw_order order = fixed(any_order, WIDTH, true);
    const WORD *items = (const WORD *)sorted, nan = (WORD)order.nan_key;
    const bool has_nans = items[nan < 0 ? 0 : count - 1] == (WORD)order.quiet_nan;
    return (sw_lossy){OWN(rank_of)(items, count, 0, order),
                      has_nans ? OWN(rank_of)(items, count, nan, order) : count};
}

static sw_lossy OWN(count_lossy)(const char *items, ptrdiff_t count, const sw_order *order) {
    const WORD infinity = (WORD)order->infinity;
    sw_lossy found = {0, 0};
    for (ptrdiff_t i = 0; i < count;) {
        WORD zeros = 0, nans = 0;
        for (const ptrdiff_t end = sw_min(count, i + INT16_MAX); i < end; i++) {
            const WORD magnitude = ((const WORD *)items)[i] & WORD_MAX;
            zeros += magnitude == 0;
            nans += magnitude > infinity;
        }
        found = (sw_lossy){found.zeros + zeros, found.nans + nans};
    }
    return found;
}

static void OWN(reinstate)(char *sorted, ptrdiff_t room, sw_lossy places, const char *items,
                           ptrdiff_t count, const sw_order *order) {
    WORD *dst = (WORD *)sorted;
    const WORD *row = (const WORD *)items;
    OWN(collect)(dst + sw_min(places.zeros, room), dst + room, row, count, -1, 0);
    OWN(collect)(dst + sw_min(places.nans, room), dst + room, row, count, (WORD)order->infinity,
                 WORD_MAX);
}

SW_INLINE int OWN(trend_as)(const char *items, ptrdiff_t count, sw_order order) {
    enum { STEPS = 512 };
    WORD keys[STEPS + 1], rises = 0, falls = 0, ties = 0;
    for (; count > 1; count -= STEPS, items += STEPS * order.width) {
        const ptrdiff_t steps = sw_min(STEPS, count - 1);
        for (ptrdiff_t i = 0; i <= steps; i++) keys[i] = OWN(key_at)(items, i, order);
        for (ptrdiff_t i = 0; i < steps; i++) {
            rises |= -(WORD)(keys[i] < keys[i + 1]);
            falls |= -(WORD)(keys[i] > keys[i + 1]);
            ties |= -(WORD)(keys[i] == keys[i + 1]);
        }
    }
    return (rises ? SW_RISES : 0) | (falls ? SW_FALLS : 0) | (ties ? SW_TIES : 0);
}

static int OWN(trend)(const char *items, ptrdiff_t count, const sw_order *order) {
    return WITH_ORDER(order, OWN(trend_as), items, count);
}

SW_INLINE void OWN(minima_as)(int64_t *keys, const char *items, ptrdiff_t count, ptrdiff_t size,
                              sw_order order) {
    for (; count > 0; count -= size, items += size * order.width) {
        WORD least = WORD_MAX;
        sw_prefetch_range(items, SW_PREFETCH_BYTES, size * order.width);
        for (ptrdiff_t i = 0, end = sw_min(size, count); i < end; i++) {
            WORD key = OWN(key_at)(items, i, order);
            least = key < least ? key : least;
        }
        *keys++ = least;
    }
}

static void OWN(minima)(int64_t *keys, const char *items, ptrdiff_t count, ptrdiff_t size,
                        const sw_order *order) {
    WITH_ORDER(order, OWN(minima_as), keys, items, count, size);
}

static ptrdiff_t OWN(list_up_to)(int64_t *indices, const char *items, ptrdiff_t begin,
                                 ptrdiff_t end, int64_t limit, const sw_order *order) {
    enum { BATCH = 64 };
    WORD keys[BATCH];
    ptrdiff_t found = 0;
    for (; begin < end; begin += BATCH) {
        ptrdiff_t count = sw_min(BATCH, end - begin);
        OWN(encode)(keys, items + begin * order->width, count, order);
        uint64_t above = count < BATCH ? UINT64_MAX << count : 0;
        for (int i = 0; i < count; i += LANES)
            above |= (uint64_t)sw_above(sw_load(keys + i), (u8v)((WORDS){0} + (WORD)limit), WIDTH)
                     << i;
        for (uint64_t rest = ~above; rest; rest &= rest - 1)
            indices[found++] = begin + __builtin_ctzll(rest);
    }
    return found;
}

#if BITS >= 32
/* Sets bits of `inexact` unless the prefix stands for this key alone. */
SW_INLINE UNSIGNED OWN(prefix_of)(WORD key, sw_prefix_map map, UNSIGNED *inexact) {
    UNSIGNED sum = 0;
    WORD clamped[2];
    for (int w = 0; w < 2; w++) {
        clamped[w] = key < (WORD)map.low[w] ? (WORD)map.low[w] : key;
        clamped[w] = clamped[w] > (WORD)map.high[w] ? (WORD)map.high[w] : clamped[w];
        sum += (UNSIGNED)clamped[w] - (UNSIGNED)map.low[w];
    }
    WORD nearest = key < (WORD)map.high[0] ? clamped[0] : clamped[1];
    *inexact |= (UNSIGNED)(key ^ nearest) | (sum & (((UNSIGNED)1 << map.shift) - 1));
    return sum >> map.shift;
}

SW_INLINE bool OWN(pack_narrow_as)(int32_t *restrict words, const char *restrict items,
                                   ptrdiff_t count, sw_prefix_map map, sw_order order) {
    UNSIGNED inexact = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        uint32_t prefix = (uint32_t)OWN(prefix_of)(OWN(key_at)(items, i, order), map, &inexact);
        words[i] = (int32_t)(prefix << map.index_bits) ^ INT32_MIN;
    }
    return inexact;
}

static bool OWN(pack_narrow)(int32_t *words, const char *items, ptrdiff_t count,
                             const sw_order *order, const sw_prefix_map *map) {
    return WITH_ORDER(order, OWN(pack_narrow_as), words, items, count, *map);
}

SW_INLINE void OWN(find_cells_as)(uint16_t *restrict cells, const char *restrict items,
                                  ptrdiff_t count, sw_prefix_map map, sw_order order) {
    UNSIGNED unused = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        cells[i] = (uint16_t)OWN(prefix_of)(OWN(key_at)(items, i, order), map, &unused);
}

static void OWN(find_cells)(uint16_t *cells, const char *items, ptrdiff_t count,
                            const sw_order *order, const sw_prefix_map *map) {
    WITH_ORDER(order, OWN(find_cells_as), cells, items, count, *map);
}

/* Bit i tells whether lane i has the prefix of the word after it. */
SW_INLINE uint32_t OWN(tied_lanes)(const WORD *words, WORD index_mask) {
    /* Flipping the sign bit of both sides makes a signed comparison an unsigned one. */
    const WORDS differs = ((WORDS)sw_load(words) ^ (WORDS)sw_load(words + 1)) ^ ~WORD_MAX;
    return sw_above((u8v)((WORDS){0} + (WORD)((index_mask + 1) ^ ~WORD_MAX)), (u8v)differs, WIDTH);
}

static ptrdiff_t OWN(find_tie)(const void *words, ptrdiff_t count, int index_bits) {
    const WORD *word = words, mask = (WORD)sw_index_mask(index_bits);
    ptrdiff_t i = 0;
    for (; i + LANES < count; i += LANES) {
        const uint32_t ties = OWN(tied_lanes)(word + i, mask);
        if (ties) return i + __builtin_ctz(ties);
    }
    while (i + 1 < count && (word[i] ^ word[i + 1]) & ~mask) i++;
    return i;
}

static bool OWN(ties_are_true)(const int32_t *words, const void *sorted, ptrdiff_t count,
                               int index_bits) {
    const WORD *items = sorted;
    WORD differs = 0;
    for (ptrdiff_t i = 1; i < count; i++) {
        const bool ties = !((words[i - 1] ^ words[i]) >> index_bits);
        differs |= (items[i - 1] ^ items[i]) & -(WORD)ties;
    }
    return !differs;
}

static void OWN(unpack)(int64_t *indices, const void *words, ptrdiff_t count, int index_bits) {
    const UNSIGNED mask = ((UNSIGNED)1 << index_bits) - 1;
    for (ptrdiff_t i = 0; i < count; i++)
        indices[i] = (int64_t)(((const UNSIGNED *)words)[i] & mask);
}
#endif

#if BITS == 64
SW_INLINE bool pack_wide_as(int64_t *restrict words, const char *restrict items, ptrdiff_t begin,
                            ptrdiff_t end, sw_prefix_map map, sw_order order) {
    uint64_t inexact = 0;
    if (order.width <= 4 && map.index_bits <= 32) { /* whole keys fit, so they need no map */
        for (ptrdiff_t i = begin; i < end; i++)
            words[i - begin] =
                (int64_t)((uint64_t)key_at_32(items, i, order) << map.index_bits) | i;
        return false;
    }
    for (ptrdiff_t i = begin; i < end; i++) {
        uint64_t prefix = OWN(prefix_of)(OWN(key_at)(items, i, order), map, &inexact);
        words[i - begin] = (int64_t)(prefix << map.index_bits) ^ INT64_MIN ^ i;
    }
    return inexact;
}

static bool pack_wide(int64_t *words, const char *items, ptrdiff_t begin, ptrdiff_t end,
                      const sw_order *order, const sw_prefix_map *map) {
    return WITH_ORDER(order, pack_wide_as, words, items, begin, end, *map);
}
#endif

#undef WITH_ORDER
