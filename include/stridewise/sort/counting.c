/* A counting sort for rows with few distinct keys, wherever those lie. Each thread numbers the keys
 * of its own chunk through a hash table. The scatter reads those numbers and not the items again,
 * so the counts hold even if the items change. */
#include <stdatomic.h>

#include "../core/memory.h"
#include "../core/parallel.h"
#include "row.h"

enum {
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS,
    /* Beyond this, probes collide and the scatter has more targets than the cache has lines. */
    MOST_KEYS = SLOTS / 3,
    ENCODED = 512,
};

typedef struct {
    int64_t key;
    ptrdiff_t count; /* 0 in an empty slot; later, where the key's next index goes */
} slot;

typedef struct {
    int64_t *indices;
    const sw_rows *row;
    ptrdiff_t chunks;
    slot *tables;
    uint16_t *slot_of_item;
    atomic_bool too_many;
} counting_job;

SW_INLINE ptrdiff_t first_slot(int64_t key) {
    return (ptrdiff_t)((uint64_t)key * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS));
}

/* The slot that holds the key, or the empty one where it belongs. */
SW_INLINE ptrdiff_t slot_for(const slot *table, int64_t key) {
    ptrdiff_t s = first_slot(key);
    while (table[s].key != key && table[s].count) s = (s + 1) % SLOTS;
    return s;
}

static bool count_chunk(const counting_job *job, ptrdiff_t chunk) {
    const sw_order *order = job->row->order;
    slot *table = memset(job->tables + chunk * SLOTS, 0, SLOTS * sizeof(slot));
    int64_t keys[ENCODED];
    ptrdiff_t begin = sw_part_start(job->row->count, job->chunks, chunk), distinct = 0;
    const ptrdiff_t end = sw_part_start(job->row->count, job->chunks, chunk + 1);
    for (ptrdiff_t count; !job->too_many && (count = sw_min(ENCODED, end - begin));
         begin += count) {
        sw_words(8)->encode(keys, job->row->items + begin * order->width, count, order);
        uint16_t *slots = job->slot_of_item + begin;
        for (ptrdiff_t i = 0; i < count; i++) {
            ptrdiff_t s = first_slot(keys[i]);
            if (__builtin_expect(table[s].key != keys[i], 0)) {
                s = slot_for(table, keys[i]);
                if (!table[s].count && ++distinct > MOST_KEYS) return false;
                table[s].key = keys[i];
            }
            table[s].count++;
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
    ptrdiff_t listed = 0, place = 1;
    for (ptrdiff_t s = 0; s < job->chunks * SLOTS; s++) {
        keys[listed] = job->tables[s].key;
        listed += job->tables[s].count != 0;
    }
    sw_words(8)->sort(keys, listed, 0, listed);
    for (ptrdiff_t k = 0; k < listed; k++) {
        if (k && keys[k] == keys[k - 1]) continue;
        for (slot *table = job->tables; table < job->tables + job->chunks * SLOTS; table += SLOTS) {
            slot *found = &table[slot_for(table, keys[k])];
            ptrdiff_t count = found->count;
            if (count) found->count = place;
            place += count;
        }
    }
}

static void scatter_chunks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const counting_job *job = argument;
    int64_t *restrict indices = job->indices;
    const uint16_t *slots = job->slot_of_item;
    for (ptrdiff_t chunk = begin; chunk < end; chunk++) {
        slot *restrict table = job->tables + chunk * SLOTS;
        const ptrdiff_t last = sw_part_start(job->row->count, job->chunks, chunk + 1);
        for (ptrdiff_t i = sw_part_start(job->row->count, job->chunks, chunk); i < last; i++)
            indices[table[slots[i]].count++ - 1] = i;
    }
}

bool sw_count_row(int64_t *indices, const sw_rows *row) {
    counting_job job = {.indices = indices, .row = row};
    job.chunks = sw_clamp(row->count / SW_BATCH_ITEMS, 1, row->team);
    size_t slots = (size_t)job.chunks * SLOTS;
    /* Without memory, the general sort does as well as ever. */
    job.tables = sw_allocate(slots * (sizeof(slot) + sizeof(int64_t)) + (size_t)row->count * 2);
    if (!job.tables) return false;
    int64_t *keys = (int64_t *)(job.tables + slots);
    job.slot_of_item = (uint16_t *)(keys + slots);
    sw_parallel(row->team, job.chunks, count_chunks, &job);
    if (!job.too_many) {
        assign_places(&job, keys);
        sw_parallel(row->team, job.chunks, scatter_chunks, &job);
    }
    sw_free(job.tables);
    return !job.too_many;
}
