#include "index.h"
#include "stridewise/runtime/memory.h"

sw_status sw_scatter(const sw_indexing *indexing) {
    const sw_status status = sw_check_indices(indexing);
    if (status) return status;
    return sw_write_by_index(&(sw_indexed_call){
        .indexing = indexing, .visitor = &sw_index_loops()->put, .item_type = SW_OPAQUE});
}

sw_status sw_scatter_into_zeros(const sw_indexing *indexing) {
    sw_array zero;
    sw_view_like(&zero, &indexing->table, sw_allocate((size_t)indexing->table.width));
    if (!zero.data) return SW_NO_MEMORY;
    memset(zero.data, 0, (size_t)zero.width);
    const sw_status status = sw_write_by_index(&(sw_indexed_call){.indexing = indexing,
                                                                  .visitor = &sw_index_loops()->put,
                                                                  .item_type = SW_OPAQUE,
                                                                  .filler = &zero,
                                                                  .any_order = true});
    sw_free(zero.data);
    return status;
}
