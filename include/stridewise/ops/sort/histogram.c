/* Sorts values of one or two bytes by counting each key, and writing it out so many times. */
#include <stdatomic.h>

#include "row.h"
#include "stridewise/ops/index/byte_loops.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    BYTE_KEYS = 1 << 8,
    SHORT_KEYS = 1 << 16,
    ENCODED_AT_ONCE = 1024,
    /* A 32-bit count holds this many. */
    MOST_CHUNK_ITEMS = 1 << 30,
};

typedef struct {
    const sw_rows *row;
    char *sorted;
    ptrdiff_t keys, chunks;
    const char *item_of_key;
    uint32_t *chunk_counts;
    ptrdiff_t *starts; /* the count of each key at first, and then its place in the result */
    atomic_bool lossy;
} histogram_job;

static void count_byte_chunks(void *argument, ptrdiff_t first, ptrdiff_t last, int worker) {
    const histogram_job *job = argument;
    const ptrdiff_t begin = sw_part_start(job->row->count, job->chunks, first);
    int64_t counts[BYTE_KEYS] = {0};
    sw_byte_loops()->count(counts, (const uint8_t *)job->row->items + begin,
                           sw_part_start(job->row->count, job->chunks, last) - begin);
    for (int key = 0; key < BYTE_KEYS; key++) {
        const ptrdiff_t count = counts[(uint8_t)job->item_of_key[key]];
        if (job->chunks == 1) job->starts[key] = count;
        else if (count) __atomic_fetch_add(&job->starts[key], count, __ATOMIC_RELAXED);
    }
}

static void count_short_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    histogram_job *job = argument;
    for (; chunk < last; chunk++) {
        uint32_t *counts =
            memset(job->chunk_counts + chunk * SHORT_KEYS, 0, SHORT_KEYS * sizeof *counts);
        ptrdiff_t begin = sw_part_start(job->row->count, job->chunks, chunk);
        const ptrdiff_t end = sw_part_start(job->row->count, job->chunks, chunk + 1);
        for (ptrdiff_t count; (count = sw_min(ENCODED_AT_ONCE, end - begin)); begin += count) {
            int16_t keys[ENCODED_AT_ONCE];
            if (sw_words(2)->encode(keys, job->row->items + 2 * begin, count, job->row->order))
                job->lossy = true;
            SW_UNROLL_BY(4)
            for (ptrdiff_t i = 0; i < count; i++) counts[keys[i] + SHORT_KEYS / 2]++;
        }
    }
}

static void add_chunks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const histogram_job job = *(const histogram_job *)argument;
    for (ptrdiff_t key = begin; key < end; key++) job.starts[key] = 0;
    for (ptrdiff_t chunk = 0; chunk < job.chunks; chunk++)
        for (ptrdiff_t key = begin; key < end; key++)
            job.starts[key] += job.chunk_counts[chunk * SHORT_KEYS + key];
}

static void write_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const histogram_job *job = argument;
    ptrdiff_t key = 0;
    for (ptrdiff_t step = job->keys / 2; step; step /= 2)
        key += job->starts[key + step] <= begin ? step : 0;
    const ptrdiff_t width = job->row->order->width;
    sw_sort_loops()->write_counted(job->sorted, begin, end, job->item_of_key + key * width,
                                   job->starts + key + 1, width);
}

/* Lists the item of each key, in the order of the keys. `items` has room for 2 bytes a key. */
static void list_items(histogram_job *job, int16_t *items) {
    for (ptrdiff_t key = 0; key < job->keys; key++) items[key] = (int16_t)(key - job->keys / 2);
    sw_words(2)->decode((char *)items, items, job->keys, job->row->order);
    job->item_of_key = (const char *)items;
}

static void write_counted(histogram_job *job) {
    for (ptrdiff_t key = 0, place = 0; key < job->keys; key++) {
        const ptrdiff_t count = job->starts[key];
        job->starts[key] = place;
        place += count;
    }
    job->starts[job->keys] = job->row->count;
    sw_parallel(job->row->team, job->row->count, write_items, job);
}

void sw_sort_bytes(char *sorted, const sw_rows *row) {
    ptrdiff_t starts[BYTE_KEYS + 1] = {0};
    int16_t items[BYTE_KEYS];
    histogram_job job = {row, sorted, BYTE_KEYS, row->team, .starts = starts};
    list_items(&job, items);
    sw_parallel(row->team, job.chunks, count_byte_chunks, &job);
    write_counted(&job);
}

bool sw_sort_shorts(char *sorted, const sw_rows *row, bool *lossy) {
    /* A chunk of fewer items than there are keys spends its time on its table. */
    const ptrdiff_t chunks = sw_max(sw_min(row->team, row->count / SHORT_KEYS),
                                    sw_ceil_div(row->count, MOST_CHUNK_ITEMS));
    const size_t start_bytes = (SHORT_KEYS + 1) * sizeof(ptrdiff_t),
                 count_bytes = (size_t)chunks * SHORT_KEYS * sizeof(uint32_t);
    char *tables = sw_allocate(count_bytes + start_bytes + SHORT_KEYS * sizeof(int16_t));
    if (!tables) return false;
    histogram_job job = {row,
                         sorted,
                         SHORT_KEYS,
                         chunks,
                         .chunk_counts = (uint32_t *)tables,
                         .starts = (ptrdiff_t *)(tables + count_bytes)};
    list_items(&job, (int16_t *)(tables + count_bytes + start_bytes));
    sw_parallel(row->team, chunks, count_short_chunks, &job);
    sw_parallel(row->team, SHORT_KEYS, add_chunks, &job);
    write_counted(&job);
    sw_free(tables);
    *lossy = job.lossy;
    return true;
}
