#include "splitters.h"

#include "sample.h"
#include "stridewise/runtime/team.h"

enum {
    /* Even with a sample's errors, such a bucket is sorted within the first level of cache. */
    BUCKET_ITEMS = 350,
    /* Counting into fewer buckets keeps a CPU waiting for the count that it has just changed. */
    LEAST_BUCKETS = 48,
    /* At most one item in so many is sampled, which keeps the sample's cost near one per cent. */
    ITEMS_PER_SAMPLED = 128,
    LEAST_SAMPLED_PER_BUCKET = 4,
    /* Smooth keys crowd into a small share of the cells, and must still leave each bucket a few. */
    CELLS_PER_BUCKET = 32,
    /* So many keys of the sample show where the keys lie, even if most of them are one key. */
    FITTED_KEYS = 512,
    /* About one multiplier in three gives so many labels a slot each. */
    MOST_LABELS = 64,
    MOST_MULTIPLIERS = 8,
    /* A bucket above this share of one thread's work is left to the whole team, if it is large. */
    TEAM_BUCKET_DIVISOR = 2,
    LEAST_TEAM_BUCKET_ITEMS = 1 << 15,
};

static ptrdiff_t cell_of(const sw_splitters *splitters, int64_t key) {
    return (ptrdiff_t)sw_prefix_of(&splitters->cell_map, key);
}

/* Starts a new bucket at `key`, unless one starts there or later already. */
static void split_at(sw_splitters *splitters, int64_t key) {
    if (key > sw_first_key(splitters, splitters->buckets))
        splitters->last_key[splitters->buckets++] = key - 1;
}

/* Splits the sorted sample after every `quota` keys or so. */
static void split_sample(sw_splitters *splitters, ptrdiff_t count, ptrdiff_t quota) {
    const int64_t *sample = splitters->sample;
    const int64_t greatest = sw_key_ceiling(splitters->row->order);
    /* Buckets for common keys cost every item two steps of search. They repay that if nearly all
     * keys get one, or else for a key that would overfill an ordinary bucket. */
    ptrdiff_t distinct = 1;
    for (ptrdiff_t i = 1; i < count; i++) distinct += sample[i] != sample[i - 1];
    const ptrdiff_t common = distinct * quota <= count ? quota / 2 : 4 * quota;
    splitters->buckets = 0;
    for (ptrdiff_t i = 0, filled = 0; i < count;) {
        ptrdiff_t copies = 1;
        while (i + copies < count && sample[i + copies] == sample[i]) copies++;
        if (copies > common) {
            split_at(splitters, sample[i]);
            if (sample[i] < greatest) split_at(splitters, sample[i] + 1);
            filled = 0;
        } else if (filled >= quota) {
            /* A splitter off the edge of a cell costs every item a step of search, so a bucket may
             * grow to several times its due size for the sake of reaching an edge. */
            const ptrdiff_t cell = cell_of(splitters, sample[i]);
            const bool is_new_cell = cell != cell_of(splitters, sample[i - 1]);
            const ptrdiff_t ahead = sw_min(i + 2 * quota, count - 1);
            if (is_new_cell || cell == cell_of(splitters, sample[ahead])) {
                split_at(splitters,
                         is_new_cell ? sw_first_key_of(&splitters->cell_map, cell) : sample[i]);
                filled = 0;
            }
        }
        if (copies <= common) filled += copies;
        i += copies;
    }
    splitters->last_key[splitters->buckets++] = greatest;
}

/* Fills the table of cells, and sees how long a search the most crowded cell needs. */
static void index_cells(sw_splitters *splitters, ptrdiff_t cells) {
    ptrdiff_t filled = 0, most_in_a_cell = 1;
    for (ptrdiff_t bucket = 0; bucket < splitters->buckets; bucket++) {
        const bool is_last = bucket + 1 == splitters->buckets;
        const ptrdiff_t last_cell =
            is_last ? cells - 1 : cell_of(splitters, splitters->last_key[bucket]);
        for (; filled <= last_cell; filled++) splitters->first_bucket[filled] = (uint16_t)bucket;
        const ptrdiff_t first_cell = cell_of(splitters, sw_first_key(splitters, bucket));
        most_in_a_cell = sw_max(most_in_a_cell, bucket + 1 - splitters->first_bucket[first_cell]);
    }
    splitters->search_steps = sw_index_bits(most_in_a_cell);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)1 << splitters->search_steps >> 1; i++)
        splitters->last_key[splitters->buckets + i] = INT64_MAX;
}

static sw_prefix_map fit_cells(const sw_splitters *splitters, int cell_bits) {
    int64_t distinct[FITTED_KEYS];
    for (ptrdiff_t i = 0; i < FITTED_KEYS; i++)
        distinct[i] = splitters->sample[(splitters->sampled - 1) * i / (FITTED_KEYS - 1)];
    const ptrdiff_t count = sw_drop_repeats(distinct, FITTED_KEYS);
    return sw_fit_prefixes(distinct, count, 8 * (int)sw_narrow_key_width(splitters->row->order),
                           cell_bits, 0);
}

SW_INLINE ptrdiff_t slot_of(int64_t key, uint64_t multiplier) {
    return (ptrdiff_t)((uint64_t)key * multiplier >> (64 - SW_LABEL_SLOT_BITS));
}

/* An empty slot keeps the first label, which can only ever be looked for in its own. */
static bool place_labels(sw_splitters *splitters, const uint16_t *buckets, int count,
                         uint64_t multiplier) {
    const int64_t first = splitters->last_key[buckets[0]];
    for (int slot = 0; slot < 1 << SW_LABEL_SLOT_BITS; slot++) splitters->label[slot] = first;
    for (int i = 0; i < count; i++) {
        const int64_t key = splitters->last_key[buckets[i]];
        const ptrdiff_t slot = slot_of(key, multiplier);
        if (i && (splitters->label[slot] != first || slot == slot_of(first, multiplier)))
            return false;
        splitters->label[slot] = key;
        splitters->bucket_of_label[slot] = buckets[i];
    }
    return true;
}

/* Looks for a perfect hash, if every sampled key is one of a few that have buckets of their own. */
static uint64_t hash_labels(sw_splitters *splitters) {
    uint16_t buckets[MOST_LABELS];
    int count = 0;
    for (ptrdiff_t i = 0, bucket = 0; i < splitters->sampled; i++) {
        if (i && splitters->sample[i] == splitters->sample[i - 1]) continue;
        while (splitters->last_key[bucket] < splitters->sample[i]) bucket++;
        if (count == MOST_LABELS || !sw_has_one_key(splitters, bucket)) return 0;
        buckets[count++] = (uint16_t)bucket;
    }
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t multiplier = golden_ratio;
    for (int tries = 0; tries < MOST_MULTIPLIERS; tries++, multiplier *= golden_ratio)
        if (place_labels(splitters, buckets, count, multiplier)) return multiplier;
    return 0;
}

/* Returns false if some key is none of the labels. */
static bool find_labels(const sw_splitters *splitters, volatile uint16_t *buckets,
                        const int64_t *keys, ptrdiff_t count) {
    const uint64_t multiplier = splitters->label_multiplier;
    int64_t differences = 0;
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++) {
        const ptrdiff_t slot = slot_of(keys[i], multiplier);
        differences |= splitters->label[slot] ^ keys[i];
        buckets[i] = splitters->bucket_of_label[slot];
    }
    return !differences;
}

void sw_choose_splitters(sw_splitters *splitters, const sw_rows *row) {
    const ptrdiff_t wanted =
        sw_clamp(row->count / BUCKET_ITEMS, LEAST_BUCKETS, SW_MOST_FILLED_BUCKETS);
    const ptrdiff_t quota = sw_clamp(row->count / ITEMS_PER_SAMPLED / wanted,
                                     LEAST_SAMPLED_PER_BUCKET, SW_MOST_SAMPLED_PER_BUCKET);
    const int cell_bits = sw_index_bits(wanted * CELLS_PER_BUCKET);
    splitters->row = row;
    splitters->sampled = wanted * quota;
    sw_sample_keys(splitters->sample, row, wanted * quota);
    splitters->cell_map = fit_cells(splitters, cell_bits);
    split_sample(splitters, wanted * quota, quota);
    index_cells(splitters, (ptrdiff_t)1 << cell_bits);
    splitters->label_multiplier = splitters->search_steps ? hash_labels(splitters) : 0;
}

/* Without a search this gives cells, which the partition looks up as it counts. */
static void classify(void *context, uint16_t *buckets, ptrdiff_t begin, ptrdiff_t count) {
    const sw_splitters *splitters = context;
    const sw_order *order = splitters->row->order;
    const char *items = splitters->row->items + begin * order->width;
    sw_prefetch_range(items, SW_PREFETCH_BYTES, count * order->width);
    _Alignas(SW_LINE_BYTES) int64_t keys[SW_PARTITION_STEP];
    if (splitters->search_steps) sw_words(8)->encode(keys, items, count, order);
    if (splitters->label_multiplier && find_labels(splitters, buckets, keys, count)) return;
    sw_words(sw_narrow_key_width(order))
        ->find_cells(buckets, items, count, order, &splitters->cell_map);
    if (!splitters->search_steps) return;
    sw_sort_loops()->search_buckets(buckets, keys, count, splitters->first_bucket,
                                    splitters->last_key, splitters->search_steps);
}

bool sw_fill_buckets(sw_splitters *splitters, sw_partition_call call) {
    call.items = splitters->row->count;
    call.buckets = splitters->buckets;
    call.team = splitters->row->team;
    call.classify = classify;
    call.context = splitters;
    call.bucket_of_class = splitters->search_steps ? NULL : splitters->first_bucket;
    return sw_partition(&call, splitters->starts) == SW_OK;
}

typedef struct {
    sw_splitters *splitters;
    sw_finish_bucket *finish;
    ptrdiff_t most_alone;
} finish_job;

static void finish_alone(void *argument, ptrdiff_t bucket, ptrdiff_t last, int worker) {
    const finish_job *job = argument;
    for (; bucket < last; bucket++) {
        const ptrdiff_t count = sw_bucket_items(job->splitters, bucket);
        if (count && count <= job->most_alone) job->finish(job->splitters, bucket, 1, worker);
    }
}

void sw_finish_buckets(sw_splitters *splitters, sw_finish_bucket *finish) {
    const sw_rows *row = splitters->row;
    finish_job job = {
        splitters, finish,
        sw_max(LEAST_TEAM_BUCKET_ITEMS, row->count / row->team / TEAM_BUCKET_DIVISOR)};
    sw_parallel(row->team, splitters->buckets, finish_alone, &job);
    for (ptrdiff_t bucket = 0; bucket < splitters->buckets; bucket++)
        if (sw_bucket_items(splitters, bucket) > job.most_alone)
            finish(splitters, bucket, row->team, 0);
}
