/* Template: the walks over an sw_index_batch and an sw_index_row. The including file first defines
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
    /* A row prefetches the place of the pair that is so many further on. */
    ROW_LEAD = SW_LINES_AHEAD / 2,
};

/* What a loop knows at compile time, apart from its `kind`. */
typedef struct {
    bool is_short; /* cells have at most MOST_SHORT_BYTES */
    bool is_dense; /* there are no item offsets */
    ptrdiff_t bytes;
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
    prefetch_cell(pairs->table, pairs->places[i], format);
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
    visit(pairs->table + pairs->places[i], pairs->items + offset, format.bytes, kind);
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
        visit_pairs_as(batch, (pair_format){is_short, is_dense, bytes}, kind);
    else if (is_dense) visit_pairs_as(batch, (pair_format){true, true, bytes}, kind);
    else visit_pairs_as(batch, (pair_format){true, false, bytes}, kind);
}

/* The load is volatile so that the index which is checked is the one that is used, whatever another
 * thread does to it. */
SW_INLINE uint64_t read_index(const char *index, ptrdiff_t width) {
    typedef uint16_t __attribute__((aligned(1))) unaligned16;
    typedef uint32_t __attribute__((aligned(1))) unaligned32;
    typedef uint64_t __attribute__((aligned(1))) unaligned64;
    return width == 1   ? *(const volatile uint8_t *)index
           : width == 2 ? *(const volatile unaligned16 *)index
           : width == 4 ? *(const volatile unaligned32 *)index
                        : *(const volatile unaligned64 *)index;
}

/* Visits the pairs from `i` up to `stop`, or up to one whose index is not plain. Returns where it
 * got to. */
SW_INLINE ptrdiff_t visit_plain_pairs(sw_index_row row, ptrdiff_t i, ptrdiff_t stop,
                                      visit_kind kind) {
    SW_UNROLL_BY(4)
    for (; i < stop; i++) {
        const char *stored = row.indices + i * row.index_stride;
        const uint64_t index = read_index(stored, row.index_width);
        if (__builtin_expect(index >= row.limit, false)) break;
        if (row.prefetches) {
            const uint64_t later =
                read_index(stored + ROW_LEAD * row.index_stride, row.index_width);
            sw_prefetch(row.table, (ptrdiff_t)later * row.table_stride);
            sw_prefetch(stored, 4 * ROW_LEAD * row.index_stride);
            sw_prefetch(row.items, (i + 3 * ROW_LEAD) * row.item_stride);
        }
        visit(row.table + (ptrdiff_t)index * row.table_stride, row.items + i * row.item_stride,
              row.cell_bytes, kind);
    }
    return i;
}

/* Each assignment of what a field holds already makes that a constant in the loop that follows. */
SW_INLINE ptrdiff_t visit_row_as(sw_index_row row, ptrdiff_t place_width, visit_kind kind,
                                 ptrdiff_t index_width) {
    row.index_width = index_width;
    const ptrdiff_t done =
        row.prefetches ? visit_plain_pairs(row, 0, row.count - ROW_LEAD, kind) : 0;
    row.prefetches = false;
    if (row.table_stride != place_width || row.item_stride != row.cell_bytes ||
        row.index_stride != index_width)
        return visit_plain_pairs(row, done, row.count, kind);
    row.table_stride = place_width;
    row.item_stride = row.cell_bytes;
    row.index_stride = index_width;
    return visit_plain_pairs(row, done, row.count, kind);
}

SW_INLINE ptrdiff_t visit_row(sw_index_row row, ptrdiff_t place_width, ptrdiff_t cell_bytes,
                              visit_kind kind) {
    row.cell_bytes = cell_bytes;
    return SW_WITH_WIDTH(row.index_width, visit_row_as, row, place_width, kind);
}
