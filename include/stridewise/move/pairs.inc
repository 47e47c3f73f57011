/* Template: the walk over the pairs of an sw_index_batch. The including file first defines
 *
 *     void visit(char *place, char *item, ptrdiff_t cell_bytes, visit_kind kind)
 *
 * where `kind` is a constant that tells `visit` what to do. */

enum {
    /* Beyond this much of a cell, the hardware has noticed that we read it from end to end. */
    MOST_PREFETCHED_BYTES = 4096,
    /* Short cells are visited in groups of this many; each group looks ahead once. */
    GROUP = SW_LINE_BYTES / SW_MOST_LOOKAHEAD_STEP,
    MOST_SHORT_BYTES = 32,
};

/* What a loop knows at compile time, apart from its `kind`. */
typedef struct {
    bool is_short; /* cells have at most MOST_SHORT_BYTES */
    bool is_dense; /* there are no item offsets */
    ptrdiff_t bytes;
    ptrdiff_t scale; /* the bytes in a unit of `places` */
} pair_format;

SW_INLINE void prefetch_cell(const char *data, ptrdiff_t offset, pair_format format) {
    sw_prefetch(data, offset);
    if (__builtin_constant_p(format.bytes)) return;
    const ptrdiff_t bytes = sw_min(format.bytes, MOST_PREFETCHED_BYTES);
    for (ptrdiff_t i = SW_LINE_BYTES; !format.is_short && i < bytes; i += SW_LINE_BYTES)
        sw_prefetch(data, offset + i);
    sw_prefetch(data, offset + bytes - 1);
}

SW_INLINE void prefetch_pair(const sw_pairs *pairs, ptrdiff_t i, pair_format format) {
    prefetch_cell(pairs->table, pairs->places[i] * format.scale, format);
    if (!format.is_short && pairs->item_offsets)
        prefetch_cell(pairs->items, pairs->item_offsets[i], format);
}

/* Asks for what a group will need, and moves on. The addresses need not exist. */
SW_INLINE void look_ahead(sw_lookahead *ahead) {
    sw_prefetch(ahead->data, 0);
    ahead->data = (const char *)((uintptr_t)ahead->data + (uintptr_t)(GROUP * ahead->step));
}

SW_INLINE void visit_pair(const sw_pairs *pairs, ptrdiff_t i, pair_format format, visit_kind kind) {
    const ptrdiff_t offset = format.is_dense ? i * format.bytes : pairs->item_offsets[i];
    visit(pairs->table + pairs->places[i] * format.scale, pairs->items + offset, format.bytes,
          kind);
}

SW_INLINE void visit_pairs_as(const sw_index_batch *given, pair_format format, visit_kind kind) {
    sw_index_batch batch = *given; /* which no store of ours can then change */
    const ptrdiff_t count = batch.pairs.count, both = sw_min(count, batch.upcoming.count);
    ptrdiff_t i = 0, prefetched = 0;
    if (format.is_short) {
        for (; i + GROUP <= both; prefetched = i += GROUP) {
            look_ahead(&batch.indices_ahead);
            look_ahead(&batch.items_ahead);
            SW_UNROLL
            for (int j = 0; j < GROUP; j++) {
                prefetch_pair(&batch.upcoming, i + j, format);
                visit_pair(&batch.pairs, i + j, format, kind);
            }
        }
        for (; i + GROUP <= count; i += GROUP) {
            if (batch.looks_ahead) {
                look_ahead(&batch.indices_ahead);
                look_ahead(&batch.items_ahead);
            }
            SW_UNROLL
            for (int j = 0; j < GROUP; j++) visit_pair(&batch.pairs, i + j, format, kind);
        }
    }
    for (; i < count; i++) {
        if (prefetched < both) prefetch_pair(&batch.upcoming, prefetched++, format);
        visit_pair(&batch.pairs, i, format, kind);
    }
    while (prefetched < batch.upcoming.count) prefetch_pair(&batch.upcoming, prefetched++, format);
}

SW_INLINE void visit_pairs(const sw_index_batch *batch, bool is_short, ptrdiff_t bytes,
                           visit_kind kind) {
    const bool is_dense = !batch->pairs.item_offsets;
    /* Only for single items is the choice worth a second copy of the loop. */
    if (!__builtin_constant_p(bytes))
        visit_pairs_as(batch, (pair_format){is_short, is_dense, bytes, 1}, kind);
    else if (is_dense) visit_pairs_as(batch, (pair_format){true, true, bytes, 1}, kind);
    else visit_pairs_as(batch, (pair_format){true, false, bytes, 1}, kind);
}
