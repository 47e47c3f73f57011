#include "ties.h"

#include "loops.h"
#include "stridewise/ops/index/gather.h"
#include "stridewise/ops/sort/refine.h"
#include "stridewise/runtime/memory.h"

enum {
    /* The results of fewer places stay in the second level of cache. */
    LEAST_PREFETCHED_PLACES = 1 << 16,
    PREFETCHED_PLACES = 64,
};

/* Rough costs, which decide only how many threads are worth starting. */
static const double NANOSECONDS_IN_PLACE = 0.3, NANOSECONDS_BY_INDEX = 2;

/* Zeros, NaN and true bools each have several patterns of bits. */
static bool compares_by_bytes(const sw_records *records) {
    const sw_order *order = &records->first_column.order;
    return !sw_are_numbers(records) && !order->is_float && !order->is_bool;
}

/* Compares each of the `count` places after `place` with the one before it. */
static ptrdiff_t mark_after(uint8_t *marks, const sw_records *records, const int64_t *order,
                            ptrdiff_t place, ptrdiff_t count) {
    if (compares_by_bytes(records))
        return sw_compare_bytes(marks, records, order + place, order + place + 1, count);
    _Alignas(SW_LINE_BYTES) int64_t keys[SW_RECORDS_AT_ONCE + 1], items[SW_RECORDS_AT_ONCE + 1];
    sw_column column = records->first_column;
    const ptrdiff_t width = column.order.width;
    memset(marks, 0, (size_t)count);
    ptrdiff_t marked = 0;
    for (ptrdiff_t c = 0; c < records->columns && marked < count; c++, column.items += width) {
        if (records->columns > 1) {
            sw_load_numbers(keys, &column, order + place, -1, count);
            sw_load_numbers(keys + count, &column, order + place + count, -1, 1);
        } else if (order) {
            sw_gather_items((char *)items, column.items, records->count, width, order + place,
                            count + 1);
            sw_words(8)->encode(keys, (char *)items, count + 1, &column.order);
        } else {
            sw_prefetch_range(column.items, place * width + SW_PREFETCH_BYTES, count * width);
            sw_words(8)->encode(keys, column.items + place * width, count + 1, &column.order);
        }
        marked = sw_groups_loops()->mark_steps(marks, keys, count);
    }
    return marked;
}

ptrdiff_t sw_mark_groups(uint8_t *marks, const sw_records *records, const int64_t *order,
                         ptrdiff_t begin, ptrdiff_t end) {
    ptrdiff_t marked = 0;
    if (begin == 0) marked = marks[begin++] = 1;
    for (ptrdiff_t count; (count = sw_min(SW_RECORDS_AT_ONCE, end - begin)); begin += count)
        marked += mark_after(marks + begin, records, order, begin - 1, count);
    return marked;
}

/* The sort has set most marks already, which saves fetching their records. This sets the rest. */
static ptrdiff_t complete_marks(uint8_t *marks, const sw_records *records, const int64_t *order,
                                ptrdiff_t begin, ptrdiff_t end) {
    uint8_t is_unknown[SW_TIES_BLOCK];
    uint16_t unknown = 0, marked = 0;
    for (ptrdiff_t i = 0; i < end - begin; i++) {
        unknown += is_unknown[i] = marks[begin + i] == SW_STEP_UNKNOWN;
        marked += marks[begin + i] == SW_STEP;
    }
    if (!unknown) return marked;
    if (unknown > SW_LOADED_KEYS / 2 || is_unknown[0])
        return sw_mark_groups(marks, records, order, begin, end);
    int64_t places[SW_LOADED_KEYS], pairs[SW_LOADED_KEYS], keys[SW_LOADED_KEYS];
    sw_groups_loops()->list_marks(places, is_unknown, 0, end - begin);
    for (ptrdiff_t i = 0; i < unknown; i++)
        memcpy(pairs + 2 * i, order + begin + places[i] - 1, 2 * sizeof *pairs);
    sw_load_numbers(keys, &records->first_column, pairs, -1, 2 * unknown);
    for (ptrdiff_t i = 0; i < unknown; i++)
        marked += marks[begin + places[i]] = keys[2 * i] != keys[2 * i + 1];
    return marked;
}

static ptrdiff_t complete_block(void *context, ptrdiff_t begin, ptrdiff_t end) {
    const sw_ties *ties = context;
    return complete_marks(ties->marks, ties->records, ties->order, begin, end);
}

static ptrdiff_t mark_block(void *context, ptrdiff_t begin, ptrdiff_t end) {
    const sw_ties *ties = context;
    return sw_mark_groups(ties->marks, ties->records, ties->order, begin, end);
}

static double cost_of_pass(const sw_ties *ties, ptrdiff_t count) {
    return (double)count * (ties->order ? NANOSECONDS_BY_INDEX : NANOSECONDS_IN_PLACE);
}

sw_status sw_ties_init(sw_ties *ties, const sw_records *records, const int64_t *order,
                       ptrdiff_t count) {
    *ties = (sw_ties){records, order, .marks = sw_allocate((size_t)count)};
    if (!ties->marks) return SW_NO_MEMORY;
    return sw_tally_init(&ties->tally, count, SW_TIES_BLOCK, cost_of_pass(ties, count), mark_block,
                         ties);
}

sw_status sw_ties_init_by_sorting(sw_ties *ties, const sw_records *records, int64_t *order) {
    const ptrdiff_t count = records->count;
    *ties = (sw_ties){records, order, .marks = sw_allocate((size_t)count)};
    if (!ties->marks) return SW_NO_MEMORY;
    bool has_steps = false;
    if (sw_are_numbers(records) && count > 1) {
        const sw_rows row = sw_as_row(records);
        has_steps = sw_argsort_with_steps(order, ties->marks, &row);
    } else {
        sw_number_items(order, count, records->team);
        if (sw_order_records(order, count, records)) return SW_NO_MEMORY;
    }
    return sw_tally_init(&ties->tally, count, SW_TIES_BLOCK, cost_of_pass(ties, count),
                         has_steps ? complete_block : mark_block, ties);
}

void sw_ties_free(sw_ties *ties) {
    sw_tally_free(&ties->tally);
    sw_free(ties->marks);
}

void sw_for_blocks_of_ties(const sw_ties *ties, sw_finish_block *finish, void *context) {
    sw_tally_finish(&ties->tally, cost_of_pass(ties, ties->tally.items), finish, context);
}

ptrdiff_t sw_group_start(const sw_ties *ties, ptrdiff_t group) {
    const sw_tally *tally = &ties->tally;
    if (group == tally->total) return tally->items;
    const ptrdiff_t block = sw_tally_find(tally, group);
    /* The groups that are asked for are the last of their block, or the first. */
    const bool is_last = group + 1 == tally->offsets[block + 1];
    const ptrdiff_t step = is_last ? -1 : 1;
    ptrdiff_t place =
        is_last ? sw_min((block + 1) * SW_TIES_BLOCK, tally->items) - 1 : block * SW_TIES_BLOCK;
    for (ptrdiff_t skipped = is_last ? 0 : group - tally->offsets[block];; place += step)
        if (ties->marks[place] && !skipped--) return place;
}

void sw_unsort(void *results, const void *values, const int64_t *order, ptrdiff_t begin,
               ptrdiff_t end, ptrdiff_t places) {
    char *to = results;
    const char *value = values;
    const ptrdiff_t prefetch_end =
        places < LEAST_PREFETCHED_PLACES ? 0 : places - PREFETCHED_PLACES;
    for (; begin + SW_INDICES_AT_ONCE <= end; begin += SW_INDICES_AT_ONCE) {
        int64_t own[SW_INDICES_AT_ONCE];
        if (begin + SW_INDICES_AT_ONCE <= prefetch_end) {
            SW_UNROLL
            for (int k = 0; k < SW_INDICES_AT_ONCE; k++)
                __builtin_prefetch(to + 8 * order[begin + PREFETCHED_PLACES + k], 1);
        }
        SW_UNROLL
        for (int k = 0; k < SW_INDICES_AT_ONCE; k++) own[k] = order[begin + k];
        SW_UNROLL
        for (int k = 0; k < SW_INDICES_AT_ONCE; k++, value += 8) memcpy(to + 8 * own[k], value, 8);
    }
    for (; begin < end; begin++, value += 8) memcpy(to + 8 * order[begin], value, 8);
}

typedef struct {
    const sw_ties *ties;
    char *firsts;
    int64_t *counts, *inverse;
} list_job;

static void list_block(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                       ptrdiff_t count) {
    const list_job job = *(const list_job *)context;
    const int64_t *order = job.ties->order;
    const uint8_t *marks = job.ties->marks;
    if (job.inverse) {
        int64_t groups[SW_TIES_BLOCK];
        SW_UNROLL_BY(8)
        for (ptrdiff_t i = 0, group = before - 1; i < end - begin; i++)
            groups[i] = group += marks[begin + i];
        sw_unsort(job.inverse, groups, order, begin, end, job.ties->tally.items);
    }
    if (!count) return;
    int64_t starts[SW_TIES_BLOCK + SW_LIST_SLACK];
    sw_groups_loops()->list_marks(starts, marks, begin, end);
    if (job.firsts) {
        const sw_column *column = &job.ties->records->first_column;
        const ptrdiff_t width = order ? 8 : column->order.width;
        /* The block is read from end to end, so nothing needs prefetching. */
        sw_gather_items(job.firsts + before * width, order ? (const char *)order : column->items,
                        end - begin, width, starts, count);
    }
    if (job.counts) {
        starts[count] = sw_group_start(job.ties, before + count);
        for (ptrdiff_t i = 0; i < count; i++) job.counts[before + i] = starts[i + 1] - starts[i];
    }
}

void sw_list_groups(const sw_ties *ties, void *firsts, int64_t *counts, int64_t *inverse) {
    sw_for_blocks_of_ties(ties, list_block, &(list_job){ties, firsts, counts, inverse});
}
