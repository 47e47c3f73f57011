/* The formulas are Hyndman and Fan's. Each operation comes in NumPy's order and is rounded as
 * NumPy's is, since a difference in the last bit can choose another item. */
#include "position.h"

#include <math.h>

#include "interpolate_loops.h"

SW_INLINE double rounded(double x, bool single) { return single ? (float)x : x; }

/* A place among `n` sorted items, counted from 0, for the plotting position with alpha = beta. */
static double plotting_place(double n, double q, double alpha, bool single) {
    const double slope = rounded(q * rounded(1 - alpha - alpha, single), single);
    const double offset = rounded(rounded(alpha, single) + slope, single);
    return rounded(rounded(rounded(n * q, single) + offset, single) - 1, single);
}

/* The place of a quantile among sorted items, counted from 0. It may lie beyond either end. */
static double place_of(sw_quantile_method method, double q, ptrdiff_t count, bool single) {
    const double n = rounded((double)count, single);
    const double linear = rounded(rounded((double)(count - 1), single) * q, single);
    const double cumulative = rounded(rounded(n * q, single) - 1, single);
    switch (method) {
    case SW_INVERTED_CDF: return ceil(cumulative);
    case SW_CLOSEST_OBSERVATION: {
        const double place = rounded(cumulative - 0.5, single), below = floor(place);
        return place == below && (int64_t)below % 2 ? below : rounded(below + 1, single);
    }
    case SW_LOWER: return floor(linear);
    case SW_HIGHER: return ceil(linear);
    case SW_NEAREST: return nearbyint(linear);
    case SW_AVERAGED_INVERTED_CDF: return cumulative;
    case SW_INTERPOLATED_INVERTED_CDF: return cumulative;
    case SW_HAZEN: return plotting_place(n, q, 0.5, single);
    case SW_WEIBULL: return plotting_place(n, q, 0, single);
    case SW_MEDIAN_UNBIASED: return plotting_place(n, q, 1 / 3.0, single);
    case SW_NORMAL_UNBIASED: return plotting_place(n, q, 3 / 8.0, single);
    case SW_MIDPOINT: return 0.5 * rounded(floor(linear) + ceil(linear), single);
    default: return linear;
    }
}

static double rounded_to(sw_type type, double x) {
    if (sw_is_half(type)) sw_interpolate_loops()->round(&x, 1, type);
    return rounded(x, type == SW_F32);
}

sw_position sw_position_of(const sw_quantile_request *request, ptrdiff_t i, ptrdiff_t count,
                           ptrdiff_t nans) {
    if (nans == count || (nans && !request->skips_nans))
        return (sw_position){count - 1, count - 1, 0};
    const ptrdiff_t last = count - nans - 1;
    if (request->method == SW_MEDIAN) return (sw_position){last / 2, (last + 1) / 2, 0.5};

    const sw_type q_type = request->q_type;
    const double place = place_of(request->method, request->q[i], last + 1, q_type == SW_F32);
    const double below = floor(place);
    double share = rounded_to(q_type, place - below);
    if (request->method == SW_AVERAGED_INVERTED_CDF) share = place == below ? 0.5 : 1;
    sw_position position = {sw_clamp((ptrdiff_t)below + (share == 1), 0, last),
                            sw_clamp((ptrdiff_t)below + (share > 0), 0, last),
                            share < 0.5 ? share : -rounded_to(q_type, 1 - share)};
    position.step = rounded_to(request->result_type, position.step);
    return position;
}
