#include "gather.h"

#include "index.h"

sw_status sw_gather(const sw_indexing *indexing) {
    return sw_read_by_index(&(sw_indexed_call){indexing, sw_index_loops()->gather, SW_OPAQUE, NULL});
}

void sw_gather_items(char *dst, const char *src, ptrdiff_t length, ptrdiff_t width,
                     const int64_t *indices, ptrdiff_t count) {
    sw_index_loops()->gather_dense(&(sw_index_batch){
        .table = (char *)src,
        .places = (const ptrdiff_t *)indices,
        .items = dst,
        .count = count,
        .cell_bytes = width,
        .prefetch = length * width > SW_LEAST_PREFETCHED_TABLE_BYTES,
    });
}
