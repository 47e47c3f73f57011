/* Argsort as a plain sort: each item becomes a word, a prefix of its key above its index. No two
 * words are equal, so any sort of them is stable. */
#include <stdatomic.h>

#include "refine.h"
#include "sample.h"
#include "stridewise/ops/index/gather.h"
#include "stridewise/runtime/team.h"

/* A narrow word can gain only a few bits from a sample, so a smaller one does for it. */
enum { NARROW_SAMPLE = 32, WIDE_SAMPLE = 64 };

/* A shorter row has too few rounds of quicksort, and too well cached, for buckets to beat. But many
 * ties slow a quicksort down, and suit buckets at any length. */
enum { LEAST_BUCKETED_ITEMS = 1 << 15 };

/* Keys beyond a map's windows tie too, so a few false ties in a sample mean nothing. With more,
 * narrow words leave most of the work to refining, and any but the shortest rows do better in wide
 * words. */
enum { LEAST_FALSE_TIES = 5, LEAST_WIDENED_ITEMS = 48 };

typedef struct {
    sw_prefix_map map;
    bool repeats; /* equal keys are common */
    bool crowded; /* so are different keys with one prefix */
} row_survey;

static row_survey survey(const sw_rows *rows, ptrdiff_t sampled, int key_bits, int word_bits) {
    int64_t sample[WIDE_SAMPLE];
    sampled = sw_min(sampled, rows->rows * rows->count);
    sw_sample_keys(sample, rows, sampled);
    const ptrdiff_t distinct = sw_drop_repeats(sample, sampled);
    const sw_prefix_map map =
        sw_fit_prefixes(sample, distinct, key_bits, word_bits, sw_index_bits(rows->count));
    int false_ties = 0;
    for (ptrdiff_t i = 1; i < distinct; i++)
        false_ties += sw_prefix_of(&map, sample[i - 1]) == sw_prefix_of(&map, sample[i]);
    return (row_survey){map, sampled - distinct >= 2, false_ties >= LEAST_FALSE_TIES};
}

/* Where ties are everywhere, one look at all the items is quicker than refining the groups. */
SW_NOINLINE bool ties_are_true(int64_t *indices, const int32_t *words, ptrdiff_t count,
                               const sw_rows *rows, int index_bits) {
    _Alignas(SW_LINE_BYTES) char sorted[SW_BATCH_ITEMS * 8];
    const ptrdiff_t width = rows->order->width;
    sw_sort_loops()->widen_words(indices, words, count, sw_min(count, rows->count), index_bits,
                                 false);
    sw_gather_items(sorted, rows->items, count, width, indices, count);
    return sw_words(width)->ties_are_true(words, sorted, count, index_bits);
}

/* Turns sorted narrow words into indices. Their ties are refined in wide words, which count the
 * items of all the rows, and have the row's number on top so that no tie spans two rows. */
static void refine_narrow(int64_t *indices, const int32_t *words, ptrdiff_t count,
                          const sw_rows *rows, int index_bits) {
    const ptrdiff_t length = sw_min(count, rows->count);
    const sw_column column = sw_dense_column(rows->items, rows->order);
    sw_sort_loops()->widen_words(indices, words, count, length, index_bits, true);
    sw_refine(indices, count, &(sw_table){&column, &column + 1, SW_WIDENED_INDEX_BITS}, false, 1);
    if (count > length) sw_sort_loops()->count_within_rows(indices, count, length);
}

/* Rows of a batch or less, in 32-bit words. Twice as many fit a vector, which more than pays for
 * the ties among their short prefixes. Several rows must each fit a network. */
SW_NOINLINE void argsort_narrow(int64_t *indices, const sw_rows *rows, ptrdiff_t wanted,
                                const row_survey *survey) {
    const sw_prefix_map *map = &survey->map;
    enum { ROOM = SW_BATCH_ITEMS + SW_SORT_SLACK_BYTES / 4 };
    _Alignas(SW_LINE_BYTES) int32_t words[ROOM], padded[ROOM];
    const sw_word_loops *loops = sw_words(4);
    const ptrdiff_t count = rows->count;
    const bool fits_network = count <= loops->network_words;
    const ptrdiff_t pitch = fits_network ? sw_network_length(count) : count;
    ptrdiff_t items = rows->rows * count;
    /* Memory is asked for in two lots, since a CPU drops the requests that it has no room for. */
    sw_prefetch_next(rows, NULL);
    bool inexact = sw_words(sw_narrow_key_width(rows->order))
                       ->pack_narrow(words, rows->items, items, rows->order, map);
    loops->respace(padded, pitch, words, count, rows->rows, count, true);
    sw_prefetch_range(indices, 0, wanted < count && !fits_network ? 0 : items * 8);

    if (fits_network) loops->sort_rows(padded, rows->rows, pitch);
    else items = sw_sort_first_words(padded, 4, count, wanted, inexact ? map->index_bits : 0, 1);
    int32_t *sorted = pitch == count ? padded : words;
    if (pitch != count) loops->respace(words, count, padded, pitch, rows->rows, count, false);
    if (inexact && survey->repeats && rows->order->width >= 4)
        inexact = !ties_are_true(indices, sorted, items, rows, map->index_bits);
    if (inexact && loops->find_tie(sorted, items, map->index_bits) < items - 1)
        refine_narrow(indices, sorted, items, rows, map->index_bits);
    else loops->unpack(indices, sorted, items, map->index_bits);
}

typedef struct {
    int64_t *words;
    const sw_rows *row;
    sw_prefix_map map;
    atomic_bool inexact;
} pack_job;

static void pack_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    pack_job *job = argument;
    if (sw_sort_loops()->pack_wide(job->words + begin, job->row->items, begin, end, job->row->order,
                                   &job->map))
        job->inexact = true;
}

/* One long row, by quicksort of 64-bit words that live in the result. It needs no scratch. */
static void argsort_wide(int64_t *words, const sw_rows *row, ptrdiff_t wanted,
                         const sw_prefix_map *map) {
    pack_job job = {words, row, *map, false};
    const sw_column column = sw_dense_column(row->items, row->order);
    const sw_table table = {&column, &column + 1, job.map.index_bits};
    sw_parallel(row->team, row->count, pack_items, &job);
    wanted = sw_sort_first_words(words, 8, row->count, wanted, job.inexact ? table.index_bits : 0,
                                 row->team);
    sw_refine(words, wanted, &table, !job.inexact, row->team);
}

/* Returns whether it wrote the `steps`, which may be NULL. */
static bool argsort_long(int64_t *indices, uint8_t *steps, const sw_rows *row, ptrdiff_t wanted) {
    const row_survey found = survey(row, WIDE_SAMPLE, 64, 64);
    const bool suits_buckets =
        (row->count >= LEAST_BUCKETED_ITEMS || found.repeats) && wanted > row->count / 2;
    if (suits_buckets && !row->low_memory && sw_argsort_by_buckets(indices, steps, row))
        return steps;
    argsort_wide(indices, row, wanted, &found.map);
    return false;
}

void sw_argsort_rows(int64_t *indices, const sw_rows *rows, ptrdiff_t wanted) {
    const ptrdiff_t count = rows->count;
    const ptrdiff_t together = count <= sw_words(4)->network_words ? SW_ITEMS_AT_ONCE / count : 1;
    const bool is_long = count >= SW_LEAST_PRESORTED_ITEMS;
    row_survey found = {0};
    sw_prefix_map wide_map;
    for (ptrdiff_t r = 0; r < rows->rows; r += together) {
        const sw_rows some = sw_some_rows(rows, r, together);
        int64_t *own = indices + r * count;
        if (is_long && sw_merge_presorted(own, NULL, &some, wanted)) continue;
        if (count > SW_BATCH_ITEMS) {
            argsort_long(own, NULL, &some, wanted);
            continue;
        }
        /* Longer rows have fewer bits to spare, and each repays a survey of its own. */
        if (r == 0 || is_long)
            found = survey(&some, NARROW_SAMPLE, 8 * (int)sw_narrow_key_width(rows->order), 32);
        if (!found.crowded || count < LEAST_WIDENED_ITEMS) {
            argsort_narrow(own, &some, wanted, &found);
            continue;
        }
        if (r == 0 || is_long) wide_map = survey(&some, WIDE_SAMPLE, 64, 64).map;
        for (ptrdiff_t i = 0; i < some.rows; i++) {
            const sw_rows row = sw_some_rows(&some, i, 1);
            argsort_wide(own + i * count, &row, wanted, &wide_map);
        }
    }
}

bool sw_argsort_with_steps(int64_t *indices, uint8_t *steps, const sw_rows *row) {
    if (row->count > SW_BATCH_ITEMS)
        return !sw_merge_presorted(indices, NULL, row, row->count) &&
               argsort_long(indices, steps, row, row->count);
    sw_argsort_rows(indices, row, row->count);
    return false;
}
