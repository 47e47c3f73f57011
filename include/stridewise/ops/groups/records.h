/* The things that are grouped. A record is a number, a string, or a row of either. */
#pragma once

#include "stridewise/ops/sort/row.h"
#include "stridewise/ops/sort/sort.h"

/* Records are read, compared and looked up this many at a time, so that cache misses overlap. */
enum { SW_RECORDS_AT_ONCE = SW_LOADED_KEYS };

typedef struct {
    sw_column first_column; /* any others follow it directly, and are like it */
    ptrdiff_t count, columns;
    int team;
} sw_records;

/* The records are the items of an array with one axis, or the dense rows of one with two. Numbers
 * must be C-contiguous, aligned and in native byte order. UTF-8 strings must have one axis. */
void sw_records_init(sw_records *records, const sw_key *key);

SW_INLINE bool sw_are_numbers(const sw_records *records) {
    return records->first_column.kind == SW_NUMBERS && records->columns == 1;
}

SW_INLINE sw_rows sw_as_row(const sw_records *numbers) {
    const sw_column *column = &numbers->first_column;
    return (sw_rows){column->items, 1, numbers->count, &column->order, numbers->team, false};
}

SW_INLINE ptrdiff_t sw_record_bytes(const sw_records *records) {
    return records->columns * records->first_column.order.width;
}

/* Whether only records that have the same bytes get the same fingerprint. */
SW_INLINE bool sw_has_exact_fingerprints(const sw_records *records) {
    return records->first_column.kind != SW_UTF8_STRINGS && sw_record_bytes(records) <= 8;
}

/* Puts ascending indices into the order of their records. */
sw_status sw_order_records(int64_t *indices, ptrdiff_t count, const sw_records *records);

/* The rest take up to SW_RECORDS_AT_ONCE records. */

/* Hashes the bytes of the records from `begin` on. */
void sw_fingerprint(uint64_t *prints, const sw_records *records, ptrdiff_t begin, ptrdiff_t count);

/* Tells for each i whether records a[i] and b[i] differ in their bytes, and returns how many do. */
ptrdiff_t sw_compare_bytes(uint8_t *differs, const sw_records *records, const int64_t *a,
                           const int64_t *b, ptrdiff_t count);
