/* The gradient of a sort: items go back to where their indices point. */
#include <stdatomic.h>

#include "index.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/rows.h"
#include "stridewise/layout/tiling.h"
#include "stridewise/ops/sort/row.h"
#include "stridewise/runtime/team.h"

enum {
    /* With this many places for each value, clearing the result is most of the work. */
    SPARSE_RATIO = 8,
    /* Threads that write all over a smaller row keep taking its lines from one another. */
    LEAST_SHARED_BYTES = 1 << 20,
};

static const double SCATTER_NANOSECONDS_PER_ITEM = 0.6;

enum { OUT, VALUES, INDICES };

typedef struct {
    ptrdiff_t width, count, given;
    atomic_bool bad_index;
} scatter_context;

typedef struct {
    const sw_batch *batch;
    scatter_context *context;
    ptrdiff_t row;
} scatter_job;

/* Each index is read once, so the one checked is the one used. */
SW_INLINE void scatter_of(const scatter_job *job, ptrdiff_t rows, ptrdiff_t begin, ptrdiff_t end,
                          ptrdiff_t width) {
    const ptrdiff_t count = job->context->count, given = job->context->given;
    char *out = job->batch->data[OUT] + job->row * count * width;
    const char *values = job->batch->data[VALUES] + job->row * given * width;
    const volatile int64_t *indices = (int64_t *)job->batch->data[INDICES] + job->row * given;
    for (; rows--; out += count * width, values += given * width, indices += given) {
        SW_UNROLL_BY(4)
        for (ptrdiff_t i = begin; i < end; i++) {
            int64_t index = indices[i];
            if ((uint64_t)index >= (uint64_t)count) {
                job->context->bad_index = true;
                return;
            }
            memcpy(out + index * width, values + i * width, (size_t)width);
        }
    }
}

static void scatter_rows(const scatter_job *job, ptrdiff_t rows, ptrdiff_t begin, ptrdiff_t end) {
    const ptrdiff_t width = job->context->width;
    if (sw_is_word(width)) SW_WITH_WIDTH(width, scatter_of, job, rows, begin, end);
    else scatter_of(job, rows, begin, end, width);
}

static void clear_bytes(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    memset((char *)argument + begin, 0, (size_t)(end - begin));
}

static void scatter_part(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    scatter_rows(argument, 1, begin, end);
}

static void scatter_batch(const sw_batch *batch, void *argument) {
    scatter_context *context = argument;
    scatter_job job = {batch, context, 0};
    sw_parallel(batch->team, batch->rows * context->count * context->width, clear_bytes,
                batch->data[OUT]);
    if (batch->team == 1) scatter_rows(&job, batch->rows, 0, context->given);
    else
        for (; job.row < batch->rows; job.row++)
            sw_parallel(batch->team, context->given, scatter_part, &job);
}

static bool is_plain_int64(const sw_array *array) {
    uintptr_t offsets = (uintptr_t)array->data;
    for (int a = 0; a < array->rank; a++) offsets |= (uintptr_t)array->strides[a];
    return array->type == SW_I64 && !array->swapped && offsets % 8 == 0;
}

typedef struct {
    sw_tiling tiling;
    ptrdiff_t stride;
    scatter_context *context;
} sparse_job;

static void scatter_tiles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sparse_job *job = argument;
    const sw_axis *axes = job->tiling.plan.axis;
    const ptrdiff_t width = job->context->width;
    sw_tile tile;
    for (sw_tile_seek(&tile, &job->tiling, begin); begin++ < end;
         sw_tile_next(&tile, &job->tiling)) {
        for (ptrdiff_t r = 0; r < tile.rows; r++) {
            for (ptrdiff_t i = 0; i < tile.run; i++) {
                char *at[SW_BATCH_OPERANDS];
                for (int o = 0; o < SW_BATCH_OPERANDS; o++)
                    at[o] = tile.data[o] + r * axes[1].stride[o] + i * axes[0].stride[o];
                int64_t index = *(const volatile int64_t *)at[INDICES];
                if ((uint64_t)index >= (uint64_t)job->context->count)
                    job->context->bad_index = true;
                else sw_copy_item(at[OUT] + index * job->stride, at[VALUES], width);
            }
        }
    }
}

/* Writes straight into the result, since carrying rows of zeros through buffers would cost more. */
static void scatter_sparsely(scatter_context *context, const sw_array *out, const sw_array *values,
                             const sw_array *indices, int axis) {
    sw_clear(out);
    sw_array view = *out;
    view.shape[axis] = 1;
    sparse_job job = {.stride = out->strides[axis], .context = context};
    sw_plan_init(&job.tiling.plan,
                 (const sw_array *[]){[OUT] = &view, [VALUES] = values, [INDICES] = indices},
                 SW_BATCH_OPERANDS);
    sw_tiling_cut(&job.tiling, 1, SW_BATCH_ITEMS, SW_BATCH_ITEMS / job.tiling.plan.axis[0].size);
    sw_parallel(sw_team_for(2 * SCATTER_NANOSECONDS_PER_ITEM * (double)job.tiling.plan.items),
                job.tiling.count, scatter_tiles, &job);
}

sw_status sw_scatter(const sw_array *out, const sw_array *values, const sw_array *indices,
                     int axis) {
    scatter_context context = {out->width, out->shape[axis], values->shape[axis], false};
    if (!context.count) return SW_BAD_INDEX;
    if (context.given <= context.count / SPARSE_RATIO && out->strides[axis] != out->width &&
        sw_is_word(out->width) && is_plain_int64(indices)) {
        scatter_sparsely(&context, out, values, indices, axis);
        return context.bad_index ? SW_BAD_INDEX : SW_OK;
    }
    sw_batch_call call = {
        .operand = {[OUT] = {out, out->type, context.count, true},
                    [VALUES] = {values, out->type, context.given, false},
                    [INDICES] = {indices, SW_I64, context.given, false}},
        .axis = axis,
        .least_shared = LEAST_SHARED_BYTES / out->width,
        .nanoseconds_per_row =
            SCATTER_NANOSECONDS_PER_ITEM * ((double)context.given + (double)context.count / 16),
        .kernel = scatter_batch,
        .context = &context,
    };
    sw_status status = sw_for_batches(&call);
    return context.bad_index ? SW_BAD_INDEX : status;
}
