#include "map.h"

#include "staged.h"
#include "stridewise/runtime/team.h"

/* A rough cost in cache, which decides only whether threads are worth starting. */
static const double CONVERT_NANOSECONDS_PER_BYTE = 0.02;

enum {
    /* So few bytes of a strided input are gathered sooner than a stage could be planned. */
    MOST_GATHERED_BYTES = 8192,
    /* How many rows a tile gets, in place of one long one, when an input repeats a pattern. */
    PATTERN_ROWS = 4,
    /* A larger output has mostly left the last level of cache when it is written again. */
    MOST_CACHED_OUTPUT_BYTES = 16 << 20,
};

typedef struct {
    sw_staged staged;
    int largest_input;
    bool prefetches_output;
    bool joins_tiles; /* the call is one row, and no operand needs a buffer */
} map_job;

static void map_tiles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const map_job *job = argument;
    const sw_staged *staged = &job->staged;
    const sw_tiling *tiling = &staged->tiling;
    sw_cursor cursor;
    sw_cursor_start(&cursor, staged, begin);
    /* Prefetching costs a cheap loop more than it gains, unless memory would be left idle. */
    cursor.blocks.ahead = staged->stream           ? &cursor.blocks.in[job->largest_input]
                          : job->prefetches_output ? &cursor.blocks.out
                                                   : NULL;
    cursor.blocks.ahead_bytes = SW_PREFETCH_BYTES;
    /* Starting and ending a row take up to a tenth of the time of a cheap loop over a tile. */
    if (job->joins_tiles) {
        cursor.tile.cols = sw_min(end * tiling->run, tiling->plan.items) - begin * tiling->run;
        end = begin + 1;
    }
    for (;; sw_tile_next(&cursor.tile, tiling)) {
        sw_cursor_read(&cursor, staged, 0);
        sw_cursor_write(&cursor, staged, 0);
        if (++begin == end) break;
    }
    sw_cursor_stop(staged);
}

/* Most small calls are one matrix of the loop's own types, with one output at position 0. They need
 * no tiles or stages. Returns whether this call was one of them. */
SW_NOINLINE bool run_untiled(const sw_map_call *call, const sw_plan *plan) {
    if (plan->rank > 2 || (plan->rank == 2 && plan->items > SW_TINY_ITEMS) ||
        sw_may_want_team(call->nanoseconds_per_item * (double)plan->items))
        return false;
    _Alignas(SW_LINE_BYTES) char gathered[SW_MAX_OPERANDS][MOST_GATHERED_BYTES];
    sw_blocks blocks;
    blocks.rows = plan->rank == 2 ? plan->axis[1].size : 1;
    blocks.cols = plan->axis[0].size;
    for (int o = 0; o < plan->operands; o++) {
        const sw_array *array = call->operand[o].array;
        const bool is_output = call->operand[o].loop;
        if (is_output != (o == 0)) return false;
        if (!array) continue;
        if (array->type != call->operand[o].type || array->swapped) return false;
        const ptrdiff_t step = plan->axis[0].stride[o];
        sw_block *block = is_output ? &blocks.out : &blocks.in[o];
        *block = (sw_block){plan->data[o], plan->rank == 2 ? plan->axis[1].stride[o] : 0, !step};
        if (!step || step == array->width) continue;
        if (is_output || plan->items * array->width > MOST_GATHERED_BYTES) return false;
        const ptrdiff_t pitch = blocks.cols * array->width;
        const sw_move_axis axes[2] = {{blocks.cols, array->width, step},
                                      {blocks.rows, pitch, block->pitch}};
        sw_move_few(gathered[o], plan->data[o], axes, array->width);
        *block = (sw_block){gathered[o], pitch, false};
    }
    blocks.stream = false;
    blocks.context = call->context;
    blocks.ahead = NULL;
    call->operand[0].loop(&blocks);
    return true;
}

/* An input such as x in x[:, None, :] - y repeats a few items all along each row. Spelling those
 * out in its buffer takes nearly as long as the arithmetic. Tiles of shorter rows, and more of
 * them, let several tiles use what one has spelt out. */
static void shorten_rows_for_patterns(sw_tiling *tiling) {
    const sw_axis *run_axis = &tiling->plan.axis[tiling->col_axes - 1], *row_axis = run_axis + 1;
    if (tiling->col_axes == 1 || tiling->rows > 1 || row_axis->size < PATTERN_ROWS) return;
    for (int o = 0; o < tiling->plan.operands; o++) {
        if (run_axis->stride[o] || !row_axis->stride[o] || !tiling->plan.axis[0].stride[o])
            continue;
        const ptrdiff_t run = tiling->run / PATTERN_ROWS;
        if (run) sw_tiling_cut(tiling, tiling->col_axes, run, PATTERN_ROWS);
        return;
    }
}

void sw_map(const sw_map_call *call) {
    map_job job;
    sw_staged *staged = &job.staged;
    const sw_plan *plan = &staged->tiling.plan;
    sw_staged_plan(staged, call, 0);
    if (!plan->items || run_untiled(call, plan)) return;
    const ptrdiff_t width = sw_width(call->operand[0].type);
    sw_tiling_fit(&staged->tiling, width, sw_staged_capacity(staged, 0));
    shorten_rows_for_patterns(&staged->tiling);
    const double nanoseconds = sw_staged_prepare(staged, 0, SW_STAGE_IN);

    ptrdiff_t most_items = 0;
    job.joins_tiles = plan->axis[0].size == plan->items;
    for (int o = 0; o < plan->operands; o++) {
        const sw_operand *operand = &call->operand[o];
        if (operand->array && !staged->stage[o].direct) job.joins_tiles = false;
        if (sw_is_input(operand) && sw_items(operand->array) > most_items) {
            most_items = sw_items(operand->array);
            job.largest_input = o;
        }
    }
    job.prefetches_output = call->operand[0].array && plan->axis[0].size < plan->items &&
                            plan->items * width > MOST_CACHED_OUTPUT_BYTES;
    sw_parallel(sw_team_for(nanoseconds), staged->tiling.count, map_tiles, &job);
}

enum { DST, SRC };

typedef struct {
    sw_cast_loop *loop;
    ptrdiff_t width;
} conversion;

static void convert_blocks(const sw_blocks *blocks) {
    const conversion *how = blocks->context;
    sw_block dst = blocks->out, src = blocks->in[SRC];
    for (ptrdiff_t r = 0; r < blocks->rows; r++) {
        char *row = dst.data + r * dst.pitch, item[8];
        how->loop(src.repeats ? item : row, src.data + r * src.pitch,
                  src.repeats ? 1 : blocks->cols);
        if (src.repeats)
            sw_move_loops()->repeat(row, blocks->cols, item, 1, NULL, 0, 0, 0, how->width);
    }
}

void sw_map_convert(const sw_array *dst, const sw_array *src) {
    const sw_type plain = sw_signed_type(dst->width);
    const sw_type read_as = dst->type == src->type || sw_cast_loops()->find(dst->type, src->type)
                                ? src->type
                                : sw_type_between(dst->type, src->type);
    conversion how = {dst->type == src->type ? sw_cast_loops()->find(plain, plain)
                                             : sw_cast_loops()->find(dst->type, read_as),
                      dst->width};
    sw_map(&(sw_map_call){
        .operand = {[DST] = {dst, dst->type, convert_blocks}, [SRC] = {src, read_as, NULL}},
        .context = &how,
        .nanoseconds_per_item =
            CONVERT_NANOSECONDS_PER_BYTE * (double)sw_max(dst->width, src->width)});
}
