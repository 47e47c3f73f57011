#include "plan.h"

/* The stride of the axis `back` places from the right, or 0 where the array is broadcast. */
static inline ptrdiff_t stride_from_right(const sw_array *array, int back) {
    int a = array->rank - 1 - back;
    return a < 0 || array->shape[a] == 1 ? 0 : array->strides[a];
}

/* The first operand that moves along both axes decides. */
static bool belongs_inside(const sw_axis *a, const sw_axis *b, int operands) {
    for (int o = 0; o < operands; o++)
        if (a->stride[o] && b->stride[o]) return sw_abs(a->stride[o]) < sw_abs(b->stride[o]);
    return a->stride[0] && !b->stride[0];
}

static bool continues(const sw_axis *inner, const sw_axis *outer, int operands) {
    for (int o = 0; o < operands; o++)
        if (outer->stride[o] != inner->stride[o] * inner->size) return false;
    return true;
}

static void reverse(sw_plan *plan, sw_axis *axis) {
    for (int o = 0; o < plan->operands; o++) {
        if (axis->stride[o]) plan->data[o] += (axis->size - 1) * axis->stride[o];
        axis->stride[o] = -axis->stride[o];
    }
}

static void merge_neighbours(sw_plan *plan) {
    int last = 0;
    for (int a = 1; a < plan->rank; a++) {
        if (continues(&plan->axis[last], &plan->axis[a], plan->operands))
            plan->axis[last].size *= plan->axis[a].size;
        else if (++last != a) plan->axis[last] = plan->axis[a];
    }
    plan->rank = last + 1;
}

void sw_plan_init(sw_plan *plan, const sw_array *const *operands, int count) {
    int rank = 0;
    for (int o = 0; o < count; o++) {
        plan->data[o] = operands[o] ? operands[o]->data : NULL;
        if (operands[o] && operands[o]->rank > rank) rank = operands[o]->rank;
    }
    plan->operands = count;
    plan->rank = 0;
    plan->items = 1;
    for (int back = 0; back < rank && plan->items; back++) {
        sw_axis *axis = &plan->axis[plan->rank];
        *axis = (sw_axis){.size = 1};
        for (int o = 0; o < count; o++) {
            int a = operands[o] ? operands[o]->rank - 1 - back : -1;
            if (a < 0 || operands[o]->shape[a] == 1) continue;
            axis->size = operands[o]->shape[a];
            axis->stride[o] = operands[o]->strides[a];
        }
        plan->items *= axis->size;
        if (axis->size <= 1) continue;
        if (axis->stride[0] < 0) reverse(plan, axis);
        int place = plan->rank;
        while (place && belongs_inside(axis, &plan->axis[place - 1], count)) place--;
        plan->rank++;
        sw_plan_move_axis(plan, plan->rank - 1, place);
    }
    if (plan->rank) merge_neighbours(plan);
    else sw_plan_move_axis(plan, 0, 0);
}

void sw_plan_move_axis(sw_plan *plan, int from, int to) {
    if (from == plan->rank) plan->axis[plan->rank++] = (sw_axis){.size = 1};
    if (from == to) return;
    sw_axis moved = plan->axis[from];
    for (int a = from; a > to; a--) plan->axis[a] = plan->axis[a - 1];
    plan->axis[to] = moved;
}

/* 1 if all arrays with an opinion put axis `a` inside `b`, 0 if one objects, -1 if none cares. */
static int vote_inside(const sw_array *const arrays[2], int a, int b) {
    int vote = -1;
    for (int o = 0; o < 2; o++) {
        ptrdiff_t along_a = stride_from_right(arrays[o], a);
        ptrdiff_t along_b = stride_from_right(arrays[o], b);
        if (along_a && along_b && vote) vote = sw_abs(along_a) < sw_abs(along_b);
    }
    return vote;
}

void sw_strides_like(ptrdiff_t *strides, const ptrdiff_t *shape, int rank, ptrdiff_t width,
                     const sw_array *x, const sw_array *y) {
    const sw_array *const arrays[2] = {x, y};
    int order[SW_MAX_RANK];
    for (int back = 0; back < rank; back++) {
        int place = back;
        for (int i = back - 1, vote; i >= 0 && (vote = vote_inside(arrays, back, order[i])); i--)
            if (vote > 0) place = i;
        for (int i = back; i > place; i--) order[i] = order[i - 1];
        order[place] = back;
    }
    for (int i = 0; i < rank; i++) {
        strides[rank - 1 - order[i]] = width;
        width *= sw_max(1, shape[rank - 1 - order[i]]);
    }
}

static bool same_items(const sw_array *out, const sw_array *in) {
    for (int back = 0; back < out->rank; back++)
        if (stride_from_right(out, back) != stride_from_right(in, back)) return false;
    return out->data == in->data && out->width == in->width;
}

bool sw_clobbers(const sw_array *out, const sw_array *in, bool elementwise) {
    sw_extent written = sw_extent_of(out), read = sw_extent_of(in);
    if (written.high <= read.low || read.high <= written.low) return false;
    return sw_items(out) && sw_items(in) && !(elementwise && same_items(out, in));
}

bool sw_overlaps_itself(const sw_array *array) {
    sw_plan plan;
    sw_plan_init(&plan, &array, 1);
    ptrdiff_t reach = array->width;
    for (int a = 0; a < plan.rank && plan.items > 1; a++) {
        if (plan.axis[a].stride[0] < reach) return true;
        reach += (plan.axis[a].size - 1) * plan.axis[a].stride[0];
    }
    return false;
}
