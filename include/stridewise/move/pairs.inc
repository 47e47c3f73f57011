/* Template: the walk over the pairs of an sw_index_batch. The including file first defines
 *
 *     void visit(char *place, char *item, ptrdiff_t cell_bytes, visit_kind kind)
 *
 * where `kind` is a constant that tells `visit` what to do. */

enum {
    /* So many lines can be on their way from memory at once, and are needed to hide the wait. */
    LINES_AHEAD = 96,
    /* Beyond this much of a cell, the hardware has noticed that we read it from end to end. */
    MOST_PREFETCHED_BYTES = 1024,
};

SW_INLINE void prefetch_cell(const char *table, ptrdiff_t place, ptrdiff_t bytes) {
    sw_prefetch(table, place);
    if (__builtin_constant_p(bytes)) return;
    for (ptrdiff_t i = SW_LINE_BYTES; i < bytes; i += SW_LINE_BYTES) sw_prefetch(table, place + i);
    sw_prefetch(table, place + bytes - 1);
}

/* `scale` is the number of bytes in a unit of the batch's `places`. */
SW_INLINE void visit_pairs_as(sw_index_batch batch, bool dense, ptrdiff_t scale, ptrdiff_t bytes,
                              visit_kind kind) {
    ptrdiff_t i = 0;
    if (batch.prefetch) {
        const ptrdiff_t wanted = sw_min(bytes, MOST_PREFETCHED_BYTES);
        const ptrdiff_t ahead =
            sw_min(batch.count, sw_ceil_div(LINES_AHEAD, sw_ceil_div(bytes, SW_LINE_BYTES)));
        for (ptrdiff_t j = 0; j < ahead; j++)
            prefetch_cell(batch.table, batch.places[j] * scale, wanted);
        for (; i < batch.count - ahead; i++) {
            prefetch_cell(batch.table, batch.places[i + ahead] * scale, wanted);
            visit(batch.table + batch.places[i] * scale,
                  batch.items + (dense ? i * bytes : batch.item_offsets[i]), bytes, kind);
        }
    }
    /* Unrolling pays only where a visit is one or two instructions. */
    if (__builtin_constant_p(bytes)) {
        for (; i + 4 <= batch.count; i += 4) {
            SW_UNROLL
            for (ptrdiff_t j = i; j < i + 4; j++)
                visit(batch.table + batch.places[j] * scale,
                      batch.items + (dense ? j * bytes : batch.item_offsets[j]), bytes, kind);
        }
    }
    for (; i < batch.count; i++)
        visit(batch.table + batch.places[i] * scale,
              batch.items + (dense ? i * bytes : batch.item_offsets[i]), bytes, kind);
}

SW_INLINE void visit_pairs(const sw_index_batch *batch, ptrdiff_t bytes, visit_kind kind) {
    if (!__builtin_constant_p(bytes)) visit_pairs_as(*batch, !batch->item_offsets, 1, bytes, kind);
    else if (batch->item_offsets) visit_pairs_as(*batch, false, 1, bytes, kind);
    else visit_pairs_as(*batch, true, 1, bytes, kind);
}
