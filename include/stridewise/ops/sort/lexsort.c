/* Sorts by keys that are more than one number: several columns, or strings. The keys are read where
 * they lie, and the words live in the result, so scratch does not grow with the keys. */
#include "refine.h"
#include "sort.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/rows.h"

/* A shorter row loses as much by crossing between the caches of two cores as it gains by them. */
enum { LEAST_SHARED_ITEMS = 8192 };

/* Rough costs, which decide only how many threads are worth starting. */
static const double NANOSECONDS_PER_ITEM = 8, NANOSECONDS_PER_ROW = 60;

typedef struct {
    const sw_key *keys;
    ptrdiff_t key_count, length, wanted;
    int axis;
} lexsort_job;

static sw_order order_of(const sw_key *key) {
    if (key->kind == SW_NUMBERS)
        return sw_order_of(key->array.type, key->descending, key->nans_first);
    return (sw_order){.width = key->array.width,
                      .flip = -key->descending,
                      .nan_key = key->nans_first ? INT64_MIN : INT64_MAX};
}

/* The first item of a row. Rows are counted in C order. */
static const char *row_start(const sw_array *array, int axis, ptrdiff_t row) {
    const char *start = array->data;
    for (int a = array->rank - 1; row; a--) {
        if (a == axis) continue;
        const bool is_outermost = row < array->shape[a];
        start += (is_outermost ? row : row % array->shape[a]) * array->strides[a];
        row = is_outermost ? 0 : row / array->shape[a];
    }
    return start;
}

/* The last axis but `axis` that has several items, or -1. */
static int innermost_other_axis(const sw_array *array, int axis) {
    int a = array->rank - 1;
    while (a >= 0 && (a == axis || array->shape[a] == 1)) a--;
    return a;
}

static void sort_batch(const sw_batch *batch, void *argument) {
    const lexsort_job *job = argument;
    sw_column *columns = (sw_column *)batch->scratch;
    const sw_table table = {columns, columns + job->key_count, sw_index_bits(job->length)};
    for (ptrdiff_t k = 0; k < job->key_count; k++) {
        const sw_key *key = &job->keys[k];
        columns[k] = (sw_column){NULL,          key->array.strides[job->axis],
                                 key->kind,     key->array.swapped,
                                 order_of(key), key->read,
                                 key->context};
    }
    /* Neighbouring rows are a step apart along `inner`, until that axis starts again. */
    const int inner = innermost_other_axis(&job->keys->array, job->axis);
    const ptrdiff_t neighbours = inner < 0 ? 1 : job->keys->array.shape[inner];
    for (ptrdiff_t r = 0, next_start = 0; r < batch->rows; r++) {
        const ptrdiff_t row = batch->first_row + r;
        for (ptrdiff_t k = 0; k < job->key_count; k++) {
            const sw_array *array = &job->keys[k].array;
            columns[k].items = r == next_start ? row_start(array, job->axis, row)
                                               : columns[k].items + array->strides[inner];
        }
        if (r == next_start) next_start += neighbours - (r ? 0 : row % neighbours);
        int64_t *indices = (int64_t *)batch->data[0] + r * job->length;
        sw_number_items(indices, job->length, batch->team);
        sw_order_indices(indices, job->length, job->wanted, &table, batch->team);
    }
}

sw_status sw_lexsort(const sw_array *indices, const sw_key *keys, ptrdiff_t key_count, int axis) {
    lexsort_job job = {keys, key_count, keys->array.shape[axis], indices->shape[axis], axis};
    if (!job.wanted) return SW_OK;
    if (key_count == 1 && keys->kind == SW_NUMBERS)
        return sw_sort(NULL, indices, &keys->array, axis, keys->descending, keys->nans_first);
    if (job.length == 1) {
        sw_clear(indices);
        return SW_OK;
    }
    return sw_for_batches(&(sw_batch_call){
        .operand = {{indices, SW_I64, job.length, true}},
        .axis = axis,
        .scratch_bytes = key_count * (ptrdiff_t)sizeof(sw_column),
        .least_shared = LEAST_SHARED_ITEMS,
        .nanoseconds_per_row = NANOSECONDS_PER_ROW + NANOSECONDS_PER_ITEM * (double)job.length,
        .kernel = sort_batch,
        .context = &job,
    });
}
