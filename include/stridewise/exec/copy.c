#include "copy.h"

#include "map.h"
#include "stridewise/move/mover.h"
#include "stridewise/move/streaming.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* Both sides of a tile stay in the first two levels of cache while it is rearranged. Far from
     * the CPU its rows had better be long, so it grows while there are tiles enough to share. */
    LEAST_TILE_BYTES = 32 << 10,
    MOST_TILE_BYTES = 512 << 10,
    WANTED_TILES = 128,
    WANTED_TILES_PER_THREAD = 16,
    /* So few items or whole rows, in so few matrices, are moved one by one in the time that
     * choosing a better loop takes. */
    FEW_MOVES = 64,
    FEW_MATRICES = 8,
    /* Rows of this length are copied at full speed. */
    PATTERN_BYTES = 512,
    /* Laying a pattern out is a pass of its own, which takes so many copies of it to repay. */
    LEAST_PATTERN_USES = 8,
};

typedef struct {
    sw_tiling tiling;
    sw_mover mover;
} copy_job;

static void copy_tiles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const copy_job *job = argument;
    sw_tile tile;
    sw_tile_seek(&tile, &job->tiling, begin);
    for (;; sw_tile_next(&tile, &job->tiling)) {
        sw_move(&job->mover, tile.data[0], tile.data[1], tile.run, tile.rows);
        if (++begin == end) break;
    }
    if (job->mover.setup.stream) sw_move_loops()->fence();
}

static void copy_planned(copy_job *job, const sw_array *dst, const sw_array *src) {
    const ptrdiff_t items = job->tiling.plan.items, bytes = items * dst->width;
    const ptrdiff_t tiles = bytes <= LEAST_TILE_BYTES
                                ? 1
                                : sw_max(WANTED_TILES, WANTED_TILES_PER_THREAD * sw_get_threads());
    ptrdiff_t tile_bytes = sw_clamp(bytes / tiles, LEAST_TILE_BYTES, MOST_TILE_BYTES);
    sw_tiling_fit(&job->tiling, dst->width,
                  bytes <= tile_bytes ? items : sw_max(1, tile_bytes / dst->width));
    sw_box box;
    sw_box_of(&box, &job->tiling, 0, 1);
    sw_mover_init(&job->mover, &box, dst->width, items, sw_extent_of(src),
                  sw_should_stream(dst, &src, 1, items));
    const int team = sw_team_for((double)bytes * job->mover.nanoseconds_per_byte +
                                 sw_memory_nanoseconds((double)bytes));
    sw_parallel(team, job->tiling.count, copy_tiles, job);
}

static void copy_directly(const sw_array *dst, const sw_array *src) {
    copy_job job;
    sw_plan_init(&job.tiling.plan, (const sw_array *[]){dst, src}, 2);
    copy_planned(&job, dst, src);
}

/* Where short axes make a pattern that outer axes repeat, as in a tiling, the pattern is laid out
 * once in scratch. The rest of the copy then moves long rows. Returns false if that would not
 * pay. */
SW_NOINLINE bool copy_by_way_of_pattern(const sw_plan *plan, const sw_array *dst,
                                        const sw_array *src) {
    const bool is_dense = plan->axis[0].stride[0] == dst->width &&
                          plan->axis[1].stride[0] == plan->axis[0].size * dst->width;
    if (!is_dense || plan->axis[0].size * dst->width >= PATTERN_BYTES) return false;
    sw_array whole, pattern, source;
    sw_view_like(&whole, dst, plan->data[0]);
    sw_view_like(&source, src, plan->data[1]);
    sw_view_like(&pattern, dst, NULL);
    ptrdiff_t bytes = dst->width;
    for (const sw_axis *axis = plan->axis; axis < plan->axis + plan->rank; axis++) {
        const ptrdiff_t size = axis->stride[1] || bytes < PATTERN_BYTES ? axis->size : 1;
        sw_append_axis(&whole, axis->size, axis->stride[0]);
        sw_append_axis(&source, size, axis->stride[1]);
        sw_append_axis(&pattern, size, bytes);
        bytes *= size;
    }
    if (bytes > sw_min(MOST_TILE_BYTES, plan->items * dst->width / LEAST_PATTERN_USES))
        return false;
    pattern.data = sw_allocate((size_t)bytes);
    if (!pattern.data) return false;
    copy_directly(&pattern, &source);
    copy_directly(&whole, &pattern);
    sw_free(pattern.data);
    return true;
}

static bool is_few(const sw_plan *plan, ptrdiff_t width) {
    if (plan->items * width > LEAST_TILE_BYTES) return false;
    const sw_axis *inner = plan->axis;
    ptrdiff_t matrices = 1;
    for (int a = 2; a < plan->rank; a++) matrices *= plan->axis[a].size;
    const bool moves_rows = inner->stride[0] == width &&
                            (inner->stride[1] == width || (!inner->stride[1] && sw_is_word(width)));
    return matrices <= FEW_MATRICES && plan->items <= FEW_MOVES * (moves_rows ? inner->size : 1);
}

/* Copies what lies along the first `rank` axes of a plan. */
static void copy_few(char *dst, const char *src, const sw_axis *axes, int rank, ptrdiff_t width) {
    if (rank > 2) {
        const sw_axis *outer = &axes[rank - 1];
        for (ptrdiff_t i = 0; i < outer->size; i++)
            copy_few(dst + i * outer->stride[0], src + i * outer->stride[1], axes, rank - 1, width);
        return;
    }
    sw_move_axis matrix[2] = {{0}, {.size = 1}};
    for (int a = 0; a < rank; a++)
        matrix[a] = (sw_move_axis){axes[a].size, axes[a].stride[0], axes[a].stride[1]};
    sw_move_few(dst, src, matrix, width);
}

static void copy_bytes(const sw_array *dst, const sw_array *src) {
    copy_job job;
    sw_plan_init(&job.tiling.plan, (const sw_array *[]){dst, src}, 2);
    ptrdiff_t items = job.tiling.plan.items, bytes = items * dst->width;
    if (!bytes) return;
    const sw_plan *plan = &job.tiling.plan;
    if (is_few(plan, dst->width)) {
        copy_few(plan->data[0], plan->data[1], plan->axis, plan->rank, dst->width);
        return;
    }
    if (plan->rank > 2 && bytes > LEAST_TILE_BYTES && copy_by_way_of_pattern(plan, dst, src))
        return;
    copy_planned(&job, dst, src);
}

void sw_copy(const sw_array *dst, const sw_array *src) {
    if (dst->type == src->type && dst->swapped == src->swapped) copy_bytes(dst, src);
    else sw_map_convert(dst, src);
}

void sw_clear(const sw_array *dst) {
    sw_array zero;
    sw_view_like(&zero, dst, (char *)&(int64_t){0});
    copy_bytes(dst, &zero);
}
