/* Chooses how to group records. A table wins when each key comes many times, so a sample of the
 * records decides. Every way gives the same result. */
#include "stridewise/exec/copy.h"
#include "stridewise/exec/passes.h"
#include "stridewise/ops/sort/parallel_quicksort.h"
#include "stridewise/ops/sort/piece.h"
#include "stridewise/runtime/memory.h"

#include "tables.h"

enum {
    /* Fewer numbers are sorted in little more time than a sample takes. */
    LEAST_TABLED_NUMBERS = 8192,
    LEAST_TABLED_RECORDS = 256,
    FIRST_SAMPLE = 128,
    /* If that sample suggests fewer records for each key, a larger one is not worth drawing. */
    HOPELESS_RECORDS_PER_KEY = 3,
    /* A sample of this many times the root of the count has a few dozen pairs of equal keys, even
     * if there are as many different keys as a table can take. */
    SAMPLED_PER_ROOT = 4,
    /* A larger table leaves the second level of cache, and then loses to a sort of bare values. */
    MOST_HASHED_VALUES = 1 << 16,
};

/* Rough costs, which decide only how many threads are worth starting. */
static const double NANOSECONDS_PER_RECORD = 2, NANOSECONDS_PER_BYTE = 0.1;

bool sw_groups_allocate(sw_groups *groups, ptrdiff_t count) {
    const size_t bytes = (size_t)count * sizeof(int64_t);
    groups->count = count;
    groups->firsts = sw_allocate(bytes);
    groups->counts = groups->wants_counts ? sw_allocate(bytes) : NULL;
    if (groups->firsts && (groups->counts || !groups->wants_counts)) return true;
    sw_free(groups->firsts);
    sw_free(groups->counts);
    groups->firsts = groups->counts = NULL;
    groups->count = 0;
    return false;
}

void sw_groups_free(sw_groups *groups) {
    sw_free(groups->firsts);
    sw_free(groups->counts);
    sw_free(groups->order);
    sw_ties_free(&groups->ties);
}

typedef struct {
    const sw_records *records;
    uint64_t *prints;
} sample_job;

static void draw_prints(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sample_job *job = argument;
    const sw_records *records = job->records;
    for (ptrdiff_t count; (count = sw_min(SW_RECORDS_AT_ONCE, end - begin)); begin += count) {
        int64_t indices[SW_RECORDS_AT_ONCE];
        for (ptrdiff_t i = 0; i < count; i++)
            indices[i] = sw_sample_position((int)(begin + i), records->count);
        sw_prefetch_keys((sw_key_cursor){&records->first_column, 0}, indices, -1, count);
        for (ptrdiff_t i = 0; i < count; i++)
            sw_fingerprint(job->prints + begin + i, records, indices[i], 1);
    }
}

/* Chao's estimate of the number of different keys: the more keys a sample has just once, beside
 * those that it has twice, the more it has missed. It errs on the low side for skewed keys. */
static ptrdiff_t estimate_distinct(const sw_records *records, ptrdiff_t sampled) {
    uint64_t *prints = sw_allocate((size_t)sampled * sizeof *prints);
    if (!prints) return records->count;
    const int team = (int)sw_clamp(sampled / (4 * SW_RECORDS_AT_ONCE), 1, records->team);
    sw_parallel(team, sampled, draw_prints, &(sample_job){records, prints});
    sw_sort_words(prints, 8, sampled, 0, sampled, 1);
    ptrdiff_t seen = 0, once = 0, twice = 0;
    for (ptrdiff_t i = 0, copies; i < sampled; i += copies, seen++) {
        for (copies = 1; i + copies < sampled && prints[i + copies] == prints[i];) copies++;
        once += copies == 1;
        twice += copies == 2;
    }
    sw_free(prints);
    return seen + once * (once - 1) / (2 * (twice + 1));
}

bool sw_group_by_table(sw_groups *groups, const sw_records *records) {
    const bool are_numbers = sw_are_numbers(records);
    if (records->count < (are_numbers ? LEAST_TABLED_NUMBERS : LEAST_TABLED_RECORDS)) return false;
    ptrdiff_t distinct = estimate_distinct(records, FIRST_SAMPLE);
    const bool are_labels = distinct <= sw_most_compared_labels(records) && !groups->inverse;
    if (are_numbers && !are_labels && sw_group_by_direct_table(groups, records)) return true;
    if (distinct > records->count / HOPELESS_RECORDS_PER_KEY) return false;
    const ptrdiff_t sampled = SAMPLED_PER_ROOT * (ptrdiff_t)__builtin_sqrt((double)records->count);
    if (distinct > FIRST_SAMPLE && sampled > FIRST_SAMPLE)
        distinct = estimate_distinct(records, sampled);
    if (groups->wants_only_values && distinct > MOST_HASHED_VALUES) return false;
    return sw_group_by_hash_table(groups, records, distinct);
}

static sw_status group_by_sort(sw_groups *groups, const sw_records *records) {
    if (records->count > PTRDIFF_MAX / 64) return SW_NO_MEMORY;
    if (!(groups->order = sw_allocate((size_t)records->count * sizeof(int64_t))))
        return SW_NO_MEMORY;
    const sw_status status = sw_ties_init_by_sorting(&groups->ties, records, groups->order);
    groups->count = groups->ties.tally.total;
    return status;
}

typedef struct {
    sw_groups *groups;
    sw_records *records;
} grouping_job;

static sw_status find_groups(void *argument, int team) {
    const grouping_job *job = argument;
    job->records->team = team;
    if (sw_group_by_table(job->groups, job->records) || job->groups->wants_only_values)
        return SW_OK;
    return group_by_sort(job->groups, job->records);
}

sw_status sw_find_groups(sw_groups *groups, sw_records *records) {
    const double each =
        NANOSECONDS_PER_RECORD + NANOSECONDS_PER_BYTE * (double)sw_record_bytes(records);
    return sw_run_passes(each * (double)records->count, find_groups,
                         &(grouping_job){groups, records});
}

sw_status sw_group_sorted(sw_groups *groups, const sw_records *numbers) {
    const sw_status status = sw_ties_init(&groups->ties, numbers, NULL, numbers->count);
    groups->count = groups->ties.tally.total;
    return status;
}

static void copy_list(int64_t *dst, int64_t *src, ptrdiff_t count) {
    sw_array views[2];
    for (int i = 0; i < 2; i++) {
        sw_view_of(&views[i], i ? src : dst, SW_I64);
        sw_append_axis(&views[i], count, sizeof *dst);
    }
    sw_copy(&views[0], &views[1]);
}

void sw_write_groups(const sw_groups *groups, void *firsts, int64_t *counts) {
    if (groups->firsts) {
        copy_list(firsts, groups->firsts, groups->count);
        if (counts) copy_list(counts, groups->counts, groups->count);
    } else if (firsts || counts) {
        sw_list_groups(&groups->ties, firsts, counts, groups->inverse);
    }
}
