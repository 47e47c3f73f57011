/* The tiles that share their outputs form a group, which one thread sums. Where groups are few,
 * each is cut into segments whose sums are added in a second pass. */
#include "reduce.h"

#include "layout.h"
#include "loops.h"
#include "stridewise/exec/copy.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* Enough units of work for any team, since their number must not depend on it. */
    WANTED_UNITS = 128,
    /* A smaller segment does not repay a thread, nor a shallower one the second pass. */
    LEAST_SEGMENT_ITEMS = 32 << 10,
    LEAST_SEGMENT_DEPTH = 64,
    /* So many long rows side by side make the jump from one tile to the next negligible. */
    LEAST_DIRECT_ROWS = 8,
    /* Fewer units than this for each thread would leave some without work. */
    LEAST_WIDE_UNITS = 3,
};

static const double SUM_NANOSECONDS_PER_BYTE = 0.012;

/* The plan is ordered by what is summed, so that comes first. */
enum { TERMS, SUMS };
static const int in_plan[SW_MAX_OPERANDS] = {
    [SW_GRAD] = TERMS, [SW_OUT] = SUMS, [SW_X] = 2, [SW_Y] = 3, [SW_SECOND_OUT] = 4};

typedef struct {
    const sw_map_call *call;
    sw_tiling tiling;
    sw_sum_mode mode;
    const sw_sum_loops *of_items, *of_sums;
    ptrdiff_t width, item_width;
    ptrdiff_t group_tiles, segments, segment_bytes;
    ptrdiff_t outputs, folds; /* a folded group has `folds` sums for each of its `outputs` */
    bool stream;
    int largest_input; /* x or y if it has grad's size */
    sw_stage stage[SW_MAX_OPERANDS];
} reduce_job;

typedef struct {
    sw_stage_buffer buffer[SW_SECOND_OUT], sums;
    _Alignas(SW_LINE_BYTES) char errors[SW_STAGE_BYTES];
} workspace;

/* Returns the items to be summed, and writes the second output on the way. */
static sw_terms read_terms(const reduce_job *job, workspace *space, const sw_tile *tile) {
    const sw_map_call *call = job->call;
    sw_blocks blocks;
    blocks.rows = tile->rows;
    blocks.cols = tile->cols;
    for (int o = SW_X; o <= SW_GRAD; o++)
        if (call->array[o])
            sw_stage_read(&blocks.block[o], &job->stage[o], &space->buffer[o],
                          tile->data[in_plan[o]], tile);
    /* Each loop prefetches for the other, so that memory is never idle. */
    blocks.ahead = job->largest_input;
    blocks.ahead_bytes = job->largest_input == SW_GRAD ? SW_PREFETCH_BYTES : 0;
    if (call->second_loop)
        sw_map_output(call->second_loop, &blocks, &job->stage[SW_SECOND_OUT],
                      &space->buffer[SW_OUT], tile->data[in_plan[SW_SECOND_OUT]], tile,
                      job->stream);
    if (!call->loop) return (sw_terms){blocks.block[SW_GRAD].data, blocks.block[SW_GRAD].pitch};
    blocks.block[SW_OUT] = (sw_block){space->buffer[SW_OUT].items, tile->cols * job->width, false};
    blocks.stream = false;
    blocks.ahead = SW_GRAD;
    blocks.ahead_bytes = 2 * SW_PREFETCH_BYTES;
    call->loop(&blocks);
    return (sw_terms){blocks.block[SW_OUT].data, blocks.block[SW_OUT].pitch};
}

static void add_folded(const reduce_job *job, workspace *space, const sw_sum_loops *loops,
                       char *items, ptrdiff_t count, ptrdiff_t width) {
    const ptrdiff_t cols = job->outputs * job->folds, rows = count / cols;
    sw_terms block = {items, cols * width};
    if (rows) loops->columns(space->sums.items, space->errors, block, rows, cols, false);
    block.data += rows * block.pitch;
    loops->columns(space->sums.items, space->errors, block, 1, count - rows * cols, false);
}

static void add_tile(const reduce_job *job, workspace *space, const sw_tile *tile, char *sums,
                     bool first, bool only) {
    sw_terms terms = read_terms(job, space, tile);
    char *errors = only ? NULL : space->errors;
    if (job->mode == SW_DOWN_COLUMNS) {
        job->of_items->columns(sums, errors, terms, tile->rows, tile->cols, first);
    } else if (job->mode == SW_FOLDED) {
        add_folded(job, space, job->of_items, terms.data, tile->cols, job->item_width);
    } else if (only && !job->folds) {
        job->of_items->rows(sums, terms, tile->rows, tile->cols);
    } else {
        _Alignas(SW_LINE_BYTES) char row_sums[SW_STAGE_BYTES / 2];
        job->of_items->rows(row_sums, terms, tile->rows, tile->cols);
        if (job->folds) add_folded(job, space, job->of_sums, row_sums, tile->rows, job->width);
        else
            job->of_sums->columns(sums, errors, (sw_terms){.data = row_sums}, 1, tile->rows, first);
    }
}

static ptrdiff_t first_tile(const reduce_job *job, ptrdiff_t unit) {
    if (job->segments == 1) return unit * job->group_tiles;
    return unit / job->segments * job->group_tiles +
           sw_part_start(job->group_tiles, job->segments, unit % job->segments);
}

static void sum_units(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const reduce_job *job = argument;
    const sw_stage *stage = &job->stage[SW_OUT];
    workspace space;
    for (int o = SW_X; o <= SW_GRAD; o++) space.buffer[o].source = NULL;
    sw_tile tile;
    sw_tile_seek(&tile, &job->tiling, first_tile(job, begin));
    for (ptrdiff_t unit = begin; unit < end; unit++) {
        if (unit > begin) sw_tile_next(&tile, &job->tiling);
        const ptrdiff_t tiles = first_tile(job, unit + 1) - first_tile(job, unit);
        char *out =
            tile.data[SUMS] + (job->segments > 1 ? unit % job->segments * job->segment_bytes : 0);
        char *sums =
            sw_stage_target(stage, job->folds ? &space.buffer[SW_OUT] : &space.sums, out).data;
        if (job->folds) {
            memset(space.sums.items, 0, (size_t)(job->outputs * job->folds * job->width));
            memset(space.errors, 0, (size_t)(job->outputs * job->folds * job->width));
        }
        for (ptrdiff_t t = 0; t < tiles; t++) {
            if (t) sw_tile_next(&tile, &job->tiling);
            add_tile(job, &space, &tile, sums, t == 0, tiles == 1);
        }
        if (job->folds) {
            sw_terms folded = {space.sums.items, job->outputs * job->width};
            job->of_sums->columns(sums, NULL, folded, job->folds, job->outputs, true);
        }
        if (!stage->direct) sw_stage_write(stage, sums, out, &tile);
    }
    if (job->stream) sw_move_loops()->fence();
}

static sw_stage_role role_of(const sw_map_call *call, int operand) {
    if (operand == SW_OUT || operand == SW_SECOND_OUT) return SW_STAGE_OUT;
    return operand == SW_GRAD && !call->loop ? SW_STAGE_DENSE_IN : SW_STAGE_IN;
}

/* Outputs are summed apart, so a tile may hold more of them without changing any result. That makes
 * longer stretches of memory, but only a tile that needs no buffer has the room. */
typedef struct {
    ptrdiff_t run, rows, outputs;
} wide_tile;

static wide_tile widest_tile(const reduce_job *job, ptrdiff_t capacity) {
    const sw_tiling *tiling = &job->tiling;
    const sw_axis *run_axis = &tiling->plan.axis[tiling->col_axes - 1], *row_axis = run_axis + 1;
    wide_tile wide = {tiling->run, tiling->rows, job->outputs};
    if (job->mode == SW_DOWN_COLUMNS) {
        wide.run = sw_min(capacity / tiling->cell, run_axis->size);
        wide.outputs = tiling->cell * wide.run;
    } else if (job->mode == SW_ALONG_ROWS && row_axis->stride[SUMS]) {
        if (wide.run == run_axis->size)
            wide.rows = sw_clamp(LEAST_DIRECT_ROWS, wide.rows, row_axis->size);
        wide.outputs = wide.rows;
    }
    return wide;
}

/* Segments do change the result, so they are counted as if every tile were wide. */
static void cut_segments(reduce_job *job, ptrdiff_t capacity) {
    const sw_map_call *call = job->call;
    sw_tiling *tiling = &job->tiling;
    const wide_tile wide = widest_tile(job, capacity);
    const ptrdiff_t items = tiling->plan.items, kept = sw_items(call->array[SW_OUT]);
    const ptrdiff_t groups = sw_ceil_div(kept, wide.outputs);
    const ptrdiff_t most =
        sw_min(items / groups / LEAST_SEGMENT_ITEMS, items / kept / LEAST_SEGMENT_DEPTH);
    job->segments = sw_clamp(sw_min(WANTED_UNITS / groups, most), 1, job->group_tiles);
    if (groups * job->segments >= LEAST_WIDE_UNITS * sw_get_threads() && !call->loop &&
        !call->second_loop &&
        sw_stage_is_direct(tiling, TERMS, call->array[SW_GRAD], call->in_type, SW_STAGE_DENSE_IN)) {
        sw_tiling_cut(tiling, tiling->col_axes, wide.run, wide.rows);
        sw_tiling_group_by(tiling, SUMS);
    }
}

static void cut(reduce_job *job) {
    const sw_map_call *call = job->call;
    sw_tiling *tiling = &job->tiling;
    const sw_axis *axis = tiling->plan.axis;
    ptrdiff_t capacity = SW_STAGE_BYTES;
    for (int o = 0; o < call->operands; o++)
        if (call->array[o])
            capacity = sw_min(capacity, sw_stage_capacity(call->array[o]->type, call->out_type));
    job->mode = sw_cut_sum(tiling, job->width, capacity);
    job->group_tiles = sw_tiling_group_by(tiling, SUMS);

    job->outputs = 1;
    for (int a = 0; job->mode == SW_FOLDED && axis[a].stride[SUMS]; a++)
        job->outputs *= axis[a].size;
    const bool sums_rows =
        job->mode == SW_ALONG_ROWS && tiling->rows > 1 && !axis[tiling->col_axes].stride[SUMS];
    const ptrdiff_t lanes = SW_SUM_LANE_BYTES / job->width,
                    shared = sw_min(lanes, job->outputs & -job->outputs);
    job->folds = job->mode == SW_FOLDED || sums_rows ? lanes / shared : 0;

    job->segments = 1;
    if (tiling->plan.items >= 2 * LEAST_SEGMENT_ITEMS) cut_segments(job, capacity);
}

static void run(reduce_job *job, const sw_array *sums) {
    const sw_map_call *call = job->call;
    const ptrdiff_t items = job->tiling.plan.items;
    job->largest_input = SW_GRAD;
    double nanoseconds =
        (SUM_NANOSECONDS_PER_BYTE + call->nanoseconds_per_byte) * (double)job->width;
    for (int o = 0; o < call->operands; o++) {
        if (!call->array[o]) continue;
        sw_stage_role role = role_of(call, o);
        sw_stage_init(&job->stage[o], &job->tiling, in_plan[o], o == SW_OUT ? sums : call->array[o],
                      role == SW_STAGE_OUT ? call->out_type : call->in_type, role);
        if ((o == SW_X || o == SW_Y) && sw_items(call->array[o]) == items) job->largest_input = o;
        if (o != SW_OUT) nanoseconds += sw_stage_nanoseconds(&job->stage[o]);
    }
    job->stream = call->second_loop &&
                  sw_should_stream(call->array[SW_SECOND_OUT], call->array, SW_SECOND_OUT, items);
    sw_parallel(sw_team_for(nanoseconds * (double)items),
                job->tiling.count / job->group_tiles * job->segments, sum_units, job);
}

/* Points the plan's output at dense partial sums, and describes the pass that adds them up. */
static void divert(reduce_job *job, sw_array *out, sw_array *partial) {
    sw_plan *plan = &job->tiling.plan;
    sw_view_like(out, job->call->array[SW_OUT], plan->data[SUMS]);
    plan->data[SUMS] = partial->data;
    ptrdiff_t stride = job->width;
    for (sw_axis *axis = plan->axis; axis < plan->axis + plan->rank; axis++) {
        if (!axis->stride[SUMS]) continue;
        sw_append_axis(out, axis->size, axis->stride[SUMS]);
        sw_append_axis(partial, axis->size, axis->stride[SUMS] = stride);
        stride *= axis->size;
    }
    sw_append_axis(out, 1, 0);
    sw_append_axis(partial, job->segments, stride);
}

/* The commonest small sum is one short row, which needs no tiles. */
static bool sum_one_row(const reduce_job *job) {
    const sw_map_call *call = job->call;
    const sw_plan *plan = &job->tiling.plan;
    const sw_array *in = call->array[SW_GRAD], *out = call->array[SW_OUT];
    bool is_row = plan->rank == 1 && !plan->axis[0].stride[SUMS] &&
                  (plan->axis[0].stride[TERMS] == in->width || plan->items == 1);
    if (!is_row || plan->items * job->width > SW_MOST_ROW_BYTES || plan->operands > 2 ||
        in->type != call->in_type || out->type != call->out_type || in->swapped || out->swapped)
        return false;
    job->of_items->rows(plan->data[SUMS], (sw_terms){.data = plan->data[TERMS]}, 1, plan->items);
    return true;
}

/* Leaves `partial->data` NULL unless a second pass is due. */
SW_NOINLINE sw_status first_pass(const sw_map_call *call, sw_array *out, sw_array *partial) {
    reduce_job job;
    const sw_array *operands[SW_MAX_OPERANDS];
    for (int o = 0; o < SW_MAX_OPERANDS; o++) operands[in_plan[o]] = call->array[o];
    sw_plan_init(&job.tiling.plan, operands, call->loop || call->second_loop ? SW_MAX_OPERANDS : 2);
    job.call = call;
    job.width = sw_width(call->out_type);
    job.item_width = sw_width(call->in_type);
    job.of_sums = sw_reduce_loops()->of_type[call->out_type];
    job.of_items = sw_reduce_loops()->of_type[call->in_type];
    if (sum_one_row(&job)) return SW_OK;
    cut(&job);
    if (job.segments > 1) {
        job.segment_bytes = sw_items(call->array[SW_OUT]) * job.width;
        partial->data = sw_allocate((size_t)(job.segments * job.segment_bytes));
        if (!partial->data) return SW_NO_MEMORY;
        divert(&job, out, partial);
    }
    run(&job, partial->data ? partial : call->array[SW_OUT]);
    return SW_OK;
}

sw_status sw_reduce(const sw_map_call *call) {
    sw_array out, partial;
    if (!sw_items(call->array[SW_GRAD])) {
        sw_clear(call->array[SW_OUT]);
        return SW_OK;
    }
    sw_view_of(&partial, NULL, call->out_type);
    sw_status status = first_pass(call, &out, &partial);
    if (!partial.data) return status;
    status = sw_sum(&out, &partial, call->out_type);
    sw_free(partial.data);
    return status;
}

sw_status sw_sum(const sw_array *out, const sw_array *in, sw_type type) {
    type = sw_sum_type(type);
    bool loads_halves = type == SW_F32 && sw_is_half(in->type);
    return sw_reduce(&(sw_map_call){.operands = SW_GRAD + 1,
                                    .array = {[SW_OUT] = out, [SW_GRAD] = in},
                                    .out_type = type,
                                    .in_type = loads_halves ? in->type : type});
}
