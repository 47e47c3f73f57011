#include "variance.h"

#include <math.h>

#include "flags.h"
#include "stridewise/exec/reduce.h"
#include "sum.h"
#include "sum_loops.h"

enum { RESULTS, ITEMS, MEANS };

/* A rough cost in cache, which decides only whether threads are worth starting. */
static const double NANOSECONDS_PER_SQUARE = 0.2;

static inline double item_at(const sw_block *block, ptrdiff_t row, ptrdiff_t col) {
    double item;
    memcpy(&item, block->data + row * block->pitch + (block->repeats ? 0 : col * 8), sizeof item);
    return item;
}

static void square_deviations(const sw_blocks *given) {
    const sw_blocks blocks = *given;
    for (ptrdiff_t r = 0; r < blocks.rows; r++) {
        for (ptrdiff_t c = 0; c < blocks.cols; c++) {
            const double deviation =
                item_at(&blocks.in[ITEMS], r, c) - item_at(&blocks.in[MEANS], r, c);
            memcpy(blocks.out.data + r * blocks.out.pitch + c * 8, &(double){deviation * deviation},
                   8);
        }
    }
}

static void take_roots(const sw_blocks *blocks) {
    for (ptrdiff_t r = 0; r < blocks->rows; r++)
        for (ptrdiff_t c = 0; c < blocks->cols; c++)
            memcpy(blocks->out.data + r * blocks->out.pitch + c * 8,
                   &(double){sqrt(item_at(&blocks->in[ITEMS], r, c))}, 8);
}

/* With the mean given, a variance is a plain sum. */
static sw_status variance_about(const sw_array *out, const sw_array *in, const sw_array *mean,
                                double divisor, bool takes_root) {
    sw_map_call squares = {.operand = {[RESULTS] = {out, SW_F64, square_deviations},
                                       [ITEMS] = {in, SW_F64, NULL},
                                       [MEANS] = {mean, SW_F64, NULL}},
                           .nanoseconds_per_item = NANOSECONDS_PER_SQUARE};
    const sw_status status = sw_map_sum(&squares, ITEMS, divisor);
    if (!status && takes_root)
        sw_map(&(sw_map_call){
            .operand = {[RESULTS] = {out, SW_F64, take_roots}, [ITEMS] = {out, SW_F64, NULL}},
            .nanoseconds_per_item = 10 * NANOSECONDS_PER_SQUARE});
    return status;
}

sw_status sw_variance(const sw_array *out, const sw_array *in, const sw_array *mean, double divisor,
                      bool takes_root) {
    if (mean) return variance_about(out, in, mean, divisor, takes_root);
    sw_variance_context context = {divisor, takes_root};
    const sw_reducer *const *reducers = sw_sum_loops()->variance;
    if (in->type != out->type || in->type == SW_F64)
        return sw_reduce(reducers[SW_F64], &context, out, in);
    /* Squares need twice the range of exponents, which float32 has only for float16. If any leaves
     * that range, the call is done again in float64. */
    const int out_of_range = in->type == SW_F16 ? 0 : FE_OVERFLOW | FE_UNDERFLOW;
    sw_watch_flags(out_of_range);
    const sw_status status = sw_reduce(reducers[in->type], &context, out, in);
    if (status || !sw_must_redo(out_of_range)) return status;
    return sw_reduce(reducers[SW_F64], &context, out, in);
}
