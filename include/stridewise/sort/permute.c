/* Moving items by their indices: to them after a sort, and back again for its gradient. */
#include <stdatomic.h>

#include "../core/parallel.h"
#include "batch.h"
#include "row.h"
#include "sort.h"

static const double SCATTER_NANOSECONDS_PER_ITEM = 0.6;

typedef struct {
    char *values;
    const char *items;
    const int64_t *indices;
    ptrdiff_t width;
} take_job;

SW_INLINE void take_of(take_job job, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t width) {
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = begin; i < end; i++)
        memcpy(job.values + i * width, job.items + job.indices[i] * width, (size_t)width);
}

static void take_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const take_job *job = argument;
    SW_WITH_WIDTH(job->width, take_of, *job, begin, end);
}

void sw_take_rows(char *values, const sw_rows *rows, const int64_t *indices, ptrdiff_t pitch,
                  ptrdiff_t taken) {
    const ptrdiff_t width = rows->order->width;
    for (ptrdiff_t r = 0; r < rows->rows; r++) {
        take_job job = {values + r * taken * width, rows->items + r * rows->count * width,
                        indices + r * pitch, width};
        if (taken > SW_BATCH_ITEMS) sw_parallel(rows->team, taken, take_items, &job);
        else SW_WITH_WIDTH(width, take_of, job, 0, taken);
    }
}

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

sw_status sw_scatter(const sw_array *out, const sw_array *values, const sw_array *indices,
                     int axis) {
    scatter_context context = {out->width, out->shape[axis], values->shape[axis], false};
    if (!context.count) return sw_items(values) ? SW_BAD_INDEX : SW_OK;
    sw_batch_call call = {
        .operand = {[OUT] = {out, out->type, context.count, true},
                    [VALUES] = {values, out->type, context.given, false},
                    [INDICES] = {indices, SW_I64, context.given, false}},
        .axis = axis,
        .nanoseconds_per_row =
            SCATTER_NANOSECONDS_PER_ITEM * ((double)context.given + (double)context.count / 16),
        .kernel = scatter_batch,
        .context = &context,
    };
    sw_status status = sw_for_batches(&call);
    return context.bad_index ? SW_BAD_INDEX : status;
}
