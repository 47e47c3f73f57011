/* Everything is computed in float64. A narrower float has under half as many bits, so rounding a
 * float64 sum or product to it gives what its own arithmetic would. That spares a loop for each
 * pair of item and result types. */
#include "interpolate_loops.h"

#include "stridewise/move/convert.h"
#include "stridewise/simd/vector.h"

enum { LANES = SW_VECTOR_BYTES / sizeof(double) };

_Static_assert((int)SW_MOST_INTERPOLATED <= SW_MOST_CONVERTED, "a block is converted in one call");

typedef union {
    f64v vectors[SW_MOST_INTERPOLATED / LANES];
    double values[SW_MOST_INTERPOLATED];
    char bytes[SW_MOST_INTERPOLATED * sizeof(double)];
} block;

static void round_to(double *values, ptrdiff_t count, sw_type type) {
    if (type == SW_F64) return;
    block narrow;
    sw_convert_few(&narrow, type, values, SW_F64, count);
    sw_convert_few(values, SW_F64, &narrow, type, count);
}

/* The last vector is padded with zeros, which raise no floating-point flag. */
static void values_of(block *values, const void *keys, ptrdiff_t count, const sw_coding *coding) {
    block items;
    values->vectors[(count - 1) / LANES] = (f64v){0};
    sw_key_loops_for(coding)->decode(coding->type == SW_F64 ? values->bytes : items.bytes, keys,
                                     count, coding);
    if (coding->type != SW_F64) sw_convert_few(values, SW_F64, &items, coding->type, count);
}

/* Large values are halved before they are added, so that the sum cannot overflow, and small ones
 * afterwards, so that they lose no bit. NumPy's sum starts from 0.0, which makes -0.0 positive. */
static void average(block *lower, const block *upper, ptrdiff_t count) {
    const f64v one = (f64v){0} + 1, half = (f64v){0} + 0.5;
    for (ptrdiff_t i = 0; i * LANES < count; i++) {
        const f64v a = lower->vectors[i], b = upper->vectors[i];
        const i64v large = ((i64v)a & INT64_MAX) > (i64v)one;
        const f64v before = SW_SELECT(large, half, one), after = SW_SELECT(large, one, half);
        lower->vectors[i] = (a * before + b * before + 0.0) * after;
    }
}

/* Keys of 64-bit integers differ as their items do, and that difference fits 64 unsigned bits. */
static uint64_t distance(const void *lower, const void *upper, ptrdiff_t i) {
    return ((const uint64_t *)upper)[i] - ((const uint64_t *)lower)[i];
}

/* Equal values differ by zero, infinities too. */
static void subtract(block *gaps, const block *lower, const block *upper, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i * LANES < count; i++) {
        const f64v a = lower->vectors[i], b = upper->vectors[i];
        gaps->vectors[i] = SW_KEEP(a != b, b) - SW_KEEP(a != b, a);
    }
}

static void step_from_nearer(block *lower, const block *upper, block *gaps, const double *steps,
                             ptrdiff_t count, sw_type type) {
    for (ptrdiff_t i = 0; i < count; i++) gaps->values[i] *= steps[i];
    round_to(gaps->values, count, type);
    for (ptrdiff_t i = 0; i * LANES < count; i++) {
        const i64v from_upper = (i64v)sw_load(steps + i * LANES) < 0;
        lower->vectors[i] =
            SW_SELECT(from_upper, upper->vectors[i], lower->vectors[i]) + gaps->vectors[i];
    }
}

/* NumPy rounds a scaled or halved time towards zero. */
static void interpolate_times(int64_t *results, const void *lower, const void *upper,
                              const double *steps, ptrdiff_t count, const sw_coding *coding,
                              bool is_median) {
    sw_key_loops_for(coding)->decode((char *)results, lower, count, coding);
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t gap = distance(lower, upper, i);
        const uint64_t step = (uint64_t)((double)gap * __builtin_fabs(steps[i]));
        if (is_median) results[i] = (int64_t)(((__int128)results[i] * 2 + gap) / 2);
        else results[i] += (int64_t)(__builtin_signbit(steps[i]) ? gap - step : step);
    }
}

static void interpolate(char *results, const void *lower, const void *upper, const double *steps,
                        ptrdiff_t count, const sw_coding *coding,
                        const sw_quantile_request *request) {
    const sw_type type = request->result_type;
    const bool is_median = request->method == SW_MEDIAN;
    if (sw_chooses_an_item(request->method)) {
        sw_key_loops_for(coding)->decode(results, lower, count, coding);
        return;
    }
    if (type == SW_TIME) {
        interpolate_times((int64_t *)results, lower, upper, steps, count, coding, is_median);
        return;
    }
    block values, above, gaps;
    values_of(&values, lower, count, coding);
    values_of(&above, upper, count, coding);
    if (is_median) {
        average(&values, &above, count);
    } else {
        subtract(&gaps, &values, &above, count);
        if (sw_is_float(coding->type)) round_to(gaps.values, count, coding->type);
        else if (coding->key_width == 8)
            for (ptrdiff_t i = 0; i < count; i++)
                gaps.values[i] = (double)distance(lower, upper, i);
        step_from_nearer(&values, &above, &gaps, steps, count, type);
    }
    sw_convert_few(results, type, &values, SW_F64, count);
}

SW_LOOPS_TABLE(interpolate) = {.interpolate = interpolate, .round = round_to};
