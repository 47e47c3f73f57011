/* Argsort of a long row. One scatter into buckets does the work of a quicksort's first ten rounds,
 * each of which would go through memory. Each bucket is then sorted within the cache.
 *
 * The keys of a bucket share their leading bits, so its words leave those out and keep more of the
 * low ones. Most buckets then hold whole keys, and their ties need no second look. */
#include <stdatomic.h>

#include "parallel_quicksort.h"
#include "refine.h"
#include "splitters.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* Winning fewer bits than this does not repay a pass over the row. */
    LEAST_GAP_BITS = 12,
};

typedef struct {
    sw_splitters splitters; /* first, since callbacks get its address */
    int64_t *words;
    uint8_t *steps; /* may be NULL */
    sw_column column;
    sw_table table;
    /* Keys of 32 bits or less fit a word whole, and need none of the three members below. */
    bool keys_fit;
    sw_gap gap;
    _Atomic uint64_t varying; /* the bits in which the keys differ */
    /* Multiplying a key by this shifts out the leading bits of its bucket. It is 0 for a bucket
     * with room for only one key, whose words are then plain indices. */
    uint64_t scale[SW_MOST_BUCKETS];
    char *rooms; /* one for each thread */
} bucket_job;

/* Encodes items, closes the gap in their keys, and notes the bits in which those differ. */
static void load_keys(bucket_job *job, int64_t *keys, ptrdiff_t begin, ptrdiff_t count) {
    const sw_order *order = &job->column.order;
    const char *items = job->column.items + begin * order->width;
    sw_prefetch_range(items, SW_PREFETCH_BYTES, count * order->width);
    sw_words(8)->encode(keys, items, count, order);
    const uint64_t varying =
        sw_sort_loops()->close_gap(keys, count, job->gap, job->splitters.sample[0]);
    if (varying & ~job->varying) job->varying |= varying;
}

static void find_varying_bits(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    _Alignas(SW_LINE_BYTES) int64_t keys[SW_PARTITION_STEP];
    for (; begin < end; begin += SW_PARTITION_STEP)
        load_keys(argument, keys, begin, sw_min(SW_PARTITION_STEP, end - begin));
}

/* The longest stretch of bits that never vary, with varying bits on both sides of it. */
static sw_gap widest_gap(uint64_t varying) {
    sw_gap widest = {0, 0};
    for (; varying & (varying - 1); varying &= varying - 1) {
        const int low = __builtin_ctzll(varying) + 1, bits = __builtin_ctzll(varying >> low);
        if (bits >= LEAST_GAP_BITS && bits > widest.bits) widest = (sw_gap){low, bits};
    }
    return widest;
}

/* IDs that are packed from several fields waste bits between the fields. If the sample has such a
 * gap, a pass over the row makes sure of it. */
static void find_gap(bucket_job *job) {
    const sw_rows *row = job->splitters.row;
    job->gap = (sw_gap){0, 0};
    sw_range sampled = sw_range_of_one(job->splitters.sample[0]);
    sw_sort_loops()->widen_range(&sampled, job->splitters.sample, job->splitters.sampled);
    job->varying = 0;
    if (!widest_gap(sampled.varying).bits) return;
    sw_parallel(row->team, row->count, find_varying_bits, job);
    job->gap = widest_gap(job->varying);
    job->varying = 0;
}

/* Closing the gap moves a key within these bits, so a bucket's bounds must take in all of them. */
static uint64_t moved_bits(const bucket_job *job) {
    return (uint64_t)sw_index_mask(job->gap.low + job->gap.bits);
}

static void choose_scales(bucket_job *job) {
    for (ptrdiff_t bucket = 0; bucket < job->splitters.buckets; bucket++) {
        const uint64_t first = (uint64_t)sw_first_key(&job->splitters, bucket),
                       last = (uint64_t)job->splitters.last_key[bucket];
        const uint64_t range = (last | moved_bits(job)) - (first & ~moved_bits(job));
        /* One bit is spare, since cutting off low bits may carry the range over a power of two. */
        const int shared_bits = (int)sw_max(0, 63 - sw_bit_length(range));
        job->scale[bucket] = first == last ? 0 : (uint64_t)1 << shared_bits;
    }
}

/* With `scales`, the words are made of `keys` on the way. Without, `keys` are the words. */
SW_INLINE void scatter_some(const bucket_job *job, int64_t *words, ptrdiff_t *next,
                            const uint16_t *buckets, const int64_t *keys, uint64_t prefix_mask,
                            ptrdiff_t first, ptrdiff_t count, bool scales) {
    ptrdiff_t places[SW_CLAIMED_AT_ONCE];
    sw_claim_places(places, next, buckets, count);
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t word = (uint64_t)keys[i];
        if (scales) word = (word * job->scale[buckets[i]] & prefix_mask) + (uint64_t)(first + i);
        sw_put(words, places[i], &word, sizeof word);
    }
}

SW_INLINE void scatter_all(const bucket_job *job, ptrdiff_t *next, const uint16_t *buckets,
                           const int64_t *keys, ptrdiff_t first, ptrdiff_t count, bool scales) {
    int64_t *words = job->words;
    const uint64_t prefix_mask = ~(uint64_t)sw_index_mask(job->table.index_bits);
    ptrdiff_t i = 0;
    for (; i + SW_CLAIMED_AT_ONCE <= count; i += SW_CLAIMED_AT_ONCE)
        scatter_some(job, words, next, buckets + i, keys + i, prefix_mask, first + i,
                     SW_CLAIMED_AT_ONCE, scales);
    for (; i < count; i++)
        scatter_some(job, words, next, buckets + i, keys + i, prefix_mask, first + i, 1, scales);
}

static void scatter(void *context, ptrdiff_t *next, const uint16_t *buckets, ptrdiff_t begin,
                    ptrdiff_t count) {
    bucket_job *job = context;
    _Alignas(SW_LINE_BYTES) int64_t keys[SW_PARTITION_STEP];
    if (job->keys_fit) {
        const sw_order *order = &job->column.order;
        sw_prefetch_range(job->column.items + begin * order->width, SW_PREFETCH_BYTES,
                          count * order->width);
        sw_sort_loops()->pack_wide(keys, job->column.items, begin, begin + count, order,
                                   &(sw_prefix_map){.index_bits = job->table.index_bits});
        scatter_all(job, next, buckets, keys, begin, count, false);
    } else {
        load_keys(job, keys, begin, count);
        scatter_all(job, next, buckets, keys, begin, count, true);
    }
}

typedef struct {
    int64_t *words, origin;
} rebase_job;

static void rebase_words(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const rebase_job job = *(const rebase_job *)argument;
    for (ptrdiff_t i = begin; i < end; i++) job.words[i] -= job.origin;
}

typedef struct {
    const bucket_job *job;
    ptrdiff_t start;
    bool exact;
} step_job;

static void find_steps(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const step_job *own = argument;
    const bucket_job *job = own->job;
    sw_sort_loops()->find_steps(job->steps + own->start, job->words + own->start, begin, end,
                                sw_index_mask(job->table.index_bits),
                                own->exact ? SW_NO_STEP : SW_STEP_UNKNOWN);
}

static void finish_bucket(void *context, ptrdiff_t bucket, int team, int worker) {
    const bucket_job *job = context;
    const ptrdiff_t start = job->splitters.starts[bucket],
                    count = sw_bucket_items(&job->splitters, bucket);
    int64_t *words = job->words + start, origin = 0;
    const int64_t first_key = sw_first_key(&job->splitters, bucket);
    char *room = job->rooms + worker * SW_BUCKET_ROOM_BYTES;
    step_job steps = {job, start, true};
    if (sw_has_one_key(&job->splitters, bucket)) {
        if (job->steps) sw_parallel(team, count, find_steps, &steps);
        if (job->keys_fit) sw_refine(words, count, &job->table, true, team);
        return;
    }
    bool exact = true;
    if (!job->keys_fit) {
        const uint64_t scale = job->scale[bucket],
                       mask = (uint64_t)sw_index_mask(job->table.index_bits);
        /* The words wrapped round when their leading bits were lost. Less this, they ascend. */
        origin = (int64_t)(((uint64_t)first_key & ~moved_bits(job)) * scale & ~mask) ^ INT64_MIN;
        steps.exact = exact = !(job->varying * scale & mask);
    }
    if (count <= SW_MOST_BUCKET_WORDS) {
        if (sw_sort_loops()->sort_bucket(words, count, origin, job->table.index_bits,
                                         exact && !job->steps, room))
            return;
    } else {
        if (origin) sw_parallel(team, count, rebase_words, &(rebase_job){words, origin});
        sw_sort_words(words, 8, count, 0, count, team);
    }
    if (job->steps) sw_parallel(team, count, find_steps, &steps);
    sw_refine(words, count, &job->table, exact, team);
}

bool sw_argsort_by_buckets(int64_t *indices, uint8_t *steps, const sw_rows *row) {
    const ptrdiff_t own_bytes = sw_round_up(sizeof(bucket_job), SW_LINE_BYTES);
    bucket_job *job = sw_allocate((size_t)(own_bytes + row->team * SW_BUCKET_ROOM_BYTES));
    if (!job) return false;
    job->words = indices;
    job->steps = steps;
    job->column = sw_dense_column(row->items, row->order);
    job->table = (sw_table){&job->column, &job->column + 1, sw_index_bits(row->count)};
    job->keys_fit = row->order->width <= 4 && job->table.index_bits <= 32;
    job->rooms = (char *)job + own_bytes;
    sw_choose_splitters(&job->splitters, row);
    if (!job->keys_fit) {
        find_gap(job);
        choose_scales(job);
    }
    const bool has_memory =
        sw_fill_buckets(&job->splitters, (sw_partition_call){.scatter = scatter});
    if (has_memory) sw_finish_buckets(&job->splitters, finish_bucket);
    sw_free(job);
    return has_memory;
}
