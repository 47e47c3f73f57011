/* Writes by index on many threads. If each of them scanned all the indices for its own, the scans
 * would take longer than the writes. So the pairs are copied into one bucket for each share of the
 * table, stably, and then a thread writes each bucket. This goes in rounds, to bound the
 * scratch. */
#include <stdatomic.h>

#include "indexed_walk.h"
#include "partition.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* Every tile counts as this many items of the partition. Those that it lacks go to a bucket of
     * their own, which nobody reads. */
    SLOTS_PER_TILE = SW_BATCH_PAIRS,
    /* A round takes this much scratch for each thread. */
    ROUND_BYTES = 1 << 20,
    /* With longer cells, scanning the indices is a small part of the work. */
    MOST_CELL_BYTES = 64,
    BUCKETS_PER_THREAD = 2,
};
_Static_assert((int)SLOTS_PER_TILE == (int)SW_PARTITION_STEP, "A step of the partition is a tile.");

typedef struct {
    sw_walk walk;
    ptrdiff_t first_tile; /* of this round */
    ptrdiff_t cell_bytes, buckets;
    int shift;
    ptrdiff_t *starts, *places;
    char *cells;
    atomic_bool bad_index;
} partition_job;

/* The pairs of the tile that starts at `slot`. A bad index leaves it without any. */
static void read_tile(partition_job *job, sw_pair_cursor *cursor, sw_index_batch *batch,
                      ptrdiff_t slot) {
    const ptrdiff_t tile = job->first_tile + slot / SLOTS_PER_TILE;
    sw_pair_cursor_init(cursor, &job->walk, tile, tile + 1);
    if (sw_pair_cursor_next(cursor, batch)) return;
    job->bad_index = true;
    batch->pairs.count = 0;
}

static void classify(void *context, uint16_t *buckets, ptrdiff_t begin, ptrdiff_t slots) {
    partition_job *job = context;
    sw_pair_cursor cursor;
    sw_index_batch batch;
    read_tile(job, &cursor, &batch, begin);
    sw_index_loops()->find_owners(buckets, batch.pairs.places, batch.pairs.count, job->shift,
                                  job->buckets);
    for (ptrdiff_t i = batch.pairs.count; i < slots; i++) buckets[i] = (uint16_t)job->buckets;
}

static void copy_pairs(void *context, ptrdiff_t *next, const uint16_t *buckets, ptrdiff_t begin,
                       ptrdiff_t slots) {
    partition_job *job = context;
    sw_pair_cursor cursor;
    sw_index_batch batch = {0};
    read_tile(job, &cursor, &batch, begin);
    const ptrdiff_t count = batch.pairs.count, cell_bytes = job->cell_bytes;
    if (!count) return;
    ptrdiff_t *places = job->places, ranks[SLOTS_PER_TILE];
    sw_claim_places(ranks, next, buckets, count);
    const ptrdiff_t lane = batch.pairs.table - job->walk.tiling.plan.data[SW_WALK_TABLE];
    const ptrdiff_t *located = batch.pairs.places;
    char *cells = job->cells;
    for (ptrdiff_t i = 0; i < count; i++) {
        sw_put(places, ranks[i], &(ptrdiff_t){lane + located[i]}, sizeof(ptrdiff_t));
        ranks[i] *= cell_bytes;
        sw_prefetch(cells, ranks[i] + SW_LINE_BYTES);
    }
    sw_pair_cursor_convert(&cursor, &batch);
    batch.pairs.table = cells;
    batch.pairs.places = ranks;
    sw_index_loops()->put.batch(&batch);
}

static void write_buckets(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const partition_job *job = argument;
    const ptrdiff_t first = job->starts[begin];
    sw_index_batch batch = {.pairs = {job->walk.tiling.plan.data[SW_WALK_TABLE],
                                      job->cells + first * job->cell_bytes, job->places + first,
                                      NULL, job->starts[end] - first},
                            .cell_bytes = job->cell_bytes};
    sw_prefetch_own_pairs(&batch);
    job->walk.call->visitor->batch(&batch);
}

bool sw_write_partitioned(const sw_indexed_call *call, const sw_plan *plan, int team, int shift,
                          sw_status *status) {
    partition_job job;
    const ptrdiff_t width =
        call->item_type == SW_OPAQUE ? call->indexing->items.width : sw_width(call->item_type);
    job.cell_bytes = sw_walk_cell(plan, call->indexing) * width;
    if (job.cell_bytes > MOST_CELL_BYTES) return false;
    job.walk.tiling.plan = *plan;
    sw_walk_init(&job.walk, call, 1);
    job.buckets = (ptrdiff_t)team * BUCKETS_PER_THREAD;
    job.shift = shift;
    atomic_init(&job.bad_index, false);

    const ptrdiff_t tiles = job.walk.tiling.count;
    const ptrdiff_t slot_bytes = (ptrdiff_t)sizeof(ptrdiff_t) + job.cell_bytes;
    const ptrdiff_t round = sw_min(tiles, team * (ROUND_BYTES / (slot_bytes * SLOTS_PER_TILE)));
    const ptrdiff_t slots = round * SLOTS_PER_TILE, starts = job.buckets + 2;
    job.starts = sw_allocate((size_t)starts * sizeof(ptrdiff_t) + (size_t)(slots * slot_bytes));
    if (!job.starts) return false;
    job.places = job.starts + starts;
    job.cells = (char *)(job.places + slots);

    sw_partition_call partition = {.buckets = job.buckets + 1,
                                   .team = team,
                                   .classify = classify,
                                   .scatter = copy_pairs,
                                   .context = &job};
    for (job.first_tile = 0; job.first_tile < tiles; job.first_tile += round) {
        partition.items = sw_min(round, tiles - job.first_tile) * SLOTS_PER_TILE;
        if (sw_partition(&partition, job.starts) != SW_OK) {
            /* Earlier rounds have written to the table, so the work must be finished somehow. */
            job.bad_index = !sw_walk_tiles(&job.walk, job.first_tile, tiles, NULL);
            break;
        }
        if (job.bad_index) break;
        sw_parallel(team, job.buckets, write_buckets, &job);
    }
    sw_free(job.starts);
    *status = job.bad_index ? SW_BAD_INDEX : SW_OK;
    return true;
}
