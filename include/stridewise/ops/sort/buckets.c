/* One scatter into buckets does the work of a quicksort's first ten rounds, each of which would go
 * through memory. Keys map to narrow cells, and a sample joins cells into buckets of like size. The
 * scatter reads each item's bucket as it was counted, so the counts hold even if items change. */
#include <stdatomic.h>

#include "deal.h"
#include "parallel_quicksort.h"
#include "piece.h"
#include "row.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* In a shorter row the rounds are too few, and too well cached, to beat. */
    LEAST_BUCKETED_ITEMS = 1 << 16,
    /* Even with a sample's errors, such a bucket is sorted within the first level of cache. */
    BUCKET_ITEMS = 700,
    /* The lines that more buckets are filling would leave the second level. */
    MOST_BUCKETS = 1024,
    /* Keys crowd into a few per cent of the cells. */
    CELLS_PER_BUCKET = 32,
    /* Each bucket is sampled in runs of neighbours, which cost little more than one item. */
    SAMPLED_RUNS = 4,
    RUN_ITEMS = 8,
    /* So many words are packed at a time, and are dealt from the first level of cache. */
    PACKED = 256,
    /* A bucket above this share of one thread's work is left to the whole team. */
    TEAM_BUCKET_DIVISOR = 4,
};

/* By bucket: a count, and later where the next word goes. Threads work on copies, since a
 * prefetcher would steal a neighbour's lines. */
typedef struct {
    ptrdiff_t of[MOST_BUCKETS];
} tally;

typedef struct {
    int64_t *words;
    const sw_rows *row;
    const sw_prefix_map *map;
    sw_prefix_map cell_map;
    ptrdiff_t buckets;
    tally *tallies; /* one for each thread's chunk of the row */
    uint16_t *bucket_of_cell, *bucket_of_item;
    atomic_bool inexact;
} bucket_job;

/* A cell is the low half of its narrow word. */
static void find_cells(int32_t *cells, const bucket_job *job, ptrdiff_t begin, ptrdiff_t count) {
    const sw_order *order = job->row->order;
    sw_words(sw_narrow_key_width(order))
        ->pack_narrow(cells, job->row->items + begin * order->width, count, order, &job->cell_map);
}

static void join_cells(const bucket_job *job, ptrdiff_t cell_count) {
    uint16_t *table = memset(job->bucket_of_cell, 0, (size_t)cell_count * sizeof *table);
    for (int run = 0; run < job->buckets * SAMPLED_RUNS; run++) {
        int32_t cells[RUN_ITEMS];
        find_cells(cells, job, sw_sample_position(run, job->row->count - RUN_ITEMS), RUN_ITEMS);
        for (int i = 0; i < RUN_ITEMS; i++) table[(uint16_t)cells[i]]++;
    }
    for (ptrdiff_t cell = 0, seen = 0; cell < cell_count; cell++) {
        const ptrdiff_t middle = seen + table[cell] / 2;
        seen += table[cell];
        table[cell] = (uint16_t)sw_min(middle / (SAMPLED_RUNS * RUN_ITEMS), job->buckets - 1);
    }
}

static ptrdiff_t chunk_start(const bucket_job *job, ptrdiff_t chunk) {
    return sw_part_start(job->row->count, job->row->team, chunk);
}

static void count_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    const bucket_job *job = argument;
    const uint16_t *bucket_of_cell = job->bucket_of_cell;
    for (; chunk < last; chunk++) {
        tally counts = {{0}};
        const ptrdiff_t end = chunk_start(job, chunk + 1);
        for (ptrdiff_t begin = chunk_start(job, chunk); begin < end; begin += PACKED) {
            const ptrdiff_t count = sw_min(PACKED, end - begin);
            uint16_t *buckets = job->bucket_of_item + begin;
            int32_t cells[PACKED];
            find_cells(cells, job, begin, count);
            SW_UNROLL_BY(4)
            for (ptrdiff_t i = 0; i < count; i++) buckets[i] = bucket_of_cell[(uint16_t)cells[i]];
            SW_UNROLL_BY(4)
            for (ptrdiff_t i = 0; i < count; i++) counts.of[buckets[i]]++;
        }
        job->tallies[chunk] = counts;
    }
}

static void assign_places(const bucket_job *job) {
    for (ptrdiff_t bucket = 0, place = 0; bucket < job->buckets; bucket++) {
        for (int chunk = 0; chunk < job->row->team; chunk++) {
            ptrdiff_t *next = &job->tallies[chunk].of[bucket], count = *next;
            *next = place;
            place += count;
        }
    }
}

static void scatter_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    bucket_job *job = argument;
    for (; chunk < last; chunk++) {
        tally next = job->tallies[chunk];
        const ptrdiff_t end = chunk_start(job, chunk + 1);
        bool inexact = false;
        for (ptrdiff_t begin = chunk_start(job, chunk); begin < end; begin += PACKED) {
            const ptrdiff_t count = sw_min(PACKED, end - begin);
            int64_t packed[PACKED];
            inexact |= sw_sort_loops()->pack_wide(packed, job->row->items, begin, begin + count,
                                                  job->row->order, job->map);
            sw_deal(job->words, next.of, job->bucket_of_item + begin, packed, 0, count);
        }
        job->tallies[chunk] = next;
        if (inexact) job->inexact = true;
    }
}

/* Sorts those of some buckets that are for one thread, or else those that are for the team. */
static void finish_buckets(const bucket_job *job, ptrdiff_t first, ptrdiff_t last, bool together) {
    sw_rows row = *job->row;
    const ptrdiff_t *ends = job->tallies[row.team - 1].of;
    const ptrdiff_t most_alone = row.count / row.team / TEAM_BUCKET_DIVISOR;
    if (!together) row.team = 1;
    for (ptrdiff_t bucket = first; bucket < last; bucket++) {
        const ptrdiff_t begin = bucket ? ends[bucket - 1] : 0, count = ends[bucket] - begin;
        if ((count > most_alone) != together) continue;
        sw_sort_words(job->words + begin, 8, count, 0, count, row.team);
        sw_settle_wide(job->words + begin, count, &row, job->map->index_bits, !job->inexact);
    }
}

static void finish_apart(void *argument, ptrdiff_t first, ptrdiff_t last, int worker) {
    finish_buckets(argument, first, last, false);
}

bool sw_bucket_row(int64_t *indices, const sw_rows *row, const sw_sample *sample,
                   const sw_prefix_map *map) {
    if (row->count < LEAST_BUCKETED_ITEMS) return false;
    const int team = row->team;
    bucket_job job = {indices, row, map,
                      .buckets = sw_min(row->count / BUCKET_ITEMS, MOST_BUCKETS)};
    const int cell_bits = sw_bit_length((uint64_t)job.buckets * CELLS_PER_BUCKET - 1);
    const ptrdiff_t cells = (ptrdiff_t)1 << cell_bits;
    job.cell_map = sw_fit_prefixes(sample, 8 * (int)sw_narrow_key_width(row->order), cell_bits, 0);
    /* Without memory, the quicksort does as well as ever. */
    job.tallies = sw_allocate((size_t)team * sizeof(tally) + (size_t)(cells + row->count) * 2);
    if (!job.tallies) return false;
    job.bucket_of_cell = (uint16_t *)(job.tallies + team);
    job.bucket_of_item = job.bucket_of_cell + cells;
    join_cells(&job, cells);
    sw_parallel(team, team, count_chunks, &job);
    assign_places(&job);
    sw_parallel(team, team, scatter_chunks, &job);
    sw_parallel(team, job.buckets, finish_apart, &job);
    finish_buckets(&job, 0, job.buckets, true);
    sw_free(job.tallies);
    return true;
}
