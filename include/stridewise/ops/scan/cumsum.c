#include "cumsum.h"

#include "loops.h"
#include "stridewise/exec/copy.h"

sw_status sw_cumsum(const sw_array *out, const sw_array *in, int axis) {
    if (in->shape[axis] == 1 && out->data != in->data) {
        sw_copy(out, in);
        return SW_OK;
    }
    /* Narrow integers wrap just as well when they are stored. Only for bools does it matter that
     * each item is converted before it is added. */
    const sw_type type = sw_is_half(out->type)    ? SW_F32
                         : sw_is_float(out->type) ? out->type
                                                  : SW_I64;
    return sw_scan_axis(out, in, axis, out->type == SW_BOOL ? SW_BOOL : type, type,
                        &sw_cumsum_loops()->of_type[type]);
}
