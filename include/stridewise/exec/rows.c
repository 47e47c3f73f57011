#include "rows.h"

#include "copy.h"
#include "stridewise/layout/tiling.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* With fewer batches for each thread, the last ones would keep the others waiting. */
    WANTED_BATCHES_PER_THREAD = 4,
    /* Once a row has to cross between caches, further threads add little to that cost. */
    SHARERS_OF_LEAST_ROW = 4,
    /* Rows that lie side by side are gathered in whole cache lines, and whole vectors. */
    CROSSWISE_BYTES = 2 * SW_LINE_BYTES,
};

/* Threads that share a row meet several times, and pass its items from cache to cache. */
static const double SHARING_NANOSECONDS_PER_THREAD = 500, SHARING_NANOSECONDS = 3000,
                    SHARING_SLOWDOWN = 1.25;

typedef struct {
    const sw_batch_call *call;
    sw_tiling tiling;
    int team, row_team; /* the threads that take a batch each, and those that share each row */
    char *buffers;
    ptrdiff_t worker_bytes, offset[SW_BATCH_OPERANDS]; /* -1 for an operand used in place */
} batch_job;

static ptrdiff_t width_of(const sw_batch_operand *operand) {
    return operand->type == SW_OPAQUE ? operand->array->width : sw_width(operand->type);
}

static bool has_dense_rows(const sw_batch_operand *operand, int axis) {
    const sw_array *array = operand->array;
    return array && array->type == operand->type && !array->swapped &&
           array->shape[axis] == operand->pitch &&
           (array->strides[axis] == array->width || operand->pitch == 1);
}

static bool is_usable_in_place(const batch_job *job, int o) {
    const sw_batch_operand *operand = &job->call->operand[o];
    if (!has_dense_rows(operand, job->call->axis)) return false;
    const sw_tiling *tiling = &job->tiling;
    ptrdiff_t width = operand->array->width, due = operand->pitch * width;
    uintptr_t offsets = (uintptr_t)operand->array->data;
    for (int a = 0; a < tiling->plan.rank; a++) {
        const sw_axis *axis = &tiling->plan.axis[a];
        bool in_batch = a < tiling->col_axes - 1 || (a == tiling->col_axes - 1 && tiling->run > 1);
        if (in_batch && axis->stride[o] != due) return false;
        due *= axis->size;
        offsets |= (uintptr_t)axis->stride[o];
    }
    return !sw_is_word(width) || !(offsets & (uintptr_t)(width - 1));
}

/* Copies a batch between an operand and its buffer. */
static void carry(const batch_job *job, int o, const sw_tile *tile, char *buffer) {
    const sw_batch_operand *operand = &job->call->operand[o];
    const sw_tiling *tiling = &job->tiling;
    sw_array own, dense;
    sw_view_like(&own, operand->array, tile->data[o]);
    sw_view_like(&dense, operand->array, buffer);
    dense.type = operand->type;
    dense.width = width_of(operand);
    dense.swapped = false;
    ptrdiff_t length = operand->array->shape[job->call->axis],
              stride = operand->pitch * dense.width;
    sw_append_axis(&own, length, operand->array->strides[job->call->axis]);
    sw_append_axis(&dense, length, dense.width);
    for (int a = 0; a < tiling->col_axes; a++) {
        ptrdiff_t size = a == tiling->col_axes - 1 ? tile->run : tiling->plan.axis[a].size;
        sw_append_axis(&own, size, tiling->plan.axis[a].stride[o]);
        sw_append_axis(&dense, size, stride);
        stride *= size;
    }
    if (operand->written) sw_copy(&own, &dense);
    else sw_copy(&dense, &own);
}

static ptrdiff_t first_row_of(const sw_tile *tile, const sw_tiling *tiling) {
    ptrdiff_t row = 0;
    for (int a = tiling->plan.rank - 1; a >= tiling->col_axes - 1; a--)
        row = row * tiling->plan.axis[a].size + tile->index[a];
    return row * tiling->cell;
}

static void run_batches(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const batch_job *job = argument;
    const sw_batch_call *call = job->call;
    char *buffers = job->buffers ? job->buffers + worker * job->worker_bytes : NULL;
    sw_batch batch = {.scratch = buffers, .buffer_bytes = job->worker_bytes, .team = job->row_team};
    sw_tile tile;
    sw_tile_seek(&tile, &job->tiling, begin);
    for (;; sw_tile_next(&tile, &job->tiling)) {
        batch.rows = tile.cols;
        batch.first_row = first_row_of(&tile, &job->tiling);
        for (int o = 0; o < SW_BATCH_OPERANDS; o++) {
            batch.data[o] = job->offset[o] < 0 ? tile.data[o] : buffers + job->offset[o];
            if (job->offset[o] >= 0 && !call->operand[o].written)
                carry(job, o, &tile, batch.data[o]);
        }
        call->kernel(&batch, call->context);
        for (int o = 0; o < SW_BATCH_OPERANDS; o++)
            if (job->offset[o] >= 0 && call->operand[o].written && call->operand[o].array)
                carry(job, o, &tile, batch.data[o]);
        if (++begin == end) break;
    }
}

/* Plans the walk over every axis but the rows' own. */
static void plan_rows(sw_plan *plan, const sw_batch_call *call) {
    sw_array heads[SW_BATCH_OPERANDS];
    const sw_array *operands[SW_BATCH_OPERANDS] = {NULL};
    for (int o = 0; o < SW_BATCH_OPERANDS; o++) {
        const sw_array *array = call->operand[o].array;
        if (!array) continue;
        sw_view_row_starts(&heads[o], array, call->axis, call->axis + 1);
        operands[o] = &heads[o];
    }
    sw_plan_init(plan, operands, SW_BATCH_OPERANDS);
}

/* The threads that would best share each row, or 1 if it is quicker for `alone` threads to take
 * whole rows. */
static int threads_per_row(const sw_batch_call *call, ptrdiff_t rows, ptrdiff_t length, int team,
                           int alone) {
    if (length < call->least_shared) return 1;
    const int sharers =
        (int)sw_min(team, SHARERS_OF_LEAST_ROW * length / sw_max(1, call->least_shared));
    if (rows == 1) return sharers;
    const double shared = SHARING_SLOWDOWN * call->nanoseconds_per_row / sharers +
                          SHARING_NANOSECONDS + SHARING_NANOSECONDS_PER_THREAD * sharers;
    return (double)rows * shared < (double)sw_ceil_div(rows, alone) * call->nanoseconds_per_row
               ? sharers
               : 1;
}

/* Decides how the team works, and returns how many rows make a batch. */
static ptrdiff_t rows_per_batch(batch_job *job, int team) {
    const sw_batch_call *call = job->call;
    const ptrdiff_t rows = job->tiling.plan.items;
    ptrdiff_t longest = 1, buffered = 0, crosswise = 1;
    for (int o = 0; o < SW_BATCH_OPERANDS; o++) {
        const sw_batch_operand *operand = &call->operand[o];
        longest = sw_max(longest, operand->pitch);
        if (!operand->pitch || has_dense_rows(operand, call->axis)) continue;
        buffered += operand->pitch * width_of(operand);
        if (operand->array &&
            sw_abs(operand->array->strides[call->axis]) > 2 * operand->array->width)
            crosswise = sw_max(crosswise, CROSSWISE_BYTES / sw_max(4, operand->array->width));
    }
    ptrdiff_t wanted = sw_max(crosswise, SW_BATCH_ITEMS / longest), allowed = rows;
    if (buffered) {
        double budget = (double)rows * (double)longest * SW_SCRATCH_BYTES_PER_ITEM +
                        (double)team * SW_FREE_BYTES;
        allowed =
            sw_clamp((ptrdiff_t)__builtin_fmin(budget / (double)buffered, (double)rows), 1, rows);
    }
    job->team = (int)sw_min(team, allowed);
    job->row_team = team > 1 ? threads_per_row(call, rows, longest, team, job->team) : 1;
    if (job->row_team > 1) job->team = 1;
    if (job->team == 1) return sw_min(wanted, allowed);
    /* Rows that lie side by side lose more by narrow batches than by an uneven finish. */
    const ptrdiff_t batches =
        (ptrdiff_t)job->team * (crosswise > 1 ? 1 : WANTED_BATCHES_PER_THREAD);
    const ptrdiff_t rounds = sw_ceil_div(rows, sw_min(wanted, allowed / job->team) * job->team);
    return sw_ceil_div(rows, sw_max(batches, rounds * job->team));
}

sw_status sw_for_batches(const sw_batch_call *call) {
    batch_job job;
    job.call = call;
    sw_plan *plan = &job.tiling.plan;
    plan_rows(plan, call);
    if (!plan->items) return SW_OK;
    const int wanted = sw_team_for(call->nanoseconds_per_row * (double)plan->items);
    sw_tiling_cut_into_rows(&job.tiling, rows_per_batch(&job, wanted));
    const int team = (int)sw_min(job.team, job.tiling.count);

    __int128 bytes = sw_round_up(call->scratch_bytes, SW_LINE_BYTES);
    for (int o = 0; o < SW_BATCH_OPERANDS; o++) {
        const sw_batch_operand *operand = &call->operand[o];
        job.offset[o] = !operand->pitch || is_usable_in_place(&job, o) ? -1 : (ptrdiff_t)bytes;
        if (job.offset[o] < 0) continue;
        bytes += (__int128)(job.tiling.cell * job.tiling.run * operand->pitch) * width_of(operand);
        bytes += -bytes & (SW_LINE_BYTES - 1);
    }
    if (bytes * team > PTRDIFF_MAX) return SW_NO_MEMORY;
    job.worker_bytes = (ptrdiff_t)bytes;
    job.buffers = bytes ? sw_allocate((size_t)(bytes * team)) : NULL;
    if (bytes && !job.buffers) return SW_NO_MEMORY;
    sw_parallel(team, job.tiling.count, run_batches, &job);
    sw_free(job.buffers);
    return SW_OK;
}
