#include "row.h"
#include "stridewise/runtime/team.h"

typedef struct {
    char *values;
    const char *items;
    const int64_t *indices;
    ptrdiff_t width;
} take_job;

SW_INLINE void take_of(take_job job, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t width) {
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = begin; i < end; i++)
        memcpy(job.values + i * width, job.items + job.indices[i] * width, (size_t)width);
}

static void take_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const take_job *job = argument;
    SW_WITH_WIDTH(job->width, take_of, *job, begin, end);
}

void sw_take_rows(char *values, const sw_rows *rows, const int64_t *indices, ptrdiff_t pitch,
                  ptrdiff_t taken) {
    const ptrdiff_t width = rows->order->width;
    for (ptrdiff_t r = 0; r < rows->rows; r++) {
        take_job job = {values + r * taken * width, rows->items + r * rows->count * width,
                        indices + r * pitch, width};
        if (taken > SW_BATCH_ITEMS) sw_parallel(rows->team, taken, take_items, &job);
        else SW_WITH_WIDTH(width, take_of, job, 0, taken);
    }
}
