/* Logarithms and exponentials in double lanes, for ordinary arguments only. Nothing is fused, so
 * every instruction set gives the same bits. `precise` keeps the extra digits that a float64 power
 * needs; without it the results are good for float32. */
#pragma once

#include "../simd/vector.h"

/* A number in two parts. `high` has at most 26 bits, so that products of two are exact. */
typedef struct {
    f64v high, low;
} sw_pair;

static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;
static const double LOG2_E = 0x1.71547652b82fep0;
/* Adding this rounds to a whole number, which is then in the low bits. */
static const double ROUNDER = 0x1.8p52;

SW_INLINE f64v leading_bits(f64v v) { return (f64v)((u64v)v & UINT64_MAX << 27); }

/* Even and odd terms go apart, which halves the chain of dependent steps. */
SW_INLINE f64v polynomial(f64v x, const double *coefficients, int terms) {
    const f64v square = x * x;
    f64v sums[2];
    SW_UNROLL
    for (int i = terms - 1; i >= 0; i--)
        sums[i % 2] =
            i + 2 < terms ? sums[i % 2] * square + coefficients[i] : (f64v){0} + coefficients[i];
    return sums[0] + sums[1] * x;
}

/* For positive, normal x = 2^k m, with m near 1: log m = 2 atanh(s), where s = (m - 1) / (m + 1).
 * `of_mantissa` receives about log m, which bounds the error. */
SW_INLINE sw_pair sw_log(f64v x, bool precise, f64v *of_mantissa) {
    static const double series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11, 2. / 13,
                                    2. / 15, 2. / 17, 2. / 19, 2. / 21, 2. / 23};
    const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
    u64v biased = ((u64v)x + (one - root_half)) >> 52;
    f64v m = (f64v)((u64v)x - (biased << 52) + one);
    f64v k = (f64v)(biased + (u64v)((f64v){0} + ROUNDER)) - (ROUNDER + 1023);
    if (!precise) {
        f64v s = (m - 1) / (m + 1), z = s * s;
        *of_mantissa = s * (2 + z * polynomial(z, series, 5));
        return (sw_pair){k * (LN2_HIGH + LN2_LOW) + *of_mantissa, {0}};
    }
    f64v inverse = 1 / (m + 1), s_high = leading_bits((m - 1) * inverse);
    f64v sum_high = leading_bits(m + 1), sum_low = m - (sum_high - 1);
    f64v s_low = (((m - 1) - s_high * sum_high) - s_high * sum_low) * inverse;
    f64v s = s_high + s_low, z = s * s;
    *of_mantissa = s_high + s_high;
    f64v rest = (k * LN2_LOW + (s_low + s_low)) + s * z * polynomial(z, series, 11);
    f64v high = leading_bits((k * LN2_HIGH + *of_mantissa) + rest);
    return (sw_pair){high, ((k * LN2_HIGH - high) + *of_mantissa) + rest};
}

/* exp(high + low), where the result is a normal double. */
SW_INLINE f64v sw_exp(f64v high, f64v low, bool precise) {
    static const double series[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                    1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                    1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    f64v rounded = high * LOG2_E + ROUNDER, n = rounded - ROUNDER, result;
    if (precise) {
        f64v a = high - n * LN2_HIGH, b = low - n * LN2_LOW, r = a + b, head = 1 + r;
        result = head + (((1 - head) + r) + (((a - r) + b) + r * r * polynomial(r, series, 12)));
    } else {
        f64v r = high - n * (LN2_HIGH + LN2_LOW);
        result = (1 + r) + r * r * polynomial(r, series, 7);
    }
    return (f64v)((u64v)result + ((u64v)rounded << 52));
}

/* x^y for positive, normal x and |y| below 2^31. Sets the lanes of `doubtful` where the result
 * would not be a normal double, or not good to the last place. */
SW_INLINE f64v sw_power(f64v x, f64v y, bool precise, i64v *doubtful) {
    const double most_exponent = 700, most_from_mantissa = 8;
    f64v of_mantissa;
    sw_pair log = sw_log(x, precise, &of_mantissa);
    f64v y_high = precise ? leading_bits(y) : y, high = y_high * log.high;
    f64v low = (y - y_high) * log.high + y * log.low;
    *doubtful = (f64v)((i64v)high & INT64_MAX) > most_exponent;
    if (precise) *doubtful |= (f64v)((i64v)(y * of_mantissa) & INT64_MAX) > most_from_mantissa;
    return sw_exp(SW_KEEP(~*doubtful, high), SW_KEEP(~*doubtful, low), precise);
}
