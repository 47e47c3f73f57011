/* A partition that is the same on every run. A quickselect leaves items wherever the width of its
 * vectors and the number of its threads happen to put them, so it only serves to find the keys at
 * the given ranks, the pivots. They divide the items into classes: below the first pivot, equal to
 * it, between it and the next, and so on. One pass marks the classes in bitmaps and counts them. A
 * second moves each class to its place, in the order of the input. */
#include <limits.h>

#include "select.h"
#include "selection.h"
#include "stridewise/exec/rows.h"
#include "stridewise/ops/sort/sort.h"
#include "stridewise/runtime/team.h"

enum {
    /* A sort is a partition too, and the quicker one for shorter rows or for more pivots. These two
     * change the result, so they must not depend on the instruction set. */
    LEAST_SELECTED_ITEMS = 257,
    MOST_PIVOTS = 8,
    /* Each pivot has a limit just below it and one at it. */
    MOST_LIMITS = 2 * MOST_PIVOTS,
    /* The items of a block stay in the nearest cache while each class in turn goes over them. */
    BLOCK_ITEMS = 512,
    BLOCK_WORDS = BLOCK_ITEMS / SW_BITMAP_WORD,
    /* A team cuts a row into this many parts for each thread, so that a late thread can do
     * fewer. */
    PARTS_PER_THREAD = 4,
    /* A shorter row is done before a team could share it out. */
    LEAST_SHARED_ITEMS = 1 << 15,
};

typedef struct {
    sw_coding coding;
    sw_ranks kth;
    ptrdiff_t length, selection_bytes, bitmap_bytes, most_parts;
    bool gives_indices;
    atomic_bool lacks_memory;
} partition_call;

/* For each class, a number of items or a place in the row. */
typedef struct {
    ptrdiff_t of[MOST_LIMITS + 1];
} class_counts;

/* Class c holds the keys above limit c - 1, up to and including limit c. */
typedef struct {
    const partition_call *call;
    const char *items;
    char *result;
    int limits;
    int64_t limit[MOST_LIMITS];
    ptrdiff_t parts;
    uint64_t *above;      /* for each block, and in it for each limit, a bitmap */
    class_counts *places; /* where each part's items go, and one more entry for the ends */
} row_job;

static ptrdiff_t first_block(const row_job *job, ptrdiff_t part) {
    return sw_part_start(sw_ceil_div(job->call->length, BLOCK_ITEMS), job->parts, part);
}

static ptrdiff_t block_items(const row_job *job, ptrdiff_t block) {
    return sw_min(BLOCK_ITEMS, job->call->length - block * BLOCK_ITEMS);
}

static const char *block_at(const row_job *job, ptrdiff_t block) {
    return job->items + block * BLOCK_ITEMS * job->call->coding.item_width;
}

static uint64_t *bitmap_of(const row_job *job, ptrdiff_t block, int limit) {
    return job->above + (block * job->limits + limit) * BLOCK_WORDS;
}

static void mark_parts(void *argument, ptrdiff_t part, ptrdiff_t end, int worker) {
    const row_job *job = argument;
    const sw_coding *coding = &job->call->coding;
    const sw_key_loops *loops = sw_key_loops_for(coding);
    _Alignas(SW_LINE_BYTES) int64_t keys[BLOCK_ITEMS];
    for (; part < end; part++) {
        class_counts sizes = {{0}};
        for (ptrdiff_t b = first_block(job, part), last = first_block(job, part + 1); b < last;
             b++) {
            const ptrdiff_t count = block_items(job, b);
            loops->encode(keys, block_at(job, b), count, coding);
            sizes.of[0] += count;
            for (int i = 0; i < job->limits; i++) {
                if (count < BLOCK_ITEMS) memset(bitmap_of(job, b, i), 0, BLOCK_ITEMS / CHAR_BIT);
                const ptrdiff_t above =
                    loops->mark_above(bitmap_of(job, b, i), keys, count, job->limit[i]);
                sizes.of[i] -= above;
                sizes.of[i + 1] += above;
            }
        }
        job->places[part] = sizes;
    }
}

static void turn_counts_into_places(const row_job *job) {
    ptrdiff_t place = 0;
    for (int c = 0; c <= job->limits; c++) {
        for (ptrdiff_t part = 0; part < job->parts; part++) {
            const ptrdiff_t size = job->places[part].of[c];
            job->places[part].of[c] = place;
            place += size;
        }
        job->places[job->parts].of[c] = place;
    }
}

/* The bitmaps alone decide what goes where, so the counts hold even if the items have changed. */
static void move_block(const row_job *job, ptrdiff_t block, sw_room *rooms) {
    static const uint64_t none[BLOCK_WORDS];
    const ptrdiff_t count = block_items(job, block);
    uint64_t present[BLOCK_WORDS], chosen[BLOCK_WORDS];
    memset(present, 0xff, sizeof present);
    if (count % SW_BITMAP_WORD) present[count / SW_BITMAP_WORD] >>= -count & (SW_BITMAP_WORD - 1);
    for (int c = 0; c <= job->limits; c++) {
        const uint64_t *reaches = c ? bitmap_of(job, block, c - 1) : present;
        const uint64_t *exceeds = c < job->limits ? bitmap_of(job, block, c) : none;
        uint64_t any = 0;
        for (int w = 0; w < BLOCK_WORDS; w++) any |= chosen[w] = reaches[w] & ~exceeds[w];
        if (!any) continue;
        if (job->call->gives_indices)
            sw_select_loops()->append_indices(&rooms[c], chosen, block * BLOCK_ITEMS, count);
        else
            sw_select_loops()->append_items(&rooms[c], chosen, block_at(job, block), count,
                                            job->call->coding.item_width);
    }
}

static ptrdiff_t result_width(const partition_call *call) {
    return call->gives_indices ? (ptrdiff_t)sizeof(int64_t) : call->coding.item_width;
}

static void move_parts(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const row_job *job = argument;
    const ptrdiff_t width = result_width(job->call);
    sw_room rooms[MOST_LIMITS + 1];
    for (int c = 0; c <= job->limits; c++)
        rooms[c] = (sw_room){job->result + job->places[begin].of[c] * width,
                             job->result + job->places[end].of[c] * width};
    for (ptrdiff_t b = first_block(job, begin), last = first_block(job, end); b < last; b++)
        move_block(job, b, rooms);
}

static void add_limit(row_job *job, int64_t limit) {
    if (!job->limits || limit > job->limit[job->limits - 1]) job->limit[job->limits++] = limit;
}

static sw_status find_limits(row_job *job, sw_selection *row) {
    const sw_ranks kth = job->call->kth;
    sw_status status = sw_read_row(row, kth, false);
    if (status == SW_OK) status = sw_place_ranks(row, kth);
    job->limits = 0;
    for (ptrdiff_t i = 0; status == SW_OK && i < kth.count; i++) {
        const int64_t pivot = sw_key_at_rank(row, kth.rank[i]);
        if (pivot > ~sw_greatest_key(row->coding)) add_limit(job, pivot - 1);
        add_limit(job, pivot);
    }
    sw_end_selection(row);
    return status;
}

static void partition_batch(const sw_batch *batch, void *context) {
    partition_call *call = context;
    sw_selection row;
    sw_selection_init(&row, batch, call->length, &call->coding, call->selection_bytes);
    row_job job;
    job.call = call;
    job.parts = batch->team > 1 ? sw_min(batch->team * PARTS_PER_THREAD, call->most_parts) : 1;
    job.above = (uint64_t *)(batch->scratch + call->selection_bytes);
    job.places = (class_counts *)((char *)job.above + call->bitmap_bytes);
    for (ptrdiff_t r = 0; r < batch->rows; r++) {
        job.items = row.items = batch->data[0] + r * call->length * call->coding.item_width;
        job.result = batch->data[1] + r * call->length * result_width(call);
        if (find_limits(&job, &row) != SW_OK) {
            call->lacks_memory = true;
            return;
        }
        sw_parallel(batch->team, job.parts, mark_parts, &job);
        turn_counts_into_places(&job);
        sw_parallel(batch->team, job.parts, move_parts, &job);
    }
}

sw_status sw_partition_rows(const sw_array *values, const sw_array *indices, const sw_array *items,
                            int axis, const ptrdiff_t *kth, ptrdiff_t kth_count, bool descending) {
    const ptrdiff_t length = items->shape[axis], blocks = sw_ceil_div(length, BLOCK_ITEMS);
    const bool is_broadcast = values && !items->strides[axis];
    if (length < LEAST_SELECTED_ITEMS || kth_count > MOST_PIVOTS || !kth_count || is_broadcast)
        return sw_sort(values, indices, items, axis, descending, false);
    partition_call call = {
        .coding = sw_coding_of(items->type, descending),
        .kth = {kth, kth_count},
        .length = length,
        .bitmap_bytes = blocks * 2 * kth_count * BLOCK_WORDS * (ptrdiff_t)sizeof(uint64_t),
        .most_parts = sw_min(blocks, SW_MAX_THREADS * PARTS_PER_THREAD),
        .gives_indices = indices,
    };
    call.selection_bytes =
        sw_round_up(sw_selection_bytes(length, kth_count, &call.coding), SW_LINE_BYTES);
    const sw_array *result = indices ? indices : values;
    /* Marking and moving take about twice as long as selecting. */
    const double passes = 3 * sw_bit_length((uint64_t)kth_count);
    const sw_status status = sw_for_batches(&(sw_batch_call){
        .operand = {{items, items->type, length, false}, {result, result->type, length, true}},
        .axis = axis,
        .scratch_bytes = call.selection_bytes + call.bitmap_bytes +
                         (call.most_parts + 1) * (ptrdiff_t)sizeof(class_counts),
        .least_shared = LEAST_SHARED_ITEMS,
        .nanoseconds_per_row = passes * sw_selection_nanoseconds(length, &call.coding),
        .kernel = partition_batch,
        .context = &call,
    });
    return call.lacks_memory ? SW_NO_MEMORY : status;
}
