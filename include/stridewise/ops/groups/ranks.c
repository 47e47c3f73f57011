/* Ranks. The places of a row are sorted and their groups marked. Each group's rank follows from
 * where it starts and ends, and is scattered back to its items. */
#include <math.h>
#include <stdatomic.h>

#include "loops.h"
#include "stridewise/runtime/team.h"
#include "tables.h"

enum { ITEMS, RANKS };

/* A shorter row loses as much by crossing between the caches of two cores as it gains by them. */
enum { LEAST_SHARED_ITEMS = 1 << 15 };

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

static bool is_nan(const rank_call *call, const char *items, int64_t index) {
    if (!call->may_be_nan) return false;
    int64_t key;
    sw_words(8)->encode(&key, items + index * call->order.width, 1, &call->order);
    return key == (call->order.is_float ? call->order.nan_key : INT64_MAX);
}

/* How many places of a row get a rank. NaN come last. */
static ptrdiff_t count_ranked(rank_call *call, const char *items, const int64_t *order) {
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

typedef struct {
    double *ranks;
    const int64_t *order;
    const uint8_t *marks;
    ptrdiff_t ranked;
    sw_rank_method method;
    const sw_ties *ties; /* NULL if the row is a single block */
} row_job;

/* Ranks places that tie with no other. */
static void rank_in_turn(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job *job = argument;
    for (int count; (count = (int)sw_min(SW_TIES_BLOCK, end - begin)); begin += count) {
        double ranks[SW_TIES_BLOCK];
        for (int i = 0; i < count; i++) ranks[i] = (double)(begin + 1) + i;
        sw_unsort(job->ranks, ranks, job->order, begin, begin + count, job->ranked);
    }
}

static void rank_block(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                       ptrdiff_t count) {
    const row_job job = *(const row_job *)context;
    /* Group 0 is the one that reaches into the block from before it. */
    int64_t starts[1 + SW_TIES_BLOCK + SW_LIST_SLACK];
    double rank_of_group[1 + SW_TIES_BLOCK], ranks[SW_TIES_BLOCK];
    count = sw_groups_loops()->list_marks(starts + 1, job.marks, begin, end);
    starts[0] = before ? sw_group_start(job.ties, before - 1) : 0;
    starts[count + 1] = job.ties ? sw_group_start(job.ties, before + count) : end;
    sw_groups_loops()->rank_groups(rank_of_group, starts, count + 1, before - 1,
                                   &WEIGHTS[job.method]);
    SW_UNROLL_BY(8)
    for (ptrdiff_t i = 0, group = 0; i < end - begin; i++)
        ranks[i] = rank_of_group[group += job.marks[begin + i]];
    sw_unsort(job.ranks, ranks, job.order, begin, end, job.ranked);
}

static void leave_unranked(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job job = *(const row_job *)argument;
    /* Where that is the whole row, its order does not matter. */
    for (ptrdiff_t i = begin; i < end; i++)
        job.ranks[job.ranked ? job.order[job.ranked + i] : i] = NAN;
}

/* Rows of a block or less. They are marked as if they were one, so that vectors are full. */
static void rank_short_rows(double *ranks, const sw_rows *rows, int64_t *order, rank_call *call) {
    const ptrdiff_t length = rows->count, items = rows->rows * length;
    uint8_t marks[SW_TIES_BLOCK];
    if (length > 1) sw_argsort_rows(order, rows, length);
    else memset(order, 0, (size_t)items * sizeof *order);
    for (ptrdiff_t start = length; start < items; start += length)
        for (ptrdiff_t i = start; i < start + length; i++) order[i] += start;
    const sw_records records = {sw_dense_column(rows->items, rows->order), items, 1, 1};
    const bool has_ties =
        call->method != SW_ORDINAL && sw_mark_groups(marks, &records, order, 0, items) < items;
    for (ptrdiff_t start = 0; start < items; start += length) {
        row_job job = {ranks,         order + start,
                       marks + start, count_ranked(call, rows->items, order + start),
                       call->method,  NULL};
        marks[start] = 1;
        if (has_ties) rank_block(&job, 0, job.ranked, 0, 0);
        else rank_in_turn(&job, 0, job.ranked, 0);
        for (ptrdiff_t i = job.ranked; i < length; i++) ranks[job.order[i]] = NAN;
    }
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
    row_job job = {ranks,        order, ties.marks, count_ranked(call, rows.items, order),
                   call->method, &ties};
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
