#include "scan.h"

#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

typedef struct {
    const sw_tally *tally;
    sw_count_block *count;
    sw_finish_block *finish;
    void *context;
} tally_job;

static void visit_blocks(void *argument, ptrdiff_t first, ptrdiff_t last, int worker) {
    const tally_job *job = argument;
    const sw_tally *tally = job->tally;
    ptrdiff_t *offsets = tally->offsets;
    for (ptrdiff_t b = first; b < last; b++) {
        const ptrdiff_t begin = b * tally->block_items;
        const ptrdiff_t end = begin + sw_min(tally->block_items, tally->items - begin);
        if (job->count) offsets[b] = job->count(job->context, begin, end);
        else job->finish(job->context, begin, end, offsets[b], offsets[b + 1] - offsets[b]);
    }
}

sw_status sw_tally_init(sw_tally *tally, ptrdiff_t items, ptrdiff_t block_items, double nanoseconds,
                        sw_count_block *count, void *context) {
    const ptrdiff_t blocks = sw_ceil_div(items, block_items);
    ptrdiff_t *offsets = sw_allocate((size_t)(blocks + 1) * sizeof *offsets);
    *tally = (sw_tally){items, block_items, blocks, 0, offsets};
    if (!offsets) return SW_NO_MEMORY;
    sw_parallel(sw_team_for(nanoseconds), blocks, visit_blocks,
                &(tally_job){.tally = tally, .count = count, .context = context});
    ptrdiff_t total = 0;
    for (ptrdiff_t b = 0; b < blocks; b++) {
        const ptrdiff_t counted = offsets[b];
        offsets[b] = total;
        if (counted < 0) return (sw_status)-counted;
        if (__builtin_add_overflow(total, counted, &total)) return SW_TOO_LARGE;
    }
    tally->total = offsets[blocks] = total;
    return SW_OK;
}

void sw_tally_finish(const sw_tally *tally, double nanoseconds, sw_finish_block *finish,
                     void *context) {
    sw_parallel(sw_team_for(nanoseconds), tally->blocks, visit_blocks,
                &(tally_job){.tally = tally, .finish = finish, .context = context});
}

ptrdiff_t sw_tally_find(const sw_tally *tally, ptrdiff_t position) {
    ptrdiff_t low = 0, high = tally->blocks;
    while (high - low > 1) {
        const ptrdiff_t middle = low + (high - low) / 2;
        if (tally->offsets[middle] <= position) low = middle;
        else high = middle;
    }
    return low;
}

void sw_tally_free(sw_tally *tally) { sw_free(tally->offsets); }
