/* Ranks. The places of a row are sorted and their groups marked. Each group's rank follows from
 * where it starts and ends, and is scattered back to its items. */
#include <math.h>
#include <stdatomic.h>

#include "loops.h"
#include "stridewise/runtime/team.h"
#include "tables.h"

enum { ITEMS, RANKS };

enum {
    /* A shorter row loses as much by crossing between the caches of two cores as it gains. */
    LEAST_SHARED_ITEMS = 1 << 15,
};

/* Rough costs, which decide only whether threads are worth starting. */
static const double NANOSECONDS_PER_ITEM_AND_LEVEL = 0.25, NANOSECONDS_PER_GROUP = 1;

typedef struct {
    sw_order order;
    ptrdiff_t length, together; /* the items of a row, and the rows that are sorted in one go */
    sw_rank_method method;
    bool omits_nans, may_be_nan;
    atomic_bool met_nan, lacks_memory;
} rank_call;

static const sw_rank_weights WEIGHTS[] = {
    [SW_AVERAGE] = {.start = 0.5, .end = 0.5, .constant = 0.5},
    [SW_LOWEST] = {.start = 1, .constant = 1},
    [SW_HIGHEST] = {.end = 1},
    [SW_DENSE] = {.before = 1, .constant = 1},
};

SW_INLINE bool is_nan(const rank_call *call, const char *items, int64_t index) {
    if (!call->may_be_nan) return false;
    const ptrdiff_t width = call->order.width;
    const uint64_t bits = width == 8   ? ((const uint64_t *)items)[index]
                          : width == 4 ? ((const uint32_t *)items)[index]
                                       : ((const uint16_t *)items)[index];
    const uint64_t sign = (uint64_t)1 << (8 * width - 1);
    return call->order.is_float ? (bits & ~sign) > (uint64_t)call->order.infinity : bits == sign;
}

/* How many places of a row get a rank. NaN come last. */
SW_INLINE ptrdiff_t count_ranked(rank_call *call, const char *items, const int64_t *order) {
    ptrdiff_t low = 0, high = call->length - 1;
    if (!is_nan(call, items, order[high])) return call->length;
    if (!call->met_nan) call->met_nan = true;
    while (call->omits_nans && low < high) {
        const ptrdiff_t middle = low + (high - low) / 2;
        if (is_nan(call, items, order[middle])) high = middle;
        else low = middle + 1;
    }
    return low;
}

/* The ranks of a block of places that tie with no other. */
static void count_up(double *ranks, ptrdiff_t begin, ptrdiff_t end) {
    for (int i = 0; i < (int)(end - begin); i++) ranks[i] = (double)(begin + 1) + i;
}

/* A block of places, and the groups that reach into it from either side. */
typedef struct {
    ptrdiff_t begin, end;
    ptrdiff_t groups_before;           /* those that start before the block */
    ptrdiff_t earlier_start, last_end; /* of the last of those, and of the block's last group */
} block;

static void rank_places(double *ranks, const uint8_t *marks, block b, sw_rank_method method) {
    int64_t starts[1 + SW_TIES_BLOCK + SW_LIST_SLACK];
    double rank_of_group[1 + SW_TIES_BLOCK];
    const ptrdiff_t groups = 1 + sw_groups_loops()->list_marks(starts + 1, marks, b.begin, b.end);
    starts[0] = b.earlier_start;
    starts[groups] = b.last_end;
    sw_groups_loops()->rank_groups(rank_of_group, starts, groups, b.groups_before - 1,
                                   &WEIGHTS[method]);
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = 0, group = 0; i < b.end - b.begin; i++)
        ranks[i] = rank_of_group[group += marks[b.begin + i]];
}

/* Rows that together fill a block at most. They are ranked as if they were one, so that vectors are
 * full, and each then loses the ranks of those before it. */
static void rank_short_rows(double *results, const sw_rows *rows, int64_t *order, rank_call *call) {
    const ptrdiff_t length = rows->count, items = rows->rows * length;
    if (length > 1) sw_argsort_rows(order, rows, length);
    else memset(order, 0, (size_t)items * sizeof *order);
    for (ptrdiff_t start = length; start < items; start += length)
        for (ptrdiff_t i = start; i < start + length; i++) order[i] += start;

    uint8_t marks[SW_TIES_BLOCK];
    double ranks[SW_TIES_BLOCK];
    const sw_records records = {sw_dense_column(rows->items, rows->order), items, 1, 1};
    const bool has_ties =
        call->method != SW_ORDINAL && sw_mark_groups(marks, &records, order, 0, items) < items;
    for (ptrdiff_t start = 0; start < items; start += length) marks[start] = 1;
    if (has_ties) rank_places(ranks, marks, (block){.end = items, .last_end = items}, call->method);
    else count_up(ranks, 0, items);

    for (ptrdiff_t start = 0; start < items; start += length) {
        const double before = call->method == SW_DENSE ? ranks[start] - 1 : (double)start;
        const ptrdiff_t ranked = count_ranked(call, rows->items, order + start);
        for (ptrdiff_t i = 0; start && i < ranked; i++) ranks[start + i] -= before;
        for (ptrdiff_t i = ranked; i < length; i++) ranks[start + i] = NAN;
    }
    sw_unsort(results, ranks, order, 0, items, items);
}

typedef struct {
    double *ranks;
    const int64_t *order;
    ptrdiff_t ranked;
    sw_rank_method method;
    const sw_ties *ties;
} row_job;

static void rank_in_turn(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job *job = argument;
    for (ptrdiff_t stop; begin < (stop = sw_min(begin + SW_TIES_BLOCK, end)); begin = stop) {
        double ranks[SW_TIES_BLOCK];
        count_up(ranks, begin, stop);
        sw_unsort(job->ranks, ranks, job->order, begin, stop, job->ranked);
    }
}

static void rank_block(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                       ptrdiff_t count) {
    const row_job *job = context;
    const block own = {begin, end, before, before ? sw_group_start(job->ties, before - 1) : 0,
                       sw_group_start(job->ties, before + count)};
    double ranks[SW_TIES_BLOCK];
    rank_places(ranks, job->ties->marks, own, job->method);
    sw_unsort(job->ranks, ranks, job->order, begin, end, job->ranked);
}

static void leave_unranked(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job job = *(const row_job *)argument;
    /* Where that is the whole row, its order does not matter. */
    for (ptrdiff_t i = begin; i < end; i++)
        job.ranks[job.ranked ? job.order[job.ranked + i] : i] = NAN;
}

static void rank_by_sort(double *ranks, const sw_records *row, int64_t *order, rank_call *call) {
    const sw_rows rows = sw_as_row(row);
    sw_ties ties = {.tally.total = row->count};
    if (call->method == SW_ORDINAL) {
        sw_argsort_rows(order, &rows, row->count);
    } else if (sw_ties_init_by_sorting(&ties, row, order)) {
        call->lacks_memory = true;
        sw_ties_free(&ties);
        return;
    }
    row_job job = {ranks, order, count_ranked(call, rows.items, order), call->method, &ties};
    if (ties.tally.total == row->count) sw_parallel(row->team, job.ranked, rank_in_turn, &job);
    else if (job.ranked) sw_for_blocks_of_ties(&ties, rank_block, &job);
    sw_parallel(row->team, row->count - job.ranked, leave_unranked, &job);
    sw_ties_free(&ties);
}

typedef struct {
    const sw_groups *groups;
    sw_rank_method method;
} table_job;

static ptrdiff_t count_items(void *context, ptrdiff_t begin, ptrdiff_t end) {
    const table_job *job = context;
    ptrdiff_t items = 0;
    for (ptrdiff_t g = begin; g < end; g++) items += job->groups->counts[g];
    return items;
}

/* Each group's rank takes the place of its count. */
static void rank_groups(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t start,
                        ptrdiff_t items) {
    const table_job *job = context;
    int64_t *counts = job->groups->counts + begin, starts[SW_TIES_BLOCK + 1] = {start};
    double ranks[SW_TIES_BLOCK];
    for (ptrdiff_t g = 0; g < end - begin; g++) starts[g + 1] = start += counts[g];
    sw_groups_loops()->rank_groups(ranks, starts, end - begin, begin, &WEIGHTS[job->method]);
    memcpy(counts, ranks, (size_t)(end - begin) * sizeof *ranks);
}

static void look_up_ranks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const table_job *job = argument;
    const int64_t *ranks = job->groups->counts;
    int64_t *inverse = job->groups->inverse;
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = begin; i < end; i++) inverse[i] = ranks[inverse[i]];
}

/* The group of each item is kept where its rank will be. */
static bool rank_by_table(double *ranks, const sw_records *row, rank_call *call) {
    sw_groups groups = {.wants_counts = true, .inverse = (int64_t *)ranks};
    if (call->method == SW_ORDINAL || !sw_group_by_table(&groups, row)) return false;
    const ptrdiff_t last = groups.count - 1;
    const bool has_nan = is_nan(call, row->first_column.items, groups.firsts[last]);
    const double cost = NANOSECONDS_PER_GROUP * (double)groups.count, nan = NAN;
    table_job job = {&groups, call->method};
    sw_tally tally;
    if (has_nan) call->met_nan = true;
    if (sw_tally_init(&tally, groups.count, SW_TIES_BLOCK, cost, count_items, &job)) {
        call->lacks_memory = true;
    } else if (has_nan && !call->omits_nans) {
        sw_parallel(row->team, row->count, leave_unranked, &(row_job){.ranks = ranks});
    } else {
        sw_tally_finish(&tally, cost, rank_groups, &job);
        if (has_nan) memcpy(groups.counts + last, &nan, sizeof nan);
        sw_parallel(row->team, row->count, look_up_ranks, &job);
    }
    sw_tally_free(&tally);
    sw_groups_free(&groups);
    return true;
}

static void rank_batch(const sw_batch *batch, void *argument) {
    rank_call *call = argument;
    const sw_rows all = {batch->data[ITEMS], batch->rows, call->length, &call->order, 1, false};
    int64_t *order = (int64_t *)batch->scratch;
    for (ptrdiff_t r = 0; r < all.rows; r += call->together) {
        const sw_rows rows = sw_some_rows(&all, r, call->together);
        const sw_records row = {sw_dense_column(rows.items, rows.order), rows.count, 1,
                                batch->team};
        double *ranks = (double *)batch->data[RANKS] + r * rows.count;
        if (rows.count <= SW_TIES_BLOCK) rank_short_rows(ranks, &rows, order, call);
        else if (!rank_by_table(ranks, &row, call)) rank_by_sort(ranks, &row, order, call);
    }
}

sw_status sw_rank(const sw_array *ranks, const sw_array *items, int axis, sw_rank_method method,
                  bool omits_nans, int *met_nan) {
    const ptrdiff_t length = items->shape[axis];
    *met_nan = false;
    if (!length) return SW_OK;
    rank_call call = {sw_order_of(items->type, false, false),
                      length,
                      sw_max(1, SW_TIES_BLOCK / length),
                      method,
                      omits_nans,
                      .may_be_nan = sw_is_float(items->type) || items->type == SW_TIME};
    const double levels = sw_bit_length((uint64_t)length) + 2;
    const sw_status status = sw_for_batches(&(sw_batch_call){
        .operand = {{items, items->type, length, false}, {ranks, SW_F64, length, true}},
        .axis = axis,
        .scratch_bytes = sw_min(call.together * length, sw_items(items)) * 8,
        .least_shared = LEAST_SHARED_ITEMS,
        .nanoseconds_per_row = NANOSECONDS_PER_ITEM_AND_LEVEL * levels * (double)length,
        .kernel = rank_batch,
        .context = &call,
    });
    *met_nan = call.met_nan;
    return call.lacks_memory ? SW_NO_MEMORY : status;
}
