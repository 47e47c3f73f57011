/* A hash table that throws out duplicate records, shared by all threads.
 *
 * It lists the records that it has not seen before. Call those its entries. The table is only a
 * cache: a key that it cannot find within a few probes becomes an entry once more. So does a key
 * that two threads meet at once, and an equal key with other bits, such as -0.0 after 0.0. Its user
 * merges such entries afterwards. In return no keys can make a lookup slow, and nothing is
 * locked. */
#pragma once

#include <stdatomic.h>

#include "loops.h"
#include "records.h"

/* A thread reserves so many entries at a time, which keeps the threads off each other's lines. */
enum { SW_RESERVED_ENTRIES = 32 };

typedef struct {
    const sw_records *records;
    uint32_t *slots; /* each holds the number of an entry; entry 0 is a dummy for empty slots */
    sw_entry *entries;
    int slot_bits;
    ptrdiff_t capacity;
    _Alignas(2 * SW_LINE_BYTES) atomic_ptrdiff_t reserved; /* it may overshoot the capacity */
} sw_hash_table;

/* The entries that a thread has reserved and not yet used. It starts with none. */
typedef struct {
    uint32_t next, end;
} sw_reserve;

/* Returns false if there is no memory. sw_hash_table_free must follow either way. */
bool sw_hash_table_init(sw_hash_table *table, const sw_records *records, ptrdiff_t slots,
                        ptrdiff_t capacity);
void sw_hash_table_free(sw_hash_table *table);

/* Finds or makes the entries of up to SW_RECORDS_AT_ONCE records from `begin` on. Returns false if
 * the table is full, or if two different records have one fingerprint. It is then of no more
 * use. */
bool sw_enter_records(uint32_t *entries, sw_hash_table *table, sw_reserve *reserve, ptrdiff_t begin,
                      ptrdiff_t count);
