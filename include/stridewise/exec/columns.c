#include "columns.h"

#include "copy.h"
#include "stridewise/layout/tiling.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum { ITEMS, RESULTS, OPERANDS };

typedef struct {
    const sw_array *array;
    int axes;         /* the leading ones, which run along a column */
    ptrdiff_t pitch;  /* from line to line, as the kernel sees them */
    ptrdiff_t offset; /* of its buffer in a worker's memory, or -1 if it is used in place */
} operand;

typedef struct {
    const sw_column_call *call;
    sw_tiling tiling;
    operand operand[OPERANDS];
    char *memory;
    ptrdiff_t worker_bytes;
} column_job;

static bool has_dense_lines(const column_job *job, int o) {
    const sw_array *array = job->operand[o].array;
    ptrdiff_t due = array->width;
    for (int a = 0; a < job->tiling.col_axes; a++) {
        const sw_axis *axis = &job->tiling.plan.axis[a];
        if (axis->size > 1 && axis->stride[o] != due) return false;
        due *= axis->size;
    }
    return job->operand[o].axes == 1 && !array->swapped;
}

/* Copies a batch between an operand and its buffer. */
static void carry(const column_job *job, int o, const sw_tile *tile, char *buffer) {
    const operand *side = &job->operand[o];
    const sw_tiling *tiling = &job->tiling;
    sw_array own, dense;
    sw_view_like(&own, side->array, tile->data[o]);
    sw_view_like(&dense, side->array, buffer);
    dense.swapped = false;
    ptrdiff_t stride = dense.width;
    for (int a = 0; a < tiling->col_axes; a++) {
        const ptrdiff_t size = a == tiling->col_axes - 1 ? tile->run : tiling->plan.axis[a].size;
        sw_append_axis(&own, size, tiling->plan.axis[a].stride[o]);
        sw_append_axis(&dense, size, stride);
        stride *= size;
    }
    stride = side->pitch;
    for (int a = 0; a < side->axes; a++) {
        sw_append_axis(&own, side->array->shape[a], side->array->strides[a]);
        sw_append_axis(&dense, side->array->shape[a], stride);
        stride *= side->array->shape[a];
    }
    if (o == RESULTS) sw_copy(&own, &dense);
    else sw_copy(&dense, &own);
}

static void run_batches(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const column_job *job = argument;
    const operand *items = &job->operand[ITEMS], *results = &job->operand[RESULTS];
    char *memory = job->memory + worker * job->worker_bytes;
    sw_tile tile;
    sw_tile_seek(&tile, &job->tiling, begin);
    for (;; sw_tile_next(&tile, &job->tiling)) {
        char *from = items->offset < 0 ? tile.data[ITEMS] : memory + items->offset;
        char *to = results->offset < 0 ? tile.data[RESULTS] : memory + results->offset;
        if (items->offset >= 0) carry(job, ITEMS, &tile, from);
        job->call->kernel(
            &(sw_column_batch){from, to, memory, items->pitch, results->pitch, tile.cols},
            job->call->context);
        if (results->offset >= 0) carry(job, RESULTS, &tile, to);
        if (++begin == end) break;
    }
}

/* Plans the walk over the axes that tell columns apart, and cuts it into batches. */
static void plan_batches(column_job *job) {
    sw_array heads[OPERANDS];
    for (int o = 0; o < OPERANDS; o++)
        sw_view_row_starts(&heads[o], job->operand[o].array, 0, job->operand[o].axes);
    sw_plan *plan = &job->tiling.plan;
    sw_plan_init(plan, (const sw_array *[]){&heads[ITEMS], &heads[RESULTS]}, OPERANDS);
    sw_tiling_cut_into_rows(&job->tiling, job->call->most_columns);
}

sw_status sw_for_columns(const sw_column_call *call) {
    column_job job;
    job.call = call;
    job.operand[ITEMS] = (operand){call->items, call->column_axes, call->items->strides[0], -1};
    job.operand[RESULTS] = (operand){call->results, 1, call->results->strides[0], -1};
    plan_batches(&job);
    const ptrdiff_t columns = job.tiling.plan.items;
    job.worker_bytes = sw_round_up(call->scratch_bytes, SW_LINE_BYTES);
    for (int o = 0; o < OPERANDS; o++) {
        if (has_dense_lines(&job, o)) continue;
        operand *side = &job.operand[o];
        side->pitch = sw_column_pitch(job.tiling.cell * job.tiling.run * side->array->width);
        side->offset = job.worker_bytes;
        job.worker_bytes += sw_items(side->array) / columns * side->pitch;
    }
    const int team =
        (int)sw_min(job.tiling.count, sw_team_for(call->nanoseconds_per_column * (double)columns));
    job.memory = sw_allocate((size_t)(job.worker_bytes * team));
    if (!job.memory) return SW_NO_MEMORY;
    sw_parallel(team, job.tiling.count, run_batches, &job);
    sw_free(job.memory);
    return SW_OK;
}
