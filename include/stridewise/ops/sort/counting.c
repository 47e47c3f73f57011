/* A counting sort for rows with few distinct keys, wherever those lie. Each thread numbers the keys
 * of its own chunk through a hash table. The scatter reads those numbers and not the items again,
 * so the counts hold even if the items change. */
#include <stdatomic.h>

#include "deal.h"
#include "row.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS,
    /* Beyond this, probes collide and the scatter has more targets than the cache has lines. */
    MOST_KEYS = SLOTS / 3,
    ENCODED = 512,
};

typedef struct {
    int64_t key[SLOTS];
    char gap[SW_LINE_BYTES]; /* a load waits for a store that is a whole number of pages away */
    ptrdiff_t count[SLOTS];  /* 0 in an empty slot; later, where the key's next index goes */
} key_table;

typedef struct {
    int64_t *indices;
    const sw_rows *row;
    ptrdiff_t chunks;
    key_table *tables;
    uint16_t *slot_of_item;
    atomic_bool too_many;
} counting_job;

SW_INLINE ptrdiff_t first_slot(int64_t key) {
    return (ptrdiff_t)((uint64_t)key * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS));
}

/* The slot that holds the key, or the empty one where it belongs. */
SW_INLINE ptrdiff_t slot_for(const key_table *table, int64_t key) {
    ptrdiff_t s = first_slot(key);
    while (table->key[s] != key && table->count[s]) s = (s + 1) % SLOTS;
    return s;
}

static bool count_chunk(const counting_job *job, ptrdiff_t chunk) {
    const sw_order *order = job->row->order;
    key_table *table = memset(job->tables + chunk, 0, sizeof *table);
    int64_t keys[ENCODED];
    ptrdiff_t begin = sw_part_start(job->row->count, job->chunks, chunk), distinct = 0;
    const ptrdiff_t end = sw_part_start(job->row->count, job->chunks, chunk + 1);
    for (ptrdiff_t count; !job->too_many && (count = sw_min(ENCODED, end - begin));
         begin += count) {
        sw_words(8)->encode(keys, job->row->items + begin * order->width, count, order);
        uint16_t *slots = job->slot_of_item + begin;
        for (ptrdiff_t i = 0; i < count; i++) {
            ptrdiff_t s = first_slot(keys[i]);
            if (__builtin_expect(table->key[s] != keys[i], 0)) {
                s = slot_for(table, keys[i]);
                if (!table->count[s] && ++distinct > MOST_KEYS) return false;
                table->key[s] = keys[i];
            }
            table->count[s]++;
            slots[i] = (uint16_t)s;
        }
    }
    return true;
}

static void count_chunks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    counting_job *job = argument;
    for (ptrdiff_t chunk = begin; chunk < end; chunk++)
        if (!count_chunk(job, chunk)) job->too_many = true;
}

/* Turns counts into places, from 1, so that 0 still marks an empty slot. */
static void assign_places(const counting_job *job, int64_t *keys) {
    key_table *const end = job->tables + job->chunks;
    ptrdiff_t listed = 0, place = 1;
    for (key_table *table = job->tables; table < end; table++) {
        for (ptrdiff_t s = 0; s < SLOTS; s++) {
            keys[listed] = table->key[s];
            listed += table->count[s] != 0;
        }
    }
    sw_words(8)->sort(keys, listed, 0, listed);
    for (ptrdiff_t k = 0; k < listed; k++) {
        if (k && keys[k] == keys[k - 1]) continue;
        for (key_table *table = job->tables; table < end; table++) {
            ptrdiff_t *found = &table->count[slot_for(table, keys[k])], count = *found;
            if (count) *found = place;
            place += count;
        }
    }
}

static void scatter_chunks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const counting_job *job = argument;
    for (ptrdiff_t chunk = begin; chunk < end; chunk++) {
        const ptrdiff_t first = sw_part_start(job->row->count, job->chunks, chunk);
        sw_deal(job->indices - 1, job->tables[chunk].count, job->slot_of_item + first, NULL, first,
                sw_part_start(job->row->count, job->chunks, chunk + 1) - first);
    }
}

bool sw_count_row(int64_t *indices, const sw_rows *row) {
    counting_job job = {.indices = indices, .row = row};
    job.chunks = sw_clamp(row->count / SW_BATCH_ITEMS, 1, row->team);
    size_t slots = (size_t)job.chunks * SLOTS;
    /* Without memory, the general sort does as well as ever. */
    job.tables =
        sw_allocate((size_t)job.chunks * sizeof(key_table) + slots * 8 + (size_t)row->count * 2);
    if (!job.tables) return false;
    int64_t *keys = (int64_t *)(job.tables + job.chunks);
    job.slot_of_item = (uint16_t *)(keys + slots);
    sw_parallel(row->team, job.chunks, count_chunks, &job);
    if (!job.too_many) {
        assign_places(&job, keys);
        sw_parallel(row->team, job.chunks, scatter_chunks, &job);
    }
    sw_free(job.tables);
    return !job.too_many;
}
