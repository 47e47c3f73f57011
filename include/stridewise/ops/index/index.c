#include "index.h"

#include "stridewise/layout/plan.h"
#include "stridewise/ops/reduce/extreme.h"

/* Appends the axes of `from` that lie in [begin, end). */
static void append_axes(sw_array *to, const sw_array *from, int begin, int end) {
    for (int a = begin; a < end; a++) sw_append_axis(to, from->shape[a], from->strides[a]);
}

static void append_unit_axes(sw_array *to, int count) {
    for (int a = 0; a < count; a++) sw_append_axis(to, 1, 0);
}

/* `spanned` is how many axes of the indices lie where the indexed axis was. */
static void describe(sw_indexing *indexing, const sw_array *array, int axis, int spanned,
                     const sw_array *indices, sw_index_mode mode) {
    indexing->mode = mode;
    sw_view_like(&indexing->table, array, array->data);
    sw_view_like(&indexing->indexed, array, array->data);
    sw_view_like(&indexing->items, array, array->data);
    sw_view_like(&indexing->indices, indices, indices->data);
    append_axes(&indexing->indices, indices, 0, indices->rank);
    if (axis == SW_ALL_AXES) {
        sw_flatten(&indexing->indexed, array);
        if (!indexing->indexed.rank) sw_append_axis(&indexing->indexed, 1, array->width);
        return;
    }
    append_axes(&indexing->indexed, array, axis, axis + 1);
    append_axes(&indexing->table, array, 0, axis);
    append_unit_axes(&indexing->table, spanned);
    append_axes(&indexing->table, array, axis + 1, array->rank);
}

void sw_index_along(sw_indexing *indexing, const sw_array *array, int axis, const sw_array *indices,
                    sw_index_mode mode) {
    describe(indexing, array, axis, 1, indices, mode);
}

void sw_index_across(sw_indexing *indexing, const sw_array *array, int axis,
                     const sw_array *indices, sw_index_mode mode) {
    describe(indexing, array, axis, indices->rank, indices, mode);
    if (axis != SW_ALL_AXES) append_unit_axes(&indexing->indices, array->rank - 1 - axis);
}

/* The highest or lowest of the indices when they are read as `type`. */
static sw_status extreme_index(int64_t *found, const sw_array *indices, sw_type type,
                               bool highest) {
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } item;
    sw_array read, result;
    sw_view_like(&read, indices, indices->data);
    append_axes(&read, indices, 0, indices->rank);
    read.type = type;
    sw_view_of(&result, &item, type);
    append_unit_axes(&result, read.rank);
    const sw_status status = sw_extreme_value(&result, &read, highest);
    *found = read.width == 1   ? item.i8
             : read.width == 2 ? item.i16
             : read.width == 4 ? item.i32
                               : item.i64;
    return status;
}

sw_status sw_highest_index(uint64_t *highest, const sw_array *indices) {
    int64_t found;
    const sw_status status = extreme_index(&found, indices, sw_unsigned_type(indices->type), true);
    *highest = (uint64_t)found & UINT64_MAX >> (64 - 8 * indices->width);
    return status;
}

sw_status sw_check_indices(const sw_indexing *indexing) {
    const ptrdiff_t length = sw_items(&indexing->indexed);
    const sw_array *indices = &indexing->indices;
    if (!sw_items(indices)) return SW_OK;
    if (!length) return SW_BAD_INDEX;
    if (indexing->mode == SW_INDEX_WRAP || indexing->mode == SW_INDEX_CLIP) return SW_OK;
    const bool is_signed = sw_is_signed_integer(indices->type);
    const bool takes_negatives = is_signed && indexing->mode == SW_INDEX_FROM_END;
    /* A narrow type may be unable to name anything that is not there. */
    if (indices->width < 8 && (takes_negatives || !is_signed) &&
        length >= (ptrdiff_t)1 << (8 * indices->width - is_signed))
        return SW_OK;
    uint64_t top;
    sw_status status = sw_highest_index(&top, indices);
    if (status || top < sw_plain_limit(indices->type, length)) return status;
    if (!takes_negatives) return SW_BAD_INDEX;
    int64_t lowest, highest;
    status = extreme_index(&lowest, indices, indices->type, false);
    if (!status) status = extreme_index(&highest, indices, indices->type, true);
    return status ? status : lowest >= -length && highest < length ? SW_OK : SW_BAD_INDEX;
}
