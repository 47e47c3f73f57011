/* Words whose prefixes tie are in the order of their indices. Where their full keys say otherwise,
 * the run is sorted again, with prefixes fitted to its own range. */
#include <stdatomic.h>

#include "parallel_quicksort.h"
#include "row.h"
#include "stridewise/runtime/team.h"

enum {
    /* Keys are looked up this many at a time, so that their cache misses overlap, and up to the
     * second number while ties are dense and in order. */
    WINDOW = 16,
    GATHERED = 256,
    /* A stretch is unpacked while its search for ties still has it in cache. */
    LEAST_STRETCH_WORDS = 4096,
    MOST_STRETCHES = 256,
    /* A run that spans this many stretches is left to the whole team. */
    TEAM_RUN_STRETCHES = 4,
    /* Each level tells at least 16 more bits apart, unless another thread is changing the keys. */
    MOST_DEPTH = 4,
};

typedef struct {
    sw_rows row;
    int index_bits, depth;
    int64_t mask;
} tie_context;

static void finish(int64_t *words, ptrdiff_t count, const tie_context *context, bool exact);

static void gather(int64_t *keys, const int64_t *words, ptrdiff_t count,
                   const tie_context *context) {
    sw_sort_loops()->gather_keys(keys, context->row.items, words, context->mask, count,
                                 context->row.order);
}

static void insert_in_order(int64_t *words, ptrdiff_t count, const tie_context *context) {
    int64_t keys[WINDOW];
    gather(keys, words, count, context);
    for (ptrdiff_t i = 1; i < count; i++) {
        int64_t key = keys[i], word = words[i];
        ptrdiff_t place = i;
        for (; place && keys[place - 1] > key; place--) {
            keys[place] = keys[place - 1];
            words[place] = words[place - 1];
        }
        keys[place] = key;
        words[place] = word;
    }
}

typedef struct {
    int64_t *words;
    const tie_context *context;
    _Atomic int64_t low, high;
    int shift;
} run_job;

static void measure_run(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    run_job *job = argument;
    int64_t keys[GATHERED], low = INT64_MAX, high = INT64_MIN;
    for (ptrdiff_t count; (count = sw_min(GATHERED, end - begin)); begin += count) {
        gather(keys, job->words + begin, count, job->context);
        for (ptrdiff_t i = 0; i < count; i++) {
            low = sw_min(low, keys[i]);
            high = sw_max(high, keys[i]);
        }
    }
    for (int64_t seen = job->low; low < seen;) atomic_compare_exchange_weak(&job->low, &seen, low);
    for (int64_t seen = job->high; high > seen;)
        atomic_compare_exchange_weak(&job->high, &seen, high);
}

static void repack_run(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const run_job *job = argument;
    const uint64_t low = (uint64_t)job->low;
    int64_t keys[GATHERED];
    for (ptrdiff_t count; (count = sw_min(GATHERED, end - begin)); begin += count) {
        int64_t *words = job->words + begin;
        gather(keys, words, count, job->context);
        for (ptrdiff_t i = 0; i < count; i++) {
            uint64_t prefix = ((uint64_t)keys[i] - low) >> job->shift;
            words[i] = (int64_t)(prefix << job->context->index_bits) ^ INT64_MIN ^
                       (words[i] & job->context->mask);
        }
    }
}

static void settle_run(int64_t *words, ptrdiff_t count, const tie_context *context) {
    if (count <= WINDOW) {
        insert_in_order(words, count, context);
        return;
    }
    const int team = context->row.team;
    run_job job = {words, context, INT64_MAX, INT64_MIN, 0};
    sw_parallel(team, count, measure_run, &job);
    uint64_t range = (uint64_t)job.high - (uint64_t)job.low;
    if (!range || context->depth == MOST_DEPTH) return;
    job.shift = (int)sw_max(0, sw_bit_length(range) - (64 - context->index_bits));
    sw_parallel(team, count, repack_run, &job);
    sw_sort_words(words, 8, count, 0, count, team);
    tie_context deeper = *context;
    deeper.depth++;
    finish(words, count, &deeper, !job.shift);
}

SW_INLINE int64_t prefix_at(const void *words, ptrdiff_t i, ptrdiff_t width, int index_bits) {
    return (width == 4 ? ((const int32_t *)words)[i] : ((const int64_t *)words)[i]) >> index_bits;
}

/* Settles `count` words in rows of `length`. Wide words are their own `indices`. */
SW_INLINE void settle_ties(int64_t *indices, const void *words, ptrdiff_t width, ptrdiff_t count,
                           ptrdiff_t length, tie_context context) {
    const int bits = context.index_bits;
    const char *const items = context.row.items;
    ptrdiff_t settled = 0, row_start = 0, window = WINDOW;
    for (ptrdiff_t i = 0; i + 1 < count;) {
        ptrdiff_t skipped =
            sw_words(width)->find_tie((const char *)words + i * width, count - i, bits);
        i += skipped;
        if (skipped > WINDOW) window = WINDOW;
        while (i >= row_start + length) row_start += length;
        context.row.items = items + row_start * context.row.order->width;
        const ptrdiff_t row_end = row_start + length, looked = sw_min(window, row_end - i);
        int64_t keys[GATHERED];
        gather(keys, indices + i, looked, &context);
        ptrdiff_t in_order = 1;
        while (in_order < looked && keys[in_order - 1] <= keys[in_order]) in_order++;
        if (in_order == looked) {
            i += looked - (i + looked < row_end);
            window = sw_min(2 * window, GATHERED);
            continue;
        }
        ptrdiff_t end = i + in_order, begin = end, floor = sw_max(settled, row_start);
        const int64_t prefix = prefix_at(words, end, width, bits);
        while (begin > floor && prefix_at(words, begin - 1, width, bits) == prefix) begin--;
        while (end < row_end && prefix_at(words, end, width, bits) == prefix) end++;
        settle_run(indices + begin, end - begin, &context);
        i = settled = end;
        window = WINDOW;
    }
}

static tie_context context_of(const sw_rows *row, int index_bits) {
    return (tie_context){*row, index_bits, 0, ((int64_t)1 << index_bits) - 1};
}

void sw_settle_narrow(int64_t *indices, const int32_t *words, ptrdiff_t count, const sw_rows *rows,
                      int index_bits) {
    tie_context context = context_of(rows, index_bits);
    context.row.team = 1;
    settle_ties(indices, words, 4, count, sw_min(count, rows->count), context);
}

typedef struct {
    int64_t *words;
    tie_context context;
    bool exact;
    struct {
        ptrdiff_t begin, end;
    } stretch[MOST_STRETCHES];
} finish_job;

static void finish_stretches(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const finish_job *job = argument;
    for (ptrdiff_t s = begin; s < end; s++) {
        int64_t *words = job->words + job->stretch[s].begin;
        ptrdiff_t count = job->stretch[s].end - job->stretch[s].begin;
        if (!job->exact) settle_ties(words, words, 8, count, count, job->context);
        sw_words(8)->unpack(words, words, count, job->context.index_bits);
    }
}

/* The end of the run that holds word `i`. */
static ptrdiff_t run_end(const int64_t *words, ptrdiff_t i, ptrdiff_t count, int64_t mask) {
    const int64_t last = words[i] | mask;
    if (i + 1 == count || words[i + 1] > last) return i + 1;
    while (count - i > 1) {
        ptrdiff_t middle = i + (count - i) / 2;
        *(words[middle] <= last ? &i : &count) = middle;
    }
    return count;
}

static void finish(int64_t *words, ptrdiff_t count, const tie_context *context, bool exact) {
    finish_job job;
    job.words = words;
    job.context = *context;
    job.context.row.team = 1;
    job.exact = exact;
    const ptrdiff_t due = sw_max(LEAST_STRETCH_WORDS, sw_ceil_div(count, MOST_STRETCHES));
    ptrdiff_t stretches = 0;
    for (ptrdiff_t begin = 0, end; begin < count; begin = end) {
        ptrdiff_t last = sw_min(begin + due, count) - 1, kept;
        kept = end = exact ? last + 1 : run_end(words, last, count, context->mask);
        if (context->row.team > 1 && end - last > TEAM_RUN_STRETCHES * due) {
            for (kept = last; kept > begin && !((words[kept - 1] ^ words[last]) & ~context->mask);)
                kept--;
            settle_run(words + kept, end - kept, context);
            finish(words + kept, end - kept, context, true);
        }
        job.stretch[stretches].begin = begin;
        job.stretch[stretches++].end = kept;
    }
    sw_parallel(context->row.team, stretches, finish_stretches, &job);
}

void sw_settle_wide(int64_t *words, ptrdiff_t count, const sw_rows *row, int index_bits,
                    bool exact) {
    tie_context context = context_of(row, index_bits);
    finish(words, count, &context, exact);
}
