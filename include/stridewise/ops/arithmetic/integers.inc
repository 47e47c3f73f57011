/* Template: division and powers in integer lanes. Nothing here can trap, whatever y holds. */

/* Division by one number is a multiplication and two shifts (Granlund and Montgomery, 1994). */
typedef struct {
    UNSIGNED_LANES multiplier;
    int first_shift, second_shift;
    bool negative;
} OWN(divisor);

SW_INLINE OWN(divisor) OWN(prepare)(ITEM y) {
    const bool negative = IS_SIGNED && (SIGNED)y < 0;
    const uint64_t size = (UNSIGNED)(negative ? -y : y) | !y;
    const int bits = sw_bit_length(size - 1);
    unsigned __int128 excess = (((unsigned __int128)1 << bits) - size) << BITS;
    UNSIGNED multiplier = (UNSIGNED)((BITS == 64 ? excess / size : (uint64_t)excess / size) + 1);
    return (OWN(divisor)){(UNSIGNED_LANES){0} + multiplier, bits > 0, bits - (bits > 0), negative};
}

/* x86 cannot shift bytes, and compilers take a long way round. */
SW_INLINE UNSIGNED_LANES OWN(shift_down)(UNSIGNED_LANES v, int bits) {
    return BITS > 8 ? v >> bits : (UNSIGNED_LANES)((u16v)v >> bits) & (UNSIGNED)(0xff >> bits);
}

/* For a negative quotient, floor(a / b) is ~(~a / b). */
SW_INLINE LANES OWN(quotient_by_fixed)(LANES x, const OWN(divisor) * y) {
    UNSIGNED_LANES turned = {0}, size = (UNSIGNED_LANES)x;
#if IS_SIGNED
    turned = (UNSIGNED_LANES)(y->negative ? x > 0 : x < 0);
    size = (y->negative ? -size : size) ^ turned;
#endif
    UNSIGNED_LANES high = (UNSIGNED_LANES)sw_multiply_high((u8v)size, (u8v)y->multiplier, BITS / 8);
    high += OWN(shift_down)(size - high, y->first_shift);
    return (LANES)(OWN(shift_down)(high, y->second_shift) ^ turned);
}

/* A float that holds both items exactly, with bits to spare, cannot round their quotient up to a
 * whole number. Items go in and out through its low bits. */
SW_INLINE LANES OWN(quotient_in_floats)(LANES x, LANES y) {
#if BITS >= 32
    typedef u64v carrier;
    typedef f64v real;
    const real whole = (real){0} + 0x1.8p52;
#else
    typedef u32v carrier;
    typedef f32v real;
    const real whole = (real){0} + 0x1.8p23f;
#endif
    const UNSIGNED mask = (UNSIGNED)-1, bias = IS_SIGNED && BITS < 64 ? mask / 2 + 1 : 0;
    const real zero = (real)((carrier)whole + bias);
    carrier quotients = {0};
    SW_UNROLL
    for (int shift = 0; shift < (int)sizeof whole[0] * 8; shift += BITS) {
        real a = (real)((((carrier)x >> shift & mask) ^ bias) + (carrier)whole) - zero;
        real b = (real)((((carrier)y >> shift & mask) ^ bias) + (carrier)whole) - zero;
        real exact = a / b, nearest = exact + whole;
        quotients |=
            (((carrier)nearest - (carrier)whole + (carrier)(nearest - whole > exact)) & mask)
            << shift;
    }
    return (LANES)quotients;
}

SW_INLINE LANES OWN(quotient)(LANES x, LANES y) {
#if BITS == 64
    const uint64_t most = 1ull << 50, offset = IS_SIGNED * (most / 2);
    if (SW_ANY((((u64v)x + offset) | ((u64v)y + offset)) >= most)) {
        for (int i = 0; i < SW_LANES(x); i++) {
            ITEM a = x[i], b = y[i] | !y[i];
            if (IS_SIGNED && b == (ITEM)-1) x[i] = -a;
            else x[i] = a / b - (IS_SIGNED && a % b && (SIGNED)(a ^ b) < 0);
        }
        return x;
    }
#endif
    return OWN(quotient_in_floats)(x, y);
}

SW_INLINE LANES OWN(divide_down)(LANES x, LANES y, const OWN(divisor) * fixed, bool remainder) {
    LANES quotient = fixed ? OWN(quotient_by_fixed)(x, fixed) : OWN(quotient)(x, y);
    return remainder ? x - OWN(product)(quotient, y) : quotient;
}

SW_INLINE LANES OWN(raise)(LANES x, LANES y) {
    const LANES one = (LANES){0} + 1;
    LANES result = SW_SELECT((y & 1) != 0, x, one);
    for (UNSIGNED_LANES rest = (UNSIGNED_LANES)y >> 1; SW_ANY(rest != 0); rest >>= 1) {
        x = OWN(product)(x, x);
        result = OWN(product)(result, SW_SELECT((rest & 1) != 0, x, one));
    }
    return result;
}

static void OWN(screen)(const sw_blocks *blocks) {
    const sw_block y = blocks->in[SW_Y];
    const ptrdiff_t cols = y.repeats ? 1 : blocks->cols;
    UNSIGNED zero = 0, bits = 0;
    for (ptrdiff_t r = 0; r < blocks->rows; r++) {
        for (ptrdiff_t i = 0; i < cols; i++) {
            UNSIGNED item;
            memcpy(&item, y.data + r * y.pitch + i * (BITS / 8), sizeof item);
            zero |= !item;
            bits |= item;
        }
    }
    int found = (zero ? SW_DIVIDES : 0) | (IS_SIGNED && (SIGNED)bits < 0 ? SW_RAISES : 0);
    if (found & ~*(atomic_int *)blocks->context) *(atomic_int *)blocks->context |= found;
}
