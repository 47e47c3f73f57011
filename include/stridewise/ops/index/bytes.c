#include "bytes.h"

#include "byte_loops.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/range.h"
#include "stridewise/layout/plan.h"
#include "stridewise/runtime/memory.h"

enum {
    /* The unit of work. Fewer indices than this do not repay the preparing of a table. */
    BLOCK_INDICES = 8192,
    /* Bytes are counted in slices, each into counts of its own, which one thread then adds up. */
    LEAST_SLICE_INDICES = 32768,
    MOST_SLICES = 256,
};

static const double NANOSECONDS_PER_LOOKUP = 0.1, NANOSECONDS_PER_COUNT = 0.25;

/* The index that a byte stands for. */
static int64_t index_of(int byte, sw_type type) {
    return type == SW_I8 ? (int8_t)byte : type == SW_BOOL ? byte != 0 : byte;
}

typedef struct {
    const uint8_t *indices;
    ptrdiff_t count;
    char *dst;
    sw_lookup_table table;
} lookup_job;

static void look_up_blocks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const lookup_job *job = argument;
    const ptrdiff_t first = begin * BLOCK_INDICES;
    sw_byte_loops()->look_up(job->dst + first * job->table.width, job->indices + first,
                             sw_min(job->count, end * BLOCK_INDICES) - first, &job->table);
}

static void fill_lookup_table(sw_lookup_table *table, const sw_indexing *indexing,
                              const char *cells) {
    int64_t indices[SW_BYTE_VALUES];
    ptrdiff_t places[SW_BYTE_VALUES + SW_SPARE_OFFSETS];
    sw_index_rule rule = {indexing->indexed.shape[0], indexing->indexed.strides[0], indexing->mode,
                          false};
    for (int byte = 0; byte < SW_BYTE_VALUES; byte++)
        indices[byte] = index_of(byte, indexing->indices.type);
    /* The bytes that occur are valid indices, and wrapping gives the others some place too. */
    if (rule.mode != SW_INDEX_CLIP) rule.mode = SW_INDEX_WRAP;
    sw_index_loops()->locate(places, (const char *)indices, NULL, SW_BYTE_VALUES, &rule);
    memset(table->cells, 0, sizeof table->cells);
    for (int byte = 0; byte < SW_BYTE_VALUES; byte++)
        for (ptrdiff_t p = 0; p < table->width; p++)
            table->planes[p][byte] = table->cells[byte][p] = (uint8_t)cells[places[byte] + p];
}

bool sw_gather_by_bytes(const sw_indexing *indexing, sw_status *status) {
    const sw_array *indices = &indexing->indices, *items = &indexing->items;
    if (indices->width != 1 || indexing->indexed.rank != 1) return false;
    const ptrdiff_t count = sw_items(indices), cell = sw_items(&indexing->table);
    const ptrdiff_t width = cell * items->width;
    if (count < BLOCK_INDICES || width > SW_MOST_LOOKUP_BYTES) return false;
    enum { ITEMS, INDICES, TABLE };
    sw_plan plan;
    sw_plan_init(&plan, (const sw_array *[]){items, indices, &indexing->table}, 3);
    const ptrdiff_t *within = plan.axis[0].stride, *along = plan.axis[plan.rank - 1].stride;
    if (plan.rank != 1 + (cell > 1) || plan.items != count * cell || along[ITEMS] != width ||
        along[INDICES] != 1 || along[TABLE])
        return false;
    if (cell > 1 && (within[ITEMS] != items->width || within[TABLE] != items->width)) return false;

    *status = sw_check_indices(indexing);
    if (*status != SW_OK) return true;
    lookup_job job;
    job.indices = (const uint8_t *)plan.data[INDICES];
    job.count = count;
    job.dst = plan.data[ITEMS];
    job.table.width = width;
    fill_lookup_table(&job.table, indexing, plan.data[TABLE]);
    sw_for_range(NANOSECONDS_PER_LOOKUP * (double)count, sw_ceil_div(count, BLOCK_INDICES),
                 look_up_blocks, &job);
    return true;
}

typedef struct {
    const uint8_t *bytes;
    ptrdiff_t count, slices;
    int64_t (*counts)[SW_BYTE_VALUES];
} count_job;

static void count_slices(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const count_job *job = argument;
    const ptrdiff_t first = sw_part_start(job->count, job->slices, begin);
    memset(job->counts[begin], 0, (size_t)(end - begin) * sizeof *job->counts);
    sw_byte_loops()->count(job->counts[begin], job->bytes + first,
                           sw_part_start(job->count, job->slices, end) - first);
}

bool sw_count_bytes(const sw_indexing *indexing, sw_status *status) {
    const sw_array *indices = &indexing->indices, *bins = &indexing->indexed;
    const ptrdiff_t count = indices->shape[0];
    if (indices->width != 1 || indices->strides[0] != 1 || count < BLOCK_INDICES) return false;
    count_job job = {(const uint8_t *)indices->data, count,
                     sw_clamp(count / LEAST_SLICE_INDICES, 1, MOST_SLICES), NULL};
    job.counts = sw_allocate((size_t)job.slices * sizeof *job.counts);
    if (!job.counts) return false;
    sw_for_range(NANOSECONDS_PER_COUNT * (double)count, job.slices, count_slices, &job);
    int64_t *totals = job.counts[0];
    for (ptrdiff_t slice = 1; slice < job.slices; slice++)
        for (int byte = 0; byte < SW_BYTE_VALUES; byte++) totals[byte] += job.counts[slice][byte];
    sw_clear(bins);
    *status = SW_OK;
    for (int byte = 0; byte < SW_BYTE_VALUES; byte++) {
        const int64_t bin = index_of(byte, indices->type);
        if (bin >= 0 && bin < bins->shape[0]) ((int64_t *)bins->data)[bin] += totals[byte];
        else if (totals[byte]) *status = SW_BAD_INDEX;
    }
    sw_free(job.counts);
    return true;
}
