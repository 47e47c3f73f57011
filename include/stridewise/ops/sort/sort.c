#include "sort.h"

#include "refine.h"
#include "row.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/rows.h"
#include "stridewise/ops/index/gather.h"
#include "stridewise/runtime/team.h"

enum { ITEMS, VALUES, INDICES };

enum {
    /* A shorter row loses as much by crossing between the caches of two cores as it gains by
     * them. */
    LEAST_SHARED_ITEMS = 1 << 15,
    /* Fewer items of a row are copied sooner than a gather could be set up. */
    LEAST_GATHERED_ITEMS = 32,
};

/* Rough costs, which decide only whether threads are worth starting. */
static const double NANOSECONDS_PER_ITEM_AND_LEVEL = 0.15, FILTER_NANOSECONDS_PER_BYTE = 0.02;

typedef struct {
    sw_order order;
    ptrdiff_t count, wanted, index_pitch;
    ptrdiff_t allowance; /* bytes of scratch for each item in flight */
    bool has_values, filters;
} sort_context;

typedef struct {
    char *values;
    const sw_rows *row;
    const int64_t *indices;
} take_job;

static void take_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const take_job *job = argument;
    const ptrdiff_t width = job->row->order->width;
    sw_gather_items(job->values + begin * width, job->row->items, job->row->count, width,
                    job->indices + begin, end - begin);
}

SW_INLINE void take_few_values(char *values, sw_rows rows, const int64_t *indices, ptrdiff_t wanted,
                               ptrdiff_t index_pitch, ptrdiff_t width) {
    const char *items = rows.items;
    for (ptrdiff_t r = 0; r < rows.rows; r++, items += rows.count * width, indices += index_pitch)
        for (ptrdiff_t i = 0; i < wanted; i++, values += width)
            sw_copy_item(values, items + indices[i] * width, width);
}

static void take_values(char *values, const sw_rows *rows, const int64_t *indices,
                        const sort_context *context) {
    if (context->wanted < LEAST_GATHERED_ITEMS) {
        SW_WITH_WIDTH(rows->order->width, take_few_values, values, *rows, indices, context->wanted,
                      context->index_pitch);
        return;
    }
    for (ptrdiff_t r = 0; r < rows->rows; r++) {
        const sw_rows row = sw_some_rows(rows, r, 1);
        take_job job = {values + r * context->wanted * rows->order->width, &row,
                        indices + r * context->index_pitch};
        if (context->wanted > SW_BATCH_ITEMS)
            sw_parallel(rows->team, context->wanted, take_items, &job);
        else take_items(&job, 0, context->wanted, 0);
    }
}

static void sort_batch(const sw_batch *batch, void *argument) {
    const sort_context *context = argument;
    const ptrdiff_t spare = context->allowance * batch->rows * context->count - batch->buffer_bytes;
    const sw_rows rows = {batch->data[ITEMS], batch->rows,
                          context->count,     &context->order,
                          batch->team,        2 * context->count > sw_max(spare, SW_FREE_BYTES)};
    int64_t *indices = (int64_t *)batch->data[INDICES];
    if (!context->index_pitch) {
        sw_sort_rows(batch->data[VALUES], &rows);
        return;
    }
    if (context->filters) {
        for (ptrdiff_t r = 0; r < rows.rows; r++) {
            sw_rows row = sw_some_rows(&rows, r, 1);
            sw_filter_row(indices + r * context->wanted, &row, context->wanted, batch->scratch);
        }
    } else {
        sw_argsort_rows(indices, &rows, context->wanted);
    }
    if (context->has_values) take_values(batch->data[VALUES], &rows, indices, context);
}

/* One item is in order, and so is a row that is broadcast from one. */
SW_NOINLINE void keep_order(const sw_array *values, const sw_array *indices, const sw_array *items,
                            int axis, ptrdiff_t wanted) {
    sw_array source;
    if (values) {
        sw_view_like(&source, items, items->data);
        for (int a = 0; a < items->rank; a++)
            sw_append_axis(&source, a == axis ? 1 : items->shape[a], items->strides[a]);
        sw_copy(values, &source);
    }
    if (!indices) return;
    int64_t numbers[SW_BATCH_ITEMS];
    sw_number_items(numbers, wanted, 1);
    sw_view_of(&source, numbers, SW_I64);
    for (int a = axis; a < items->rank; a++)
        sw_append_axis(&source, a == axis ? wanted : 1, sizeof *numbers);
    sw_copy(indices, &source);
}

sw_status sw_sort(const sw_array *values, const sw_array *indices, const sw_array *items, int axis,
                  bool descending, bool nans_first) {
    const ptrdiff_t count = items->shape[axis], wanted = (values ? values : indices)->shape[axis];
    if (!wanted) return SW_OK;
    if (count == 1 || (!items->strides[axis] && (!indices || wanted <= SW_BATCH_ITEMS))) {
        keep_order(values, indices, items, axis, wanted);
        return SW_OK;
    }
    /* No machine has the memory for this, and sizes of scratch need not fear overflow. */
    if (count > PTRDIFF_MAX / 64) return SW_NO_MEMORY;
    sort_context context = {sw_order_of(items->type, descending, nans_first), count, wanted,
                            .allowance = SW_SCRATCH_BYTES_PER_ITEM *
                                         (indices && indices->width == 4 ? 2 : 1),
                            .has_values = values};
    sw_batch_call call = {.axis = axis,
                          .least_shared = LEAST_SHARED_ITEMS,
                          .kernel = sort_batch,
                          .context = &context};
    double levels = sw_bit_length((uint64_t)count) + 2;
    call.nanoseconds_per_row = NANOSECONDS_PER_ITEM_AND_LEVEL * levels * (double)count;
    if (!indices && wanted == count) {
        /* Values alone are sorted at their own width, and not in 64-bit words. */
        call.nanoseconds_per_row *= (double)items->width / 8;
    } else {
        call.scratch_bytes = wanted < count ? sw_filter_scratch_bytes(count, wanted) : 0;
        context.filters = call.scratch_bytes;
        context.index_pitch = context.filters ? wanted : count;
    }
    if (context.filters)
        call.nanoseconds_per_row = FILTER_NANOSECONDS_PER_BYTE * (double)(count * items->width);
    call.operand[ITEMS] = (sw_batch_operand){items, items->type, count, false};
    call.operand[VALUES] = (sw_batch_operand){values, items->type, values ? wanted : 0, true};
    call.operand[INDICES] = (sw_batch_operand){indices, SW_I64, context.index_pitch, true};
    return sw_for_batches(&call);
}
