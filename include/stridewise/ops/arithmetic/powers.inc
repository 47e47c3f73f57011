/* Template: powers and logarithms in float lanes, good to about one unit in the last place. */

#if BITS == 32
#define LN2_HIGH 0x1.62e4p-1f
#define LN2_LOW 0x1.7f7d1cp-20f
#define LOG_TERMS 5
#define EXP_TERMS 7
#define MOST_EXPONENT 86
#else
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
#define LOG_TERMS 11
#define EXP_TERMS 12
#define MOST_EXPONENT 706
#endif

/* A number in two parts. */
typedef struct {
    LANES high, low;
} OWN(pair);

/* Even and odd terms go apart, which halves the chain of dependent steps. */
SW_INLINE LANES OWN(polynomial)(LANES x, LANES square, const double *coefficients, int terms) {
    LANES sums[2];
    SW_UNROLL
    for (int i = terms - 1; i >= 0; i--)
        sums[i % 2] =
            i + 2 < terms ? FMA(sums[i % 2], square, ALL(coefficients[i])) : ALL(coefficients[i]);
    return FMA(sums[1], x, sums[0]);
}

/* For positive, normal x = 2^k m, with m near 1: log m = 2 atanh(s), where s = (m - 1) / (m + 1).
 * The terms after 2s are in the low part, and have the working precision only. Any other x gives a
 * finite number, and raises no flag. */
SW_INLINE OWN(pair) OWN(split_log)(LANES x) {
    static const double series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11, 2. / 13,
                                    2. / 15, 2. / 17, 2. / 19, 2. / 21, 2. / 23};
    SIGNED_LANES exponent = (OWN(size)(x) - BITS_OF(0.70710678)) & -EXPONENT(1);
    LANES m = (LANES)(OWN(size)(x) - exponent), f = m - 1;
    LANES k = (LANES)((exponent >> FRACTION_BITS) + BITS_OF(ROUNDER)) - ROUNDER;
    LANES inverse = 1 / (m + 1), s = f * inverse, twice = s + s, z = s * s;
    LANES s_low = FMA(-s, f, f - twice) * inverse;
    LANES high = FMA(k, ALL(LN2_HIGH), twice), low = FMA(k, ALL(LN2_HIGH), -high) + twice;
    low = FMA(s_low, FMA(z, ALL(2), ALL(2)), FMA(k, ALL(LN2_LOW), low));
    return (OWN(pair)){high, FMA(s * z, OWN(polynomial)(z, z * z, series, LOG_TERMS), low)};
}

/* For a result that is a normal number. */
SW_INLINE LANES OWN(exp)(OWN(pair) x) {
    static const double series[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                    1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                    1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    LANES rounded = FMA(x.high + x.low, ALL(1.4426950408889634), ALL(ROUNDER)),
          n = ROUNDER - rounded;
    LANES a = FMA(n, ALL(LN2_HIGH), x.high), b = FMA(n, ALL(LN2_LOW), x.low);
    LANES r = a + b, square = r * r, head = 1 + r;
    LANES rest = FMA(square, OWN(polynomial)(r, square, series, EXP_TERMS), (a - (head - 1)) + b);
    return (LANES)((UNSIGNED_LANES)(head + rest) + ((UNSIGNED_LANES)rounded << FRACTION_BITS));
}

/* Negative where a magnitude is not below `limit`. */
SW_INLINE SIGNED_LANES OWN(reaches)(LANES v, double limit) {
    return BITS_OF(limit) - 1 - OWN(size)(v);
}

/* Finishes a vector in which `result` holds |x|^y, but for the lanes where `refused` is
 * negative. */
SW_NOINLINE LANES OWN(raise_unusual)(LANES x, LANES y, LANES result, SIGNED_LANES refused) {
    SIGNED_LANES served = refused >= 0, y_bits = (SIGNED_LANES)y;
    LANES exponent = SW_KEEP(served, y), rounded = exponent + ROUNDER;
    served &= ((SIGNED_LANES)x > 0) | (rounded - ROUNDER == exponent);
    SIGNED_LANES sign = (SIGNED_LANES)x & (SIGNED_LANES)((UNSIGNED_LANES)rounded << (BITS - 1));
    /* A base of zero is too common to leave to a call. */
    SIGNED_LANES is_x =
        ((SIGNED_LANES)x == 0) & (y_bits > 0) & (y_bits <= BITS_OF(__builtin_inf()));
    result = SW_SELECT(is_x, x, (LANES)((SIGNED_LANES)result | sign));
    served |= is_x;
    if (SW_ANY(~served))
        for (int i = 0; i < SW_LANES(x); i++)
            /* The C library gives NaN for 1**y and x**0 if the other is a signalling NaN. */
            if (!served[i]) result[i] = x[i] == 1 || y[i] == 0 ? 1 : LIBM(pow)(x[i], y[i]);
    return result;
}

/* Up to POWER_GROUP vectors. One long chain of steps would leave the CPU waiting, so each part of
 * it runs over the whole group. */
SW_NOINLINE void OWN(raise_group)(LANES *restrict result, const LANES *x, const LANES *y,
                                  int count) {
    /* The rounding errors of a larger low part would reach the last place of the result. */
    const double most_low = 0.08, most_y = 1 << 21;
    OWN(pair) logs[POWER_GROUP];
    SIGNED_LANES refused[POWER_GROUP], any = {0};
    for (int v = 0; v < count; v++) logs[v] = OWN(split_log)(x[v]);
    for (int v = 0; v < count; v++) {
        SIGNED_LANES huge = OWN(reaches)(y[v], most_y);
        LANES factor = SW_KEEP(huge >= 0, y[v]), high = factor * logs[v].high;
        LANES low = FMA(factor, logs[v].low, FMA(factor, logs[v].high, -high));
        refused[v] = huge | OWN(reaches)(high, MOST_EXPONENT) | OWN(reaches)(low, most_low) |
                     OWN(reaches)(x[v], __builtin_inf()) | (OWN(size)(x[v]) - EXPONENT(1));
        any |= refused[v] | (SIGNED_LANES)x[v];
        logs[v] = (OWN(pair)){SW_KEEP(refused[v] >= 0, high), SW_KEEP(refused[v] >= 0, low)};
    }
    for (int v = 0; v < count; v++) result[v] = OWN(exp)(logs[v]);
    if (SW_ANY(any < 0))
        for (int v = 0; v < count; v++)
            result[v] = OWN(raise_unusual)(x[v], y[v], result[v], refused[v]);
}

SW_INLINE LANES OWN(raise)(LANES x, LANES y) {
    LANES result = x;
    if (SW_ANY((SIGNED_LANES)y != BITS_OF(1))) OWN(raise_group)(&result, &x, &y, 1);
    return result;
}

/* x**(y - 1). If y - 1 rounds, it may become a whole number or lose its oddness, and its error is
 * multiplied by log x. Then x**y / x stands in, unless x is zero or infinite. */
SW_INLINE LANES OWN(raise_one_less)(LANES x, LANES y) {
    const LANES less = y - 1;
    const SIGNED_LANES is_huge = y - less != 1;
    const SIGNED_LANES rounds = ((less + 1 != y) | is_huge) & OWN(is_finite)(y);
    if (!SW_ANY(rounds)) return OWN(raise)(x, less);
    const SIGNED_LANES divides = rounds & OWN(is_finite)(x) & (x != 0);
    const LANES result = OWN(raise)(x, SW_SELECT(divides, y, less)) / SW_SELECT(divides, x, ONE);
    /* A huge y is even, so y - 1 is odd. The choice is between signs and not between results,
     * because Clang 14 miscompiles the latter on AVX-512. */
    return OWN(with_sign)(result, SW_SELECT(rounds & is_huge, x, result));
}

SW_NOINLINE LANES OWN(log)(LANES x) {
    SIGNED_LANES served = OWN(is_normal)(x) & ((SIGNED_LANES)x > 0);
    OWN(pair) log = OWN(split_log)(x);
    LANES result = SW_SELECT(x < 0, ALL(__builtin_nan("")), log.high + log.low);
    result = SW_SELECT(x == 0, ALL(-__builtin_inf()), result);
    served |= x <= 0;
    if (SW_ANY(~served))
        for (int i = 0; i < SW_LANES(x); i++)
            if (!served[i]) result[i] = LIBM(log)(x[i]);
    return result;
}

#undef LN2_HIGH
#undef LN2_LOW
#undef LOG_TERMS
#undef EXP_TERMS
#undef MOST_EXPONENT
