#include "arithmetic.h"

#include <stdatomic.h>

#include "loops.h"
#include "stridewise/exec/copy.h"
#include "stridewise/ops/reduce/sum.h"

/* The rough cost of an addition in cache, which decides only whether threads are worth starting. */
static const double NANOSECONDS_PER_BYTE = 0.02;

#define DESCRIBE(name, traits, dx, dy, cost) {#name, traits, {[SW_DX] = dx, [SW_DY] = dy}, cost},
static const struct {
    const char *name;
    int traits, reads[SW_PARTS], cost;
} operations[] = {SW_OPERATIONS(DESCRIBE)};

int sw_operation_named(const char *name) {
    for (int operation = 0; operation < SW_OPERATION_COUNT; operation++)
        if (!strcmp(operations[operation].name, name)) return operation;
    return -1;
}

bool sw_operation_reports(int operation) { return !(operations[operation].traits & SW_QUIET); }

/* The 16-bit floats are computed as float32. */
static double nanoseconds_per_item(int operation, sw_type type) {
    const ptrdiff_t width = sw_is_half(type) ? 4 : sw_width(type);
    return NANOSECONDS_PER_BYTE * (double)(operations[operation].cost * width);
}

static sw_map_loop *value_loop(int operation, sw_type type) {
    if (type == SW_BOOL && operation == SW_OPERATION_add) operation = SW_OPERATION_maximum;
    if (type == SW_BOOL && operation == SW_OPERATION_multiply) operation = SW_OPERATION_minimum;
    if (operations[operation].traits & SW_SIGN_BLIND) type = sw_unsigned_type(type);
    return sw_arithmetic_loops()->of_type[type]->of[operation][SW_VALUE];
}

/* A pass over y alone, so that nothing has been written when it fails. */
static sw_status screen(int traits, sw_type type, const sw_array *y) {
    atomic_int found = 0;
    sw_map(&(sw_map_call){
        .operand = {[SW_OUT] = {NULL, type, sw_arithmetic_loops()->of_type[type]->screen},
                    [SW_Y] = {y, type, NULL}},
        .context = &found,
        .nanoseconds_per_item = NANOSECONDS_PER_BYTE / 2 * (double)sw_width(type)});
    traits &= found;
    return traits & SW_DIVIDES ? SW_ZERO_DIVISOR : traits & SW_RAISES ? SW_NEGATIVE_POWER : SW_OK;
}

/* One exponent for all items may have a quicker, exact form. `one` becomes a scalar 1 if needed. */
static int simplify_power(sw_map_call *call, sw_array *one) {
    static double unit = 1;
    const sw_array *y = call->operand[SW_Y].array;
    for (int a = 0; a < y->rank; a++)
        if (y->shape[a] > 1 && y->strides[a]) return SW_OPERATION_power;
    double exponent;
    sw_array first;
    sw_view_like(&first, y, y->data);
    sw_view_of(one, &exponent, SW_F64);
    sw_copy(one, &first);
    sw_view_of(one, &unit, SW_F64);
    /* A root differs from a power at -0.0 and -inf, and NumPy takes one for a broadcast y only. */
    const bool is_broadcast = !y->rank || sw_items(call->operand[SW_OUT].array) > 1;
    if (exponent == 0.5 && is_broadcast && !sw_is_half(call->operand[SW_X].type))
        return SW_OPERATION_square_root;
    if (exponent != 2 && exponent != 1 && exponent != -1) return SW_OPERATION_power;
    call->operand[SW_Y].array = exponent == 1 ? one : call->operand[SW_X].array;
    if (exponent == -1) call->operand[SW_X].array = one;
    return exponent == -1 ? SW_OPERATION_divide : SW_OPERATION_multiply;
}

sw_status sw_arithmetic(int operation, sw_type type, const sw_array *out, const sw_array *x,
                        const sw_array *y) {
    if (!sw_items(out)) return SW_OK;
    const int traits = operations[operation].traits;
    if (!sw_is_float(type) && traits & (SW_DIVIDES | SW_RAISES)) {
        sw_status status = screen(traits, type, y);
        if (status) return status;
    }
    sw_map_call call;
    sw_map_call_init(&call, (sw_operand){out, type, NULL}, (sw_operand){x, type, NULL});
    call.operand[SW_Y] = (sw_operand){y, type, NULL};
    sw_array one;
    if (operation == SW_OPERATION_power && sw_is_float(type))
        operation = simplify_power(&call, &one);
    call.operand[SW_OUT].loop = value_loop(operation, type);
    call.nanoseconds_per_item = nanoseconds_per_item(operation, type);
    sw_map(&call);
    return SW_OK;
}

typedef struct {
    int operation;
    sw_type type;
    const sw_array *grad, *x, *y, *result[SW_PARTS];
} gradient;

/* One pass over grad for part `first`, and for `second` too unless it is SW_VALUE. Only `first` may
 * be a sum. */
static sw_status differentiate(const gradient *g, sw_part first, sw_part second) {
    sw_map_loop *const *loops = sw_arithmetic_loops()->of_type[g->type]->of[g->operation];
    const int reads =
        operations[g->operation].reads[first] | operations[g->operation].reads[second];
    sw_map_call call = {
        .operand = {[SW_OUT] = {g->result[first], g->type, loops[first]},
                    [SW_X] = {reads >> SW_X & 1 ? g->x : NULL, g->type, NULL},
                    [SW_Y] = {reads >> SW_Y & 1 ? g->y : NULL, g->type, NULL},
                    [SW_GRAD] = {g->grad, g->type, NULL},
                    [SW_SECOND_OUT] = {g->result[second], g->type, second ? loops[second] : NULL}},
        .nanoseconds_per_item = nanoseconds_per_item(g->operation, g->type) * (second ? 2 : 1),
    };
    if (sw_items(g->result[first]) == sw_items(g->grad)) {
        sw_map(&call);
        return SW_OK;
    }
    if (operations[g->operation].reads[first] == SW_IS_GRAD) call.operand[SW_OUT].loop = NULL;
    return sw_map_sum(&call, SW_GRAD, 1);
}

sw_status sw_arithmetic_gradient(int operation, sw_type type, const sw_array *dx,
                                 const sw_array *dy, const sw_array *grad, const sw_array *x,
                                 const sw_array *y) {
    const ptrdiff_t items = sw_items(grad);
    /* A gradient that is only copied gains from sharing a pass with a sum, and no other. */
    const int *reads = operations[operation].reads;
    const bool sums = grad->type == type && dx && dy && sw_items(dx) != sw_items(dy);
    if (!sums && dx && reads[SW_DX] == SW_IS_GRAD && sw_items(dx) == items)
        sw_copy(dx, grad), dx = NULL;
    if (!sums && dy && reads[SW_DY] == SW_IS_GRAD && sw_items(dy) == items)
        sw_copy(dy, grad), dy = NULL;
    const gradient g = {operation, type, grad, x, y, {[SW_DX] = dx, [SW_DY] = dy}};
    if (dx && dy && sw_items(dx) == items) return differentiate(&g, SW_DY, SW_DX);
    if (dx && dy && sw_items(dy) == items) return differentiate(&g, SW_DX, SW_DY);
    sw_status status = dx ? differentiate(&g, SW_DX, SW_VALUE) : SW_OK;
    return dy && !status ? differentiate(&g, SW_DY, SW_VALUE) : status;
}
