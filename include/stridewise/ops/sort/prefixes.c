#include "prefixes.h"

#include <stdatomic.h>

#include "loops.h"
#include "stridewise/runtime/team.h"

/* Fewer bits than this do not repay another two passes over the keys. */
enum { LEAST_FREE_BITS = 6 };

typedef struct {
    int64_t *words, mask;
    sw_key_part part;
    sw_field field;
    _Atomic int64_t low, high;
    _Atomic uint64_t varying;
    _Atomic uint32_t characters;
    int64_t first_key;
} part_job;

static void measure_keys(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    part_job *job = argument;
    sw_range range = sw_range_of_one(job->first_key);
    uint32_t characters = 0;
    for (ptrdiff_t count; (count = sw_min(SW_LOADED_KEYS, end - begin)); begin += count) {
        int64_t keys[SW_LOADED_KEYS];
        characters |= sw_load_keys(keys, &job->part, job->words + begin, job->mask, count);
        sw_sort_loops()->widen_range(&range, keys, count);
    }
    for (int64_t seen = job->low; range.low < seen;)
        atomic_compare_exchange_weak(&job->low, &seen, range.low);
    for (int64_t seen = job->high; range.high > seen;)
        atomic_compare_exchange_weak(&job->high, &seen, range.high);
    job->varying |= range.varying;
    job->characters |= characters;
}

static void insert_keys(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const part_job *job = argument;
    for (ptrdiff_t count; (count = sw_min(SW_LOADED_KEYS, end - begin)); begin += count) {
        int64_t keys[SW_LOADED_KEYS];
        sw_load_keys(keys, &job->part, job->words + begin, job->mask, count);
        sw_sort_loops()->insert_field(job->words + begin, keys, count, &job->field);
    }
}

/* The range of the job's part. A small group's keys are left in `keys`. */
static sw_range measure(part_job *job, int64_t *keys, ptrdiff_t count, int team) {
    for (job->part.character_bits = 8;; job->part.character_bits *= 2) {
        const bool is_small = count <= SW_LOADED_KEYS;
        uint64_t characters =
            sw_load_keys(keys, &job->part, job->words, job->mask, is_small ? count : 1);
        sw_range range = sw_range_of_one(keys[0]);
        if (is_small) {
            sw_sort_loops()->widen_range(&range, keys, count);
        } else {
            job->low = job->high = job->first_key = keys[0];
            job->varying = 0;
            job->characters = 0;
            sw_parallel(team, count, measure_keys, job);
            range = (sw_range){job->low, job->high, job->varying};
            characters = job->characters;
        }
        if (!(characters >> job->part.character_bits)) return range;
    }
}

bool sw_pack_prefixes(int64_t *words, ptrdiff_t count, const sw_table *table, sw_key_cursor *cursor,
                      int team) {
    part_job job = {.words = words, .mask = sw_index_mask(table->index_bits)};
    const int all_bits = 64 - table->index_bits;
    int free_bits = all_bits;
    while (free_bits >= LEAST_FREE_BITS) {
        *cursor = sw_skip_shared_text(table, *cursor, words, count, team);
        if (cursor->column == table->end) break;
        int64_t keys[SW_LOADED_KEYS];
        job.part.start = *cursor;
        const sw_range range = measure(&job, keys, count, team);
        if (range.varying) {
            /* The low bits that all keys share tell nothing, nor do the high bits beyond their
             * range. */
            const int top = sw_bit_length((uint64_t)range.high - (uint64_t)range.low);
            const int needed = top - __builtin_ctzll(range.varying);
            const int taken = (int)sw_min(needed, free_bits);
            job.field = (sw_field){.low = range.low,
                                   .dropped_bits = top - taken,
                                   .bits = taken,
                                   .place = table->index_bits + free_bits - taken,
                                   .kept = free_bits == all_bits ? job.mask : -1};
            if (count <= SW_LOADED_KEYS)
                sw_sort_loops()->insert_field(words, keys, count, &job.field);
            else sw_parallel(team, count, insert_keys, &job);
            free_bits -= taken;
            if (taken < needed) break;
        }
        *cursor = sw_key_cursor_after(&job.part);
    }
    return free_bits < all_bits;
}
