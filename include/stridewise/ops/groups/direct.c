/* Groups numbers in a table with a slot for every key in a window. The slots are in the order of
 * their keys, so nothing is sorted.
 *
 * The window is a guess from a sample, which saves a pass over the numbers. One slot more stands
 * for all keys outside the window, and the first number to land there ends the attempt. Each chunk
 * of the numbers fills a table of its own. */
#include <stdatomic.h>

#include "loops.h"
#include "stridewise/ops/sort/sample.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"
#include "tables.h"

enum {
    SAMPLED = 128,
    /* The window reaches this share of the sample's span beyond each end, which holds even keys. */
    LEAST_MARGIN_DIVISOR = 12,
    /* Keys with long tails need far more. They get it as far as this share of the count allows,
     * since so few slots cost next to nothing. */
    CHEAP_MARGIN_DIVISOR = 128,
    /* A table with a smaller share of the team at work loses to a sort by the whole team. */
    IDLE_TEAM_DIVISOR = 8,
    /* With fewer numbers for each slot, going over the table takes longer than a sort. */
    LEAST_NUMBERS_PER_SLOT = 4,
    /* Indices within a chunk, and slots, fit 32 bits. */
    MOST_CHUNK_NUMBERS = 1 << 30,
    MOST_SLOTS = 1 << 30,
    SLOTS_AT_ONCE = 1024,
};

static const double NANOSECONDS_PER_SLOT = 1;

/* What a slot holds: the index of its first number in the chunk, plus 1, and perhaps a count. */
enum { FIRST, COUNT };

typedef struct {
    sw_groups *groups;
    const sw_records *numbers;
    sw_window window;
    ptrdiff_t chunks, fields, pitch;
    uint32_t *tables, *group_of_slot;
    atomic_bool missed;
} direct_job;

static uint64_t steps_between(int64_t low, int64_t high, int shift) {
    return ((uint64_t)high - (uint64_t)low) >> shift;
}

/* Round keys, such as those of whole floats, leave their low bits out of the window. */
static bool choose_window(sw_window *window, const sw_records *numbers) {
    int64_t sample[SAMPLED];
    const sw_rows row = sw_as_row(numbers);
    sw_sample_keys(sample, &row, SAMPLED);
    const int64_t low = sample[0], high = sample[SAMPLED - 1];
    uint64_t varying = 0;
    for (int i = 0; i < SAMPLED; i++) varying |= (uint64_t)(sample[i] ^ low);
    const int shift = varying && row.order->width > 1 ? __builtin_ctzll(varying) : 0;
    if (steps_between(low, high, shift) > MOST_SLOTS) return false;
    const ptrdiff_t span = (ptrdiff_t)steps_between(low, high, shift);
    const ptrdiff_t cheap = sw_min(4 * span, numbers->count / CHEAP_MARGIN_DIVISOR);
    const uint64_t margin =
        (uint64_t)sw_clamp(cheap, span / LEAST_MARGIN_DIVISOR, MOST_SLOTS) + 256;
    const int64_t greatest = INT64_MAX >> (64 - 8 * row.order->width);
    uint64_t below = steps_between(~greatest, low, shift),
             above = steps_between(high, greatest, shift);
    below = below < margin ? below : margin;
    above = above < margin ? above : margin;
    *window = (sw_window){(int64_t)((uint64_t)low - (below << shift)), shift,
                          (uint32_t)(below + (uint64_t)span + above + 1)};
    return true;
}

static void find_slots(uint32_t *slots, const direct_job *job, ptrdiff_t begin, ptrdiff_t count,
                       ptrdiff_t prefetched) {
    _Alignas(SW_LINE_BYTES) int64_t keys[SW_RECORDS_AT_ONCE];
    const sw_column *column = &job->numbers->first_column;
    const char *items = column->items + begin * column->order.width;
    sw_prefetch_range(items, prefetched, count * column->order.width);
    sw_words(8)->encode(keys, items, count, &column->order);
    sw_groups_loops()->find_slots(slots, keys, count, job->window);
}

static ptrdiff_t chunk_start(const direct_job *job, ptrdiff_t chunk) {
    return sw_part_start(job->numbers->count, job->chunks, chunk);
}

/* Enters `count` numbers, whose indices follow `index`. Going backwards, each simply overwrites its
 * slot, and the first one is what remains. */
SW_INLINE void enter_numbers(uint32_t *table, const uint32_t *slots, ptrdiff_t index, int count,
                             ptrdiff_t fields) {
    uint32_t *own[SW_INDICES_AT_ONCE];
    SW_UNROLL
    for (int k = 0; k < count; k++) own[k] = table + slots[k] * fields;
    SW_UNROLL
    for (int k = count - 1; k >= 0; k--) {
        own[k][FIRST] = (uint32_t)(index + k + 1);
        if (fields > COUNT) own[k][COUNT]++;
    }
}

SW_INLINE void fill_table(direct_job *job, ptrdiff_t chunk, ptrdiff_t fields) {
    uint32_t *table = memset(job->tables + chunk * job->pitch, 0, (size_t)job->pitch * 4);
    const ptrdiff_t origin = chunk_start(job, chunk);
    for (ptrdiff_t left = chunk_start(job, chunk + 1) - origin; left && !job->missed;) {
        _Alignas(SW_LINE_BYTES) uint32_t slots[SW_RECORDS_AT_ONCE];
        ptrdiff_t i = sw_min(SW_RECORDS_AT_ONCE, left);
        left -= i;
        find_slots(slots, job, origin + left, i, -SW_PREFETCH_BYTES);
        while (i >= SW_INDICES_AT_ONCE) {
            i -= SW_INDICES_AT_ONCE;
            enter_numbers(table, slots + i, left + i, SW_INDICES_AT_ONCE, fields);
        }
        while (i--) enter_numbers(table, slots + i, left + i, 1, fields);
        if (table[job->window.size * fields + FIRST]) job->missed = true;
    }
}

static void fill_tables(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    direct_job *job = argument;
    for (; chunk < last; chunk++) {
        if (job->fields == 1) fill_table(job, chunk, 1);
        else fill_table(job, chunk, 2);
    }
}

static ptrdiff_t count_used_slots(void *context, ptrdiff_t begin, ptrdiff_t end) {
    const direct_job *job = context;
    const ptrdiff_t fields = job->fields, words = (end - begin) * fields;
    uint32_t any[2 * SLOTS_AT_ONCE] = {0}, used = 0;
    for (ptrdiff_t chunk = 0; chunk < job->chunks; chunk++) {
        const uint32_t *table = job->tables + chunk * job->pitch + begin * fields;
        for (ptrdiff_t i = 0; i < words; i++) any[i] |= table[i];
    }
    for (ptrdiff_t i = 0; i < words; i++) used += any[i] != 0;
    return used / fields;
}

static void list_used_slots(void *context, ptrdiff_t begin, ptrdiff_t end, ptrdiff_t before,
                            ptrdiff_t used) {
    const direct_job *job = context;
    const ptrdiff_t fields = job->fields, size = end - begin;
    int64_t firsts[SLOTS_AT_ONCE] = {0}, counts[SLOTS_AT_ONCE] = {0};
    for (ptrdiff_t chunk = job->chunks; used && chunk--;)
        sw_groups_loops()->merge_slots(firsts, counts,
                                       job->tables + chunk * job->pitch + begin * fields, size,
                                       chunk_start(job, chunk), fields);
    uint8_t is_used[SLOTS_AT_ONCE] = {0};
    int64_t listed[SLOTS_AT_ONCE + SW_LIST_SLACK];
    for (ptrdiff_t i = 0; i < size; i++) is_used[i] = (uint32_t)(firsts[i] | firsts[i] >> 32) != 0;
    sw_groups_loops()->list_marks(listed, is_used, 0, size);
    for (ptrdiff_t g = 0; g < used; g++) job->groups->firsts[before + g] = firsts[listed[g]] - 1;
    for (ptrdiff_t g = 0; fields > COUNT && g < used; g++)
        job->groups->counts[before + g] = counts[listed[g]];
    if (!job->group_of_slot) return;
    /* If another thread changes a number, its slot may be unused, and must still name a group. */
    uint32_t *group_of_slot = memset(job->group_of_slot + begin, 0, (size_t)size * 4);
    for (ptrdiff_t g = 0; g < used; g++) group_of_slot[listed[g]] = (uint32_t)(before + g);
}

static void write_inverse(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const direct_job *job = argument;
    const uint32_t *group_of_slot = job->group_of_slot;
    for (ptrdiff_t count; (count = sw_min(SW_RECORDS_AT_ONCE, end - begin)); begin += count) {
        _Alignas(SW_LINE_BYTES) uint32_t slots[SW_RECORDS_AT_ONCE];
        int64_t *inverse = job->groups->inverse + begin;
        find_slots(slots, job, begin, count, SW_PREFETCH_BYTES);
        SW_UNROLL_BY(8)
        for (ptrdiff_t i = 0; i < count; i++) inverse[i] = group_of_slot[slots[i]];
    }
}

static bool list_groups(direct_job *job) {
    const int team = job->numbers->team;
    const ptrdiff_t slots = (ptrdiff_t)job->window.size + 1;
    const double cost = NANOSECONDS_PER_SLOT * (double)(slots * job->chunks);
    sw_tally tally;
    const bool has_memory =
        sw_tally_init(&tally, slots, SLOTS_AT_ONCE, cost, count_used_slots, job) == SW_OK &&
        sw_groups_allocate(job->groups, tally.total);
    if (has_memory) sw_tally_finish(&tally, cost, list_used_slots, job);
    sw_tally_free(&tally);
    if (has_memory && job->groups->inverse)
        sw_parallel(team, job->numbers->count, write_inverse, job);
    return has_memory;
}

bool sw_group_by_direct_table(sw_groups *groups, const sw_records *numbers) {
    direct_job job = {groups, numbers, .fields = groups->wants_counts ? 2 : 1};
    if (!choose_window(&job.window, numbers)) return false;
    const ptrdiff_t slots = (ptrdiff_t)job.window.size + 1, mapped = groups->inverse ? slots : 0;
    job.pitch = sw_round_up(slots * job.fields, 2 * SW_LINE_BYTES / 4);
    /* The tables together have at most a slot for each number. */
    const ptrdiff_t affordable = numbers->count / slots;
    if (affordable < sw_max(LEAST_NUMBERS_PER_SLOT, numbers->team / IDLE_TEAM_DIVISOR))
        return false;
    job.chunks =
        sw_max(sw_min(numbers->team, affordable), sw_ceil_div(numbers->count, MOST_CHUNK_NUMBERS));
    job.tables = sw_allocate((size_t)(job.chunks * job.pitch + mapped) * sizeof(uint32_t));
    if (!job.tables) return false;
    job.group_of_slot = mapped ? job.tables + job.chunks * job.pitch : NULL;
    sw_parallel(numbers->team, job.chunks, fill_tables, &job);
    const bool is_done = !job.missed && list_groups(&job);
    sw_free(job.tables);
    return is_done;
}
