#include "overlap.h"

#include "plan.h"

static bool same_items(const sw_array *out, const sw_array *in) {
    for (int back = 0; back < out->rank; back++)
        if (sw_stride_from_right(out, back) != sw_stride_from_right(in, back)) return false;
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
