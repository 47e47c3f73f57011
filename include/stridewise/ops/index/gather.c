#include "gather.h"

#include "bytes.h"

sw_status sw_gather(const sw_indexing *indexing) {
    sw_status status;
    if (sw_gather_by_bytes(indexing, &status)) return status;
    return sw_read_by_index(&(sw_indexed_call){
        .indexing = indexing, .visitor = &sw_index_loops()->gather, .item_type = SW_OPAQUE});
}

static void gather_cells(char *dst, const char *src, ptrdiff_t length, ptrdiff_t width,
                         const int64_t *indices, ptrdiff_t count) {
    enum { STEP = 8 * SW_LINES_AHEAD };
    ptrdiff_t places[STEP];
    for (ptrdiff_t done = 0; done < count; done += STEP) {
        const ptrdiff_t some = sw_min(STEP, count - done);
        for (ptrdiff_t i = 0; i < some; i++) places[i] = indices[done + i] * width;
        sw_index_batch batch = {.pairs = {(char *)src, dst + done * width, places, NULL, some},
                                .cell_bytes = width};
        if (length * width > SW_LEAST_PREFETCHED_BYTES) sw_prefetch_own_pairs(&batch);
        sw_index_loops()->gather.batch(&batch);
    }
}

void sw_gather_items(char *dst, const char *src, ptrdiff_t length, ptrdiff_t width,
                     const int64_t *indices, ptrdiff_t count) {
    if (!sw_is_word(width)) {
        gather_cells(dst, src, length, width, indices, count);
        return;
    }
    sw_index_loops()->gather.row(
        &(sw_index_row){.table = (char *)src,
                        .items = dst,
                        .indices = (const char *)indices,
                        .table_stride = width,
                        .item_stride = width,
                        .index_stride = sizeof *indices,
                        .count = count,
                        .cell_bytes = width,
                        .index_width = sizeof *indices,
                        .limit = UINT64_MAX,
                        .prefetches = length * width > SW_LEAST_PREFETCHED_BYTES});
}
