/* The arithmetic engine. */
#pragma once

#include "stridewise/base/base.h"

/* The number of the operation with this NumPy name, or -1. */
int sw_operation_named(const char *name);

/* out = operation(x, y), computed in `type`. `out` overlaps an input item for item, or not at all,
 * and is untouched unless the result is SW_OK. Floating-point flags are left raised. */
sw_status sw_arithmetic(int operation, sw_type type, const sw_array *out, const sw_array *x,
                        const sw_array *y);

/* Whether the invalid flag means anything, or only that a NaN was compared. */
bool sw_operation_reports(int operation);

/* The gradients of operation(x, y), computed in float32 or float64 and summed to the shapes of `dx`
 * and `dy`, either of which may be NULL. */
sw_status sw_arithmetic_gradient(int operation, sw_type type, const sw_array *dx,
                                 const sw_array *dy, const sw_array *grad, const sw_array *x,
                                 const sw_array *y);
