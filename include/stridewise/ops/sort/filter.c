/* The first few of a long row, at the speed of reading it. One pass finds the least key of each
 * group of items. The first k items all lie in the k groups with the least minima, whatever the
 * order of the data, and only those are read again. */
#include "parallel_quicksort.h"
#include "row.h"
#include "stridewise/runtime/team.h"

enum {
    /* Groups are whole vectors of any item. */
    GROUP_STEP = 64,
    /* With fewer groups for each one chosen, a partial sort of the whole row is as quick. */
    LEAST_GROUPS_PER_CHOSEN = 4,
    /* One thread reads fewer items, or selects among fewer groups, before a team has started. */
    LEAST_SHARED_ITEMS = 1 << 16,
};

/* Near the square root of count / k, the minima cost as much as the groups read again. */
static ptrdiff_t group_size(ptrdiff_t count, ptrdiff_t k) {
    return sw_max(GROUP_STEP, (ptrdiff_t)2 << sw_bit_length((uint64_t)(count / k)) / 2);
}

ptrdiff_t sw_filter_scratch_bytes(ptrdiff_t count, ptrdiff_t k) {
    ptrdiff_t size = group_size(count, k), groups = sw_ceil_div(count, size);
    if (groups / LEAST_GROUPS_PER_CHOSEN < k) return 0;
    return (2 * groups + 3 * k * size) * (ptrdiff_t)sizeof(int64_t);
}

typedef struct {
    int64_t *minima;
    const sw_rows *row;
    ptrdiff_t size;
} minima_job;

static void find_minima(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const minima_job *job = argument;
    const sw_order *order = job->row->order;
    ptrdiff_t first = begin * job->size, last = sw_min(end * job->size, job->row->count);
    sw_words(order->width)
        ->minima(job->minima + begin, job->row->items + first * order->width, last - first,
                 job->size, order);
}

typedef struct {
    const sw_rows *row;
    const int64_t *chosen;
    int64_t *candidates, *found, limit;
    ptrdiff_t k, size, parts;
} candidate_job;

/* Each part of the chosen groups lists its items at a place of its own. */
static void list_parts(void *argument, ptrdiff_t part, ptrdiff_t end, int worker) {
    const candidate_job *job = argument;
    const sw_rows *row = job->row;
    for (; part < end; part++) {
        ptrdiff_t i = sw_part_start(job->k, job->parts, part), found = 0;
        int64_t *own = job->candidates + i * job->size;
        for (ptrdiff_t last = sw_part_start(job->k, job->parts, part + 1); i < last; i++) {
            const ptrdiff_t begin = job->chosen[i] * job->size;
            found +=
                sw_words(row->order->width)
                    ->list_up_to(own + found, row->items, begin,
                                 sw_min(begin + job->size, row->count), job->limit, row->order);
        }
        job->found[part] = found;
    }
}

/* Lists the items of the chosen groups that reach the limit, and returns how many they are. */
static ptrdiff_t list_candidates(candidate_job *job) {
    job->parts = job->k * job->size > LEAST_SHARED_ITEMS ? sw_min(job->row->team, job->k) : 1;
    sw_parallel(job->row->team, job->parts, list_parts, job);
    ptrdiff_t found = job->found[0];
    for (ptrdiff_t part = 1; part < job->parts; found += job->found[part++])
        memmove(job->candidates + found,
                job->candidates + sw_part_start(job->k, job->parts, part) * job->size,
                (size_t)job->found[part] * sizeof(int64_t));
    return found;
}

void sw_filter_row(int64_t *indices, const sw_rows *row, ptrdiff_t k, char *scratch) {
    const ptrdiff_t size = group_size(row->count, k), groups = sw_ceil_div(row->count, size);
    int64_t *minima = (int64_t *)scratch, *least = minima + groups, *candidates = least + groups;
    int64_t *ranking = candidates + k * size;
    char *values = (char *)(ranking + k * size);
    sw_parallel(row->team, groups, find_minima, &(minima_job){minima, row, size});

    memcpy(least, minima, (size_t)groups * sizeof *least);
    sw_sort_words(least, 8, groups, k - 1, k, groups > LEAST_SHARED_ITEMS ? row->team : 1);
    const int64_t limit = least[k - 1];
    ptrdiff_t at_limit = 0;
    for (ptrdiff_t i = 0; i < k; i++) at_limit += least[i] == limit;
    /* Of the groups that only reach the limit, the earliest hold the earliest ties. */
    int64_t *chosen = least;
    ptrdiff_t listed =
        sw_words(8)->list_up_to(chosen, (char *)minima, 0, groups, limit, &(sw_order){.width = 8});
    for (ptrdiff_t i = 0, kept = 0; i < listed; i++)
        if (minima[chosen[i]] < limit || at_limit-- > 0) chosen[kept++] = chosen[i];
    ptrdiff_t found =
        list_candidates(&(candidate_job){row, chosen, candidates, ranking, limit, k, size, 0});
    while (found < k) candidates[found++] = 0; /* only if the items have changed */

    sw_rows finalists = {values, 1, found, row->order, found > SW_BATCH_ITEMS ? row->team : 1,
                         false};
    sw_rows source = *row;
    source.team = finalists.team;
    sw_take_rows(values, &source, candidates, found, found);
    sw_argsort_rows(ranking, &finalists, k);
    for (ptrdiff_t i = 0; i < k; i++) indices[i] = candidates[ranking[i]];
}
