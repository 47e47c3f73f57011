/* Work is counted in copies rather than items, so that uneven counts are shared out evenly. */
#include "repeat.h"

#include "stridewise/exec/range.h"
#include "stridewise/move/move_loops.h"
#include "stridewise/ops/reduce/sum.h"

enum {
    /* A thread finds its first item by adding up at most so many counts. */
    BLOCK_COUNTS = 128,
    /* The copies of an item are a pile. If one pile is more than this fraction of a gradient, and
     * takes this much memory, it is tall: all threads sum it together. */
    MOST_TALL_PILES = 32,
    LEAST_TALL_BYTES = 1 << 20,
};

/* Rough costs, which decide only how many threads are worth starting. */
static const double NANOSECONDS_PER_COUNT = 0.2, NANOSECONDS_PER_BYTE = 0.02;
static const double NANOSECONDS_PER_REPEATED_ITEM = 1, NANOSECONDS_PER_SUMMED_PILE = 4;

/* Summing the halves of the counts apart cannot overflow, and needs no branch. */
static ptrdiff_t sum_counts(void *context, ptrdiff_t begin, ptrdiff_t end) {
    const int64_t *counts = context;
    uint64_t low = 0, high = 0, bits = 0;
    for (ptrdiff_t i = begin; i < end; i++) {
        const uint64_t count = (uint64_t)counts[i];
        low += (uint32_t)count;
        high += count >> 32;
        bits |= count;
    }
    const __int128 sum = ((__int128)high << 32) + low;
    return bits >> 63 ? -SW_NEGATIVE_COUNT : sum > PTRDIFF_MAX ? -SW_TOO_LARGE : (ptrdiff_t)sum;
}

sw_status sw_repeats_init(sw_repeats *repeats, const int64_t *counts, ptrdiff_t items) {
    repeats->counts = counts;
    return sw_tally_init(&repeats->tally, items, BLOCK_COUNTS,
                         NANOSECONDS_PER_COUNT * (double)items, sum_counts, (void *)counts);
}

/* An item, and the positions along the repeated axis that its copies take. */
typedef struct {
    ptrdiff_t item, begin, end;
} pile;

static pile pile_at(const sw_repeats *repeats, ptrdiff_t item, ptrdiff_t begin) {
    const int64_t count = ((const volatile int64_t *)repeats->counts)[item];
    return (pile){item, begin, begin + sw_clamp(count, 0, repeats->tally.total - begin)};
}

/* The pile that holds `position`. */
static pile find_pile(const sw_repeats *repeats, ptrdiff_t position) {
    const sw_tally *tally = &repeats->tally;
    const ptrdiff_t block = sw_tally_find(tally, position);
    pile found = pile_at(repeats, block * BLOCK_COUNTS, tally->offsets[block]);
    while (found.end <= position && found.item + 1 < tally->items)
        found = pile_at(repeats, found.item + 1, found.end);
    return found;
}

typedef struct {
    char *dst;
    const char *src;
    ptrdiff_t rows, width;
    const sw_repeats *repeats;
} repeat_job;

static void write_copies(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const repeat_job *job = argument;
    const ptrdiff_t items = job->repeats->tally.items, total = job->repeats->tally.total;
    const pile first = find_pile(job->repeats, begin % total);
    const ptrdiff_t item = begin / total * items + first.item;
    sw_move_loops()->repeat(job->dst + begin * job->width, end - begin,
                            job->src + item * job->width, job->rows * items - item,
                            job->repeats->counts, items, first.item, first.end - begin % total,
                            job->width);
}

void sw_repeat(char *dst, const char *src, ptrdiff_t rows, ptrdiff_t width,
               const sw_repeats *repeats) {
    repeat_job job = {dst, src, rows, width, repeats};
    const ptrdiff_t copies = width ? rows * repeats->tally.total : 0;
    const double nanoseconds =
        NANOSECONDS_PER_REPEATED_ITEM * (double)rows * (double)repeats->tally.items +
        NANOSECONDS_PER_BYTE * (double)(copies * width);
    sw_for_range(nanoseconds, copies, write_copies, &job);
}

typedef struct {
    repeat_job arrays;
    sw_type type;
    int tall_count;
    pile tall[MOST_TALL_PILES]; /* in order */
} sum_job;

/* Where a sum is split changes its rounding, so this depends on the counts alone. */
static void find_tall_piles(sum_job *job) {
    const sw_repeats *repeats = job->arrays.repeats;
    const sw_tally *tally = &repeats->tally;
    const ptrdiff_t most = sw_max(job->arrays.rows * tally->total / MOST_TALL_PILES,
                                  LEAST_TALL_BYTES / job->arrays.width / job->arrays.rows);
    job->tall_count = 0;
    for (ptrdiff_t block = 0; block < tally->blocks; block++) {
        if (tally->offsets[block + 1] - tally->offsets[block] <= most) continue;
        pile next = {.end = tally->offsets[block]};
        for (ptrdiff_t i = block * BLOCK_COUNTS;
             i < sw_min(tally->items, (block + 1) * BLOCK_COUNTS); i++) {
            next = pile_at(repeats, i, next.end);
            if (next.end - next.begin > most && job->tall_count < MOST_TALL_PILES)
                job->tall[job->tall_count++] = next;
        }
    }
}

/* A cut between two piles: the item after it, and the position of that item's first copy. */
typedef struct {
    ptrdiff_t item, position;
} cut;

/* The first cut at or after a position. Empty piles at the end of a row go with its last copy. */
static cut cut_from(const sw_repeats *repeats, ptrdiff_t position) {
    if (position <= 0) return (cut){0, 0};
    if (position >= repeats->tally.total) return (cut){repeats->tally.items, repeats->tally.total};
    const pile before = find_pile(repeats, position - 1);
    return (cut){before.item + 1, before.end};
}

static void sum_between(const sum_job *job, ptrdiff_t row, cut from, cut to) {
    const repeat_job *arrays = &job->arrays;
    const sw_tally *tally = &arrays->repeats->tally;
    if (to.item <= from.item) return;
    sw_sum_blocks(arrays->dst + (row * tally->items + from.item) * arrays->width,
                  arrays->src + (row * tally->total + from.position) * arrays->width, job->type,
                  arrays->width / sw_width(job->type), arrays->repeats->counts + from.item,
                  to.item - from.item, sw_max(0, to.position - from.position));
}

/* Sums the piles that start among some copies, but for the tall ones. */
static void sum_piles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sum_job *job = argument;
    const sw_repeats *repeats = job->arrays.repeats;
    const ptrdiff_t total = repeats->tally.total;
    for (ptrdiff_t row = begin / total; row * total < end; row++) {
        cut from = cut_from(repeats, begin - row * total);
        const cut to = cut_from(repeats, end - row * total);
        for (const pile *tall = job->tall; tall < job->tall + job->tall_count; tall++) {
            if (tall->item < from.item || tall->item >= to.item) continue;
            sum_between(job, row, from, (cut){tall->item, tall->begin});
            from = (cut){tall->item + 1, tall->end};
        }
        sum_between(job, row, from, to);
    }
}

static sw_status sum_tall_pile(const sum_job *job, pile tall) {
    const repeat_job *arrays = &job->arrays;
    const sw_tally *tally = &arrays->repeats->tally;
    const ptrdiff_t width = arrays->width;
    sw_array sums, copies;
    sw_view_of(&sums, arrays->dst + tall.item * width, job->type);
    sw_append_axis(&sums, arrays->rows, tally->items * width);
    sw_append_axis(&sums, 1, 0);
    sw_append_axis(&sums, width / sums.width, sums.width);
    sw_view_of(&copies, (char *)arrays->src + tall.begin * width, job->type);
    sw_append_axis(&copies, arrays->rows, tally->total * width);
    sw_append_axis(&copies, tall.end - tall.begin, width);
    sw_append_axis(&copies, width / sums.width, sums.width);
    return sw_sum(&sums, &copies, job->type);
}

sw_status sw_sum_copies(char *dst, const char *src, sw_type type, ptrdiff_t rows, ptrdiff_t inner,
                        const sw_repeats *repeats) {
    sum_job job;
    job.arrays = (repeat_job){dst, src, rows, inner * sw_width(type), repeats};
    job.type = type;
    find_tall_piles(&job);
    ptrdiff_t copies = repeats->tally.total;
    for (int t = 0; t < job.tall_count; t++) {
        const sw_status status = sum_tall_pile(&job, job.tall[t]);
        if (status != SW_OK) return status;
        copies -= job.tall[t].end - job.tall[t].begin;
    }
    const double per_row = NANOSECONDS_PER_SUMMED_PILE * (double)repeats->tally.items +
                           NANOSECONDS_PER_BYTE * (double)copies * (double)job.arrays.width;
    sw_for_range((double)rows * per_row, rows * repeats->tally.total, sum_piles, &job);
    return SW_OK;
}
