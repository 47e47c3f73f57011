/* Template: the conversions from the C type FROM, named NAME, to every other. */

#define OWN(name) SW_JOIN(name, NAME)

/* Only signed integers convert quickly, so the upper half of the range moves down and back. */
SW_INLINE uint64_t OWN(to_unsigned)(FROM item, int bits) {
    const uint64_t half = (uint64_t)1 << (bits - 1);
    if (bits == 64 && !SW_CONVERTS_WIDE_LANES && __builtin_expect(!(item >= (FROM)half), 1))
        return (uint64_t)(int64_t)item;
    const uint32_t moves = -(uint32_t)(item >= (FROM)half);
    item += (FROM)(int32_t)moves * (FROM)half;
    if (bits == 32) return (uint32_t)(int32_t)item ^ moves << 31;
    return (uint64_t)(int64_t)item ^ (uint64_t)moves << 63;
}

SW_INLINE void OWN(convert)(char *restrict dst, const char *restrict src, ptrdiff_t count,
                            sw_type to) {
    const bool is_signed = SW_JOIN(SW, NAME) == SW_I64;
    const bool by_halves = !SW_CONVERTS_WIDE_LANES && (is_signed || SW_JOIN(SW, NAME) == SW_U64);
    for (ptrdiff_t i = 0; i < count; i++) {
        FROM item;
        memcpy(&item, src + i * sizeof item, sizeof item);
        /* Any byte but 0 is true. Written as a comparison, this would not be vectorised. */
        if (SW_JOIN(SW, NAME) == SW_BOOL)
            item = (FROM)((uint8_t)((int32_t)item | -(int32_t)item) >> 7);
        /* C leaves a float that is out of range undefined. Going through a signed type of 32 or 64
         * bits gives the same result at every vector width. */
        switch (to) {
        case SW_BOOL: dst[i] = item != 0; break;
        case SW_I8: dst[i] = (char)(int32_t)item; break;
        case SW_I16: memcpy(dst + i * 2, &(int16_t){(int16_t)(int32_t)item}, 2); break;
        case SW_I32: memcpy(dst + i * 4, &(int32_t){(int32_t)item}, 4); break;
        case SW_U32:
            memcpy(dst + i * 4, &(uint32_t){(uint32_t)OWN(to_unsigned)(item, 32)}, 4);
            break;
        case SW_I64: memcpy(dst + i * 8, &(int64_t){(int64_t)item}, 8); break;
        case SW_U64: memcpy(dst + i * 8, &(uint64_t){OWN(to_unsigned)(item, 64)}, 8); break;
        case SW_F32:
            memcpy(dst + i * 4,
                   &(float){by_halves && !is_signed
                                ? (float)wide_to_sticky((uint64_t)item, is_signed)
                                : (float)item},
                   4);
            break;
        default:
            memcpy(dst + i * 8,
                   &(double){by_halves ? wide_to_double((uint64_t)item, is_signed) : (double)item},
                   8);
        }
    }
}

#define LOOP(to)                                                                                   \
    static void OWN(to##_from)(char *dst, const char *src, ptrdiff_t count) {                      \
        OWN(convert)(dst, src, count, SW_##to);                                                    \
    }
TARGETS(LOOP)
#undef LOOP

#define ENTRY(to) [SW_##to] = OWN(to##_from),
static sw_cast_loop *const OWN(from)[SW_NUMERIC_TYPES] = {TARGETS(ENTRY)};
#undef ENTRY

#undef OWN
#undef NAME
#undef FROM
