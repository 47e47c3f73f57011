#include "staged.h"

#include "stridewise/move/streaming.h"

/* A plan follows the memory order of its first operand, so the leader goes there for a moment. */
void sw_staged_plan(sw_staged *staged, const sw_map_call *call, int leader) {
    const sw_array *arrays[SW_MAX_OPERANDS];
    int count = 0;
    for (int o = 0; o < SW_MAX_OPERANDS; o++) {
        arrays[o] = call->operand[o].array;
        if (arrays[o] || call->operand[o].loop) count = o + 1;
    }
    arrays[leader] = arrays[0];
    arrays[0] = call->operand[leader].array;
    sw_plan *plan = &staged->tiling.plan;
    sw_plan_init(plan, arrays, count);
    staged->call = call;
    if (!leader) return;

    char *const data = plan->data[0];
    plan->data[0] = plan->data[leader];
    plan->data[leader] = data;
    for (sw_axis *axis = plan->axis; axis < plan->axis + plan->rank; axis++) {
        const ptrdiff_t stride = axis->stride[0];
        axis->stride[0] = axis->stride[leader];
        axis->stride[leader] = stride;
    }
}

ptrdiff_t sw_staged_capacity(const sw_staged *staged, int first) {
    ptrdiff_t capacity = SW_STAGE_BYTES;
    for (int o = first; o < staged->tiling.plan.operands; o++) {
        const sw_operand *operand = &staged->call->operand[o];
        if (operand->array)
            capacity = sw_min(capacity, sw_stage_capacity(operand->array->type, operand->type));
    }
    return capacity;
}

double sw_staged_prepare(sw_staged *staged, int first, sw_stage_role input_role) {
    const sw_plan *plan = &staged->tiling.plan;
    const sw_array *output = NULL, *others[SW_MAX_OPERANDS];
    int other_count = 0;
    double nanoseconds = staged->call->nanoseconds_per_item, bytes = 0;
    for (int o = first; o < plan->operands; o++) {
        const sw_operand *operand = &staged->call->operand[o];
        if (!operand->array) continue;
        sw_stage_init(&staged->stage[o], &staged->tiling, o, operand->array, operand->type,
                      operand->loop ? SW_STAGE_OUT : input_role);
        nanoseconds += sw_stage_nanoseconds(&staged->stage[o]);
        bytes += (double)sw_items(operand->array) * (double)operand->array->width;
        if (operand->loop && !output) output = operand->array;
        else others[other_count++] = operand->array;
    }
    staged->stream = output && sw_should_stream(output, others, other_count, plan->items);
    return nanoseconds * (double)plan->items + sw_memory_nanoseconds(bytes);
}

void sw_cursor_start(sw_cursor *cursor, const sw_staged *staged, ptrdiff_t number) {
    for (int o = 0; o < staged->tiling.plan.operands; o++) cursor->buffer[o].source = NULL;
    cursor->blocks.context = staged->call->context;
    sw_tile_seek(&cursor->tile, &staged->tiling, number);
}
