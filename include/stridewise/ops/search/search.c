/* Searches among numbers and times, by their keys. Many needles repay a tree of the haystack's
 * keys, which takes a cache line a level whatever their distribution. A few needles do binary
 * searches in step with each other, and convert only the items that they probe. */
#include "search.h"

#include <stdatomic.h>

#include "sorter.h"
#include "stridewise/exec/range.h"
#include "stridewise/move/convert.h"
#include "stridewise/ops/sort/loops.h"
#include "tree.h"

_Static_assert((int)SW_BLOCK_NEEDLES <= SW_MOST_CONVERTED, "a block is converted in one call");

/* Rough costs. They choose the method, and so they must not depend on the machine: the two agree
 * only if the haystack is sorted. */
static const double NANOSECONDS_PER_PROBE = 0.6, NANOSECONDS_PER_TREE_KEY = 0.3;
static const double NANOSECONDS_PER_TREE = 50, NANOSECONDS_PER_NODE = 0.6;

typedef struct {
    _Alignas(SW_LINE_BYTES) char bytes[SW_BLOCK_NEEDLES * sizeof(int64_t)];
} block;

typedef struct {
    const sw_search_call *call;
    int64_t *places;
    sw_order order;
    ptrdiff_t key_width;
    const sw_search_tree *tree; /* NULL for binary searches */
    atomic_bool met_bad_index;
} search_job;

/* Items on their way to keys. */

/* The items at `indices` plus `first`, or if there are none, those from `first` on. */
SW_INLINE void gather(char *dst, const sw_array *array, const int64_t *indices, ptrdiff_t first,
                      ptrdiff_t count, ptrdiff_t width) {
    const ptrdiff_t stride = array->strides[0];
    const char *items = array->data + first * stride;
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++)
        sw_copy_item(dst + i * width, items + (indices ? indices[i] : i) * stride, width);
}

/* As `gather`, but the items are native and of type `as`. They may be in either of two blocks, or
 * where they were. */
static const char *load_items(block room[2], const sw_array *array, sw_type as,
                              const int64_t *indices, ptrdiff_t first, ptrdiff_t count) {
    const ptrdiff_t width = array->width;
    const char *items = array->data + first * array->strides[0];
    if (indices || array->strides[0] != width || (uintptr_t)items & (uintptr_t)(width - 1)) {
        SW_WITH_WIDTH(width, gather, room[0].bytes, array, indices, first, count);
        items = room[0].bytes;
    }
    if (array->swapped && width > 1) {
        sw_cast_loops()->swap[width](room[1].bytes, items, count);
        items = room[1].bytes;
    }
    if (as == array->type) return items;
    char *converted = room[items == room[0].bytes].bytes;
    sw_convert_few(converted, as, items, array->type, count);
    return converted;
}

static void encode(void *keys, const char *items, ptrdiff_t count, const search_job *job) {
    sw_words(job->key_width)->encode(keys, items, count, &job->order);
}

/* The keys at these places of the sorted haystack, which are given as for `gather`. */
static void load_haystack(search_job *job, void *keys, const int64_t *places, ptrdiff_t first,
                          ptrdiff_t count) {
    const sw_search_call *call = job->call;
    int64_t indices[SW_BLOCK_NEEDLES];
    if (call->sorter) {
        if (!sw_read_sorter(indices, call->sorter, call->haystack->shape[0], places, first, count))
            job->met_bad_index = true;
        places = indices;
        first = 0;
    }
    block room[2];
    encode(keys, load_items(room, call->haystack, call->haystack_as, places, first, count), count,
           job);
}

static void load_leaves(void *job, void *keys, ptrdiff_t first, ptrdiff_t count) {
    load_haystack(job, keys, NULL, first, count);
}

/* Searches. */

/* Each needle's place lies in a range that starts at its entry of `places`. All ranges have one
 * length, so the searches take the same steps. */
static void bisect(search_job *job, int64_t *places, const void *needles, ptrdiff_t count) {
    memset(places, 0, (size_t)count * sizeof *places);
    for (ptrdiff_t left = job->call->haystack->shape[0], step; left; left -= step) {
        step = sw_max(1, left / 2);
        block probes;
        load_haystack(job, &probes, places, step - 1, count);
        sw_search_loops()->of_width[job->key_width]->advance(places, &probes, needles, count, step);
    }
}

/* A lone search gains nothing by halving, since loading many probes takes as long as loading
 * one. */
static int64_t place_one(search_job *job, int64_t needle) {
    enum { PROBES = 15 };
    int64_t place = 0;
    for (ptrdiff_t left = job->call->haystack->shape[0]; left;) {
        const ptrdiff_t step = left / (PROBES + 1) + 1, count = left / step;
        int64_t places[PROBES], probes[PROBES];
        for (int i = 0; i < PROBES; i++) places[i] = (i + 1) * step - 1;
        load_haystack(job, probes, places, place, count);
        ptrdiff_t lesser = 0;
        for (ptrdiff_t i = 0; i < count; i++)
            lesser += sw_get_word(probes, i, job->key_width) < needle;
        place += lesser * step;
        left = sw_min(step - 1, left - lesser * step);
    }
    return place;
}

/* int64 and uint64 agree on the numbers whose top bit is clear. Any other needle lies beyond one
 * end of the haystack's type. */
static void place_strangers(int64_t *places, const int64_t *needles, ptrdiff_t count,
                            int64_t beyond) {
    for (ptrdiff_t i = 0; i < count; i++) places[i] = needles[i] < 0 ? beyond : places[i];
}

static void search_block(search_job *job, ptrdiff_t first, ptrdiff_t count) {
    const sw_search_call *call = job->call;
    const sw_needle_loops *loops = sw_search_loops()->of_width[job->key_width];
    const ptrdiff_t length = call->haystack->shape[0];
    int64_t *places = job->places + first;
    block room[2], keys, successors;
    const char *items = load_items(room, call->needles, call->needles_as, NULL, first, count);
    encode(&keys, items, count, job);

    /* The place to the right of a key is the place to the left of the next key, if there is one. */
    const bool met_greatest = call->goes_right && loops->increment(&successors, &keys, count);
    const block *needles = call->goes_right ? &successors : &keys;
    if (job->tree) sw_find_in_tree(places, job->tree, needles, count);
    else if (call->needles->shape[0] == 1)
        *places = place_one(job, sw_get_word(needles, 0, job->key_width));
    else bisect(job, places, needles, count);
    for (ptrdiff_t i = 0, width = job->key_width; met_greatest && i < count; i++)
        if (sw_get_word(&keys, i, width) == sw_greatest_word(width)) places[i] = length;
    if (call->needles_as != call->haystack_as)
        place_strangers(places, (const int64_t *)items, count,
                        call->needles_as == SW_U64 ? length : 0);
}

static void search_needles(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    for (; begin < end; begin += SW_BLOCK_NEEDLES)
        search_block(argument, begin, sw_min(SW_BLOCK_NEEDLES, end - begin));
}

sw_status sw_search(int64_t *places, const sw_search_call *call) {
    search_job job = {call,
                      places,
                      sw_order_of(call->haystack_as, false, false),
                      sw_max(4, sw_width(call->haystack_as)),
                      NULL,
                      false};
    const ptrdiff_t length = call->haystack->shape[0], count = call->needles->shape[0];
    const int bits = sw_bit_length((uint64_t)length);
    const double bisecting = NANOSECONDS_PER_PROBE * (bits + 1) * (double)count;
    const double building = NANOSECONDS_PER_TREE + NANOSECONDS_PER_TREE_KEY * (double)length;
    const double descending = NANOSECONDS_PER_NODE * (bits / 3 + 1) * (double)count;
    sw_search_tree tree;
    if (bisecting > building + descending) {
        const sw_status status = sw_build_tree(
            &tree, &(sw_tree_plan){length, job.key_width, count, building, load_leaves, &job});
        if (status != SW_OK) return status;
        job.tree = &tree;
    }
    sw_for_range(job.tree ? descending : bisecting, count, search_needles, &job);
    if (job.tree) sw_free_tree(&tree);
    return job.met_bad_index ? SW_BAD_INDEX : SW_OK;
}
