/* The array is seen as matrices whose rows run along the axis. A strip is some columns of a matrix,
 * or several whole matrices if they are small. Strips are independent, so threads take whole strips
 * if there are enough. Otherwise they share each strip in two passes. */
#include "scan_axis.h"

#include "copy.h"
#include "stridewise/layout/tiling.h"
#include "stridewise/move/move_loops.h"
#include "stridewise/move/streaming.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum { IN, OUT };

enum {
    /* A tile, which is what a loop gets at once, fits the first two levels of cache. */
    TILE_ITEMS = 4096,
    MOST_STRIP_COLS = TILE_ITEMS / SW_SCAN_ROW_GROUP,
    /* With shorter tiles, converting one overlaps with storing the last. */
    WANTED_TILE_ITEMS = 2048,
    /* A smaller tile takes less time than planning its way through the buffers does. */
    LEAST_TILE_ITEMS = 512,
    /* Narrower strips would read memory in pieces too short for it. */
    LEAST_STRIP_BYTES = 1024,
    /* Blocks are this large at least, so that adding up their totals on one thread is quick. */
    BLOCK_ITEMS = 8192,
    LEAST_BLOCK_ROWS = 256,
    /* Two passes take about this share of the time of one, in percent. If the input is strided,
     * most of a pass goes to collecting it. */
    TWO_PASS_PERCENT = 140,
    STRIDED_TWO_PASS_PERCENT = 200,
};

static const double NANOSECONDS_PER_BYTE = 0.05, NANOSECONDS_PER_ROW = 1;

typedef struct {
    const sw_array *array[2];
    const sw_scanner *scanner;
    sw_type entry_type, type;
    ptrdiff_t width;
    /* The plan's first axis has the columns, and its second the matrices. A tile of it is a
     * strip. */
    sw_tiling strips;
    ptrdiff_t length, pitch[2];
    ptrdiff_t tile_rows, block_rows, blocks;
    bool is_direct[2], stream;
    /* Each worker has a buffer for each operand, and two running totals. */
    char *scratch;
    ptrdiff_t buffer_bytes, total_bytes, worker_bytes;
    char *totals; /* for two passes, a running total after each block of each strip */
} scan_job;

/* The tile of an operand in its own memory. */
static void view_stored(sw_array *view, const scan_job *job, int operand, char *data,
                        const sw_scan_tile *tile) {
    const sw_axis *axes = job->strips.plan.axis;
    sw_view_like(view, job->array[operand], data);
    sw_append_axis(view, tile->matrices, axes[1].stride[operand]);
    sw_append_axis(view, tile->rows, job->pitch[operand]);
    sw_append_axis(view, tile->cols, axes[0].stride[operand]);
}

static void view_buffer(sw_array *view, char *buffer, sw_type type, const sw_scan_tile *tile) {
    sw_view_of(view, buffer, type);
    sw_append_axis(view, tile->matrices, tile->rows * tile->cols * view->width);
    sw_append_axis(view, tile->rows, tile->cols * view->width);
    sw_append_axis(view, tile->cols, view->width);
}

static sw_scan_operand place_operand(const scan_job *job, int operand, char *data, char *buffer,
                                     const sw_scan_tile *tile) {
    if (job->is_direct[operand])
        return (sw_scan_operand){data, job->pitch[operand],
                                 job->strips.plan.axis[1].stride[operand]};
    const ptrdiff_t pitch = tile->cols * job->width;
    return (sw_scan_operand){buffer, pitch, tile->rows * pitch};
}

/* Runs the loop on one tile, by way of buffers where it cannot use an operand as it is. */
static void run_tile(const scan_job *job, sw_scan_tile *tile, char *in, char *out, char *scratch) {
    char *buffers[] = {[IN] = scratch, [OUT] = scratch + job->buffer_bytes};
    sw_array stored, buffer;
    if (!job->is_direct[IN]) {
        view_stored(&stored, job, IN, in, tile);
        if (job->entry_type != job->type) {
            view_buffer(&buffer, buffers[OUT], job->entry_type, tile);
            sw_copy(&buffer, &stored);
            view_buffer(&stored, buffers[OUT], job->entry_type, tile);
        }
        view_buffer(&buffer, buffers[IN], job->type, tile);
        sw_copy(&buffer, &stored);
    }
    tile->src = place_operand(job, IN, in, buffers[IN], tile);
    if (out) tile->dst = place_operand(job, OUT, out, buffers[OUT], tile);
    job->scanner->run(tile);
    if (out && !job->is_direct[OUT]) {
        view_stored(&stored, job, OUT, out, tile);
        view_buffer(&buffer, buffers[OUT], job->type, tile);
        sw_copy(&stored, &buffer);
    }
}

static void run_block(const scan_job *job, const sw_tile *strip, ptrdiff_t block, bool writes,
                      const char *offset, char *total, char *scratch) {
    sw_scan_tile tile = {.matrices = strip->rows,
                         .cols = strip->run,
                         .is_along = job->strips.plan.axis[0].size == 1,
                         .total = job->length > job->tile_rows ? total : NULL,
                         .starts = true,
                         .offset = offset,
                         .stream = job->stream};
    const ptrdiff_t end = sw_min(job->length, (block + 1) * job->block_rows);
    for (ptrdiff_t row = block * job->block_rows; row < end; row += tile.rows) {
        tile.rows = sw_min(job->tile_rows, end - row);
        run_tile(job, &tile, strip->data[IN] + row * job->pitch[IN],
                 writes ? strip->data[OUT] + row * job->pitch[OUT] : NULL, scratch);
        tile.starts = false;
    }
}

static char *scratch_of(const scan_job *job, int worker) {
    return job->scratch + worker * job->worker_bytes;
}

static void run_strips(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const scan_job *job = argument;
    char *scratch = scratch_of(job, worker), *totals = scratch + 2 * job->buffer_bytes;
    sw_tile strip;
    sw_tile_seek(&strip, &job->strips, begin);
    for (;; sw_tile_next(&strip, &job->strips)) {
        const char *offset = NULL;
        for (ptrdiff_t block = 0; block < job->blocks; block++) {
            char *total = totals + block % 2 * job->total_bytes;
            run_block(job, &strip, block, true, offset, total, scratch);
            if (block + 1 < job->blocks) job->scanner->advance(total, offset, strip.run);
            offset = total;
        }
        if (++begin == end) break;
    }
    if (job->stream) sw_move_loops()->fence();
}

/* The running total of a strip before a block, or NULL at the start of the axis. */
static char *total_before(const scan_job *job, ptrdiff_t strip, ptrdiff_t block) {
    return block ? job->totals + (strip * job->blocks + block - 1) * job->total_bytes : NULL;
}

static void total_blocks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const scan_job *job = argument;
    for (ptrdiff_t unit = begin; unit < end; unit++) {
        /* The last block's total is of no use. */
        const ptrdiff_t number = unit / (job->blocks - 1), block = unit % (job->blocks - 1);
        sw_tile strip;
        sw_tile_seek(&strip, &job->strips, number);
        run_block(job, &strip, block, false, NULL, total_before(job, number, block + 1),
                  scratch_of(job, worker));
    }
}

static void turn_totals_into_offsets(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const scan_job *job = argument;
    for (ptrdiff_t number = begin; number < end; number++) {
        sw_tile strip;
        sw_tile_seek(&strip, &job->strips, number);
        for (ptrdiff_t block = 0; block + 1 < job->blocks; block++)
            job->scanner->advance(total_before(job, number, block + 1),
                                  total_before(job, number, block), strip.run);
    }
}

static void finish_blocks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const scan_job *job = argument;
    char *scratch = scratch_of(job, worker);
    for (ptrdiff_t unit = begin; unit < end; unit++) {
        const ptrdiff_t number = unit / job->blocks, block = unit % job->blocks;
        sw_tile strip;
        sw_tile_seek(&strip, &job->strips, number);
        run_block(job, &strip, block, true, total_before(job, number, block),
                  scratch + 2 * job->buffer_bytes, scratch);
    }
    if (job->stream) sw_move_loops()->fence();
}

static void share_strips(scan_job *job, int team) {
    const ptrdiff_t strips = job->strips.count, blocks = strips * job->blocks;
    sw_parallel(team, blocks - strips, total_blocks, job);
    sw_parallel(sw_team_for(NANOSECONDS_PER_BYTE * (double)(blocks * job->total_bytes)), strips,
                turn_totals_into_offsets, job);
    sw_parallel(team, blocks, finish_blocks, job);
}

/* Plans the other axes. If none lies inside the scanned one, there is a single column. */
static void plan_matrices(scan_job *job, int axis) {
    sw_array others[2];
    for (int o = IN; o <= OUT; o++) {
        const sw_array *array = job->array[o];
        job->pitch[o] = array->strides[axis];
        sw_view_row_starts(&others[o], array, axis, axis + 1);
    }
    sw_plan *plan = &job->strips.plan;
    sw_plan_init(plan, (const sw_array *[]){&others[IN], &others[OUT]}, 2);
    const ptrdiff_t *across = plan->axis[0].stride;
    const int leader = across[IN] && job->pitch[IN] ? IN : OUT;
    if (sw_abs(across[leader]) >= sw_abs(job->pitch[leader]))
        sw_plan_move_axis(plan, plan->rank, 0);
    if (plan->rank == 1) sw_plan_move_axis(plan, 1, 1);
    /* A tile holds matrices along one axis only, so small ones need a long axis. */
    for (int a = 2; a < plan->rank; a++)
        if (plan->axis[0].size * plan->axis[1].size * job->length < LEAST_TILE_ITEMS &&
            plan->axis[a].size > plan->axis[1].size)
            sw_plan_move_axis(plan, a, 1);
}

static void cut_strips(scan_job *job, int team) {
    const sw_plan *plan = &job->strips.plan;
    const ptrdiff_t cols = plan->axis[0].size, matrices = plan->items / cols;
    /* Strips are narrowed until the threads get equal numbers of them. */
    ptrdiff_t parts = sw_ceil_div(cols, MOST_STRIP_COLS);
    if (matrices < team) {
        const ptrdiff_t even = sw_round_up(parts, sw_ceil_div(team, matrices));
        if (cols * job->width / even >= LEAST_STRIP_BYTES) parts = even;
    }
    const ptrdiff_t run = sw_min(cols, sw_round_up(sw_ceil_div(cols, parts), SW_LINE_BYTES));
    const ptrdiff_t group = cols == 1 ? SW_SCAN_ITEM_GROUP : SW_SCAN_ROW_GROUP;
    job->block_rows = sw_round_up(sw_max(LEAST_BLOCK_ROWS, BLOCK_ITEMS / cols), SW_SCAN_ITEM_GROUP);
    job->blocks = sw_ceil_div(job->length, job->block_rows);
    job->tile_rows = sw_clamp(WANTED_TILE_ITEMS / run / group * group, group, job->block_rows);
    const bool is_one_tile = job->length <= job->tile_rows;
    sw_tiling_cut(&job->strips, 1, run, is_one_tile ? TILE_ITEMS / (run * job->length) : 1);
}

static bool has_dense_rows(const scan_job *job, int operand) {
    const sw_axis *cols = &job->strips.plan.axis[0];
    const ptrdiff_t stride = cols->size > 1 ? cols->stride[operand] : job->pitch[operand];
    return stride == job->array[operand]->width;
}

static bool is_direct(const scan_job *job, int operand) {
    const sw_array *array = job->array[operand];
    const bool is_same = array->type == job->type || (array->type == SW_U64 && job->type == SW_I64);
    return is_same && !array->swapped && has_dense_rows(job, operand);
}

static bool can_stream(const scan_job *job) {
    const sw_plan *plan = &job->strips.plan;
    uintptr_t starts = (uintptr_t)plan->data[OUT];
    if (plan->axis[0].size > 1) starts |= (uintptr_t)job->pitch[OUT];
    for (int a = 1; a < plan->rank; a++) starts |= (uintptr_t)plan->axis[a].stride[OUT];
    return job->is_direct[OUT] && starts % SW_LINE_BYTES == 0 &&
           sw_should_stream(job->array[OUT], &job->array[IN], 1, plan->items * job->length);
}

sw_status sw_scan_axis(const sw_array *out, const sw_array *in, int axis, sw_type entry_type,
                       sw_type type, const sw_scanner *scanner) {
    const ptrdiff_t items = sw_items(in);
    if (!items) return SW_OK;
    scan_job job;
    job.array[IN] = in;
    job.array[OUT] = out;
    job.scanner = scanner;
    job.entry_type = entry_type == in->type ? type : entry_type;
    job.type = type;
    job.width = sw_width(type);
    job.length = in->shape[axis];
    plan_matrices(&job, axis);
    const ptrdiff_t cols = job.strips.plan.axis[0].size;
    const int team =
        sw_team_for(NANOSECONDS_PER_BYTE * (double)items * (double)job.width +
                    NANOSECONDS_PER_ROW * (double)(items / (cols > 1 ? cols : job.length)));
    cut_strips(&job, team);
    job.is_direct[IN] = job.entry_type == type && is_direct(&job, IN);
    job.is_direct[OUT] = is_direct(&job, OUT);
    job.stream = can_stream(&job);

    const ptrdiff_t strips = job.strips.count, run = job.strips.run;
    /* In the time that whole strips take, the team could have done this many. */
    const ptrdiff_t capacity = sw_round_up(strips, team);
    const bool shares =
        job.blocks > 1 &&
        capacity * 100 >
            strips * (has_dense_rows(&job, IN) ? TWO_PASS_PERCENT : STRIDED_TWO_PASS_PERCENT);
    const bool has_buffers = !job.is_direct[IN] || !job.is_direct[OUT];
    job.buffer_bytes =
        has_buffers ? sw_round_up(sw_min(items, TILE_ITEMS) * job.width, SW_LINE_BYTES) : 0;
    job.total_bytes = sw_round_up(2 * run * job.width, SW_LINE_BYTES);
    job.worker_bytes = 2 * (job.buffer_bytes + job.total_bytes);
    const ptrdiff_t totals = shares ? strips * job.blocks : 0;
    job.scratch = sw_allocate((size_t)(team * job.worker_bytes + totals * job.total_bytes));
    if (!job.scratch) return SW_NO_MEMORY;
    job.totals = scratch_of(&job, team);
    if (shares) share_strips(&job, team);
    else sw_parallel(team, strips, run_strips, &job);
    sw_free(job.scratch);
    return SW_OK;
}
