#include "copy.h"

#include "map.h"
#include "stridewise/move/mover.h"
#include "stridewise/move/streaming.h"
#include "stridewise/runtime/team.h"

enum {
    /* Both sides of a tile stay in the first two levels of cache while it is rearranged. Far from
     * the CPU its rows had better be long, so it grows while there are tiles enough to share. */
    LEAST_TILE_BYTES = 32 << 10,
    MOST_TILE_BYTES = 512 << 10,
    WANTED_TILES = 128,
    WANTED_TILES_PER_THREAD = 16,
    /* So few items are moved one by one in the time that choosing a better loop takes. */
    FEW_ITEMS = 64,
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

static void copy_bytes(const sw_array *dst, const sw_array *src) {
    copy_job job;
    sw_plan_init(&job.tiling.plan, (const sw_array *[]){dst, src}, 2);
    ptrdiff_t items = job.tiling.plan.items, bytes = items * dst->width;
    if (!bytes) return;
    const sw_plan *plan = &job.tiling.plan;
    if (items <= FEW_ITEMS && bytes <= LEAST_TILE_BYTES && plan->rank <= 2) {
        sw_move_axis axes[2] = {{0}, {.size = 1}};
        for (int a = 0; a < plan->rank; a++)
            axes[a] = (sw_move_axis){plan->axis[a].size, plan->axis[a].stride[0],
                                     plan->axis[a].stride[1]};
        sw_move_few(plan->data[0], plan->data[1], axes, dst->width);
        return;
    }
    const ptrdiff_t tiles = bytes <= LEAST_TILE_BYTES
                                ? 1
                                : sw_max(WANTED_TILES, WANTED_TILES_PER_THREAD * sw_get_threads());
    ptrdiff_t tile_bytes = sw_clamp(bytes / tiles, LEAST_TILE_BYTES, MOST_TILE_BYTES);
    sw_tiling_fit(&job.tiling, dst->width,
                  bytes <= tile_bytes ? items : sw_max(1, tile_bytes / dst->width));
    sw_box box;
    sw_box_of(&box, &job.tiling, 0, 1);
    sw_mover_init(&job.mover, &box, dst->width, items, sw_extent_of(src),
                  sw_should_stream(dst, &src, 1, items));
    int team = sw_team_for((double)bytes * job.mover.nanoseconds_per_byte);
    sw_parallel(team, job.tiling.count, copy_tiles, &job);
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
