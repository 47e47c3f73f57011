/* The first few of a long row, at the speed of reading it. One pass finds the least key of each
 * block of items. The first k items all lie in the k blocks with the least minima, whatever the
 * order of the data, and only those are read again. */
#include "parallel_quicksort.h"
#include "refine.h"
#include "row.h"
#include "stridewise/runtime/team.h"

enum {
    /* Blocks are whole vectors of any item. */
    LEAST_BLOCK_ITEMS = 64,
    /* With fewer blocks for each one chosen, a partial sort of the whole row is as quick. */
    LEAST_BLOCKS_PER_CHOSEN = 4,
    /* One thread reads fewer items, or selects among fewer blocks, before a team has started. */
    LEAST_SHARED_ITEMS = 1 << 14,
};

/* Near the square root of count / k, the minima cost as much as the blocks read again. */
static ptrdiff_t block_size(ptrdiff_t count, ptrdiff_t k) {
    return sw_max(LEAST_BLOCK_ITEMS, (ptrdiff_t)2 << sw_bit_length((uint64_t)(count / k)) / 2);
}

ptrdiff_t sw_filter_scratch_bytes(ptrdiff_t count, ptrdiff_t k) {
    const ptrdiff_t size = block_size(count, k), blocks = sw_ceil_div(count, size);
    if (blocks / LEAST_BLOCKS_PER_CHOSEN < k) return 0;
    return (2 * blocks + k * size) * (ptrdiff_t)sizeof(int64_t);
}

typedef struct {
    const sw_rows *row;
    ptrdiff_t k, size, chunks;
    int64_t *minima, *chosen, *candidates;
    int64_t limit; /* the kth least minimum, which no wanted key exceeds */
} filter_job;

static void find_minima(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const filter_job *job = argument;
    const sw_order *order = job->row->order;
    const ptrdiff_t first = begin * job->size, last = sw_min(end * job->size, job->row->count);
    sw_words(order->width)
        ->minima(job->minima + begin, job->row->items + first * order->width, last - first,
                 job->size, order);
}

static void choose_blocks(filter_job *job, ptrdiff_t blocks) {
    const ptrdiff_t k = job->k;
    int64_t *least = memcpy(job->chosen, job->minima, (size_t)blocks * sizeof *least);
    sw_sort_words(least, 8, blocks, k - 1, k, blocks > LEAST_SHARED_ITEMS ? job->row->team : 1);
    job->limit = least[k - 1];
    ptrdiff_t at_limit = 0;
    for (ptrdiff_t i = 0; i < k; i++) at_limit += least[i] == job->limit;
    /* Of the blocks that only reach the limit, the earliest hold the earliest ties. */
    const ptrdiff_t listed = sw_words(8)->list_up_to(job->chosen, (char *)job->minima, 0, blocks,
                                                     job->limit, &(sw_order){.width = 8});
    for (ptrdiff_t i = 0, kept = 0; i < listed && kept < k; i++)
        if (job->minima[job->chosen[i]] < job->limit || at_limit-- > 0)
            job->chosen[kept++] = job->chosen[i];
}

/* Each chunk of the chosen blocks lists its items at a place of its own, and leaves their number in
 * the place of a minimum. Once it has k, later ties with the limit cannot be among the first k. */
static void list_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t end, int worker) {
    const filter_job *job = argument;
    const sw_rows *row = job->row;
    for (; chunk < end; chunk++) {
        ptrdiff_t i = sw_part_start(job->k, job->chunks, chunk), found = 0;
        int64_t *own = job->candidates + i * job->size;
        for (const ptrdiff_t last = sw_part_start(job->k, job->chunks, chunk + 1); i < last; i++) {
            if (found >= job->k && job->limit == sw_key_floor(row->order)) break;
            const ptrdiff_t begin = job->chosen[i] * job->size;
            found += sw_words(row->order->width)
                         ->list_up_to(own + found, row->items, begin,
                                      sw_min(begin + job->size, row->count),
                                      job->limit - (found >= job->k), row->order);
        }
        job->minima[chunk] = found;
    }
}

/* Lists the items of the chosen blocks that may be wanted, and returns how many they are. */
static ptrdiff_t list_candidates(filter_job *job) {
    job->chunks =
        sw_clamp(job->k * job->size / LEAST_SHARED_ITEMS, 1, sw_min(job->row->team, job->k));
    sw_parallel((int)job->chunks, job->chunks, list_chunks, job);
    ptrdiff_t found = job->minima[0];
    for (ptrdiff_t chunk = 1; chunk < job->chunks; found += job->minima[chunk++])
        memmove(job->candidates + found,
                job->candidates + sw_part_start(job->k, job->chunks, chunk) * job->size,
                (size_t)job->minima[chunk] * sizeof(int64_t));
    while (found < job->k) job->candidates[found++] = 0; /* only if the items have changed */
    return found;
}

void sw_filter_row(int64_t *indices, const sw_rows *row, ptrdiff_t k, char *scratch) {
    filter_job job = {row, k, block_size(row->count, k), .minima = (int64_t *)scratch};
    const ptrdiff_t blocks = sw_ceil_div(row->count, job.size);
    job.chosen = job.minima + blocks;
    job.candidates = job.chosen + blocks;
    sw_parallel(row->team, blocks, find_minima, &job);
    choose_blocks(&job, blocks);
    const ptrdiff_t found = list_candidates(&job);
    const sw_column column = sw_dense_column(row->items, row->order);
    const sw_table table = {&column, &column + 1, sw_index_bits(row->count)};
    sw_order_indices(job.candidates, found, k, &table, row->team);
    memcpy(indices, job.candidates, (size_t)k * sizeof *indices);
}
