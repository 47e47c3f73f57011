/* reduce_cut.h explains groups, segments and the modes. */
#include "reduce.h"

#include "copy.h"
#include "reduce_cut.h"
#include "staged.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* The operands from here on are read or written tile by tile, as in a map. */
    FIRST_MAPPED = SW_RESULTS + 1,
    /* Positions in a plain reduction. The numbers are imaginary; see sw_order_reduced_axes. */
    ITEMS = 1,
    NUMBERS = 2,
    /* So few strided items are gathered one by one sooner than a shuffle could be planned. */
    MOST_GATHERED_ITEMS = 1024,
    /* A call with fewer items is over before wider tiles could gain what cutting them costs. */
    LEAST_WIDENED_ITEMS = 32 << 10,
    /* A row this long makes the work around it negligible, and is still too short for threads. */
    LONG_ROW_BYTES = 128 << 10,
    /* The second pass gives a thread so many results at a time: whole cache lines of each field. */
    RESULTS_PER_CLAIM = 256,
};

/* What the segments leave for the second pass. Results are counted in the order of the plan. */
typedef struct {
    sw_states states;  /* a row of `cut.results` states for each segment */
    ptrdiff_t *depths; /* of each segment */
    char *results;     /* dense, in the reducer's type */
} segment_store;

typedef struct {
    sw_staged staged;
    sw_reduce_cut cut;
    int prefetched; /* an input with the whole shape, other than the leader if there is one */
    segment_store store;
} reduce_job;

/* One thread's work on one unit. */
typedef struct {
    sw_cursor cursor;
    sw_states states; /* one for each result */
    sw_states pieces; /* of the rows of one tile, or of the folds */
    ptrdiff_t depth;  /* how many items of each result have been read */
    _Alignas(SW_LINE_BYTES) char long_states[SW_LONG_STATES_BYTES];
    _Alignas(SW_LINE_BYTES) char short_states[SW_MOST_SHORT_STATES * SW_MAX_FIELDS * 8];
} workspace;

/* Lays the first `fields` fields of `count` states out in `memory`. */
static sw_states states_in(char *memory, ptrdiff_t count, const sw_reducer *reducer, int fields,
                           void *context) {
    sw_states states = {.context = context};
    SW_UNROLL
    for (int f = 0; f < SW_MAX_FIELDS; f++) {
        states.field[f] = memory;
        if (f < fields) memory += count * reducer->field_width[f];
    }
    return states;
}

/* Points the kept fields of `states` at those of `row`, from its state number `first` on. */
static void point_at(sw_states *states, const sw_states *row, ptrdiff_t first,
                     const sw_reducer *reducer) {
    for (int f = 0; f < reducer->kept_fields; f++)
        states->field[f] = row->field[f] + first * reducer->field_width[f];
}

/* Runs the call's loops on the cursor's tile, and returns the items that are to be reduced. */
SW_INLINE sw_block map_tile(const reduce_job *job, sw_cursor *cursor) {
    const sw_operand *reduced = &job->staged.call->operand[SW_RESULTS];
    sw_blocks *blocks = &cursor->blocks;
    const sw_block *leader = &blocks->in[job->cut.leader];
    sw_cursor_read(cursor, &job->staged, FIRST_MAPPED);
    if (job->cut.is_plain) return *leader;
    /* Each loop prefetches what the next one will read, so that memory is never idle. */
    blocks->ahead = &blocks->in[job->prefetched];
    blocks->ahead_bytes = blocks->ahead == leader ? SW_PREFETCH_BYTES : 0;
    sw_cursor_write(cursor, &job->staged, FIRST_MAPPED);
    if (!reduced->loop) return *leader;
    blocks->out =
        (sw_block){cursor->buffer[SW_RESULTS].items, blocks->cols * sw_width(reduced->type), false};
    blocks->stream = false;
    blocks->ahead = leader;
    blocks->ahead_bytes = 2 * SW_PREFETCH_BYTES;
    reduced->loop(blocks);
    return blocks->out;
}

/* The rows of the tile are results of their own, or else all parts of one result. */
static void add_along_rows(const reduce_job *job, workspace *space, const sw_matrix *items) {
    const sw_reducer *reducer = job->cut.reducer;
    const sw_tiling *tiling = &job->staged.tiling;
    const bool keeps_rows =
        items->rows == 1 || tiling->plan.axis[tiling->col_axes].stride[SW_RESULTS];
    if (keeps_rows && !space->depth && space->states.is_last) {
        reducer->accumulate_rows(&space->states, items);
    } else {
        reducer->accumulate_rows(&space->pieces, items);
        space->pieces.depth = items->cols;
        reducer->combine(&space->states, &(sw_state_matrix){.states = &space->pieces,
                                                            .pitch = 1,
                                                            .rows = keeps_rows ? 1 : items->rows,
                                                            .cols = keeps_rows ? items->rows : 1,
                                                            .first = space->depth,
                                                            .step = items->cols});
    }
    space->states.depth = space->depth += items->cols * (keeps_rows ? 1 : items->rows);
}

/* The turns that are left after the last whole row of folds go straight to the results' states. */
static void add_folded(const reduce_job *job, workspace *space, const sw_matrix *items) {
    const sw_reducer *reducer = job->cut.reducer;
    const ptrdiff_t turn = job->cut.turn, folds = job->cut.folds;
    const ptrdiff_t turns = items->cols / turn, turn_bytes = turn * sw_width(reducer->item_type);
    const ptrdiff_t left = turns & (folds - 1), folded = turns - left;
    const bool is_last = space->states.is_last;
    space->states.is_last = false;
    if (folded) {
        const sw_matrix matrix = {items->data,  folds * turn_bytes, folded / folds,
                                  folds * turn, space->depth,       folds};
        reducer->accumulate_columns(&space->pieces, &matrix);
        space->pieces.depth += matrix.rows;
    }
    if (left) {
        const sw_matrix matrix = {
            items->data + folded * turn_bytes, turn_bytes, left, turn, space->depth + folded, 1};
        reducer->accumulate_columns(&space->states, &matrix);
        space->states.depth += left;
    }
    space->depth += turns;
    if (is_last && space->pieces.depth) {
        reducer->combine(&space->states,
                         &(sw_state_matrix){&space->pieces, turn, folds, turn, 0, 1});
        space->states.depth = space->depth;
    }
}

static void add_stacked(const reduce_job *job, workspace *space) {
    const sw_reducer *reducer = job->cut.reducer;
    const sw_tile *tile = &space->cursor.tile;
    const sw_axis *axis = job->staged.tiling.plan.axis;
    const int leader = job->cut.leader;
    sw_matrix items = {tile->data[leader], axis[2].stride[leader], tile->rows,
                       axis[0].size,       space->depth,           1};
    sw_states states = space->states;
    for (ptrdiff_t m = 0; m < tile->run; m++, items.data += axis[1].stride[leader]) {
        SW_UNROLL
        for (int f = 0; f < SW_MAX_FIELDS; f++)
            states.field[f] = space->states.field[f] + m * items.cols * reducer->field_width[f];
        reducer->accumulate_columns(&states, &items);
    }
    space->states.depth = space->depth += items.rows;
}

SW_INLINE void add_tile(const reduce_job *job, workspace *space) {
    if (job->cut.mode == SW_STACKED) {
        add_stacked(job, space);
        return;
    }
    const sw_block block = map_tile(job, &space->cursor);
    const sw_tile *tile = &space->cursor.tile;
    const sw_matrix items = {block.data, block.pitch, tile->rows, tile->cols, space->depth, 1};
    if (job->cut.mode == SW_ALONG_ROWS) {
        add_along_rows(job, space, &items);
    } else if (job->cut.mode == SW_FOLDED) {
        add_folded(job, space, &items);
    } else {
        job->cut.reducer->accumulate_columns(&space->states, &items);
        space->states.depth = space->depth += items.rows;
    }
}

/* Reduces `tiles` tiles from the cursor's on, and leaves the cursor on the last of them. */
SW_INLINE void add_tiles(const reduce_job *job, workspace *space, ptrdiff_t tiles) {
    space->depth = space->states.depth = space->pieces.depth = 0;
    for (;; sw_tile_next(&space->cursor.tile, &job->staged.tiling)) {
        space->states.is_last = tiles == 1;
        add_tile(job, space);
        if (!--tiles) return;
    }
}

static void start_workspace(workspace *space, const reduce_job *job, ptrdiff_t first_tile) {
    const sw_reducer *reducer = job->cut.reducer;
    void *context = job->staged.call->context;
    const bool is_folded = job->cut.mode == SW_FOLDED;
    *(is_folded ? &space->pieces : &space->states) = states_in(
        space->long_states, sw_most_long_states(reducer), reducer, SW_MAX_FIELDS, context);
    *(is_folded ? &space->states : &space->pieces) =
        states_in(space->short_states, SW_MOST_SHORT_STATES, reducer, SW_MAX_FIELDS, context);
    sw_cursor_start(&space->cursor, &job->staged, first_tile);
}

static ptrdiff_t results_of_tile(const reduce_job *job, const sw_tile *tile) {
    const sw_tiling *tiling = &job->staged.tiling;
    if (job->cut.mode == SW_FOLDED) return job->cut.turn;
    if (job->cut.mode != SW_ALONG_ROWS) return tile->cols;
    return tiling->plan.axis[tiling->col_axes].stride[SW_RESULTS] ? tile->rows : 1;
}

static void reduce_groups(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const reduce_job *job = argument;
    const sw_reducer *reducer = job->cut.reducer;
    const sw_stage *stage = &job->staged.stage[SW_RESULTS];
    workspace space;
    sw_tile *tile = &space.cursor.tile;
    start_workspace(&space, job, begin * job->cut.group_tiles);
    for (;; sw_tile_next(tile, &job->staged.tiling)) {
        char *const out = tile->data[SW_RESULTS];
        if (!reducer->finish && stage->direct) space.states.field[0] = out;
        add_tiles(job, &space, job->cut.group_tiles);
        char *results = space.states.field[0];
        if (reducer->finish) {
            results = sw_stage_target(stage, &space.cursor.buffer[SW_RESULTS], out).data;
            reducer->finish(results, &space.states, results_of_tile(job, tile));
        }
        if (!stage->direct) sw_stage_write(stage, results, out, tile);
        if (++begin == end) break;
    }
    sw_cursor_stop(&job->staged);
}

static ptrdiff_t first_tile_of(const sw_reduce_cut *cut, ptrdiff_t unit) {
    return unit / cut->segments * cut->group_tiles +
           sw_part_start(cut->group_tiles, cut->segments, unit % cut->segments);
}

static void reduce_segments(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const reduce_job *job = argument;
    const sw_reduce_cut *cut = &job->cut;
    workspace space;
    sw_tile *tile = &space.cursor.tile;
    start_workspace(&space, job, first_tile_of(cut, begin));
    for (;; sw_tile_next(tile, &job->staged.tiling)) {
        add_tiles(job, &space, first_tile_of(cut, begin + 1) - first_tile_of(cut, begin));
        const ptrdiff_t result =
            (tile->data[SW_RESULTS] - job->store.results) / sw_width(cut->reducer->result_type);
        sw_states stored;
        point_at(&stored, &job->store.states, begin % cut->segments * cut->results + result,
                 cut->reducer);
        for (int f = 0; f < cut->reducer->kept_fields; f++)
            memcpy(stored.field[f], space.states.field[f],
                   (size_t)(results_of_tile(job, tile) * cut->reducer->field_width[f]));
        /* Every group has the same depths, so the first speaks for all. */
        if (begin < cut->segments) job->store.depths[begin] = space.depth;
        if (++begin == end) break;
    }
    sw_cursor_stop(&job->staged);
}

/* The second pass. Neighbouring segments of equal depth are combined in one step. */
static void combine_segments(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const reduce_job *job = argument;
    const sw_reduce_cut *cut = &job->cut;
    const sw_reducer *reducer = cut->reducer;
    const ptrdiff_t *depths = job->store.depths;
    _Alignas(SW_LINE_BYTES) char memory[RESULTS_PER_CLAIM * SW_MAX_FIELDS * 8];
    for (ptrdiff_t claim = begin; claim < end; claim++) {
        const ptrdiff_t first = claim * RESULTS_PER_CLAIM;
        const ptrdiff_t count = sw_min(RESULTS_PER_CLAIM, cut->results - first);
        char *results = job->store.results + first * sw_width(reducer->result_type);
        sw_states others = job->store.states;
        sw_states states =
            states_in(memory, RESULTS_PER_CLAIM, reducer, SW_MAX_FIELDS, others.context);
        if (!reducer->finish) states.field[0] = results;
        for (ptrdiff_t segment = 0, rows; segment < cut->segments; segment += rows) {
            others.depth = depths[segment];
            for (rows = 1; segment + rows < cut->segments; rows++)
                if (depths[segment + rows] != others.depth) break;
            point_at(&others, &job->store.states, segment * cut->results + first, reducer);
            reducer->combine(&states, &(sw_state_matrix){&others, cut->results, rows, count,
                                                         states.depth, others.depth});
            states.depth += rows * others.depth;
        }
        if (reducer->finish) reducer->finish(results, &states, count);
    }
}

/* Points the plan's results at the dense ones of the store. `dense` receives a view of those, and
 * `out` a view of the caller's results in the same order. */
static void divert_results(reduce_job *job, sw_array *out, sw_array *dense) {
    sw_plan *plan = &job->staged.tiling.plan;
    sw_view_like(out, job->staged.call->operand[SW_RESULTS].array, plan->data[SW_RESULTS]);
    sw_view_of(dense, job->store.results, job->cut.reducer->result_type);
    plan->data[SW_RESULTS] = dense->data;
    ptrdiff_t stride = dense->width;
    for (sw_axis *axis = plan->axis; axis < plan->axis + plan->rank; axis++) {
        if (!axis->stride[SW_RESULTS]) continue;
        sw_append_axis(out, axis->size, axis->stride[SW_RESULTS]);
        sw_append_axis(dense, axis->size, stride);
        axis->stride[SW_RESULTS] = stride;
        stride *= axis->size;
    }
}

SW_NOINLINE sw_status run_in_segments(reduce_job *job, int team) {
    const sw_reduce_cut *cut = &job->cut;
    const sw_reducer *reducer = cut->reducer;
    const ptrdiff_t states = sw_round_up(cut->segments * cut->results, SW_LINE_BYTES);
    const ptrdiff_t state_bytes = states * sw_state_bytes(reducer, reducer->kept_fields);
    const ptrdiff_t depth_bytes = cut->segments * (ptrdiff_t)sizeof(ptrdiff_t);
    char *memory = sw_allocate(
        (size_t)(state_bytes + depth_bytes + cut->results * sw_width(reducer->result_type)));
    if (!memory) return SW_NO_MEMORY;
    job->store = (segment_store){
        states_in(memory, states, reducer, reducer->kept_fields, job->staged.call->context),
        (ptrdiff_t *)(memory + state_bytes), memory + state_bytes + depth_bytes};
    sw_array out, dense;
    divert_results(job, &out, &dense);
    sw_parallel(team, job->staged.tiling.count / cut->group_tiles * cut->segments, reduce_segments,
                job);
    const double state_items = (double)state_bytes / (double)sw_width(reducer->item_type);
    sw_parallel(sw_team_for(state_items * reducer->nanoseconds_per_item),
                sw_ceil_div(cut->results, RESULTS_PER_CLAIM), combine_segments, job);
    sw_copy(&out, &dense);
    sw_free(memory);
    return SW_OK;
}

static bool is_native(const sw_array *array, sw_type type) {
    return array->type == type && !array->swapped;
}

/* The commonest small reduction is one short row, which needs no tiles. Returns whether this call
 * was one of those. */
SW_NOINLINE bool reduce_one_row(const reduce_job *job) {
    const sw_reducer *reducer = job->cut.reducer;
    const sw_map_call *call = job->staged.call;
    const sw_plan *plan = &job->staged.tiling.plan;
    const sw_array *in = call->operand[job->cut.leader].array,
                   *out = call->operand[SW_RESULTS].array;
    const ptrdiff_t stride = plan->axis[0].stride[job->cut.leader];
    const bool is_dense = stride == in->width || plan->items == 1;
    if (plan->rank > 1 || plan->axis[0].stride[SW_RESULTS] || !job->cut.is_plain ||
        plan->items > (is_dense ? job->cut.row_capacity : MOST_GATHERED_ITEMS) ||
        !is_native(in, reducer->item_type) || out->swapped)
        return false;
    const bool converts = out->type != reducer->result_type;
    sw_cast_loop *cast = converts ? sw_cast_loops()->find(out->type, reducer->result_type) : NULL;
    if (converts && !cast) return false;

    _Alignas(SW_LINE_BYTES) char gathered[MOST_GATHERED_ITEMS * 8], memory[SW_MAX_FIELDS * 8],
        unconverted[8];
    const char *items = plan->data[job->cut.leader];
    if (!is_dense) {
        sw_move_few(gathered, items,
                    (sw_move_axis[]){{plan->items, in->width, stride}, {.size = 1}}, in->width);
        items = gathered;
    }
    char *result = converts ? unconverted : plan->data[SW_RESULTS];
    sw_states state = states_in(memory, 1, reducer, SW_MAX_FIELDS, call->context);
    if (!reducer->finish) state.field[0] = result;
    reducer->accumulate_rows(&state, &(sw_matrix){items, 0, 1, plan->items, 0, 1});
    state.depth = plan->items;
    if (reducer->finish) reducer->finish(result, &state, 1);
    if (converts) cast(plan->data[SW_RESULTS], result, 1);
    return true;
}

/* Runs a job whose walk has been planned. */
static sw_status run(reduce_job *job, const sw_reducer *reducer, int leader) {
    sw_staged *staged = &job->staged;
    sw_tiling *tiling = &staged->tiling;
    const sw_operand *operand = staged->call->operand;
    const sw_array *out = operand[SW_RESULTS].array;
    const ptrdiff_t items = tiling->plan.items;
    job->cut.is_plain = !operand[SW_RESULTS].loop;
    job->prefetched = leader;
    for (int o = FIRST_MAPPED; o < tiling->plan.operands; o++) {
        if (operand[o].loop) job->cut.is_plain = false;
        else if (o != leader && operand[o].array && sw_items(operand[o].array) == items)
            job->prefetched = o;
    }
    sw_reduce_cut *cut = &job->cut;
    cut->reducer = reducer;
    cut->leader = leader;
    cut->stored_width = operand[leader].array->width;
    cut->capacity = sw_min(sw_staged_capacity(staged, FIRST_MAPPED),
                           sw_stage_capacity(reducer->item_type, reducer->item_type));
    const bool is_in_place = cut->is_plain && is_native(operand[leader].array, reducer->item_type);
    cut->row_capacity = is_in_place && reducer->takes_long_rows ? LONG_ROW_BYTES / cut->stored_width
                                                                : cut->capacity;
    if (reduce_one_row(job)) return SW_OK;

    cut->result_capacity =
        sw_min(sw_most_long_states(reducer), sw_stage_capacity(out->type, reducer->result_type));
    sw_cut_reduction(cut, tiling);
    /* Items that need converting go through a buffer anyway, which makes one matrix of a stack. */
    if (cut->mode == SW_STACKED && !is_in_place) cut->mode = SW_DOWN_COLUMNS;
    if (items >= LEAST_WIDENED_ITEMS && job->cut.is_plain &&
        sw_stage_is_direct(tiling, leader, operand[leader].array, reducer->item_type,
                           SW_STAGE_DENSE_IN))
        sw_widen_tiles(cut, tiling, sw_get_threads());
    const double nanoseconds =
        reducer->nanoseconds_per_item * (double)items +
        sw_staged_prepare(staged, FIRST_MAPPED,
                          operand[SW_RESULTS].loop ? SW_STAGE_IN : SW_STAGE_DENSE_IN);
    const int team = sw_team_for(nanoseconds);
    if (cut->segments > 1) return run_in_segments(job, team);
    sw_stage_init(&staged->stage[SW_RESULTS], tiling, SW_RESULTS, out, reducer->result_type,
                  SW_STAGE_OUT);
    sw_parallel(team, tiling->count / cut->group_tiles, reduce_groups, job);
    return SW_OK;
}

sw_status sw_map_reduce(const sw_reducer *reducer, const sw_map_call *call, int leader) {
    reduce_job job;
    sw_staged_plan(&job.staged, call, leader);
    return run(&job, reducer, leader);
}

/* Plans with a third operand, whose strides count the items of each result in C order. */
SW_NOINLINE void plan_in_order(sw_staged *staged, const sw_map_call *call) {
    const sw_array *out = call->operand[SW_RESULTS].array;
    sw_array numbers = *call->operand[ITEMS].array;
    ptrdiff_t count = 1;
    for (int a = numbers.rank - 1, in_out = out->rank - 1; a >= 0; a--, in_out--) {
        if (in_out >= 0 && out->shape[in_out] > 1) numbers.shape[a] = 1;
        numbers.strides[a] = count;
        count *= numbers.shape[a];
    }
    sw_map_call numbered = *call;
    numbered.operand[NUMBERS].array = &numbers;
    sw_staged_plan(staged, &numbered, ITEMS);
    sw_order_reduced_axes(&staged->tiling.plan, NUMBERS);
    staged->tiling.plan.operands = NUMBERS;
    staged->call = call;
}

sw_status sw_reduce(const sw_reducer *reducer, void *context, const sw_array *out,
                    const sw_array *in) {
    sw_map_call call;
    sw_map_call_init(&call, (sw_operand){.array = out}, (sw_operand){in, reducer->item_type, NULL});
    call.context = context;
    reduce_job job;
    if (reducer->needs_order) plan_in_order(&job.staged, &call);
    else sw_staged_plan(&job.staged, &call, ITEMS);
    return run(&job, reducer, ITEMS);
}
