#include "partition.h"

#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* With several chunks for each thread, a thread that falls behind holds up the others less. */
    LEAST_CHUNKS_PER_THREAD = 2,
    CHUNKS_PER_THREAD = 4,
    /* Neighbouring chunks share a cache line in each bucket, so each should fill many lines. */
    WANTED_ITEMS_PER_COUNT = 128,
    /* A prefetcher reads on into the next cache line, so two lines part the threads' counts. */
    COUNT_ALIGNMENT = 2 * SW_LINE_BYTES / sizeof(ptrdiff_t),
};

static const double NANOSECONDS_PER_COUNT = 0.5;

typedef struct {
    const sw_partition_call *call;
    ptrdiff_t chunks, pitch;
    /* A row for each chunk: its count in each bucket, and later its next place in each. */
    ptrdiff_t *counts;
    ptrdiff_t *starts;
    uint16_t *bucket_of_item;
} partition_job;

static ptrdiff_t chunk_start(const partition_job *job, ptrdiff_t chunk) {
    const ptrdiff_t items = job->call->items, steps = sw_ceil_div(items, SW_PARTITION_STEP);
    return sw_min(items, sw_part_start(steps, job->chunks, chunk) * SW_PARTITION_STEP);
}

/* Adding to one count twice running makes a CPU wait, so neighbours use different halves of it. */
SW_INLINE void count_items(uint32_t (*halves)[2], volatile uint16_t *buckets, ptrdiff_t count,
                           const uint16_t *bucket_of_class, bool looks_up) {
    ptrdiff_t i = 0;
    for (; i + SW_CLAIMED_AT_ONCE <= count; i += SW_CLAIMED_AT_ONCE) {
        ptrdiff_t own[SW_CLAIMED_AT_ONCE];
        SW_UNROLL
        for (int k = 0; k < SW_CLAIMED_AT_ONCE; k++)
            own[k] = looks_up ? bucket_of_class[buckets[i + k]] : buckets[i + k];
        SW_UNROLL
        for (int k = 0; k < SW_CLAIMED_AT_ONCE; k++) {
            if (looks_up) buckets[i + k] = (uint16_t)own[k];
            halves[own[k]][k % 2]++;
        }
    }
    for (; i < count; i++) {
        if (looks_up) buckets[i] = bucket_of_class[buckets[i]];
        halves[buckets[i]][0]++;
    }
}

static void count_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    const partition_job *job = argument;
    const sw_partition_call *call = job->call;
    for (; chunk < last; chunk++) {
        ptrdiff_t *counts = job->counts + chunk * job->pitch;
        uint32_t (*halves)[2] = memset(counts, 0, (size_t)job->pitch * sizeof *counts);
        const ptrdiff_t end = chunk_start(job, chunk + 1);
        for (ptrdiff_t begin = chunk_start(job, chunk); begin < end; begin += SW_PARTITION_STEP) {
            const ptrdiff_t count = sw_min(SW_PARTITION_STEP, end - begin);
            uint16_t *buckets = job->bucket_of_item + begin;
            call->classify(call->context, buckets, begin, count);
            if (call->bucket_of_class)
                count_items(halves, buckets, count, call->bucket_of_class, true);
            else count_items(halves, buckets, count, NULL, false);
        }
        for (ptrdiff_t bucket = 0; bucket < call->buckets; bucket++)
            counts[bucket] = (ptrdiff_t)halves[bucket][0] + halves[bucket][1];
    }
}

/* Replaces each count by the sum of those above it, and leaves each bucket's total in `starts`. */
static void sum_down_chunks(void *argument, ptrdiff_t first, ptrdiff_t last, int worker) {
    const partition_job *job = argument;
    const ptrdiff_t begin = first * COUNT_ALIGNMENT;
    const ptrdiff_t end = sw_min(last * COUNT_ALIGNMENT, job->call->buckets);
    ptrdiff_t *restrict totals = job->starts;
    for (ptrdiff_t bucket = begin; bucket < end; bucket++) totals[bucket] = 0;
    for (ptrdiff_t chunk = 0; chunk < job->chunks; chunk++) {
        ptrdiff_t *restrict counts = job->counts + chunk * job->pitch;
        for (ptrdiff_t bucket = begin; bucket < end; bucket++) {
            const ptrdiff_t count = counts[bucket];
            counts[bucket] = totals[bucket];
            totals[bucket] += count;
        }
    }
}

static void sum_across_buckets(const partition_job *job) {
    ptrdiff_t place = 0;
    for (ptrdiff_t bucket = 0; bucket < job->call->buckets; bucket++) {
        const ptrdiff_t total = job->starts[bucket];
        job->starts[bucket] = place;
        place += total;
    }
    job->starts[job->call->buckets] = place;
}

static void scatter_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t last, int worker) {
    const partition_job *job = argument;
    const sw_partition_call *call = job->call;
    for (; chunk < last; chunk++) {
        ptrdiff_t *next = job->counts + chunk * job->pitch;
        for (ptrdiff_t bucket = 0; bucket < call->buckets; bucket++)
            next[bucket] += job->starts[bucket];
        const ptrdiff_t end = chunk_start(job, chunk + 1);
        for (ptrdiff_t begin = chunk_start(job, chunk); begin < end; begin += SW_PARTITION_STEP) {
            const ptrdiff_t count = sw_min(SW_PARTITION_STEP, end - begin);
            call->scatter(call->context, next, job->bucket_of_item + begin, begin, count);
        }
    }
}

sw_status sw_partition(const sw_partition_call *call, ptrdiff_t *starts) {
    partition_job job = {call, 1, sw_round_up(call->buckets, COUNT_ALIGNMENT), .starts = starts};
    if (call->team > 1) {
        const ptrdiff_t affordable = call->items / call->buckets / WANTED_ITEMS_PER_COUNT;
        job.chunks = call->team *
                     sw_clamp(affordable / call->team, LEAST_CHUNKS_PER_THREAD, CHUNKS_PER_THREAD);
    }
    job.chunks = sw_max(job.chunks, call->items / UINT32_MAX + 1); /* for the halves of a count */
    const ptrdiff_t counts = job.chunks * job.pitch;
    job.counts = sw_allocate((size_t)counts * sizeof(ptrdiff_t) + (size_t)call->items * 2);
    if (!job.counts) return SW_NO_MEMORY;
    job.bucket_of_item = (uint16_t *)(job.counts + counts);

    sw_parallel(call->team, job.chunks, count_chunks, &job);
    const int summers =
        (int)sw_min(call->team, sw_team_for(NANOSECONDS_PER_COUNT * (double)counts));
    sw_parallel(summers, job.pitch / COUNT_ALIGNMENT, sum_down_chunks, &job);
    sum_across_buckets(&job);
    sw_parallel(call->team, job.chunks, scatter_chunks, &job);
    sw_free(job.counts);
    return SW_OK;
}
