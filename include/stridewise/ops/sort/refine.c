#include "refine.h"

#include "parallel_quicksort.h"
#include "prefixes.h"
#include "row.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* The ends of a group are looked for word by word this far, and then by halving. */
    SHORT_GROUP_WORDS = 12,
    /* So few keys are put in order by insertion sooner than they are packed for a network. */
    MOST_INSERTED = 6,
    /* A team cuts the words into this many stretches for each thread. A group that is longer than
     * a stretch is left to the whole team. */
    STRETCHES_PER_THREAD = 8,
    /* A shorter stretch takes less time than handing it to another thread. */
    LEAST_STRETCH_WORDS = 4096,
    /* The keys of a shorter row are still in the cache from the first pass. */
    MOST_CACHED_ITEMS = 1 << 16,
    /* Two rounds use up a number. A third shows that another thread is changing the keys. */
    MOST_ROUNDS_IN_PLACE = 3,
};

/* How far the ordering of a group has come. Its keys are equal up to the cursor. */
typedef struct {
    const sw_table *table;
    sw_key_cursor cursor;
    int rounds_in_place; /* since the cursor last moved */
} progress;

static void order_group(int64_t *words, ptrdiff_t count, ptrdiff_t wanted, progress state,
                        int team);

/* The first of the sorted words from `begin` to `end` that is above `limit`. */
static ptrdiff_t first_above(const int64_t *words, ptrdiff_t begin, ptrdiff_t end, int64_t limit) {
    while (begin < end) {
        const ptrdiff_t middle = begin + (end - begin) / 2;
        if (words[middle] > limit) end = middle;
        else begin = middle + 1;
    }
    return begin;
}

/* Most groups are short, so both searches look close by first. */
SW_INLINE ptrdiff_t group_end(const int64_t *words, ptrdiff_t member, ptrdiff_t count,
                              int64_t mask) {
    const int64_t last = words[member] | mask;
    ptrdiff_t end = member + 1;
    for (; end < sw_min(count, member + SHORT_GROUP_WORDS); end++)
        if (words[end] > last) return end;
    ptrdiff_t step = SHORT_GROUP_WORDS;
    for (; end + step < count && words[end + step] <= last; step *= 2) end += step;
    return first_above(words, end, sw_min(count, end + step), last);
}

SW_INLINE ptrdiff_t group_begin(const int64_t *words, ptrdiff_t floor, ptrdiff_t member,
                                int64_t mask) {
    const int64_t first = words[member] & ~mask;
    ptrdiff_t begin = member;
    for (; begin > sw_max(floor, member - SHORT_GROUP_WORDS); begin--)
        if (words[begin - 1] < first) return begin;
    return first == INT64_MIN ? floor : first_above(words, floor, begin, first - 1);
}

/* Whether 64 bits hold all that is left of the keys. */
SW_INLINE bool is_last_part(progress state) {
    const sw_column *column = state.cursor.column;
    const bool fits =
        column->kind == SW_NUMBERS ||
        (column->kind == SW_BYTE_STRINGS && column->order.width - state.cursor.offset <= 8);
    return fits && column + 1 == state.table->end;
}

/* The words of a window that tie with a neighbour, and their places in it. */
typedef struct {
    ptrdiff_t count;
    int64_t words[SW_LOADED_KEYS];
    uint16_t places[SW_LOADED_KEYS];
} tied_words;

/* Sorts the listed words from `first` to `last`, which are whole groups, all at once: by the number
 * of the group, then by the distance of the key from the group's first, and then by position. That
 * is several times quicker than a sort for each. Returns false if the three do not fit a word. */
static bool order_listed_groups(int64_t *window, const tied_words *tied, const int64_t *keys,
                                ptrdiff_t first, ptrdiff_t last, int64_t mask) {
    enum { POSITION_BITS = 8, MOST_DISTANCE_BITS = 63 - 2 * POSITION_BITS };
    _Static_assert(SW_LOADED_KEYS <= 1 << POSITION_BITS, "a position or a group's number fits");
    int64_t order[SW_LOADED_KEYS], base = keys[first];
    uint8_t groups[SW_LOADED_KEYS], group = 0;
    uint64_t distances = 0;
    bool overflows = false;
    for (ptrdiff_t i = first; i < last; i++) {
        const bool starts_group = i > first && (tied->words[i] ^ tied->words[i - 1]) & ~mask;
        base ^= (base ^ keys[i]) & -(int64_t)starts_group;
        groups[i] = group += starts_group;
        overflows |= __builtin_sub_overflow(keys[i], base, &order[i]);
        distances |= (uint64_t)(order[i] ^ order[i] >> 63);
    }
    const int distance_bits = sw_bit_length(distances) + 1;
    if (overflows || distance_bits > MOST_DISTANCE_BITS) return false;
    for (ptrdiff_t i = first; i < last; i++)
        order[i] = (((int64_t)groups[i] << distance_bits) + order[i]) * (1 << POSITION_BITS) + i;
    sw_words(8)->sort(order + first, last - first, 0, last - first);
    for (ptrdiff_t i = first; i < last; i++)
        window[tied->places[i]] = tied->words[(uint8_t)order[i]];
    return true;
}

/* These two go over the groups that reach into the window from `begin` to `end`, and return where
 * the last one that they changed ends. Words before `floor` have been changed already. */

/* Where one part is all that is left, ties are mostly true. So only a group that is seen to be
 * out of order is sorted. */
SW_NOINLINE ptrdiff_t mend_window(int64_t *words, ptrdiff_t count, ptrdiff_t floor, ptrdiff_t begin,
                                  ptrdiff_t end, progress state) {
    const int64_t mask = sw_index_mask(state.table->index_bits);
    tied_words tied;
    int64_t keys[SW_LOADED_KEYS];
    tied.count =
        sw_sort_loops()->list_ties(tied.words, tied.places, words + begin, end - begin, mask);
    if (mask > MOST_CACHED_ITEMS) sw_prefetch_keys(state.cursor, tied.words, mask, tied.count);
    sw_load_keys(keys, &(sw_key_part){.start = state.cursor}, tied.words, mask, tied.count);
    const struct sw_sort_loops *loops = sw_sort_loops();
    /* The last listed group may go on beyond the window. */
    ptrdiff_t whole = tied.count;
    while (whole && end < count && !((tied.words[whole - 1] ^ words[end]) & ~mask)) whole--;
    for (ptrdiff_t i = 1; (i += loops->find_descent(keys + i - 1, tied.count - i + 1)) < tied.count;
         i++) {
        if ((tied.words[i - 1] ^ tied.words[i]) & ~mask) continue;
        const ptrdiff_t member = begin + tied.places[i],
                        first = group_begin(words, floor, member, mask);
        if (first >= begin && i < whole) {
            if (order_listed_groups(words + begin, &tied, keys, i - (member - first), whole,
                                    mask)) {
                floor = begin + tied.places[whole - 1] + 1;
                i = whole - 1;
                continue;
            }
            whole = 0;
        }
        floor = group_end(words, member, count, mask);
        order_group(words + first, floor - first, floor - first, state, 1);
        i += sw_min(floor, end) - member - 1;
    }
    return floor;
}

SW_NOINLINE void prefetch_window(const int64_t *words, ptrdiff_t count, progress state) {
    const int64_t mask = sw_index_mask(state.table->index_bits);
    tied_words tied;
    tied.count = sw_sort_loops()->list_ties(tied.words, tied.places, words, count, mask);
    sw_prefetch_keys(state.cursor, tied.words, mask, tied.count);
}

static ptrdiff_t order_window(int64_t *words, ptrdiff_t count, ptrdiff_t begin, ptrdiff_t end,
                              progress state) {
    const int64_t mask = sw_index_mask(state.table->index_bits);
    prefetch_window(words + begin, end - begin, state);
    while (begin + 1 < end) {
        const ptrdiff_t size = group_end(words, begin, count, mask) - begin;
        if (size > 1) order_group(words + begin, size, size, state, 1);
        begin += size;
    }
    return begin;
}

static void refine_alone(int64_t *words, ptrdiff_t count, progress state) {
    const int index_bits = state.table->index_bits;
    for (ptrdiff_t begin = 0, floor = 0; begin + 1 < count;) {
        begin += sw_words(8)->find_tie(words + begin, count - begin, index_bits);
        if (begin + 1 >= count) return;
        const ptrdiff_t end = sw_min(begin + SW_LOADED_KEYS, count);
        floor = is_last_part(state) ? mend_window(words, count, floor, begin, end, state)
                                    : order_window(words, count, begin, end, state);
        /* Windows overlap by a word, so that every pair of neighbours is seen. */
        begin = sw_max(floor, end - 1);
    }
}

typedef struct {
    ptrdiff_t begin, end;
} stretch;

typedef struct {
    int64_t *words;
    progress state;
    stretch *stretches;
} refine_job;

static void refine_stretches(void *argument, ptrdiff_t first, ptrdiff_t last, int worker) {
    const refine_job *job = argument;
    for (const stretch *s = job->stretches + first; s < job->stretches + last; s++)
        refine_alone(job->words + s->begin, s->end - s->begin, job->state);
}

static void refine_groups(int64_t *words, ptrdiff_t count, progress state, int team) {
    const ptrdiff_t most =
        sw_min((ptrdiff_t)team * STRETCHES_PER_THREAD, count / LEAST_STRETCH_WORDS);
    refine_job job = {words, state,
                      team > 1 && most > 1 ? sw_allocate((size_t)most * sizeof(stretch)) : NULL};
    if (!job.stretches) {
        refine_alone(words, count, state);
        return;
    }
    const int64_t mask = sw_index_mask(state.table->index_bits);
    const ptrdiff_t length = sw_ceil_div(count, most);
    ptrdiff_t listed = 0;
    for (ptrdiff_t begin = 0, end; begin < count; begin = end) {
        const ptrdiff_t last = sw_min(begin + length, count) - 1;
        const ptrdiff_t last_group = group_begin(words, begin, last, mask);
        end = group_end(words, last, count, mask);
        const bool is_for_team = end - last_group > 2 * length;
        job.stretches[listed++] = (stretch){begin, is_for_team ? last_group : end};
        if (is_for_team)
            order_group(words + last_group, end - last_group, end - last_group, state, team);
    }
    sw_parallel(team, listed, refine_stretches, &job);
    sw_free(job.stretches);
}

ptrdiff_t sw_sort_first_words(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t wanted,
                              int index_bits, int team) {
    sw_sort_words(words, width, count, 0, wanted, team);
    if (wanted == count || !index_bits) return wanted;
    char *rest = (char *)words + wanted * width;
    const int64_t last = width == 4 ? ((int32_t *)rest)[-1] : ((int64_t *)rest)[-1];
    const ptrdiff_t tied =
        sw_partition_words(rest, width, count - wanted, last | sw_index_mask(index_bits), team);
    sw_sort_words(rest, width, tied, 0, tied, team);
    return wanted + tied;
}

typedef struct {
    int64_t *copy;
    const int64_t *words;
} copy_job;

static void copy_words(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const copy_job *job = argument;
    memcpy(job->copy + begin, job->words + begin, (size_t)(end - begin) * sizeof *job->copy);
}

/* Buckets need a copy of the words, which a sort of plain numbers has no allowance for. Returns
 * whether it sorted them. */
static bool sort_words_by_buckets(int64_t *words, ptrdiff_t count, const sw_table *table,
                                  int team) {
    const bool is_one_number =
        table->columns + 1 == table->end && table->columns->kind == SW_NUMBERS;
    if (is_one_number || !sw_team_wants_buckets(team, count)) return false;
    copy_job job = {sw_allocate((size_t)count * sizeof *words), words};
    if (!job.copy) return false;
    sw_parallel(team, count, copy_words, &job);
    const sw_order order = sw_order_of(SW_I64, false, false);
    bool lossy;
    const bool is_sorted = sw_sort_by_buckets(
        (char *)words, &(sw_rows){(char *)job.copy, 1, count, &order, team, false}, &lossy);
    sw_free(job.copy);
    return is_sorted;
}

/* Each item sinks all the way by exchanges that take no branch, which would be mispredicted. */
SW_INLINE void insert_by_keys(int64_t *words, int64_t *keys, ptrdiff_t count) {
    for (ptrdiff_t i = 1; i < count; i++) {
        int64_t key = keys[i], word = words[i];
        for (ptrdiff_t place = i; place; place--) {
            const int64_t trades = -(int64_t)(keys[place - 1] > key);
            const int64_t key_change = (keys[place - 1] ^ key) & trades;
            const int64_t word_change = (words[place - 1] ^ word) & trades;
            keys[place] = key ^ key_change;
            words[place] = word ^ word_change;
            key = keys[place - 1] ^ key_change;
            word = words[place - 1] ^ word_change;
        }
        keys[0] = key;
        words[0] = word;
    }
}

/* Insertion by one part of the keys after another, for a group too small to repay packing. */
static void order_few(int64_t *words, ptrdiff_t count, const sw_table *table,
                      sw_key_cursor cursor) {
    const int64_t mask = sw_index_mask(table->index_bits);
    while (cursor.column < table->end) {
        if (cursor.column->kind != SW_NUMBERS)
            cursor = sw_skip_shared_text(table, cursor, words, count, 1);
        if (cursor.column == table->end) return;
        int64_t keys[MOST_INSERTED];
        sw_key_part part = {cursor, 8};
        while ((uint64_t)sw_load_keys(keys, &part, words, mask, count) >> part.character_bits)
            part.character_bits *= 2;
        insert_by_keys(words, keys, count);
        cursor = sw_key_cursor_after(&part);
        if (keys[0] == keys[count - 1]) continue;
        for (ptrdiff_t begin = 0, end; begin < count; begin = end) {
            for (end = begin + 1; end < count && keys[end] == keys[begin];) end++;
            if (end - begin > 1) order_few(words + begin, end - begin, table, cursor);
        }
        return;
    }
}

/* The groups that a round leaves are refined by recursion, but for one that holds over half of the
 * words, which the next round takes. So the recursion is no deeper than the logarithm of
 * `count`. */
static void order_group(int64_t *words, ptrdiff_t count, ptrdiff_t wanted, progress state,
                        int team) {
    const sw_table *table = state.table;
    const int64_t mask = sw_index_mask(table->index_bits);
    while (state.rounds_in_place < MOST_ROUNDS_IN_PLACE) {
        if (count <= MOST_INSERTED) {
            order_few(words, count, table, state.cursor);
            return;
        }
        team = (int)sw_clamp(count / LEAST_STRETCH_WORDS, 1, team);
        const sw_key_cursor before = state.cursor;
        if (!sw_pack_prefixes(words, count, table, &state.cursor, team)) return;
        const bool has_moved =
            state.cursor.column != before.column || state.cursor.offset != before.offset;
        state.rounds_in_place = has_moved ? 0 : state.rounds_in_place + 1;
        const bool is_done = state.cursor.column == table->end;
        if (wanted < count || !sort_words_by_buckets(words, count, table, team))
            count = sw_sort_first_words(words, 8, count, sw_min(wanted, count),
                                        is_done ? 0 : table->index_bits, team);
        if (is_done) return;
        const ptrdiff_t begin = group_begin(words, 0, count / 2, mask),
                        end = group_end(words, count / 2, count, mask);
        if (end - begin < 2 || end - begin <= count / 2) {
            refine_groups(words, count, state, team);
            return;
        }
        refine_groups(words, begin, state, team);
        refine_groups(words + end, count - end, state, team);
        words += begin;
        wanted = sw_max(1, wanted - begin);
        count = end - begin;
    }
}

typedef struct {
    int64_t *words;
    int index_bits;
} unpack_job;

static void unpack_words(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const unpack_job *job = argument;
    sw_words(8)->unpack(job->words + begin, job->words + begin, end - begin, job->index_bits);
}

static void number_items(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    int64_t *indices = argument;
    for (ptrdiff_t i = begin; i < end; i++) indices[i] = i;
}

void sw_number_items(int64_t *indices, ptrdiff_t count, int team) {
    if (team == 1) number_items(indices, 0, count, 0);
    else sw_parallel(team, count, number_items, indices);
}

void sw_order_indices(int64_t *words, ptrdiff_t count, ptrdiff_t wanted, const sw_table *table,
                      int team) {
    order_group(words, count, wanted, (progress){table, {table->columns, 0}, 0}, team);
    sw_refine(words, wanted, table, true, team);
}

void sw_refine(int64_t *words, ptrdiff_t count, const sw_table *table, bool exact, int team) {
    if (!exact) refine_groups(words, count, (progress){table, {table->columns, 0}, 0}, team);
    unpack_job job = {words, table->index_bits};
    if (team == 1 || count < 2 * LEAST_STRETCH_WORDS) unpack_words(&job, 0, count, 0);
    else sw_parallel(team, count, unpack_words, &job);
}
