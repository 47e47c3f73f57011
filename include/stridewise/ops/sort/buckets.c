/* Argsort of a long row. One scatter into buckets does the work of a quicksort's first ten rounds,
 * each of which would go through memory. Each bucket is then sorted within the cache.
 *
 * The keys of a bucket share their leading bits, so its words leave those out and keep more of the
 * low ones. Most buckets then hold whole keys, and their ties need no second look. */
#include <stdatomic.h>

#include "parallel_quicksort.h"
#include "refine.h"
#include "splitters.h"
#include "stridewise/exec/partition.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* In a shorter row the rounds are too few, and too well cached, to beat. */
    LEAST_BUCKETED_ITEMS = 1 << 14,
    /* A bucket above this share of one thread's work is left to the whole team, if it is large. */
    TEAM_BUCKET_DIVISOR = 2,
    LEAST_TEAM_BUCKET_ITEMS = 1 << 15,
};

typedef struct {
    sw_splitters splitters;
    int64_t *words;
    sw_column column;
    sw_table table;
    _Atomic uint64_t key_bits; /* those that are set in any key */
    /* Multiplying a key by this shifts out the leading bits of its bucket. It is 0 for a bucket
     * with room for only one key, whose words are then plain indices. */
    uint64_t scale[SW_MOST_BUCKETS];
    ptrdiff_t starts[SW_MOST_BUCKETS + 1];
    char *rooms; /* one for each thread */
} bucket_job;

static void choose_scales(bucket_job *job) {
    for (ptrdiff_t bucket = 0; bucket < job->splitters.buckets; bucket++) {
        const uint64_t range = (uint64_t)job->splitters.last_key[bucket] -
                               (uint64_t)sw_first_key(&job->splitters, bucket);
        /* One bit is spare, since cutting off low bits may carry the range over a power of two. */
        const int shared_bits = (int)sw_max(0, 63 - sw_bit_length(range));
        job->scale[bucket] = range ? (uint64_t)1 << shared_bits : 0;
    }
}

static void classify(void *context, uint16_t *buckets, ptrdiff_t begin, ptrdiff_t count) {
    sw_find_buckets(&((const bucket_job *)context)->splitters, buckets, begin, count);
}

static void scatter(void *context, const ptrdiff_t *places, const uint16_t *buckets,
                    ptrdiff_t begin, ptrdiff_t count) {
    bucket_job *job = context;
    const sw_order *order = &job->column.order;
    const char *items = job->column.items + begin * order->width;
    _Alignas(SW_LINE_BYTES) int64_t keys[SW_PARTITION_STEP];
    sw_prefetch_range(items, SW_PREFETCH_BYTES, count * order->width);
    sw_words(8)->encode(keys, items, count, order);
    int64_t *words = job->words;
    const uint64_t prefix_mask = ~(uint64_t)sw_index_mask(job->table.index_bits);
    uint64_t key_bits = 0;
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t word =
            ((uint64_t)keys[i] * job->scale[buckets[i]] & prefix_mask) | (uint64_t)(begin + i);
        key_bits |= (uint64_t)keys[i];
        sw_put(words, places[i], &word, sizeof word);
    }
    if (key_bits & ~job->key_bits) job->key_bits |= key_bits;
}

typedef struct {
    int64_t *words, origin;
} rebase_job;

static void rebase_words(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const rebase_job job = *(const rebase_job *)argument;
    for (ptrdiff_t i = begin; i < end; i++) job.words[i] -= job.origin;
}

static void finish_bucket(const bucket_job *job, ptrdiff_t bucket, char *room, int team) {
    const uint64_t scale = job->scale[bucket],
                   mask = (uint64_t)sw_index_mask(job->table.index_bits);
    const ptrdiff_t count = job->starts[bucket + 1] - job->starts[bucket];
    if (!scale || !count) return;
    int64_t *words = job->words + job->starts[bucket];
    /* The words wrapped round when their leading bits were lost. Less this, they ascend. */
    const int64_t origin =
        (int64_t)((uint64_t)sw_first_key(&job->splitters, bucket) * scale & ~mask) ^ INT64_MIN;
    const bool exact = !(job->key_bits * scale & mask);
    if (count <= SW_MOST_BUCKET_WORDS) {
        if (sw_sort_loops()->sort_bucket(words, count, origin, job->table.index_bits, exact, room))
            return;
    } else {
        sw_parallel(team, count, rebase_words, &(rebase_job){words, origin});
        sw_sort_words(words, 8, count, 0, count, team);
    }
    sw_refine(words, count, &job->table, exact, team);
}

static bool is_for_team(const bucket_job *job, ptrdiff_t bucket) {
    const sw_rows *row = job->splitters.row;
    return job->starts[bucket + 1] - job->starts[bucket] >
           sw_max(LEAST_TEAM_BUCKET_ITEMS, row->count / row->team / TEAM_BUCKET_DIVISOR);
}

static void finish_alone(void *argument, ptrdiff_t bucket, ptrdiff_t last, int worker) {
    const bucket_job *job = argument;
    char *room = job->rooms + worker * SW_BUCKET_ROOM_BYTES;
    for (; bucket < last; bucket++)
        if (!is_for_team(job, bucket)) finish_bucket(job, bucket, room, 1);
}

bool sw_argsort_by_buckets(int64_t *indices, const sw_rows *row) {
    if (row->count < LEAST_BUCKETED_ITEMS) return false;
    const ptrdiff_t own_bytes = sw_round_up(sizeof(bucket_job), SW_LINE_BYTES);
    bucket_job *job = sw_allocate((size_t)(own_bytes + row->team * SW_BUCKET_ROOM_BYTES));
    if (!job) return false;
    job->words = indices;
    job->column = sw_dense_column(row->items, row->order);
    job->table = (sw_table){&job->column, &job->column + 1, sw_index_bits(row->count)};
    job->key_bits = 0;
    job->rooms = (char *)job + own_bytes;
    sw_choose_splitters(&job->splitters, row);
    choose_scales(job);
    const ptrdiff_t buckets = job->splitters.buckets;
    const sw_partition_call call = {row->count, buckets, row->team, classify, scatter, job};
    const bool has_memory = sw_partition(&call, job->starts) == SW_OK;
    if (has_memory) sw_parallel(row->team, buckets, finish_alone, job);
    for (ptrdiff_t bucket = 0; has_memory && bucket < buckets; bucket++)
        if (is_for_team(job, bucket)) finish_bucket(job, bucket, job->rooms, row->team);
    sw_free(job);
    return has_memory;
}
