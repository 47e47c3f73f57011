/* Large items are scaled down by a power of two before they are added, which is exact. Small ones
 * would underflow, so they have a sum of their own, as in Blue's algorithm for norms. Both sums
 * have twice the precision of a double, so that rounding cannot push a total that fits over the
 * edge. */
#include "wide_sum.h"

#include <math.h>

/* An array has fewer than 2^63 items, so their scaled sum fits. */
static const double SCALE = 0x1p64, LEAST_LARGE = 1;

enum { LARGE, LARGE_ERROR, SMALL, SMALL_ERROR, FIELDS };

typedef struct {
    double field[FIELDS];
} state;

/* Knuth's two-sum: adds `term` to sum[0], and what that rounds away to sum[1]. */
static inline void add(double sum[2], double term) {
    const double total = sum[0] + term;
    if (isfinite(total)) {
        const double taken = total - sum[0];
        sum[1] += (sum[0] - (total - taken)) + (term - taken);
    }
    sum[0] = total;
}

static state load(const sw_states *states, ptrdiff_t i) {
    state loaded = {{0}};
    for (int f = 0; f < FIELDS && states->depth; f++)
        loaded.field[f] = ((const double *)states->field[f])[i];
    return loaded;
}

static void store(const sw_states *states, ptrdiff_t i, state stored) {
    for (int f = 0; f < FIELDS; f++) ((double *)states->field[f])[i] = stored.field[f];
}

SW_INLINE state add_items(state sum, const char *src, ptrdiff_t step, ptrdiff_t count,
                          sw_type type) {
    for (ptrdiff_t i = 0; i < count; i++) {
        float single;
        double item;
        memcpy(type == SW_F32 ? (void *)&single : &item, src + i * step, (size_t)sw_width(type));
        if (type == SW_F32) item = single;
        /* No float32 is large enough to overflow a double. */
        if (type == SW_F64 && isgreater(fabs(item), LEAST_LARGE))
            add(&sum.field[LARGE], item / SCALE);
        else add(&sum.field[SMALL], item);
    }
    return sum;
}

SW_INLINE void columns(const sw_states *states, const sw_matrix *items, sw_type type) {
    for (ptrdiff_t c = 0; c < items->cols; c++)
        store(states, c,
              add_items(load(states, c), items->data + c * sw_width(type), items->pitch,
                        items->rows, type));
}

SW_INLINE void rows(const sw_states *states, const sw_matrix *items, sw_type type) {
    for (ptrdiff_t r = 0; r < items->rows; r++)
        store(states, r,
              add_items((state){{0}}, items->data + r * items->pitch, sw_width(type), items->cols,
                        type));
}

static void columns_F32(const sw_states *s, const sw_matrix *items) { columns(s, items, SW_F32); }
static void columns_F64(const sw_states *s, const sw_matrix *items) { columns(s, items, SW_F64); }
static void rows_F32(const sw_states *s, const sw_matrix *items) { rows(s, items, SW_F32); }
static void rows_F64(const sw_states *s, const sw_matrix *items) { rows(s, items, SW_F64); }

static void combine(const sw_states *states, const sw_state_matrix *others) {
    for (ptrdiff_t c = 0; c < others->cols; c++) {
        state sum = load(states, c);
        for (ptrdiff_t r = 0; r < others->rows; r++) {
            const state other = load(others->states, r * others->pitch + c);
            for (int f = 0; f < FIELDS; f++)
                add(&sum.field[f < SMALL ? LARGE : SMALL], other.field[f]);
        }
        store(states, c, sum);
    }
}

static void finish(char *results, const sw_states *states, ptrdiff_t count) {
    const double divisor = *(const double *)states->context;
    for (ptrdiff_t i = 0; i < count; i++) {
        const state sum = load(states, i);
        const double large = (sum.field[LARGE] + sum.field[LARGE_ERROR]) / divisor;
        const double small = (sum.field[SMALL] + sum.field[SMALL_ERROR]) / divisor;
        memcpy(results + i * 8, &(double){large * SCALE + small}, 8);
    }
}

#define REDUCER(type)                                                                              \
    {.item_type = SW_##type,                                                                       \
     .result_type = SW_F64,                                                                        \
     .field_width = {8, 8, 8, 8},                                                                  \
     .kept_fields = FIELDS,                                                                        \
     .accumulate_columns = columns_##type,                                                         \
     .accumulate_rows = rows_##type,                                                               \
     .combine = combine,                                                                           \
     .finish = finish,                                                                             \
     .lanes = 1,                                                                                   \
     .tile_rows = 8,                                                                               \
     .least_row_items = 2,                                                                         \
     .nanoseconds_per_item = 1.5}

const sw_reducer *sw_wide_sum_reducer(sw_type type) {
    static const sw_reducer of_F32 = REDUCER(F32), of_F64 = REDUCER(F64);
    return type == SW_F32 ? &of_F32 : &of_F64;
}
