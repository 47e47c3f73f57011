#include "extreme.h"

#include "extreme_loops.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/reduce.h"
#include "stridewise/runtime/memory.h"

enum {
    /* A search that may end early first looks at so many items of each result, then at four times
     * as many, and so on. It gives up at a share of the whole: bools often end early, floats
     * seldom. */
    FIRST_PREFIX_ITEMS = 256,
    PREFIX_GROWTH = 4,
    LEAST_ITEMS_PER_BOOL_PREFIX = 8,
    LEAST_ITEMS_PER_FLOAT_PREFIX = 256,
    /* A search of fewer items is over in the time that planning a shorter one takes. */
    LEAST_SHORTENED_ITEMS = 2048,

    /* An array that is not in C order is narrowed down to one slab of its first axis at a time. The
     * slabs are single steps along that axis if there are few enough, and otherwise this many. */
    MOST_SLABS = 1024,
    THICK_SLABS = 16,
    /* So few items are in cache, and quick to visit in any order. */
    MOST_UNNARROWED_ITEMS = 4096,
};

typedef enum { ANY_VALUE, FIRST_VALUE, FIRST_POSITION } answer;

static sw_status reduce(const sw_array *out, const sw_array *in, bool largest, answer wanted,
                        sw_extreme_context *context) {
    const bool is_float = sw_is_float(in->type);
    const sw_extreme_reducers *reducers =
        sw_extreme_loops()->of_type[is_float ? in->type : sw_signed_type(in->width)];
    const uint64_t sign_bit = (uint64_t)1 << (8 * sw_width(reducers->value.result_type) - 1);
    if (is_float) context->flip = largest ? 0 : sign_bit;
    else
        context->flip =
            (sw_is_signed_integer(in->type) ? 0 : sign_bit) ^ (largest ? 0 : UINT64_MAX);

    sw_reducer reducer = wanted == ANY_VALUE ? reducers->value : reducers->position;
    if (wanted == FIRST_VALUE) reducer.finish = reducers->finish_with_value;
    /* Any byte but 0 is true. The largest byte is right once it has been converted back to a bool,
     * but the first true item is not always the largest byte, so for positions the items are
     * converted. */
    if (!is_float)
        reducer.item_type = in->type == SW_BOOL && wanted != ANY_VALUE ? SW_U8 : in->type;
    if (wanted != FIRST_POSITION)
        reducer.result_type = is_float              ? reducers->value.result_type
                              : in->type == SW_BOOL ? SW_U8
                                                    : in->type;
    return sw_reduce(&reducer, context, out, in);
}

static sw_status reduce_to(const sw_array *out, const sw_array *in, bool largest, answer wanted) {
    sw_extreme_context context = {0};
    return reduce(out, in, largest, wanted, &context);
}

/* Whether nothing can beat any of these results: each is NaN, or the bool that is being sought. */
static bool are_final(const float *results, ptrdiff_t count, sw_type type, bool largest) {
    for (ptrdiff_t i = 0; i < count; i++)
        if (type == SW_BOOL ? (results[i] != 0) != largest : results[i] == results[i]) return false;
    return true;
}

/* Shortens the first reduced axis of `in` if its beginning decides every result, as when the first
 * true item of a mask is sought. */
static sw_status drop_needless_items(sw_array *in, const sw_array *out, bool largest) {
    const ptrdiff_t count = sw_items(out), depth = sw_items(in) / count;
    const ptrdiff_t most =
        depth / (in->type == SW_BOOL ? LEAST_ITEMS_PER_BOOL_PREFIX : LEAST_ITEMS_PER_FLOAT_PREFIX);
    if ((in->type != SW_BOOL && !sw_is_float(in->type)) || most < FIRST_PREFIX_ITEMS) return SW_OK;
    float *values = sw_allocate((size_t)count * sizeof *values);
    if (!values) return SW_NO_MEMORY;
    sw_array results;
    sw_view_of(&results, values, SW_F32);
    int axis = -1;
    for (ptrdiff_t a = 0, stride = sizeof *values; a < in->rank; stride *= results.shape[a++]) {
        sw_append_axis(&results, count == 1 ? 1 : out->shape[a], stride);
        if (axis < 0 && results.shape[a] != in->shape[a]) axis = (int)a;
    }
    const ptrdiff_t length = in->shape[axis], step_items = depth / length;
    sw_status status = SW_OK;
    bool is_decided = false;
    for (ptrdiff_t steps = sw_ceil_div(FIRST_PREFIX_ITEMS, step_items);
         !status && !is_decided && steps * step_items <= most; steps *= PREFIX_GROWTH) {
        in->shape[axis] = steps;
        status = reduce_to(&results, in, largest, ANY_VALUE);
        is_decided = !status && are_final(values, count, in->type, largest);
    }
    if (!is_decided) in->shape[axis] = length;
    sw_free(values);
    return status;
}

/* The part of a call that is worth searching. With one result, `out` becomes 0-d. */
typedef struct {
    sw_array out, in;
} search;

/* If `keeps_places`, the items that are left have the flat positions that they had. */
static sw_status start_search(search *s, const sw_array *out, const sw_array *in, bool largest,
                              bool keeps_places) {
    const bool has_one_result = sw_items(out) == 1;
    sw_array distinct;
    sw_array *const items = has_one_result ? &distinct : &s->in;
    sw_view_like(&s->out, out, out->data);
    sw_view_like(items, in, in->data);
    for (int a = 0; a < in->rank; a++) {
        /* Along an axis that repeats one item, the first wins. */
        const bool repeats =
            !in->strides[a] && out->shape[a] == 1 && !(keeps_places && has_one_result);
        sw_append_axis(items, repeats ? 1 : in->shape[a], in->strides[a]);
        if (!has_one_result) sw_append_axis(&s->out, out->shape[a], out->strides[a]);
    }
    if (has_one_result) sw_flatten(&s->in, &distinct);
    return drop_needless_items(&s->in, &s->out, largest);
}

static bool is_large(const sw_array *in) { return sw_items(in) >= LEAST_SHORTENED_ITEMS; }

sw_status sw_extreme_value(const sw_array *out, const sw_array *in, bool largest) {
    search s;
    if (is_large(in)) {
        const sw_status status = start_search(&s, out, in, largest, false);
        if (status) return status;
        out = &s.out;
        in = &s.in;
    }
    /* Equal items differ only if they are zeros of both signs, so order seldom matters. */
    sw_extreme_context context = {0};
    const sw_status status = reduce(out, in, largest, ANY_VALUE, &context);
    if (status || !context.saw_negative_zero || !context.gave_zero) return status;
    return reduce_to(out, in, largest, FIRST_VALUE);
}

static bool is_in_c_order(const sw_array *in) {
    for (int a = 1; a < in->rank; a++)
        if (sw_abs(in->strides[a]) > sw_abs(in->strides[a - 1])) return false;
    return true;
}

/* Finds the best item of each slab, in memory order, and narrows `in` to the first slab that has
 * the best of all. Adds the items that come before that slab to `skipped`. Slabs may overlap, so
 * that they are all equally thick. */
static sw_status narrow(sw_array *in, bool largest, int64_t *skipped) {
    const ptrdiff_t length = in->shape[0], slabs = length <= MOST_SLABS ? length : THICK_SLABS;
    const ptrdiff_t step = length / slabs, thickness = length - (slabs - 1) * step;
    int64_t memory[MOST_SLABS], first;
    sw_array sliced, bests, result;
    sw_view_like(&sliced, in, in->data);
    sw_view_of(&bests, memory, in->type);
    sw_append_axis(&sliced, slabs, step * in->strides[0]);
    sw_append_axis(&bests, slabs, in->width);
    for (int a = 0; a < in->rank; a++) {
        sw_append_axis(&sliced, a ? in->shape[a] : thickness, in->strides[a]);
        sw_append_axis(&bests, 1, 0);
    }
    sw_view_of(&result, &first, SW_I64);
    sw_status status = reduce_to(&bests, &sliced, largest, ANY_VALUE);
    if (!status) status = reduce_to(&result, &bests, largest, FIRST_POSITION);
    if (status) return status;
    *skipped += first * step * (sw_items(in) / length);
    sliced.data += first * sliced.strides[0];
    sliced.shape[0] = 1;
    sw_flatten(in, &sliced);
    return SW_OK;
}

sw_status sw_extreme_position(const sw_array *out, const sw_array *in, bool largest) {
    if (!is_large(in)) return reduce_to(out, in, largest, FIRST_POSITION);
    search s;
    sw_status status = start_search(&s, out, in, largest, true);
    if (status) return status;
    if (s.out.rank || is_in_c_order(&s.in))
        return reduce_to(&s.out, &s.in, largest, FIRST_POSITION);

    int64_t skipped = 0, position;
    while (!status && !is_in_c_order(&s.in) && sw_items(&s.in) > MOST_UNNARROWED_ITEMS)
        status = narrow(&s.in, largest, &skipped);
    sw_array result;
    sw_view_of(&result, &position, SW_I64);
    if (!status) status = reduce_to(&result, &s.in, largest, FIRST_POSITION);
    if (status) return status;
    position += skipped;
    sw_copy(&s.out, &result);
    return SW_OK;
}
