#include "hash_table.h"

#include "stridewise/exec/range.h"
#include "stridewise/runtime/memory.h"

enum { MOST_PROBES = 4 };
_Static_assert((int)SW_RECORDS_AT_ONCE <= SW_MOST_PROBED, "records are probed in one go");

static const double NANOSECONDS_PER_CLEARED_SLOT = 0.1;

static uint32_t *first_slot(const sw_hash_table *table, uint64_t print) {
    return table->slots + (print >> (64 - table->slot_bits));
}

/* Returns 0 if the table is full. */
SW_INLINE uint32_t new_entry(sw_hash_table *table, sw_reserve *reserve) {
    if (reserve->next == reserve->end) {
        const ptrdiff_t first = atomic_fetch_add(&table->reserved, SW_RESERVED_ENTRIES);
        if (first + SW_RESERVED_ENTRIES > table->capacity) return 0;
        *reserve = (sw_reserve){(uint32_t)first, (uint32_t)first + SW_RESERVED_ENTRIES};
        for (uint32_t e = reserve->next; e < reserve->end; e++) table->entries[e].first = SW_UNUSED;
    }
    return reserve->next++;
}

/* A key that finds no empty slot takes over the last one that it probed. */
SW_INLINE uint32_t find_or_add(sw_hash_table *table, sw_reserve *reserve, uint64_t print,
                               ptrdiff_t record) {
    uint32_t *slot = first_slot(table, print), entry;
    for (int probes = 1; (entry = __atomic_load_n(slot, __ATOMIC_ACQUIRE)); probes++, slot++) {
        if (table->entries[entry].print == print) return entry;
        if (probes == MOST_PROBES) break;
    }
    if (!(entry = new_entry(table, reserve))) return 0;
    table->entries[entry] = (sw_entry){print, record};
    __atomic_store_n(slot, entry, __ATOMIC_RELEASE);
    return entry;
}

static void clear_slots(void *slots, ptrdiff_t begin, ptrdiff_t end, int worker) {
    memset((uint32_t *)slots + begin, 0, (size_t)(end - begin) * sizeof(uint32_t));
}

bool sw_hash_table_init(sw_hash_table *table, const sw_records *records, ptrdiff_t slots,
                        ptrdiff_t capacity) {
    const int slot_bits = sw_index_bits(slots);
    slots = ((ptrdiff_t)1 << slot_bits) + MOST_PROBES;
    *table = (sw_hash_table){records,
                             sw_allocate((size_t)slots * sizeof(uint32_t)),
                             sw_allocate((size_t)capacity * sizeof(sw_entry)),
                             slot_bits,
                             capacity,
                             0};
    if (!table->slots || !table->entries) return false;
    sw_for_range(NANOSECONDS_PER_CLEARED_SLOT * (double)slots, slots, clear_slots, table->slots);
    /* No print may match the dummy in an empty slot. So it gets one whose slot is never empty. */
    sw_reserve reserve = {0, 0};
    sw_entry *dummy = table->entries + new_entry(table, &reserve);
    sw_fingerprint(&dummy->print, records, 0, 1);
    find_or_add(table, &reserve, dummy->print, 0);
    return true;
}

void sw_hash_table_free(sw_hash_table *table) {
    sw_free(table->slots);
    sw_free(table->entries);
    table->slots = NULL;
    table->entries = NULL;
}

static int64_t first_of(const sw_entry *entry) {
    return __atomic_load_n(&entry->first, __ATOMIC_RELAXED);
}

/* Whether the records really are what their fingerprints say. */
static bool match_their_entries(const uint32_t *entries, const sw_hash_table *table,
                                ptrdiff_t begin, ptrdiff_t count) {
    int64_t own[SW_RECORDS_AT_ONCE], firsts[SW_RECORDS_AT_ONCE];
    uint8_t differs[SW_RECORDS_AT_ONCE];
    for (ptrdiff_t i = 0; i < count; i++) {
        own[i] = begin + i;
        firsts[i] = first_of(table->entries + entries[i]);
    }
    return !sw_compare_bytes(differs, table->records, own, firsts, count);
}

static void lower_first(sw_entry *entry, int64_t record) {
    for (int64_t first = first_of(entry); first > record;)
        if (__atomic_compare_exchange_n(&entry->first, &first, record, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
}

bool sw_enter_records(uint32_t *restrict entries, sw_hash_table *table, sw_reserve *reserve,
                      ptrdiff_t begin, ptrdiff_t count) {
    _Alignas(SW_LINE_BYTES) uint64_t prints[SW_RECORDS_AT_ONCE];

    int64_t misses[SW_RECORDS_AT_ONCE + SW_LIST_SLACK];
    sw_fingerprint(prints, table->records, begin, count);
    const ptrdiff_t missed =
        sw_groups_loops()->probe(entries, misses, prints, count, begin + count - 1, table->slots,
                                 table->slot_bits, table->entries);
    for (const int64_t *i = misses; i < misses + missed; i++)
        if (!(entries[*i] = find_or_add(table, reserve, prints[*i], begin + *i))) return false;
    if (!sw_has_exact_fingerprints(table->records) &&
        !match_their_entries(entries, table, begin, count))
        return false;
    /* A thread further on in the records may have met a key sooner. */
    for (const int64_t *i = misses; i < misses + missed; i++)
        lower_first(table->entries + entries[*i], begin + *i);
    return true;
}
