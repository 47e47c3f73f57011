/* The inner loops that read strings. */
#pragma once

#include "columns.h"
#include "stridewise/base/dispatch.h"

/* A part of a UTF-8 string is this many bytes. The key's last byte tells how many are really there,
 * since a string that has ended comes before one that goes on with NUL. */
enum { SW_UTF8_PART = 7 };

SW_INLINE sw_string sw_string_at(const sw_column *column, int64_t word, int64_t mask) {
    const char *item = sw_item_of(column, word, mask);
    if (column->kind == SW_UTF8_STRINGS) return column->read(column->context, item);
    return (sw_string){item, column->order.width};
}

struct sw_string_loops {
    /* As sw_load_keys. */
    uint32_t (*load)(int64_t *keys, const sw_key_part *part, const int64_t *words, int64_t mask,
                     ptrdiff_t count);
    /* How many bytes from the cursor on, up to `most`, all these strings share with that of
     * `model`. Strings that end together share all that would follow. */
    ptrdiff_t (*shared)(sw_key_cursor cursor, int64_t model, const int64_t *words, int64_t mask,
                        ptrdiff_t count, ptrdiff_t most);
};
SW_DECLARE_LOOPS(string)
