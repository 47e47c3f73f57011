/* How work by index is shared among threads.
 *
 * Reads need no care: threads take tiles. Writes must reach each place in order, so a place is only
 * ever written by one thread. Threads take whole lanes if there are enough. Otherwise several walk
 * the same lanes, and each keeps only the pairs whose places it owns. */
#include <stdatomic.h>

#include "copy.h"
#include "indexed_walk.h"
#include "stridewise/move/move_loops.h"
#include "stridewise/move/streaming.h"
#include "stridewise/runtime/team.h"

enum { TABLE = SW_WALK_TABLE };

enum {
    /* Lanes that lie side by side are shared out in strips of this much of the table at least, so
     * that threads seldom write to the same line. */
    LEAST_STRIP_BYTES = 1024,
    /* Each owner gets about this many blocks of the table, which evens out a skew in the
     * indices. */
    BLOCKS_PER_OWNER = 16,
    /* A block is from a pair of lines, which the hardware fetches together, to a page. */
    LEAST_BLOCK_SHIFT = 7,
    MOST_BLOCK_SHIFT = 12,
    /* So many scans of the indices cost more than sorting the pairs by owner does. */
    LEAST_PARTITIONED_OWNERS = 6,
    /* More owners lose more on their scans than threads do by writing to the same lines. */
    MOST_OWNERS_IN_ANY_ORDER = 2,
};

/* What every owner spends on each pair, to find out whether it is its own. */
static const double OWNING_NANOSECONDS = 0.9;

typedef struct {
    sw_walk walk;
    atomic_bool bad_index;
} tiles_job;

static void walk_tiles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    tiles_job *job = argument;
    if (!sw_walk_tiles(&job->walk, begin, end, NULL)) job->bad_index = true;
    if (job->walk.stream) sw_move_loops()->fence();
}

sw_status sw_read_by_index(const sw_indexed_call *call) {
    const sw_indexing *indexing = call->indexing;
    tiles_job job;
    atomic_init(&job.bad_index, false);
    sw_plan *plan = &job.walk.tiling.plan;
    sw_walk_plan(plan, indexing, &indexing->items);
    if (!plan->items) return SW_OK;
    const int team = sw_team_for(sw_walk_nanoseconds(plan, indexing));
    sw_walk_init(&job.walk, call, 1);
    /* A gather is taken to read as much of the table as it writes. */
    sw_array read;
    sw_view_like(&read, &indexing->table, indexing->table.data);
    sw_append_axis(&read, plan->items, read.width);
    job.walk.stream = sw_should_stream(
        &indexing->items, (const sw_array *[]){&read, &indexing->indices}, 2, plan->items);
    sw_parallel(team, job.walk.tiling.count, walk_tiles, &job);
    return job.bad_index ? SW_BAD_INDEX : SW_OK;
}

/* Strides that make a plan follow the table's memory order. The axes along which items may collide
 * take the place of the indexed axis, and stay in C order among themselves. */
static void order_for_writing(sw_array *order, const sw_indexing *indexing) {
    const sw_array *operands[] = {&indexing->table, &indexing->indices, &indexing->items};
    const sw_array *table = &indexing->table, *indexed = &indexing->indexed;
    sw_view_like(order, table, table->data);
    order->rank = (int)sw_max(table->rank, sw_max(operands[1]->rank, operands[2]->rank));
    ptrdiff_t spacing[SW_MAX_RANK];
    int inward[SW_MAX_RANK];
    for (int back = 0; back < order->rank; back++) {
        const int a = order->rank - 1 - back;
        order->shape[a] = 1;
        for (int o = 0; o < 3; o++) {
            const int own = operands[o]->rank - 1 - back;
            if (own >= 0 && operands[o]->shape[own] != 1) order->shape[a] = operands[o]->shape[own];
        }
        const int own = table->rank - 1 - back;
        const bool is_lane = own >= 0 && table->shape[own] != 1;
        spacing[a] = sw_abs(is_lane ? table->strides[own] : indexed->strides[indexed->rank - 1]);
        int place = back;
        for (; place && spacing[a] < spacing[inward[place - 1]]; place--)
            inward[place] = inward[place - 1];
        inward[place] = a;
    }
    ptrdiff_t stride = 1;
    for (int i = 0; i < order->rank; stride *= order->shape[inward[i++]])
        order->strides[inward[i]] = stride;
}

/* A unit of work is one owner's share of one part of the lanes. */
typedef struct {
    const sw_indexed_call *call;
    sw_plan plan;
    int lane_axis;
    ptrdiff_t parts, owners;
    int shift; /* of the blocks that owners own */
    atomic_bool bad_index;
} write_job;

static void fill_table(const sw_indexed_call *call, const sw_plan *plan) {
    const sw_array *indexed = &call->indexing->indexed;
    sw_array table;
    sw_view_like(&table, &call->indexing->table, plan->data[TABLE]);
    for (int a = 0; a < indexed->rank; a++)
        sw_append_axis(&table, indexed->shape[a], indexed->strides[a]);
    for (int a = 0; a < plan->rank; a++)
        if (plan->axis[a].stride[TABLE])
            sw_append_axis(&table, plan->axis[a].size, plan->axis[a].stride[TABLE]);
    sw_copy(&table, call->filler);
}

/* Writes the pairs in some parts of the lanes. `owned` is NULL if no other thread does. */
static void write_parts(write_job *job, ptrdiff_t begin, ptrdiff_t end, const sw_ownership *owned) {
    sw_walk walk;
    sw_plan *plan = &walk.tiling.plan;
    memcpy(plan, &job->plan, offsetof(sw_plan, axis) + (size_t)job->plan.rank * sizeof(sw_axis));
    sw_axis *lanes = &plan->axis[job->lane_axis];
    const ptrdiff_t first = sw_part_start(lanes->size, job->parts, begin);
    lanes->size = sw_part_start(lanes->size, job->parts, end) - first;
    for (int o = 0; o < SW_WALK_OPERANDS; o++) plan->data[o] += first * lanes->stride[o];
    sw_walk_init(&walk, job->call, job->owners);
    if (!sw_walk_tiles(&walk, 0, walk.tiling.count, owned)) job->bad_index = true;
}

static void write_own_parts(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    write_parts(argument, begin, end, NULL);
}

static void write_shared_parts(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    write_job *job = argument;
    const ptrdiff_t hashes = (ptrdiff_t)1 << 32;
    while (begin < end) {
        const ptrdiff_t part = begin / job->owners, first = begin % job->owners;
        const ptrdiff_t stop = sw_min(job->owners, first + end - begin);
        const sw_ownership owned = {(uint32_t)sw_part_start(hashes, job->owners, first),
                                    (uint32_t)(sw_part_start(hashes, job->owners, stop) - 1),
                                    job->shift};
        write_parts(job, part, part + 1, stop - first < job->owners ? &owned : NULL);
        begin += stop - first;
    }
}

static sw_status write_tiles(const write_job *whole, int team) {
    tiles_job job;
    atomic_init(&job.bad_index, false);
    job.walk.tiling.plan = whole->plan;
    sw_walk_init(&job.walk, whole->call, 1);
    sw_parallel(team, job.walk.tiling.count, walk_tiles, &job);
    return job.bad_index ? SW_BAD_INDEX : SW_OK;
}

/* Chooses the lane axis that can be cut into the most parts. */
static void cut_lanes(write_job *job, int team) {
    job->lane_axis = 0;
    job->parts = 1;
    bool is_inside = true; /* whether the axis is inside every one along which items collide */
    for (int a = 0; a < job->plan.rank; a++) {
        const sw_axis *axis = &job->plan.axis[a];
        is_inside = is_inside && axis->stride[TABLE];
        if (!axis->stride[TABLE]) continue;
        ptrdiff_t parts = axis->size;
        if (is_inside)
            parts = sw_min(sw_min(parts, team),
                           parts * sw_abs(axis->stride[TABLE]) / LEAST_STRIP_BYTES);
        if (parts < job->parts) continue;
        job->lane_axis = a;
        job->parts = parts;
    }
}

sw_status sw_write_by_index(const sw_indexed_call *call) {
    const sw_indexing *indexing = call->indexing;
    write_job job;
    job.call = call;
    atomic_init(&job.bad_index, false);
    sw_array order;
    order_for_writing(&order, indexing);
    sw_walk_plan(&job.plan, indexing, &order);
    if (!job.plan.items) return SW_OK;
    if (!sw_items(&indexing->indexed)) return SW_BAD_INDEX;
    if (call->filler) fill_table(call, &job.plan);

    const double walking = sw_walk_nanoseconds(&job.plan, indexing);
    const ptrdiff_t pairs = job.plan.items / sw_walk_cell(&job.plan, indexing);
    const int team = sw_team_for(walking);
    cut_lanes(&job, team);
    job.owners = sw_max(1, team / job.parts);
    if (walking - walking / (double)job.owners < OWNING_NANOSECONDS * (double)pairs) job.owners = 1;
    if (job.owners == 1) {
        sw_parallel(team, job.parts, write_own_parts, &job);
        return job.bad_index ? SW_BAD_INDEX : SW_OK;
    }

    if (call->any_order && job.owners > MOST_OWNERS_IN_ANY_ORDER) return write_tiles(&job, team);
    const ptrdiff_t block_bytes =
        sw_bytes_spanned(&indexing->indexed) / (job.owners * BLOCKS_PER_OWNER);
    job.shift = (int)sw_clamp(sw_bit_length((uint64_t)block_bytes) - 1, LEAST_BLOCK_SHIFT,
                              MOST_BLOCK_SHIFT);
    sw_status status;
    if (job.owners >= LEAST_PARTITIONED_OWNERS &&
        sw_write_partitioned(call, &job.plan, team, job.shift, &status))
        return status;
    sw_parallel(team, job.parts * job.owners, write_shared_parts, &job);
    return job.bad_index ? SW_BAD_INDEX : SW_OK;
}
