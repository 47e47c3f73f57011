/* Adding items to their places: add_at and bincount.
 *
 * Where a table is small, threads that shared it would each have to read all the indices. So the
 * items are cut into slices, each slice is added to a partial table of its own, and the partial
 * tables are then added to the real one. Where a sum of floats is split changes its rounding, so
 * for floats the slices depend on the shapes alone, never on the threads. */
#include "bytes.h"
#include "loops.h"
#include "stridewise/runtime/memory.h"

enum {
    /* Filling and merging a partial table take a small part of the time if its slice has this many
     * items for each place. It may have as few as the second number, to reach WANTED_SLICES. */
    WANTED_ITEMS_PER_PLACE = 32,
    LEAST_ITEMS_PER_PLACE = 4,
    /* Threads beyond the number of slices have to share one, which is slower. */
    WANTED_SLICES = 8,
    MOST_SLICES = 256,
    /* A slice has to repay the planning of its walk. */
    LEAST_SLICE_ITEMS = 4096,
    /* Fewer indices than this are never cut into slices, nor are they worth a team. */
    MOST_UNPLANNED = 2 * LEAST_SLICE_ITEMS - 1,
    /* More bins than this may be worth a team, however few the indices are. */
    MOST_BINS_CLEARED_ALONE = 1 << 16,
};

/* The type in which a loop takes the items. It keeps what NumPy's sum of the two types would. */
static sw_type addend_type(sw_type table, sw_type items) {
    if (sw_is_half(table)) return items == table ? table : SW_F32;
    if (table == SW_F64 && items == SW_F32) return items;
    return table == SW_F32 && items != SW_F32 && sw_width(items) >= 4 ? SW_F64 : table;
}

static const sw_visitor *adder(sw_type table, sw_type addends) {
    return &sw_add_at_loops()->add[sw_unsigned_type(table)][sw_unsigned_type(addends)];
}

bool sw_can_add_at(sw_type table, sw_type items) {
    if (table >= SW_NUMERIC_TYPES || items >= SW_NUMERIC_TYPES) return false;
    /* Elsewhere NumPy truncates the total after each addition, which no conversion imitates. */
    return sw_is_float(table) || (table == SW_BOOL ? items == SW_BOOL : !sw_is_float(items));
}

/* Gives an operand `rank` axes, by adding some of size 1 on the left. */
static void pad_to_rank(sw_array *padded, const sw_array *array, int rank) {
    sw_view_like(padded, array, array->data);
    for (int a = array->rank - rank; a < array->rank; a++)
        sw_append_axis(padded, a < 0 ? 1 : array->shape[a], a < 0 ? 0 : array->strides[a]);
}

/* Cuts `axis` into slices of `size`, along a new first axis. */
static void cut_into_slices(sw_array *array, int axis, ptrdiff_t slices, ptrdiff_t size) {
    if (array->shape[axis] == 1) return;
    array->shape[0] = slices;
    array->strides[0] = size * array->strides[axis];
    array->shape[axis] = size;
}

static void keep_last(sw_array *array, int axis, ptrdiff_t size) {
    if (array->shape[axis] == 1) return;
    array->data += (array->shape[axis] - size) * array->strides[axis];
    array->shape[axis] = size;
}

/* A power of two, so that the usual teams get equal shares. One means no partial tables. */
static ptrdiff_t count_slices(const sw_indexing *indexing) {
    const ptrdiff_t indices = sw_items(&indexing->indices), places = sw_items(&indexing->indexed);
    const ptrdiff_t lanes = sw_items(&indexing->table);
    if (indices / (2 * LEAST_ITEMS_PER_PLACE) < places || !places || !lanes) return 1;
    /* The partial tables have no more places in all than there are indices, which bounds
     * scratch. */
    ptrdiff_t most = indices / places / sw_max(lanes, LEAST_ITEMS_PER_PLACE);
    most = sw_min(most, indices / sw_ceil_div(LEAST_SLICE_ITEMS, lanes));
    if (most < 2) return 1;
    const ptrdiff_t wanted =
        sw_clamp(indices / places / WANTED_ITEMS_PER_PLACE, WANTED_SLICES, MOST_SLICES);
    return (ptrdiff_t)1 << (sw_bit_length((uint64_t)sw_min(most, wanted)) - 1);
}

/* The outermost axis of the indices that is long enough to cut evenly, or else the longest. */
static int axis_to_cut(const sw_array *indices, ptrdiff_t slices) {
    enum { LEAST_ROWS = 8 }; /* in a slice; what is left over then matters little */
    int longest = 0;
    for (int a = 0; a < indices->rank; a++) {
        if (indices->shape[a] >= slices * LEAST_ROWS) return a;
        if (indices->shape[a] > indices->shape[longest]) longest = a;
    }
    return longest;
}

/* Lays out `sliced->table` and `sliced->indexed` densely, as the lanes before `axis`, the indexed
 * axis, and the lanes after. Returns the bytes of one partial table. */
static ptrdiff_t lay_out_partial(sw_indexing *sliced, int axis, sw_type type) {
    sw_array *table = &sliced->table;
    ptrdiff_t stride = table->width = sliced->indexed.width = sw_width(type);
    table->type = type;
    for (int a = table->rank - 1; a >= 0; a--) {
        table->strides[a] = stride;
        if (a == axis) sliced->indexed.strides[0] = stride;
        stride *= a == axis ? sliced->indexed.shape[0] : table->shape[a];
    }
    return stride;
}

/* Adds the partial tables to the real one. They are the items of a walk in which every place of
 * the real table is a lane, and every index is zero. */
static sw_status merge(const sw_indexing *indexing, const sw_indexing *sliced, int axis,
                       ptrdiff_t slices, const sw_array *filler) {
    sw_indexing merging;
    merging.mode = SW_INDEX_STRICT;
    merging.items = sliced->table;
    merging.items.shape[0] = slices;
    pad_to_rank(&merging.table, &indexing->table, sliced->table.rank);
    merging.items.shape[axis] = merging.table.shape[axis] = indexing->indexed.shape[0];
    merging.table.strides[axis] = indexing->indexed.strides[0];
    sw_view_like(&merging.indexed, &indexing->table, indexing->table.data);
    sw_append_axis(&merging.indexed, 1, PTRDIFF_MAX); /* which makes the slices the outer axis */
    sw_view_of(&merging.indices, &(int64_t){0}, SW_I64);
    const sw_visitor *visitor = adder(indexing->table.type, merging.items.type);
    return sw_write_by_index(&(sw_indexed_call){
        .indexing = &merging, .visitor = visitor, .item_type = SW_OPAQUE, .filler = filler});
}

/* `call` adds to partial tables of `type`. The real table is written only if all goes well. */
static sw_status add_in_slices(const sw_indexing *indexing, sw_indexed_call call, sw_type type,
                               ptrdiff_t slices) {
    const sw_array *filler = call.filler;
    const int rank = 1 + (int)sw_max(indexing->table.rank, indexing->indices.rank);
    sw_indexing sliced;
    sliced.mode = indexing->mode;
    sliced.indexed = indexing->indexed;
    pad_to_rank(&sliced.table, &indexing->table, rank);
    pad_to_rank(&sliced.indices, &indexing->indices, rank);
    pad_to_rank(&sliced.items, &indexing->items, rank);
    const int axis = axis_to_cut(&sliced.indices, slices);
    const ptrdiff_t length = sliced.indices.shape[axis];
    slices = sw_min(slices, length);
    char *partials = sw_allocate((size_t)(slices * lay_out_partial(&sliced, axis, type)));
    if (!partials) return SW_NO_MEMORY;
    sliced.table.data = sliced.indexed.data = partials;

    /* Adding -0.0 changes nothing, whereas adding 0.0 would change -0.0. */
    const union {
        float f32;
        double f64;
    } zeros[] = {{.f64 = 0.0}, {.f32 = -0.0f}, {.f64 = -0.0}};
    sw_array nothing;
    sw_view_of(&nothing, (void *)&zeros[type == SW_F32 ? 1 : type == SW_F64 ? 2 : 0], type);
    call.indexing = &sliced;
    call.filler = &nothing;
    sliced.table.shape[0] = slices;
    cut_into_slices(&sliced.indices, axis, slices, length / slices);
    cut_into_slices(&sliced.items, axis, slices, length / slices);
    sw_status status = sw_write_by_index(&call);

    call.filler = NULL;
    sliced.table.shape[0] = 1;
    pad_to_rank(&sliced.indices, &indexing->indices, rank);
    pad_to_rank(&sliced.items, &indexing->items, rank);
    keep_last(&sliced.indices, axis, length % slices);
    keep_last(&sliced.items, axis, length % slices);
    if (status == SW_OK) status = sw_write_by_index(&call);
    if (status == SW_OK) status = merge(indexing, &sliced, axis, slices, filler);
    sw_free(partials);
    return status;
}

sw_status sw_add_at(const sw_indexing *indexing) {
    const sw_type table = indexing->table.type, addends = addend_type(table, indexing->items.type);
    const ptrdiff_t slices = indexing->table.rank < SW_MAX_RANK ? count_slices(indexing) : 1;
    if (slices > 1) {
        const sw_type terms = sw_is_half(addends) ? SW_F32 : addends;
        const sw_type partial = table == SW_F64 ? table : terms;
        const sw_indexed_call call = {.visitor = adder(partial, terms), .item_type = terms};
        return add_in_slices(indexing, call, partial, slices);
    }
    const sw_status status = sw_check_indices(indexing);
    if (status) return status;
    return sw_write_by_index(&(sw_indexed_call){
        .indexing = indexing, .visitor = adder(table, addends), .item_type = addends});
}

/* Returns false if some index is not plain, and the bins must be counted again. */
static bool count_one_row(const sw_indexing *indexing, const sw_visitor *visitor) {
    sw_index_row row = sw_first_row(indexing);
    row.item_stride = indexing->items.strides[0];
    row.index_stride = indexing->indices.strides[0];
    row.count = indexing->indices.shape[0];
    memset(row.table, 0, (size_t)(indexing->indexed.shape[0] * row.table_stride));
    return visitor->row(&row) == row.count;
}

sw_status sw_bincount(const sw_array *bins, const sw_array *indices, const sw_array *weights) {
    const sw_type addends = weights ? addend_type(SW_F64, weights->type) : SW_OPAQUE;
    const sw_visitor *visitor = weights ? adder(SW_F64, addends) : &sw_add_at_loops()->count;
    /* Without weights the items are never read. The indices then keep the walk as it would be. */
    const sw_array *items = weights ? weights : indices;
    sw_indexing indexing;
    sw_index_across(&indexing, bins, 0, indices, SW_INDEX_STRICT);
    pad_to_rank(&indexing.items, items, 1);
    const bool is_native =
        !indices->swapped && !items->swapped && (!weights || items->type == addends);
    if (is_native && indices->shape[0] <= MOST_UNPLANNED &&
        bins->shape[0] <= MOST_BINS_CLEARED_ALONE && count_one_row(&indexing, visitor))
        return SW_OK;
    sw_status status;
    if (!weights && sw_count_bytes(&indexing, &status)) return status;
    sw_array zero;
    sw_view_of(&zero, &(int64_t){0}, bins->type);
    const sw_indexed_call call = {
        .indexing = &indexing, .visitor = visitor, .item_type = addends, .filler = &zero};
    const ptrdiff_t slices = count_slices(&indexing);
    return slices > 1 ? add_in_slices(&indexing, call, bins->type, slices)
                      : sw_write_by_index(&call);
}
