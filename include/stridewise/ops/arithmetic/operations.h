/* Every operation, with its derivatives: a line in the list, and a function in the template below
 * it, which is included once for each type of lane. */

#ifndef SW_OPERATIONS
/* X(name, traits, what dx reads beside the gradient, what dy reads, relative cost) */
#define SW_OPERATIONS(X)                                                                           \
    X(add, SW_SIGN_BLIND, SW_IS_GRAD, SW_IS_GRAD, 1)                                               \
    X(subtract, SW_SIGN_BLIND, SW_IS_GRAD, SW_READS_GRAD, 1)                                       \
    X(multiply, SW_SIGN_BLIND, SW_READS_Y, SW_READS_X, 1)                                          \
    X(divide, SW_FLOATS_ONLY, SW_READS_Y, SW_READS_BOTH, 2)                                        \
    X(floor_divide, SW_DIVIDES, SW_NO_GRADIENT, SW_NO_GRADIENT, 6)                                 \
    X(remainder, SW_DIVIDES, SW_IS_GRAD, SW_READS_BOTH, 6)                                         \
    X(maximum, SW_QUIET, SW_READS_BOTH, SW_READS_BOTH, 1)                                          \
    X(minimum, SW_QUIET, SW_READS_BOTH, SW_READS_BOTH, 1)                                          \
    X(power, SW_RAISES, SW_READS_BOTH, SW_READS_BOTH, 12)                                          \
    X(square_root, SW_FLOATS_ONLY, SW_NO_GRADIENT, SW_NO_GRADIENT, 3)
#endif

#ifdef LANES
#define OPERATION(name)                                                                            \
    SW_INLINE LANES OWN(name)(sw_part part, LANES x, LANES y, LANES g, const OWN(divisor) * fixed)

OPERATION(add) { return part == SW_VALUE ? x + y : g; }

OPERATION(subtract) { return part == SW_VALUE ? x - y : part == SW_DX ? g : -g; }

OPERATION(multiply) {
    return part == SW_VALUE ? OWN(product)(x, y) : part == SW_DX ? g * y : g * x;
}

/* Dividing twice, and multiplying by g last, keeps y * y and g * x from overflowing. */
OPERATION(divide) { return part == SW_VALUE ? x / y : part == SW_DX ? g / y : -g * (x / y / y); }

OPERATION(floor_divide) { return OWN(divide_down)(x, y, fixed, false); }

OPERATION(remainder) {
    if (part == SW_VALUE) return OWN(divide_down)(x, y, fixed, true);
    return part == SW_DX ? g : -g * OWN(divide_down)(x, y, fixed, false);
}

/* The gradient goes to the larger of `own` and `other`, and half of it to each in a tie. */
SW_INLINE LANES OWN(share)(LANES own, LANES other, LANES g) {
    return SW_SELECT(own > other, g, SW_KEEP(own == other, g / 2));
}

/* NaN wins. Integers are compared lane by lane, which compilers turn into one instruction. */
SW_INLINE LANES OWN(extreme)(LANES x, LANES y, bool largest) {
    if (IS_FLOAT || BITS == 64) return SW_SELECT((largest ? x > y : x < y) | (x != x), x, y);
    LANES best;
    for (int i = 0; i < SW_LANES(x); i++)
        best[i] = largest ? (x[i] > y[i] ? x[i] : y[i]) : (x[i] < y[i] ? x[i] : y[i]);
    return best;
}

OPERATION(maximum) {
    if (part == SW_VALUE) return OWN(extreme)(x, y, true);
    return part == SW_DX ? OWN(share)(x, y, g) : OWN(share)(y, x, g);
}

OPERATION(minimum) {
    if (part == SW_VALUE) return OWN(extreme)(x, y, false);
    return part == SW_DX ? OWN(share)(y, x, g) : OWN(share)(x, y, g);
}

OPERATION(power) {
#if IS_FLOAT
    if (part == SW_DX) return SW_KEEP(y != 0, g * y * OWN(raise_one_less)(x, y));
    if (part == SW_DY) return SW_KEEP(~((x == 0) & (y >= 0)), g * OWN(raise)(x, y) * OWN(log)(x));
#endif
    return OWN(raise)(x, y);
}

/* Stands in for a power of one half. */
OPERATION(square_root) {
#if IS_FLOAT
    x = OWN(sqrt)(x);
#endif
    return x;
}

#undef OPERATION
#endif
