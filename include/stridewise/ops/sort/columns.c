#include "columns.h"

#include <stdatomic.h>

#include "loops.h"
#include "stridewise/move/cast_loops.h"
#include "stridewise/runtime/team.h"
#include "string_loops.h"

SW_INLINE void gather_of(char *restrict items, sw_column column, const int64_t *words, int64_t mask,
                         ptrdiff_t count, ptrdiff_t width) {
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++)
        memcpy(items + i * width, sw_item_of(&column, words[i], mask), (size_t)width);
}

uint32_t sw_load_keys(int64_t *keys, const sw_key_part *part, const int64_t *words, int64_t mask,
                      ptrdiff_t count) {
    const sw_column *column = part->start.column;
    if (column->kind != SW_NUMBERS) return sw_string_loops()->load(keys, part, words, mask, count);
    _Alignas(SW_LINE_BYTES) char stored[SW_LOADED_KEYS * 8], native[SW_LOADED_KEYS * 8];
    const ptrdiff_t width = column->order.width;
    SW_WITH_WIDTH(width, gather_of, stored, *column, words, mask, count);
    if (column->swapped) sw_cast_loops()->swap[width](native, stored, count);
    sw_words(8)->encode(keys, column->swapped ? native : stored, count, &column->order);
    return 0;
}

void sw_prefetch_keys(sw_key_cursor cursor, const int64_t *words, int64_t mask, ptrdiff_t count) {
    const sw_column column = *cursor.column;
    const bool is_elsewhere = column.kind == SW_UTF8_STRINGS;
    const ptrdiff_t first = is_elsewhere ? 0 : cursor.offset;
    const ptrdiff_t last = sw_min(first + SW_LINE_BYTES, column.order.width) - 1;
    for (ptrdiff_t i = 0; i < count; i++) {
        sw_prefetch(sw_item_of(&column, words[i], mask), first);
        if (column.kind != SW_NUMBERS) sw_prefetch(sw_item_of(&column, words[i], mask), last);
    }
    for (ptrdiff_t i = 0; is_elsewhere && i < count; i++) {
        const sw_string string = column.read(column.context, sw_item_of(&column, words[i], mask));
        sw_prefetch(string.bytes, cursor.offset);
        sw_prefetch(string.bytes, string.size - 1);
    }
}

sw_key_cursor sw_key_cursor_after(const sw_key_part *part) {
    sw_key_cursor next = part->start;
    const sw_column *column = next.column;
    if (column->kind == SW_UTF8_STRINGS) return (sw_key_cursor){column, next.offset + SW_UTF8_PART};
    next.offset += column->kind == SW_UCS4_STRINGS ? 4 * (64 / part->character_bits) : 8;
    return next.offset < column->order.width ? next : (sw_key_cursor){column + 1, 0};
}

typedef struct {
    sw_key_cursor cursor;
    const int64_t *words;
    int64_t mask;
    atomic_ptrdiff_t shared;
} sharing_job;

static void find_shared_bytes(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    sharing_job *job = argument;
    ptrdiff_t seen = job->shared;
    const ptrdiff_t shared = sw_string_loops()->shared(
        job->cursor, job->words[0], job->words + begin, job->mask, end - begin, seen);
    while (shared < seen) atomic_compare_exchange_weak(&job->shared, &seen, shared);
}

/* Strings are compared over spans that double in length. So the bytes that are read in vain, beyond
 * the first difference, are no more than the bytes that were skipped, or one cache line. */
sw_key_cursor sw_skip_shared_text(const sw_table *table, sw_key_cursor cursor, const int64_t *words,
                                  ptrdiff_t count, int team) {
    const int64_t mask = sw_index_mask(table->index_bits);
    for (ptrdiff_t span = SW_LINE_BYTES; cursor.column < table->end;) {
        const sw_column *column = cursor.column;
        if (column->kind == SW_NUMBERS) break;
        sharing_job job = {cursor, words, mask, span};
        if (team > 1) sw_parallel(team, count, find_shared_bytes, &job);
        const ptrdiff_t shared = team > 1 ? job.shared
                                          : sw_string_loops()->shared(cursor, words[0], words + 1,
                                                                      mask, count - 1, span);
        cursor.offset += column->kind == SW_UCS4_STRINGS ? shared / 4 * 4 : shared;
        if (shared < span) break;
        const bool has_ended = cursor.offset > sw_string_at(column, words[0], mask).size;
        if (has_ended) cursor = (sw_key_cursor){column + 1, 0};
        span = has_ended ? SW_LINE_BYTES : 2 * span;
    }
    return cursor;
}
