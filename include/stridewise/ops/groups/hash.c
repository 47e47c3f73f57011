/* Groups records by throwing out most duplicates with a hash table, and sorting the entries that
 * are left. Equal entries then merge into one group. If the entries grow too many, the attempt
 * ends. Each chunk of the records has counts of its own, since a common key would make all threads
 * fight for a shared one. */
#include "hash_table.h"
#include "stridewise/exec/range.h"
#include "stridewise/ops/sort/parallel_quicksort.h"
#include "stridewise/runtime/memory.h"
#include "tables.h"

enum {
    /* With at most one entry for so many records, the table pays, and scratch stays small. */
    RECORDS_PER_ENTRY = 6,
    /* A sample misses rare keys, so there is room for this many times the keys that it suggests, */
    ENTRIES_PER_EXPECTED_KEY = 32,
    /* and for one record in so many to be a stray. */
    RECORDS_PER_STRAY = 64,
    /* All chunks together have at most this many counts for each record. */
    COUNTS_PER_RECORD = 2,
    /* A table with a smaller share of the team at work loses to a sort by the whole team. */
    IDLE_TEAM_DIVISOR = 3,
    /* In so empty a table nearly every key is in the first slot that is probed. */
    SLOTS_PER_KEY = 32,
    /* This many slots fit the first level of cache, so fewer would gain nothing. */
    LEAST_SLOTS = 4096,
    /* A word holds the index of a record above the number of an entry. */
    ENTRY_BITS = 26,
    MOST_RECORD_BITS = 62 - ENTRY_BITS,
    /* A count has 32 bits. */
    MOST_CHUNK_RECORDS = 1 << 30,
    /* Labels are counted in so many bytes at a time, as much as count_copies can take. */
    COMPARED_BYTES = 2048,
};

static const double NANOSECONDS_PER_ENTRY = 1, NANOSECONDS_PER_COUNT = 0.2;

typedef struct {
    sw_hash_table table;
    sw_groups *groups;
    const sw_records *records;
    ptrdiff_t chunks;
    uint32_t *counts;   /* a row of the table's capacity for each chunk, or NULL */
    ptrdiff_t *counted; /* how much of each row has been cleared and is in use */
    atomic_bool has_failed;
    int64_t *words;   /* the first record of each entry above its number, ascending */
    int64_t *order;   /* those records, sorted by their keys */
    int64_t *weights; /* each entry's count, and in the end its group */
    sw_ties ties;
} hash_job;

/* What a chunk knows, as it goes through its records. */
typedef struct {
    sw_reserve reserve;
    uint32_t *counts;
    ptrdiff_t counted;
    /* The items that it has met, with an entry of each, as long as they are few. */
    ptrdiff_t labels, most_labels;
    uint32_t label_entry[SW_MOST_COMPARED_LABELS + 1];
    uint64_t label[SW_MOST_COMPARED_LABELS + 1];
} chunk_state;

static void count_entries(chunk_state *own, const uint32_t *entries, ptrdiff_t count) {
    uint32_t *counts = own->counts, highest = 0;
    for (ptrdiff_t i = 0; i < count; i++) highest = entries[i] > highest ? entries[i] : highest;
    if (highest >= own->counted) {
        memset(counts + own->counted, 0, (size_t)(highest + 1 - own->counted) * sizeof *counts);
        own->counted = highest + 1;
    }
    for (; count >= SW_INDICES_AT_ONCE; count -= SW_INDICES_AT_ONCE) {
        ptrdiff_t loaded[SW_INDICES_AT_ONCE];
        SW_UNROLL
        for (int k = 0; k < SW_INDICES_AT_ONCE; k++) loaded[k] = *entries++;
        SW_UNROLL
        for (int k = 0; k < SW_INDICES_AT_ONCE; k++) counts[loaded[k]]++;
    }
    while (count--) counts[*entries++]++;
}

/* Labels are told apart by their bytes, because one key may have several entries. */
static void note_labels(chunk_state *own, const sw_records *records, const uint32_t *entries,
                        ptrdiff_t begin, ptrdiff_t count) {
    const ptrdiff_t width = sw_record_bytes(records);
    for (ptrdiff_t i = 0; i < count && own->labels <= own->most_labels; i++) {
        uint64_t label = 0;
        sw_copy_item(&label, records->first_column.items + (begin + i) * width, width);
        bool is_known = false;
        for (ptrdiff_t l = 0; l < own->labels; l++) is_known |= own->label[l] == label;
        if (is_known) continue;
        own->label[own->labels] = label;
        own->label_entry[own->labels++] = entries[i];
    }
}

/* Counts records that are all copies of the chunk's labels. Returns false if some are not. */
static bool count_labels(chunk_state *own, const sw_records *records, ptrdiff_t begin,
                         ptrdiff_t count) {
    const ptrdiff_t width = sw_record_bytes(records);
    const char *items = records->first_column.items;
    ptrdiff_t copies[SW_MOST_COMPARED_LABELS], total = 0;
    sw_prefetch_range(items, begin * width + SW_PREFETCH_BYTES, count * width);
    for (ptrdiff_t l = 0; l < own->labels; l++)
        total += copies[l] = sw_groups_loops()->count_copies(items + begin * width, count,
                                                             (const char *)&own->label[l], width);
    if (total != count) return false;
    for (ptrdiff_t l = 0; own->counts && l < own->labels; l++)
        own->counts[own->label_entry[l]] += (uint32_t)copies[l];
    return true;
}

static bool enter_records(chunk_state *own, hash_job *job, ptrdiff_t begin, ptrdiff_t end) {
    int64_t *inverse = job->groups->inverse;
    for (ptrdiff_t count; (count = sw_min(SW_RECORDS_AT_ONCE, end - begin)); begin += count) {
        uint32_t entries[SW_RECORDS_AT_ONCE];
        if (!sw_enter_records(entries, &job->table, &own->reserve, begin, count)) return false;
        if (own->counts) count_entries(own, entries, count);
        for (ptrdiff_t i = 0; inverse && i < count; i++) inverse[begin + i] = entries[i];
        note_labels(own, job->records, entries, begin, count);
    }
    return true;
}

static void enter_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    hash_job *job = argument;
    const sw_records *records = job->records;
    const ptrdiff_t width = sw_record_bytes(records);
    const bool may_compare =
        sw_is_word(width) && records->first_column.stride == width && !job->groups->inverse;
    const ptrdiff_t step = may_compare ? COMPARED_BYTES / width : SW_RECORDS_AT_ONCE;
    for (; chunk < last; chunk++) {
        chunk_state own = {.counts = job->counts ? job->counts + chunk * job->table.capacity : NULL,
                           .most_labels = may_compare ? sw_most_compared_labels(records) : -1};
        const ptrdiff_t end = sw_part_start(records->count, job->chunks, chunk + 1);
        ptrdiff_t begin = sw_part_start(records->count, job->chunks, chunk);
        for (; begin < end && !job->has_failed; begin += step) {
            const ptrdiff_t count = sw_min(step, end - begin);
            if (own.labels <= own.most_labels && count_labels(&own, records, begin, count))
                continue;
            if (!enter_records(&own, job, begin, begin + count)) job->has_failed = true;
        }
        job->counted[chunk] = own.counted;
    }
}

static void add_up_counts(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const hash_job *job = argument;
    int64_t *weights = job->weights;
    for (ptrdiff_t e = begin; e < end; e++) weights[e] = 0;
    for (ptrdiff_t chunk = 0; chunk < job->chunks; chunk++) {
        const uint32_t *counts = job->counts + chunk * job->table.capacity;
        for (ptrdiff_t e = begin, stop = sw_min(end, job->counted[chunk]); e < stop; e++)
            weights[e] += counts[e];
    }
}

static void pack_entries(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const hash_job *job = argument;
    for (ptrdiff_t e = begin; e < end; e++) {
        const int64_t first = job->table.entries[e].first;
        job->words[e] = first == SW_UNUSED ? INT64_MAX : first << ENTRY_BITS | e;
    }
}

static void unpack_records(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const hash_job *job = argument;
    for (ptrdiff_t i = begin; i < end; i++) job->order[i] = job->words[i] >> ENTRY_BITS;
}

/* Finds the entries that have these records. Unless the inverse tells, that takes binary searches,
 * which go in step. */
static void find_entries(int64_t *restrict entries, const hash_job *job, const int64_t *records,
                         ptrdiff_t count) {
    const int64_t *words = job->words, *inverse = job->groups->inverse;
    if (inverse) {
        for (ptrdiff_t i = 0; i < count; i++) entries[i] = inverse[records[i]];
        return;
    }
    memset(entries, 0, (size_t)count * sizeof *entries);
    for (ptrdiff_t left = job->ties.tally.items, half; (half = left / 2); left -= half)
        for (ptrdiff_t i = 0; i < count; i++)
            entries[i] += half & -(int64_t)(words[entries[i] + half] >> ENTRY_BITS <= records[i]);
    for (ptrdiff_t i = 0; i < count; i++)
        entries[i] = words[entries[i]] & sw_index_mask(ENTRY_BITS);
}

static void clear_counts(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                         ptrdiff_t count) {
    memset((int64_t *)context + before, 0, (size_t)count * sizeof(int64_t));
}

/* Adds the count of each entry to that of its group, which may reach into other blocks. */
static void merge_entries(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                          ptrdiff_t count) {
    const hash_job *job = context;
    int64_t *counts = job->groups->counts, entries[SW_TIES_BLOCK];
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
    const int64_t *group_of_entry = job->weights;
    int64_t *inverse = job->groups->inverse;
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = begin; i < end; i++) inverse[i] = group_of_entry[inverse[i]];
}

/* Lists the entries in use in the order of their first records, which a stable sort needs. Returns
 * how many they are. */
static ptrdiff_t list_entries(hash_job *job, ptrdiff_t reserved) {
    const double cost = NANOSECONDS_PER_ENTRY * (double)reserved;
    if (job->counts)
        sw_for_range(NANOSECONDS_PER_COUNT * (double)(reserved * job->chunks), reserved,
                     add_up_counts, job);
    sw_for_range(cost, reserved, pack_entries, job);
    sw_sort_words(job->words, 8, reserved, 0, reserved, job->records->team);
    ptrdiff_t used = reserved;
    while (job->words[used - 1] == INT64_MAX) used--;
    sw_for_range(cost, used, unpack_records, job);
    return used;
}

static void free_table(hash_job *job) {
    sw_hash_table_free(&job->table);
    sw_free(job->counts);
    job->counts = NULL;
}

static bool group_entries(hash_job *job) {
    sw_groups *groups = job->groups;
    const sw_records *records = job->records;
    const ptrdiff_t reserved = job->table.reserved;
    if (!(job->words = sw_allocate(3 * (size_t)reserved * sizeof(int64_t)))) return false;
    job->order = job->words + reserved;
    job->weights = job->order + reserved;
    const ptrdiff_t entries = list_entries(job, reserved);
    free_table(job);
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
    const ptrdiff_t count = records->count;
    /* The estimate may be a little low. */
    const ptrdiff_t expected = distinct + distinct / 4;
    ptrdiff_t room = sw_min(count / RECORDS_PER_ENTRY, (ptrdiff_t)1 << (ENTRY_BITS - 1));
    if (expected > room || count >> MOST_RECORD_BITS) return false;
    room = sw_min(room, ENTRIES_PER_EXPECTED_KEY * distinct + count / RECORDS_PER_STRAY);
    hash_job job = {.groups = groups, .records = records, .chunks = records->team};
    if (groups->wants_counts) {
        job.chunks = sw_min(job.chunks, COUNTS_PER_RECORD * count / expected);
        if (job.chunks < records->team / IDLE_TEAM_DIVISOR) return false;
        job.chunks = sw_max(job.chunks, sw_ceil_div(count, MOST_CHUNK_RECORDS));
        room = sw_min(room, COUNTS_PER_RECORD * count / job.chunks);
    }
    const ptrdiff_t capacity =
        sw_round_up(room, SW_RESERVED_ENTRIES) + (job.chunks + 1) * SW_RESERVED_ENTRIES;
    const ptrdiff_t slots = sw_clamp(SLOTS_PER_KEY * distinct, LEAST_SLOTS, 2 * room);
    if (groups->wants_counts) job.counts = sw_allocate((size_t)(job.chunks * capacity) * 4);
    job.counted = sw_allocate((size_t)job.chunks * sizeof *job.counted);
    bool is_done = sw_hash_table_init(&job.table, records, slots, capacity) && job.counted &&
                   (job.counts || !groups->wants_counts);
    if (is_done) sw_parallel(records->team, job.chunks, enter_chunks, &job);
    is_done = is_done && !job.has_failed && group_entries(&job);
    sw_ties_free(&job.ties);
    sw_free(job.words);
    sw_free(job.counted);
    free_table(&job);
    return is_done;
}
