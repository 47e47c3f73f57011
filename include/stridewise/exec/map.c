#include "map.h"

#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

/* A rough cost in cache, which decides only whether threads are worth starting. */
static const double CONVERT_NANOSECONDS_PER_BYTE = 0.02;

enum {
    /* No loop is so slow that fewer items deserve threads. */
    MOST_UNTILED_ITEMS = 4096,
    /* A larger output has mostly left the last level of cache when it is written again. */
    MOST_CACHED_OUTPUT_BYTES = 16 << 20,
};

typedef struct {
    const sw_map_call *call;
    sw_tiling tiling;
    int ahead;
    bool stream;
    bool is_one_row; /* in place, so that tiles which follow one another make one */
    sw_stage stage[SW_MAX_OPERANDS];
} map_job;

static bool is_output(int operand) { return operand == SW_OUT || operand == SW_SECOND_OUT; }

static void map_tiles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const map_job *job = argument;
    const sw_map_call *call = job->call;
    const int inputs_end = (int)sw_min(call->operands, SW_SECOND_OUT);
    sw_stage_buffer buffers[SW_SECOND_OUT];
    for (int o = SW_X; o < inputs_end; o++) buffers[o].source = NULL;
    sw_blocks blocks;
    blocks.context = call->context;
    blocks.ahead = job->ahead;
    blocks.ahead_bytes = SW_PREFETCH_BYTES;
    sw_tile tile;
    sw_tile_seek(&tile, &job->tiling, begin);
    for (;; sw_tile_next(&tile, &job->tiling)) {
        blocks.rows = tile.rows;
        blocks.cols = tile.cols;
        if (job->is_one_row) {
            blocks.cols =
                sw_min(end * job->tiling.run, job->tiling.plan.items) - begin * job->tiling.run;
            begin = end - 1;
        }
        for (int o = SW_X; o < inputs_end; o++)
            if (o == SW_Y && call->array[o] && call->array[o] == call->array[SW_X])
                blocks.block[o] = blocks.block[SW_X];
            else if (call->array[o])
                sw_stage_read(&blocks.block[o], &job->stage[o], &buffers[o], tile.data[o], &tile);
        if (call->array[SW_OUT])
            sw_map_output(call->loop, &blocks, &job->stage[SW_OUT], buffers, tile.data[SW_OUT],
                          &tile, job->stream);
        else call->loop(&blocks);
        if (call->second_loop)
            sw_map_output(call->second_loop, &blocks, &job->stage[SW_SECOND_OUT], buffers,
                          tile.data[SW_SECOND_OUT], &tile, job->stream);
        if (++begin == end) break;
    }
    if (job->stream) sw_move_loops()->fence();
}

/* Most small calls are one matrix of the loop's own types, which needs no tiles or stages. */
SW_NOINLINE bool run_untiled(const sw_map_call *call, const sw_plan *plan) {
    if (plan->items > (plan->rank == 1 ? MOST_UNTILED_ITEMS : SW_TINY_ITEMS) || plan->rank > 2 ||
        call->second_loop)
        return false;
    _Alignas(SW_LINE_BYTES) char gathered[SW_SECOND_OUT][SW_TINY_ITEMS * 8];
    sw_blocks blocks;
    blocks.rows = plan->rank == 2 ? plan->axis[1].size : 1;
    blocks.cols = plan->axis[0].size;
    for (int o = 0; o < call->operands; o++) {
        const sw_array *array = call->array[o];
        if (!array) continue;
        const ptrdiff_t step = plan->axis[0].stride[o];
        if (array->type != (o == SW_OUT ? call->out_type : call->in_type) || array->swapped)
            return false;
        blocks.block[o] =
            (sw_block){plan->data[o], plan->rank == 2 ? plan->axis[1].stride[o] : 0, !step};
        if (!step || step == array->width) continue;
        if (o == SW_OUT || plan->items > SW_TINY_ITEMS) return false;
        const ptrdiff_t pitch = blocks.cols * array->width;
        const sw_move_axis axes[2] = {{blocks.cols, array->width, step},
                                      {blocks.rows, pitch, blocks.block[o].pitch}};
        sw_move_few(gathered[o], plan->data[o], axes, array->width);
        blocks.block[o] = (sw_block){gathered[o], pitch, false};
    }
    blocks.stream = false;
    blocks.context = call->context;
    blocks.ahead = SW_NOTHING;
    call->loop(&blocks);
    return true;
}

void sw_map(const sw_map_call *call) {
    map_job job;
    job.call = call;
    sw_plan_init(&job.tiling.plan, call->array, call->operands);
    const ptrdiff_t items = job.tiling.plan.items, width = sw_width(call->out_type);
    if (!items || run_untiled(call, &job.tiling.plan)) return;
    ptrdiff_t capacity = SW_STAGE_BYTES;
    for (int o = 0; o < call->operands; o++) {
        sw_type type = is_output(o) ? call->out_type : call->in_type;
        if (call->array[o])
            capacity = sw_min(capacity, sw_stage_capacity(call->array[o]->type, type));
    }
    job.is_one_row = job.tiling.plan.rank == 1 && !call->second_loop;
    sw_tiling_fit(&job.tiling, width, capacity);
    double nanoseconds = call->nanoseconds_per_byte * (double)width;
    for (int o = 0; o < call->operands; o++) {
        if (!call->array[o]) continue;
        sw_stage_init(&job.stage[o], &job.tiling, o, call->array[o],
                      is_output(o) ? call->out_type : call->in_type,
                      is_output(o) ? SW_STAGE_OUT : SW_STAGE_IN);
        job.is_one_row &= job.stage[o].direct;
        nanoseconds += sw_stage_nanoseconds(&job.stage[o]);
    }
    const sw_array *out = call->array[SW_OUT];
    job.stream = out && sw_should_stream(out, call->array + SW_X, call->operands - SW_X, items);
    /* Prefetching costs a cheap loop more than it gains, unless memory would be left idle. */
    job.ahead = SW_NOTHING;
    if (job.stream) job.ahead = call->array[SW_GRAD] ? SW_GRAD : SW_X;
    else if (out && !job.is_one_row && items * width > MOST_CACHED_OUTPUT_BYTES) job.ahead = SW_OUT;
    sw_parallel(sw_team_for(nanoseconds * (double)items), job.tiling.count, map_tiles, &job);
}

typedef struct {
    sw_cast_loop *loop;
    ptrdiff_t width;
} conversion;

static void convert_blocks(const sw_blocks *blocks) {
    const conversion *how = blocks->context;
    sw_block dst = blocks->block[SW_OUT], src = blocks->block[SW_X];
    for (ptrdiff_t r = 0; r < blocks->rows; r++) {
        char *row = dst.data + r * dst.pitch, item[8];
        how->loop(src.repeats ? item : row, src.data + r * src.pitch,
                  src.repeats ? 1 : blocks->cols);
        if (src.repeats)
            sw_move_loops()->repeat(row, blocks->cols, item, 1, &(sw_runs){0}, 0, 0, how->width);
    }
}

void sw_map_convert(const sw_array *dst, const sw_array *src) {
    sw_map_call call = {.loop = convert_blocks, .operands = 2, .array = {dst, src}};
    conversion how = {.width = dst->width};
    call.out_type = dst->type;
    call.in_type = dst->type == src->type || sw_cast_loops()->find(dst->type, src->type)
                       ? src->type
                       : sw_type_between(dst->type, src->type);
    sw_type plain = sw_signed_type(dst->width);
    how.loop = dst->type == src->type ? sw_cast_loops()->find(plain, plain)
                                      : sw_cast_loops()->find(dst->type, call.in_type);
    call.context = &how;
    call.nanoseconds_per_byte =
        CONVERT_NANOSECONDS_PER_BYTE * (double)sw_max(1, src->width / dst->width);
    sw_map(&call);
}
