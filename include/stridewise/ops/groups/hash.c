/* Groups records by throwing out most duplicates with a hash table, and sorting what is left.
 *
 * Each chunk of the records has a table of its own, which lists the records that it has not seen
 * before. Call those its entries. The table is only a cache: a key that it cannot find within a few
 * probes becomes an entry once more, and so does an equal key with other bits, such as -0.0 after
 * 0.0. That is harmless, because the entries of all chunks are then sorted, and equal ones merge.
 * So no keys can make a lookup slow. If the entries grow too many, the attempt ends. */
#include <stdatomic.h>

#include "loops.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"
#include "tables.h"

enum {
    /* With at most one entry for so many records, the table pays, and scratch stays small. */
    RECORDS_PER_ENTRY = 5,
    /* With under a quarter of the team at work, the table loses to a sort by the whole team. */
    IDLE_TEAM_DIVISOR = 4,
    /* In so empty a table nearly every key is in the first slot that is probed. */
    SLOTS_PER_KEY = 8,
    /* This many slots fit the first level of cache, so fewer would gain nothing. */
    LEAST_SLOTS = 4096,
    MOST_PROBES = 4,
    /* Entries are numbered in 32 bits. */
    MOST_ENTRIES = 1 << 28,
    /* Labels are counted in so many bytes at a time, as much as count_copies can take. */
    COMPARED_BYTES = 2048,
};

/* A slot holds the number of an entry. Entry 0 is a dummy, so that 0 can mean an empty slot. */
typedef struct {
    uint32_t *slots;
    uint64_t *prints;
    int64_t *firsts, *counts;
    uint32_t last_entry;
    ptrdiff_t entries_before; /* those of the earlier chunks */
} hash_table;

typedef struct {
    sw_groups *groups;
    const sw_records *records;
    ptrdiff_t chunks, chunk_records, capacity, table_bytes;
    int slot_bits;
    char *memory;
    hash_table *tables;
    atomic_bool is_full;
    /* The entries of all chunks, as the indices of their records: ascending, and sorted by key. */
    int64_t *firsts, *order;
    int64_t *weights; /* each entry's count, and in the end its group */
    sw_ties ties;
} hash_job;

static ptrdiff_t chunk_start(const hash_job *job, ptrdiff_t chunk) {
    return sw_min(chunk * job->chunk_records, job->records->count);
}

static uint32_t add_entry(hash_table *table, uint64_t print, ptrdiff_t record) {
    const uint32_t entry = ++table->last_entry;
    table->prints[entry] = print;
    table->firsts[entry] = record;
    table->counts[entry] = 0;
    return entry;
}

/* A key that finds no empty slot takes over the last one that it probed. */
SW_INLINE uint32_t find_or_add(hash_table *table, uint32_t *slot, uint64_t print,
                               ptrdiff_t record) {
    for (int probes = 1; *slot; probes++, slot++) {
        if (table->prints[*slot] == print) return *slot;
        if (probes == MOST_PROBES) break;
    }
    return *slot = add_entry(table, print, record);
}

/* The first probes go without a branch, so that their cache misses overlap. */
static void look_up(uint32_t *restrict entries, hash_table *table, const hash_job *job,
                    ptrdiff_t begin, ptrdiff_t count) {
    _Alignas(SW_LINE_BYTES) uint64_t prints[SW_RECORDS_AT_ONCE];
    uint8_t is_missed[SW_RECORDS_AT_ONCE];
    int64_t misses[SW_RECORDS_AT_ONCE + SW_LIST_SLACK];
    const int shift = 64 - job->slot_bits;
    sw_fingerprint(prints, job->records, begin, count);
    /* No print may match the dummy in an empty slot. So it gets one whose slot is never empty. */
    if (!table->last_entry) {
        table->prints[0] = prints[0];
        find_or_add(table, table->slots + (prints[0] >> shift), prints[0], begin);
    }
    sw_groups_loops()->probe(entries, is_missed, prints, count, table->slots, shift, table->prints);
    const ptrdiff_t missed = sw_groups_loops()->list_marks(misses, is_missed, 0, count);
    for (ptrdiff_t m = 0; m < missed; m++) {
        const ptrdiff_t i = misses[m];
        entries[i] = find_or_add(table, table->slots + (prints[i] >> shift), prints[i], begin + i);
    }
}

/* Whether the records really are what their fingerprints say. */
static bool match_their_entries(const uint32_t *entries, const hash_table *table,
                                const sw_records *records, ptrdiff_t begin, ptrdiff_t count) {
    int64_t own[SW_RECORDS_AT_ONCE], firsts[SW_RECORDS_AT_ONCE];
    uint8_t differs[SW_RECORDS_AT_ONCE];
    for (ptrdiff_t i = 0; i < count; i++) {
        own[i] = begin + i;
        firsts[i] = table->firsts[entries[i]];
    }
    return !sw_compare_bytes(differs, records, own, firsts, count);
}

/* Counts records that are all copies of the table's few entries. Returns false if some are not. */
static bool count_labels(hash_table *table, const sw_records *records, ptrdiff_t begin,
                         ptrdiff_t count) {
    const ptrdiff_t width = sw_record_bytes(records);
    const char *items = records->first_column.items;
    ptrdiff_t copies[SW_MOST_COMPARED_LABELS + 1], total = 0;
    sw_prefetch_range(items, begin * width + SW_PREFETCH_BYTES, count * width);
    for (uint32_t e = 1; e <= table->last_entry; e++)
        total += copies[e] = sw_groups_loops()->count_copies(
            items + begin * width, count, items + table->firsts[e] * width, width);
    if (total != count) return false;
    for (uint32_t e = 1; e <= table->last_entry; e++) table->counts[e] += copies[e];
    return true;
}

static void count_entries(int64_t *counts, const uint32_t *entries, ptrdiff_t count) {
    for (; count >= SW_INDICES_AT_ONCE; count -= SW_INDICES_AT_ONCE) {
        ptrdiff_t own[SW_INDICES_AT_ONCE];
        SW_UNROLL
        for (int k = 0; k < SW_INDICES_AT_ONCE; k++) own[k] = *entries++;
        SW_UNROLL
        for (int k = 0; k < SW_INDICES_AT_ONCE; k++) counts[own[k]]++;
    }
    while (count--) counts[*entries++]++;
}

/* Returns false if the table is full, or if two different records have one fingerprint. */
static bool enter_records(hash_table *table, const hash_job *job, ptrdiff_t begin, ptrdiff_t end) {
    int64_t *counts = job->groups->wants_counts ? table->counts : NULL;
    int64_t *inverse = job->groups->inverse;
    for (ptrdiff_t count; (count = sw_min(SW_RECORDS_AT_ONCE, end - begin)); begin += count) {
        uint32_t entries[SW_RECORDS_AT_ONCE];
        if (table->last_entry + count >= job->capacity) return false;
        look_up(entries, table, job, begin, count);
        if (!sw_has_exact_fingerprints(job->records) &&
            !match_their_entries(entries, table, job->records, begin, count))
            return false;
        if (counts) count_entries(counts, entries, count);
        for (ptrdiff_t i = 0; inverse && i < count; i++) inverse[begin + i] = entries[i];
    }
    return true;
}

static void fill_tables(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    hash_job *job = argument;
    const sw_records *records = job->records;
    const ptrdiff_t width = sw_record_bytes(records);
    const bool may_compare =
        sw_is_word(width) && records->first_column.stride == width && !job->groups->inverse;
    const ptrdiff_t step = may_compare ? COMPARED_BYTES / width : SW_RECORDS_AT_ONCE;
    for (; chunk < last; chunk++) {
        int64_t *memory = (int64_t *)(job->memory + chunk * job->table_bytes);
        hash_table table = {(uint32_t *)(memory + 3 * job->capacity), (uint64_t *)memory,
                            memory + job->capacity, memory + 2 * job->capacity, .last_entry = 0};
        memset(table.slots, 0, (((size_t)1 << job->slot_bits) + MOST_PROBES) * sizeof(uint32_t));
        const ptrdiff_t end = chunk_start(job, chunk + 1);
        for (ptrdiff_t begin = chunk_start(job, chunk); begin < end && !job->is_full;
             begin += step) {
            const ptrdiff_t count = sw_min(step, end - begin);
            if (may_compare && table.last_entry <= sw_most_compared_labels(records) &&
                count_labels(&table, records, begin, count))
                continue;
            if (!enter_records(&table, job, begin, begin + count)) job->is_full = true;
        }
        job->tables[chunk] = table;
    }
}

static void join_tables(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    const hash_job *job = argument;
    for (const hash_table *table = job->tables + chunk; table < job->tables + last; table++) {
        const size_t bytes = table->last_entry * sizeof(int64_t);
        memcpy(job->firsts + table->entries_before, table->firsts + 1, bytes);
        memcpy(job->order + table->entries_before, table->firsts + 1, bytes);
        memcpy(job->weights + table->entries_before, table->counts + 1, bytes);
    }
}

/* Finds the entries that have these records. Unless the inverse tells, that takes binary searches,
 * which go in step. */
static void find_entries(ptrdiff_t *restrict entries, const hash_job *job, const int64_t *records,
                         ptrdiff_t count) {
    const int64_t *firsts = job->firsts, *inverse = job->groups->inverse;
    if (inverse) {
        for (ptrdiff_t i = 0; i < count; i++)
            entries[i] = job->tables[records[i] / job->chunk_records].entries_before +
                         inverse[records[i]] - 1;
        return;
    }
    memset(entries, 0, (size_t)count * sizeof *entries);
    for (ptrdiff_t left = job->ties.tally.items, half; (half = left / 2); left -= half)
        for (ptrdiff_t i = 0; i < count; i++)
            entries[i] += half & -(ptrdiff_t)(firsts[entries[i] + half] <= records[i]);
}

static void clear_counts(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                         ptrdiff_t count) {
    memset((int64_t *)context + before, 0, (size_t)count * sizeof(int64_t));
}

/* Adds the count of each entry to that of its group, which may reach into other blocks. */
static void merge_entries(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                          ptrdiff_t count) {
    const hash_job *job = context;
    int64_t *counts = job->groups->counts;
    ptrdiff_t entries[SW_TIES_BLOCK];
    find_entries(entries, job, job->order + begin, end - begin);
    for (ptrdiff_t i = 0; i < end - begin; i++) __builtin_prefetch(job->weights + entries[i], 1);
    for (ptrdiff_t place = begin, group = before - 1; place < end; place++) {
        int64_t *weight = job->weights + entries[place - begin];
        group += job->ties.marks[place];
        if (counts && (group < before || group == before + count - 1))
            __atomic_fetch_add(counts + group, *weight, __ATOMIC_RELAXED);
        else if (counts) counts[group] += *weight;
        *weight = group;
    }
}

static void write_inverse(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const hash_job *job = argument;
    int64_t *inverse = job->groups->inverse;
    for (ptrdiff_t chunk = 0; begin < end; chunk++) {
        const int64_t *group_of_entry = job->weights + job->tables[chunk].entries_before;
        const ptrdiff_t stop = sw_min(end, chunk_start(job, chunk + 1));
        SW_UNROLL_BY(8)
        for (; begin < stop; begin++) inverse[begin] = group_of_entry[inverse[begin] - 1];
    }
}

static bool group_entries(hash_job *job) {
    sw_groups *groups = job->groups;
    const sw_records *records = job->records;
    ptrdiff_t entries = 0;
    for (hash_table *table = job->tables; table < job->tables + job->chunks; table++) {
        table->entries_before = entries;
        entries += table->last_entry;
    }
    if (!(job->firsts = sw_allocate(3 * (size_t)entries * sizeof(int64_t)))) return false;
    job->order = job->firsts + entries;
    job->weights = job->order + entries;
    sw_parallel(entries > SW_BATCH_ITEMS ? records->team : 1, job->chunks, join_tables, job);
    sw_free(job->memory);
    job->memory = NULL;
    if (sw_order_records(job->order, entries, records) ||
        sw_ties_init(&job->ties, records, job->order, entries) ||
        !sw_groups_allocate(groups, job->ties.tally.total))
        return false;
    sw_list_groups(&job->ties, groups->firsts, NULL, NULL);
    if (groups->counts) sw_for_blocks_of_ties(&job->ties, clear_counts, groups->counts);
    if (groups->counts || groups->inverse) sw_for_blocks_of_ties(&job->ties, merge_entries, job);
    if (groups->inverse) sw_parallel(records->team, records->count, write_inverse, job);
    return true;
}

bool sw_group_by_hash_table(sw_groups *groups, const sw_records *records, ptrdiff_t distinct) {
    /* Every chunk may meet every key, and the estimate may be a little low. */
    const ptrdiff_t affordable = records->count / RECORDS_PER_ENTRY / (distinct + distinct / 4);
    hash_job job = {groups, records, .chunks = sw_min(records->team, affordable)};
    if (job.chunks < sw_max(1, records->team / IDLE_TEAM_DIVISOR)) return false;
    job.chunk_records = sw_ceil_div(records->count, job.chunks);
    const ptrdiff_t most_entries = sw_min(job.chunk_records / RECORDS_PER_ENTRY, MOST_ENTRIES);
    job.capacity = most_entries + SW_RECORDS_AT_ONCE + 1;
    job.slot_bits =
        sw_index_bits(sw_clamp(SLOTS_PER_KEY * distinct, LEAST_SLOTS, 2 * most_entries));
    job.table_bytes =
        sw_round_up(3 * job.capacity * 8 + (((ptrdiff_t)1 << job.slot_bits) + MOST_PROBES) * 4,
                    2 * SW_LINE_BYTES);
    job.memory = sw_allocate((size_t)(job.chunks * job.table_bytes));
    job.tables = sw_allocate((size_t)job.chunks * sizeof *job.tables);
    bool is_done = job.memory && job.tables;
    if (is_done) sw_parallel(records->team, job.chunks, fill_tables, &job);
    is_done = is_done && !job.is_full && group_entries(&job);
    sw_ties_free(&job.ties);
    sw_free(job.firsts);
    sw_free(job.tables);
    sw_free(job.memory);
    return is_done;
}
