/* Template: division and powers in float lanes. Ordinary lanes are worked out together.
 * The others are set to 1 first, so that they raise no flag, and then go through the C library. */

#if BITS == 32
#define LIBM(name) __builtin_##name##f
#define FRACTION_BITS 23
#else
#define LIBM(name) __builtin_##name
#define FRACTION_BITS 52
#endif
#define ALL(value) ((ITEM)(value) - (LANES){0})
#define BITS_OF(value) ((SIGNED_LANES)ALL(value))
#define SIGN_BIT SW_PASTE(INT, BITS, _MIN)
#define ONE ALL(1)
#define EXPONENT(n) ((SIGNED)(n) * ((SIGNED)1 << FRACTION_BITS))
#define TYPED(name) SW_JOIN(name, SW_PASTE(f, BITS, ))
#define FMA TYPED(sw_fma)
/* Adding this rounds to a whole number, which is then in the low bits. */
#define ROUNDER ((ITEM)((SIGNED)3 << (FRACTION_BITS - 1)))

typedef int OWN(divisor);
SW_INLINE OWN(divisor) OWN(prepare)(ITEM y) { return 0; }

/* Magnitudes compare as integers, which NaN cannot upset. */
SW_INLINE SIGNED_LANES OWN(size)(LANES v) { return (SIGNED_LANES)v & ~SIGN_BIT; }
SW_INLINE LANES OWN(sqrt)(LANES v) { return TYPED(sw_sqrt)(v); }

/* Python's rule: the remainder has the sign of y. */
SW_NOINLINE ITEM OWN(divide_down_one)(ITEM x, ITEM y, bool remainder) {
    if (y == 0) return remainder ? LIBM(fmod)(x, y) : x / y;
    ITEM rest = LIBM(fmod)(x, y);
    if (rest != rest) return rest;
    bool adjusts = rest != 0 && (y < 0) != (rest < 0);
    if (remainder) return adjusts ? rest + y : rest != 0 ? rest : LIBM(copysign)(0, y);
    ITEM quotient = (x - rest) / y - adjusts, whole = LIBM(floor)(quotient);
    if (quotient == 0) return LIBM(copysign)(0, x / y);
    return whole + (quotient - whole > (ITEM)0.5);
}

SW_INLINE LANES OWN(with_sign)(LANES size, LANES sign) {
    return (LANES)(OWN(size)(size) | ((SIGNED_LANES)sign & SIGN_BIT));
}

SW_INLINE SIGNED_LANES OWN(is_finite)(LANES v) { return OWN(size)(v) < BITS_OF(__builtin_inf()); }

SW_INLINE SIGNED_LANES OWN(is_normal)(LANES v) {
    return (OWN(size)(v) >= EXPONENT(1)) & OWN(is_finite)(v);
}

/* Where the remainder `rest` is on the wrong side of zero for `sign`. */
SW_INLINE SIGNED_LANES OWN(opposes)(LANES rest, LANES sign) {
    return (rest != 0) & (((SIGNED_LANES)rest ^ (SIGNED_LANES)sign) < 0);
}

/* C's fmod. While a quotient is small, x - y * round(x / y) is exact in one fused step; a larger
 * one is worn down by multiples of y. */
SW_INLINE LANES OWN(modulo)(LANES x, LANES y) {
    for (LANES rest = x;;) {
        const SIGNED small = EXPONENT(FRACTION_BITS - 4);
        SIGNED_LANES ratio = OWN(size)(rest) - OWN(size)(y);
        SIGNED_LANES excess = SW_KEEP(ratio > small, (ratio - small) & -EXPONENT(1));
        LANES multiple = (LANES)((SIGNED_LANES)y + excess);
        rest = FMA(ROUNDER - (rest / multiple + ROUNDER), multiple, rest);
        if (!SW_ANY(excess != 0))
            return rest + SW_KEEP(OWN(opposes)(rest, x), OWN(with_sign)(y, x));
    }
}

/* The steps of divide_down_one, so that quotients too large to be exact still match NumPy's. */
SW_INLINE LANES OWN(divide_down)(LANES x, LANES y, const OWN(divisor) * fixed, bool remainder) {
    SIGNED_LANES ordinary = OWN(is_finite)(x) & OWN(is_normal)(y);
    if (!remainder) ordinary &= OWN(size)(x) - OWN(size)(y) < BITS_OF(0.25);
    LANES a = SW_SELECT(ordinary, x, ONE), b = SW_SELECT(ordinary, y, ONE);
    LANES rest = OWN(modulo)(a, b), result;
    SIGNED_LANES adjusts = OWN(opposes)(rest, b);
    if (remainder) {
        result = OWN(with_sign)(rest + SW_KEEP(adjusts, b), b);
    } else {
        LANES quotient = (a - rest) / b - SW_KEEP(adjusts, ONE), whole = ALL(ROUNDER / 3 * 2);
        whole = OWN(with_sign)(SW_KEEP(OWN(size)(quotient) < OWN(size)(whole), whole), quotient);
        result = (quotient + whole) - whole;
        result -= SW_KEEP(result - quotient == (ITEM)0.5, ONE);
        result = OWN(with_sign)(result, (LANES)((SIGNED_LANES)a ^ (SIGNED_LANES)b));
    }
    if (SW_ANY(~ordinary))
        for (int i = 0; i < SW_LANES(x); i++)
            if (!ordinary[i]) result[i] = OWN(divide_down_one)(x[i], y[i], remainder);
    return result;
}

#include "powers.inc"

#undef LIBM
#undef FRACTION_BITS
#undef ALL
#undef BITS_OF
#undef SIGN_BIT
#undef ONE
#undef EXPONENT
#undef TYPED
#undef FMA
#undef ROUNDER
