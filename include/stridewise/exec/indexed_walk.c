#include "indexed_walk.h"

#include "copy.h"
#include "stridewise/move/cast_loops.h"
#include "stridewise/runtime/system.h"

enum { TABLE = SW_WALK_TABLE, ITEMS = SW_WALK_ITEMS, INDICES = SW_WALK_INDICES };

enum {
    /* A batch of long cells is this large at most, so that what it prefetches stays in the
     * cache. */
    MOST_BATCH_BYTES = SW_LINES_AHEAD * SW_LINE_BYTES,
    /* If nothing is prefetched, or one cell is longer than that, a tile may be this large. */
    MOST_TILE_BYTES = 256 << 10,
    /* Indices and items are prefetched this many tiles before they are needed. */
    TILES_AHEAD = 3,
    /* Prefetching every place costs more than it saves if fewer than one in so many would miss. */
    MOST_PAIRS_PER_MISS = 32,
    /* Lanes that are this short, and of which this much is used, are prefetched whole. */
    MOST_SWEPT_LANE_BYTES = 16 << 10,
    MOST_SWEPT_BYTES_PER_PAIR = 32,
    /* A row of this many pairs repays the cost of a batch. Shorter rows are laid end to end, even
     * if an operand must then be read through a pattern. */
    LEAST_BATCH_PAIRS = 96,
};

/* Rough costs, which decide only how many threads are worth starting. */
static const double NANOSECONDS_PER_PAIR = 0.35, NANOSECONDS_PER_BYTE = 0.02;
static const double SLOWDOWN_IN_FAR_CACHE = 3, SLOWDOWN_IN_MEMORY = 8;

void sw_walk_plan(sw_plan *plan, const sw_indexing *indexing, const sw_array *order) {
    const sw_array *operands[] = {order, &indexing->table, &indexing->items, &indexing->indices};
    sw_plan_init(plan, operands, SW_WALK_OPERANDS);
    for (int a = 0; a < plan->rank; a++) plan->axis[a].stride[SW_WALK_ORDER] = 0;
}

ptrdiff_t sw_walk_cell(const sw_plan *plan, const sw_indexing *indexing) {
    const ptrdiff_t *stride = plan->axis[0].stride;
    const bool is_cell = !stride[INDICES] && stride[TABLE] == indexing->table.width &&
                         stride[ITEMS] == indexing->items.width;
    return is_cell ? plan->axis[0].size : 1;
}

/* Either the indexed axis is too long for the cache, or each lane is left before it has been used
 * much and the table as a whole is too large. */
static bool misses_cache(const sw_plan *plan, const sw_indexing *indexing) {
    const ptrdiff_t axis_bytes = sw_bytes_spanned(&indexing->indexed),
                    bytes = sw_bytes_spanned(&indexing->table) + axis_bytes;
    if (bytes <= SW_LEAST_PREFETCHED_BYTES) return false;
    return axis_bytes > SW_LEAST_PREFETCHED_BYTES ||
           plan->items / MOST_PAIRS_PER_MISS < bytes / SW_LINE_BYTES;
}

double sw_walk_nanoseconds(const sw_plan *plan, const sw_indexing *indexing) {
    const double slowdown = !misses_cache(plan, indexing) ? 1
                            : sw_bytes_spanned(&indexing->indexed) > sw_cache_bytes() / 2
                                ? SLOWDOWN_IN_MEMORY
                                : SLOWDOWN_IN_FAR_CACHE;
    return slowdown * (double)plan->items *
           (NANOSECONDS_PER_PAIR / (double)sw_walk_cell(plan, indexing) +
            NANOSECONDS_PER_BYTE * (double)indexing->items.width);
}

/* Whether taking in the next axis would spoil the density of the items or the indices. */
static bool breaks_density(const sw_axis *inner, const sw_axis *outer) {
    return outer->stride[ITEMS] != inner->size * inner->stride[ITEMS] ||
           outer->stride[INDICES] != inner->size * inner->stride[INDICES];
}

static void cut_tiles(sw_walk *walk, ptrdiff_t owners) {
    const sw_indexing *indexing = walk->call->indexing;
    const sw_plan *plan = &walk->tiling.plan;
    const ptrdiff_t cell = sw_walk_cell(plan, indexing);
    const ptrdiff_t width = indexing->items.width;
    const ptrdiff_t most_bytes = walk->prefetches_places && cell * width <= MOST_BATCH_BYTES
                                     ? MOST_BATCH_BYTES
                                     : MOST_TILE_BYTES;
    const ptrdiff_t most_items =
        walk->converts ? SW_CONVERTED_ITEMS : sw_max(most_bytes, owners * MOST_BATCH_BYTES) / width;
    const ptrdiff_t room = sw_max(1, sw_min(most_items, sw_min(cell, most_items) * SW_BATCH_PAIRS));
    int last = 0;
    ptrdiff_t inside = 1;
    for (; last + 1 < sw_min(plan->rank, SW_MAX_COL_AXES); last++) {
        const ptrdiff_t items = inside * plan->axis[last].size;
        if (items > room / 2) break;
        if (items >= LEAST_BATCH_PAIRS * cell &&
            breaks_density(&plan->axis[last], &plan->axis[last + 1]))
            break;
        inside = items;
    }
    walk->has_cells = cell > 1;
    sw_tiling_cut(&walk->tiling, last + 1, room / inside, 1);
}

/* The offsets of an operand's cells within a full tile, or NULL if they are `step` bytes apart. */
static const ptrdiff_t *lay_pattern(sw_walk *walk, int operand, ptrdiff_t step) {
    const sw_tiling *tiling = &walk->tiling;
    const sw_axis *axes = tiling->plan.axis;
    bool is_even = true;
    for (int a = walk->has_cells; a < tiling->col_axes; step *= axes[a++].size)
        is_even = is_even && (axes[a].stride[operand] == step || axes[a].size == 1);
    if (is_even) return NULL;
    ptrdiff_t *pattern = walk->patterns[operand].at, laid = 1;
    pattern[0] = 0;
    for (int a = walk->has_cells; a < tiling->col_axes; a++) {
        const ptrdiff_t size = a == tiling->col_axes - 1 ? tiling->run : axes[a].size;
        /* Each round doubles what has been laid along this axis. */
        for (ptrdiff_t done = 1; done < size; done *= 2) {
            const ptrdiff_t shift = done * axes[a].stride[operand];
            const ptrdiff_t count = sw_min(done, size - done) * laid;
            for (ptrdiff_t i = 0; i < count; i++) pattern[done * laid + i] = pattern[i] + shift;
        }
        laid *= size;
    }
    memset(pattern + laid, 0, SW_SPARE_OFFSETS * sizeof *pattern);
    return pattern;
}

/* Short dense lanes that follow one another are cheaper to prefetch whole than place by place. */
static void plan_prefetching(sw_walk *walk) {
    const sw_indexing *indexing = walk->call->indexing;
    const sw_plan *plan = &walk->tiling.plan;
    const ptrdiff_t pair_bytes = indexing->items.width + indexing->indices.width;
    walk->looks_ahead = sw_items(&indexing->items) > SW_LEAST_PREFETCHED_BYTES / pair_bytes;
    walk->swept_bytes = walk->sweep_lead = 0;
    if (!walk->prefetches_places || walk->rule.stride != indexing->table.width) return;
    const ptrdiff_t lane_bytes = walk->rule.length * walk->rule.stride, uses = plan->axis[0].size;
    if (plan->axis[0].stride[TABLE] || plan->axis[1].stride[TABLE] != lane_bytes ||
        lane_bytes > MOST_SWEPT_LANE_BYTES || lane_bytes / MOST_SWEPT_BYTES_PER_PAIR > uses)
        return;
    walk->prefetches_places = false;
    walk->swept_bytes = sw_ceil_div(lane_bytes * walk->tiling.cell * walk->tiling.run, uses);
    walk->sweep_lead = walk->swept_bytes + lane_bytes + sw_max(lane_bytes, SW_PREFETCH_BYTES);
}

void sw_walk_init(sw_walk *walk, const sw_indexed_call *call, ptrdiff_t owners) {
    const sw_indexing *indexing = call->indexing;
    const sw_array *indexed = &indexing->indexed, *items = &indexing->items;
    walk->call = call;
    walk->owners = owners;
    walk->rule = (sw_index_rule){sw_items(indexed), indexed->rank == 1 ? indexed->strides[0] : 1,
                                 indexing->mode, indexing->indices.type == SW_U64};
    walk->converts =
        call->item_type != SW_OPAQUE && (items->type != call->item_type || items->swapped);
    walk->stream = false;
    walk->prefetches_places = misses_cache(&walk->tiling.plan, indexing);
    cut_tiles(walk, owners);
    plan_prefetching(walk);
    const ptrdiff_t cell = walk->has_cells ? walk->tiling.plan.axis[0].size : 1;
    walk->pattern[TABLE] = lay_pattern(walk, TABLE, 0);
    walk->pattern[ITEMS] = lay_pattern(walk, ITEMS, cell * items->width);
    walk->pattern[INDICES] = lay_pattern(walk, INDICES, indexing->indices.width);
}

/* Converts `count` dense items like those of `array` to native ones of `type`. */
static void convert(char *dst, sw_type type, const char *src, const sw_array *array,
                    ptrdiff_t count) {
    sw_cast_loop *loop = array->swapped ? NULL : sw_cast_loops()->find(type, array->type);
    if (loop) {
        loop(dst, src, count);
        return;
    }
    sw_array to, from;
    sw_view_of(&to, dst, type);
    sw_view_like(&from, array, (char *)src);
    sw_append_axis(&to, count, to.width);
    sw_append_axis(&from, count, from.width);
    sw_copy(&to, &from);
}

/* The cells at `offsets` from `data`, side by side. They are already if there are no offsets. */
static char *densely(sw_pair_cursor *cursor, char *data, const ptrdiff_t *offsets, ptrdiff_t count,
                     ptrdiff_t cell_bytes) {
    if (!offsets) return data;
    const sw_pairs pairs = {data, (char *)cursor->stored, offsets, NULL, count};
    sw_index_loops()->gather.batch(&(sw_index_batch){.pairs = pairs, .cell_bytes = cell_bytes});
    return (char *)cursor->stored;
}

/* The tile's indices, as dense native integers of 64 bits. */
static const char *read_indices(sw_pair_cursor *cursor, ptrdiff_t count) {
    const sw_array *indices = &cursor->walk->call->indexing->indices;
    const char *dense = densely(cursor, cursor->tile.data[INDICES], cursor->walk->pattern[INDICES],
                                count, indices->width);
    if (indices->width == sizeof(int64_t) && !indices->swapped) return dense;
    convert((char *)cursor->indices.at, SW_I64, dense, indices, count);
    return (const char *)cursor->indices.at;
}

/* Turns positions in C order into offsets. */
static void unravel(ptrdiff_t *places, ptrdiff_t count, const sw_array *axes) {
    for (ptrdiff_t i = 0; i < count; i++) {
        size_t position = (size_t)places[i];
        ptrdiff_t offset = 0;
        for (int a = axes->rank - 1; a > 0; position /= (size_t)axes->shape[a--])
            offset += (ptrdiff_t)(position % (size_t)axes->shape[a]) * axes->strides[a];
        places[i] = offset + (ptrdiff_t)position * axes->strides[0];
    }
}

void sw_pair_cursor_init(sw_pair_cursor *cursor, const sw_walk *walk, ptrdiff_t begin,
                         ptrdiff_t end) {
    cursor->walk = walk;
    cursor->tiles_left = end - begin;
    cursor->started = cursor->bad_index = false;
    cursor->located = NULL;
    cursor->located_count = cursor->latest = 0;
    sw_tile_seek(&cursor->tile, &walk->tiling, begin);
}

static bool advance(sw_pair_cursor *cursor) {
    if (!cursor->tiles_left) return false;
    if (cursor->started) sw_tile_next(&cursor->tile, &cursor->walk->tiling);
    cursor->started = true;
    cursor->tiles_left--;
    return true;
}

bool sw_pair_cursor_next(sw_pair_cursor *cursor, sw_index_batch *batch) {
    if (!advance(cursor)) return false;
    const sw_walk *walk = cursor->walk;
    const sw_indexing *indexing = walk->call->indexing;
    const sw_tile *tile = &cursor->tile;
    /* A cell that is too long for one tile is cut into several. */
    const ptrdiff_t cell = walk->has_cells ? sw_min(tile->cols, walk->tiling.plan.axis[0].size) : 1;
    const ptrdiff_t count = walk->has_cells ? tile->cols / cell : tile->cols;
    if (cursor->located != tile->data[INDICES] || cursor->located_count < count) {
        ptrdiff_t *places = cursor->places[cursor->latest ^= 1].at;
        cursor->bad_index = !sw_index_loops()->locate(places, read_indices(cursor, count),
                                                      walk->pattern[TABLE], count, &walk->rule);
        if (cursor->bad_index) return false;
        if (indexing->indexed.rank > 1) unravel(places, count, &indexing->indexed);
        cursor->located = tile->data[INDICES];
        cursor->located_count = count;
    }
    batch->pairs = (sw_pairs){tile->data[TABLE], tile->data[ITEMS],
                              cursor->places[cursor->latest].at, walk->pattern[ITEMS], count};
    batch->cell_bytes = cell * indexing->items.width;
    return true;
}

void sw_pair_cursor_convert(sw_pair_cursor *cursor, sw_index_batch *batch) {
    if (!cursor->walk->converts || !batch->pairs.count) return;
    const sw_indexed_call *call = cursor->walk->call;
    const sw_array *items = &call->indexing->items;
    sw_pairs *pairs = &batch->pairs;
    const ptrdiff_t cell = batch->cell_bytes / items->width;
    const char *dense =
        densely(cursor, pairs->items, pairs->item_offsets, pairs->count, batch->cell_bytes);
    convert((char *)cursor->converted, call->item_type, dense, items, pairs->count * cell);
    pairs->items = (char *)cursor->converted;
    pairs->item_offsets = NULL;
    batch->cell_bytes = cell * sw_width(call->item_type);
}

/* Guesses where an operand will be some tiles on, from the way that it moved since `before`. */
static sw_lookahead look_ahead(const sw_pair_cursor *cursor, int operand, const char *before) {
    const sw_walk *walk = cursor->walk;
    const char *now = cursor->tile.data[operand];
    const char *later = (const char *)((uintptr_t)now + (uintptr_t)(TILES_AHEAD * (now - before)));
    /* A batch has the pairs of only one owner, but must look ahead for those of all. If that would
     * take longer steps than a loop can, the lines are asked for here. */
    const ptrdiff_t stride = walk->tiling.plan.axis[walk->has_cells].stride[operand];
    if (!walk->has_cells && stride <= 8 && stride * walk->owners > SW_MOST_LOOKAHEAD_STEP)
        sw_prefetch_range(later, 0, cursor->tile.cols * stride);
    return (sw_lookahead){later, stride * walk->owners};
}

/* Prefetches the table from where the last call stopped, but at most two tiles' worth at once. */
static uintptr_t sweep(const sw_pair_cursor *cursor, uintptr_t swept) {
    const sw_walk *walk = cursor->walk;
    const char *table = cursor->tile.data[TABLE];
    ptrdiff_t from = (ptrdiff_t)(swept - (uintptr_t)table);
    if (from < 0 || from > walk->sweep_lead) from = 0;
    const ptrdiff_t bytes = sw_min(walk->sweep_lead - from, 2 * walk->swept_bytes);
    sw_prefetch_range(table, from, bytes);
    return (uintptr_t)table + (uintptr_t)(from + bytes);
}

/* Whether the tiles are parts of rows that the visitor can take as they are stored. */
static bool has_stored_rows(const sw_walk *walk) {
    const sw_indexing *indexing = walk->call->indexing;
    const int row_axis = walk->has_cells;
    return walk->tiling.col_axes == row_axis + 1 &&
           !walk->tiling.plan.axis[row_axis].stride[TABLE] && !walk->converts &&
           !walk->swept_bytes && indexing->indexed.rank == 1 && !indexing->indices.swapped;
}

/* Visits tiles a row at a time, until it meets an index that is not plain. Moves `begin` to the
 * tile of that index, or else to `end`, and returns how many pairs of that tile are done. */
static ptrdiff_t walk_rows(const sw_walk *walk, ptrdiff_t *begin, ptrdiff_t end) {
    const sw_axis *axis = &walk->tiling.plan.axis[walk->has_cells];
    const ptrdiff_t run = walk->tiling.run;
    sw_index_row row = sw_first_row(walk->call->indexing);
    row.cell_bytes *= walk->tiling.cell;
    row.item_stride = axis->stride[ITEMS];
    row.index_stride = axis->stride[INDICES];
    row.prefetches = walk->prefetches_places;
    for (sw_tile tile; *begin < end; *begin += sw_ceil_div(row.count, run)) {
        sw_tile_seek(&tile, &walk->tiling, *begin);
        row.table = tile.data[TABLE];
        row.items = tile.data[ITEMS];
        row.indices = tile.data[INDICES];
        row.count = sw_min(axis->size - tile.index[walk->has_cells], (end - *begin) * run);
        const ptrdiff_t done = walk->call->visitor->row(&row);
        if (done == row.count) continue;
        *begin += done / run;
        return done % run;
    }
    return 0;
}

/* A batch runs only once the next has been located, so that it can prefetch for that one. */
bool sw_walk_tiles(const sw_walk *walk, ptrdiff_t begin, ptrdiff_t end, const sw_ownership *owned) {
    ptrdiff_t done = !owned && has_stored_rows(walk) ? walk_rows(walk, &begin, end) : 0;
    if (begin == end) return true;
    sw_pair_cursor cursor;
    sw_pair_cursor_init(&cursor, walk, begin, end);
    sw_offsets places[2], item_offsets[2];
    sw_index_batch batches[2] = {{.looks_ahead = walk->looks_ahead, .stream = walk->stream}};
    batches[1] = batches[0];
    uintptr_t swept = 0;
    bool has_next = true;
    for (int turn = 0; has_next; turn ^= 1) {
        sw_index_batch *next = &batches[turn], *batch = &batches[!turn];
        const char *indices = cursor.tile.data[INDICES], *items = cursor.tile.data[ITEMS];
        has_next = sw_pair_cursor_next(&cursor, next);
        if (has_next && done) next->pairs = sw_pairs_from(next->pairs, done, next->cell_bytes);
        done = 0;
        if (has_next && owned) {
            next->pairs.count =
                sw_index_loops()->keep_owned(places[turn].at, item_offsets[turn].at, next, *owned);
            next->pairs.places = places[turn].at;
            next->pairs.item_offsets = item_offsets[turn].at;
        }
        if (walk->swept_bytes) swept = sweep(&cursor, swept);
        if (!batch->pairs.count) continue;
        if (walk->prefetches_places && has_next) batch->upcoming = next->pairs;
        else batch->upcoming.count = 0;
        if (walk->looks_ahead) {
            batch->indices_ahead = look_ahead(&cursor, INDICES, indices);
            batch->items_ahead = look_ahead(&cursor, ITEMS, items);
        }
        sw_pair_cursor_convert(&cursor, batch);
        walk->call->visitor->batch(batch);
    }
    return !cursor.bad_index;
}
