/* Keys of any length. A key is a row of columns, each a number or a string, and is read one part
 * at a time: a number, or the next few characters of a string. A part becomes a signed 64-bit
 * integer that ascends in the order asked for. */
#pragma once

#include "order.h"

typedef enum {
    SW_NUMBERS,
    SW_BYTE_STRINGS, /* padded with zeros to one width */
    SW_UCS4_STRINGS, /* likewise, with 4 bytes a character */
    SW_UTF8_STRINGS, /* of any length, and kept elsewhere */
} sw_column_kind;

/* A missing string has no bytes at all, which is not the same as being empty. */
typedef struct {
    const char *bytes;
    ptrdiff_t size;
} sw_string;

/* Finds the UTF-8 string that an item stands for. Any thread may call it. */
typedef sw_string sw_string_reader(void *context, const char *item);

typedef struct {
    const char *items;
    ptrdiff_t stride;
    sw_column_kind kind;
    bool swapped;
    /* Of a string's order, only the width, `flip` and `nan_key` count. */
    sw_order order;
    sw_string_reader *read;
    void *context;
} sw_column;

/* The columns that make the keys, the most significant first, and the layout of the words that are
 * sorted by them: a prefix of the key, above the index of its item. */
typedef struct {
    const sw_column *columns, *end;
    int index_bits;
} sw_table;

/* A place in the keys: a column, and a byte offset into its strings. */
typedef struct {
    const sw_column *column;
    ptrdiff_t offset;
} sw_key_cursor;

/* The part of the keys that starts at a cursor. */
typedef struct {
    sw_key_cursor start;
    int character_bits; /* what each UCS-4 character is cut down to: 8, 16 or 32 */
} sw_key_part;

/* Keys are loaded this many at a time, so that their cache misses overlap. */
enum { SW_LOADED_KEYS = 256 };

SW_INLINE sw_column sw_dense_column(const char *items, const sw_order *order) {
    return (sw_column){items, order->width, SW_NUMBERS, .order = *order};
}

SW_INLINE int64_t sw_index_mask(int index_bits) { return ((int64_t)1 << index_bits) - 1; }
SW_INLINE int sw_index_bits(ptrdiff_t count) { return sw_bit_length((uint64_t)count - 1); }

/* The item whose index is the bits of `word` under `mask`. */
SW_INLINE const char *sw_item_of(const sw_column *column, int64_t word, int64_t mask) {
    return column->items + (word & mask) * column->stride;
}

/* Loads one part of the keys of up to SW_LOADED_KEYS items. Returns the bits that occur in its
 * UCS-4 characters; if those do not fit `character_bits`, the keys are useless. */
uint32_t sw_load_keys(int64_t *keys, const sw_key_part *part, const int64_t *words, int64_t mask,
                      ptrdiff_t count);

SW_INLINE void sw_load_numbers(int64_t *keys, const sw_column *column, const int64_t *words,
                               int64_t mask, ptrdiff_t count) {
    sw_load_keys(keys, &(sw_key_part){.start = {column, 0}}, words, mask, count);
}

/* Asks for the cache lines that the keys of these items have at a cursor. */
void sw_prefetch_keys(sw_key_cursor cursor, const int64_t *words, int64_t mask, ptrdiff_t count);

/* Where the part after this one starts. */
sw_key_cursor sw_key_cursor_after(const sw_key_part *part);

/* Moves a cursor past the characters, and the whole strings, that all these items share. */
sw_key_cursor sw_skip_shared_text(const sw_table *table, sw_key_cursor cursor, const int64_t *words,
                                  ptrdiff_t count, int team);
