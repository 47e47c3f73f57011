/* Template: division, powers and logarithms in float lanes. Ordinary lanes are worked out together.
 * The others are set to 1 first, so that they raise no flag, and then go through the C library. */

#if BITS == 32
#define LIBM(name) __builtin_##name##f
#define FRACTION_BITS 23
#else
#define LIBM(name) __builtin_##name
#define FRACTION_BITS 52
#endif
#define BITS_OF(value) ((SIGNED_LANES)((LANES){0} + (ITEM)(value)))
#define SIGN_BIT SW_PASTE(INT, BITS, _MIN)
#define ONE ((LANES){0} + 1)

typedef int OWN(divisor);
SW_INLINE OWN(divisor) OWN(prepare)(ITEM y) { return 0; }

/* Magnitudes compare as integers, which NaN cannot upset. */
SW_INLINE SIGNED_LANES OWN(size)(LANES v) { return (SIGNED_LANES)v & ~SIGN_BIT; }
SW_INLINE LANES OWN(sqrt)(LANES v) { return SW_JOIN(sw_sqrt, SW_PASTE(f, BITS, ))(v); }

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

/* While the quotient is small, x - y * round(x / y) is exact in one fused step. */
SW_INLINE LANES OWN(divide_down)(LANES x, LANES y, const OWN(divisor) * fixed, bool remainder) {
    const ITEM rounder = (ITEM)((SIGNED)3 << (FRACTION_BITS - 1));
    const SIGNED most_ratio = (SIGNED)(FRACTION_BITS - 3) << FRACTION_BITS;
    SIGNED_LANES x_size = OWN(size)(x), y_size = OWN(size)(y), infinite = BITS_OF(__builtin_inf());
    SIGNED_LANES ordinary = (x_size < infinite) & (y_size < infinite) &
                            (y_size >= (SIGNED)1 << FRACTION_BITS) & (x_size - y_size < most_ratio);
    LANES a = SW_SELECT(ordinary, x, ONE), b = SW_SELECT(ordinary, y, ONE);
    LANES quotient = (a / b + rounder) - rounder;
    LANES rest = SW_JOIN(sw_fused_subtract, SW_PASTE(f, BITS, ))(a, quotient, b);
    SIGNED_LANES adjusts = (rest != 0) & (((SIGNED_LANES)rest ^ (SIGNED_LANES)b) < 0);
    LANES result = remainder ? rest + SW_KEEP(adjusts, b) : quotient - SW_KEEP(adjusts, ONE);
    SIGNED_LANES sign = remainder ? (SIGNED_LANES)b : (SIGNED_LANES)a ^ (SIGNED_LANES)b;
    result = (LANES)(OWN(size)(result) | (sign & SIGN_BIT));
    if (SW_ANY(~ordinary))
        for (int i = 0; i < SW_LANES(x); i++)
            if (!ordinary[i]) result[i] = OWN(divide_down_one)(x[i], y[i], remainder);
    return result;
}

SW_INLINE SIGNED_LANES OWN(is_normal)(LANES v) {
    return (OWN(size)(v) >= (SIGNED)1 << FRACTION_BITS) & (OWN(size)(v) < BITS_OF(__builtin_inf()));
}

SW_INLINE LANES OWN(raise_ordinary)(LANES x, LANES y, SIGNED_LANES *ordinary) {
    i64v doubtful[2];
#if BITS == 64
    LANES result = sw_power(x, y, true, doubtful);
    *ordinary &= ~doubtful[0];
#else
    f64v halves[2];
    SW_UNROLL
    for (int h = 0; h < 2; h++)
        halves[h] = sw_power(sw_widen_f32(x, h), sw_widen_f32(y, h), false, &doubtful[h]);
    LANES result = sw_narrow_f64(halves[0], halves[1]);
    if (SW_ANY(doubtful[0] | doubtful[1]))
        for (int i = 0; i < SW_LANES(x); i++)
            (*ordinary)[i] &= ~(SIGNED)doubtful[i / (SW_LANES(x) / 2)][i % (SW_LANES(x) / 2)];
#endif
    return result;
}

SW_NOINLINE LANES OWN(raise)(LANES x, LANES y) {
    const ITEM rounder = (ITEM)((SIGNED)3 << (FRACTION_BITS - 1));
    SIGNED_LANES ordinary = OWN(is_normal)(x) & (OWN(size)(y) < BITS_OF(1 << 21));
    LANES exponent = SW_KEEP(ordinary, y), rounded = exponent + rounder;
    ordinary &= ((SIGNED_LANES)x > 0) | (rounded - rounder == exponent);
    SIGNED_LANES sign = (SIGNED_LANES)x & (SIGNED_LANES)((UNSIGNED_LANES)rounded << (BITS - 1));
    LANES base = SW_SELECT(ordinary, (LANES)OWN(size)(x), ONE);
    LANES result = (LANES)((SIGNED_LANES)OWN(raise_ordinary)(base, exponent, &ordinary) | sign);
    /* An exponent of 1 must be exact, and a base of zero is too common to leave to a call. */
    SIGNED_LANES is_one = (SIGNED_LANES)y == BITS_OF(1);
    SIGNED_LANES is_zero = ((SIGNED_LANES)x == 0) & ((SIGNED_LANES)y > 0) &
                           ((SIGNED_LANES)y <= BITS_OF(__builtin_inf()));
    result = SW_SELECT(is_one | is_zero, x, result);
    ordinary |= is_one | is_zero;
    if (SW_ANY(~ordinary))
        for (int i = 0; i < SW_LANES(x); i++)
            if (!ordinary[i]) result[i] = LIBM(pow)(x[i], y[i]);
    return result;
}

SW_NOINLINE LANES OWN(log)(LANES x) {
    SIGNED_LANES ordinary = OWN(is_normal)(x) & ((SIGNED_LANES)x > 0);
    LANES safe = SW_SELECT(ordinary, x, ONE);
    f64v unused;
#if BITS == 64
    sw_pair log = sw_log(safe, true, &unused);
    LANES result = log.high + log.low;
#else
    LANES result = sw_narrow_f64(sw_log(sw_widen_f32(safe, 0), false, &unused).high,
                                 sw_log(sw_widen_f32(safe, 1), false, &unused).high);
#endif
    result = SW_SELECT(x < 0, ONE * (ITEM)__builtin_nan(""), result);
    result = SW_SELECT(x == 0, ONE * (ITEM)-__builtin_inf(), result);
    ordinary |= x <= 0;
    if (SW_ANY(~ordinary))
        for (int i = 0; i < SW_LANES(x); i++)
            if (!ordinary[i]) result[i] = LIBM(log)(x[i]);
    return result;
}

#undef LIBM
#undef FRACTION_BITS
#undef BITS_OF
#undef SIGN_BIT
#undef ONE
