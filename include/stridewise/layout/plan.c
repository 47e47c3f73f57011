#include "plan.h"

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

void sw_flatten(sw_array *flat, const sw_array *array) {
    sw_view_like(flat, array, array->data);
    for (int a = 0; a < array->rank; a++) {
        const ptrdiff_t size = array->shape[a], stride = array->strides[a];
        const int last = flat->rank - 1;
        if (size == 1) continue;
        if (last >= 0 && flat->strides[last] == size * stride) {
            flat->shape[last] *= size;
            flat->strides[last] = stride;
        } else {
            sw_append_axis(flat, size, stride);
        }
    }
}

/* 1 if all arrays with an opinion put axis `a` inside `b`, 0 if one objects, -1 if none cares. */
static int vote_inside(const sw_array *const arrays[2], int a, int b) {
    int vote = -1;
    for (int o = 0; o < 2; o++) {
        ptrdiff_t along_a = sw_stride_from_right(arrays[o], a);
        ptrdiff_t along_b = sw_stride_from_right(arrays[o], b);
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
