/* Searches among strings. Many needles repay a tree of the first bytes in which the haystack's
 * strings differ. It leaves each needle a short range of strings that begin as it does, and binary
 * searches by whole strings finish there. For a few needles, that range is the whole haystack. */
#include <stdatomic.h>
#include <wchar.h>

#include "search.h"
#include "sorter.h"
#include "stridewise/exec/range.h"
#include "tree.h"

/* Rough costs. They choose the method, and so they must not depend on the machine: the two agree
 * only if the haystack is sorted. */
static const double NANOSECONDS_PER_PROBE = 6, NANOSECONDS_PER_TREE_KEY = 5;
static const double NANOSECONDS_PER_TREE = 200, NANOSECONDS_PER_NEEDLE = 20;

enum {
    /* A shorter haystack takes so few probes that one more comparison cannot save any time. */
    LEAST_LONG_HAYSTACK = 4,
    /* So many needles repay finding the bytes that every probe can skip. */
    LEAST_SKIPPING_NEEDLES = 4,
};

typedef struct {
    const sw_string_search_call *call;
    int64_t *places;
    ptrdiff_t length;
    sw_column_kind kind;
    const sw_search_tree *tree; /* NULL for binary searches alone */
    sw_string shared;           /* the beginning of every string in the haystack */
    atomic_bool met_bad_index;
} search_job;

/* Strings. */

static const char *item_at(const sw_key *strings, int64_t index) {
    return strings->array.data + index * strings->array.strides[0];
}

static sw_string string_at(const sw_key *strings, int64_t index) {
    const char *item = item_at(strings, index);
    if (strings->kind == SW_UTF8_STRINGS) return strings->read(strings->context, item);
    return (sw_string){item, strings->array.width};
}

_Static_assert(sizeof(wchar_t) == 4, "wmemcmp compares UCS-4 characters");

static bool is_padding(const char *bytes, ptrdiff_t size) {
    return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, (size_t)size - 1));
}

/* The first 8 bytes of a string, as a number that has the order of their characters. */
SW_INLINE uint64_t leading_word(const char *bytes, sw_column_kind kind) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return kind == SW_UCS4_STRINGS ? word << 32 | word >> 32 : __builtin_bswap64(word);
}

/* Negative, zero or positive, as `a` comes before, with or after `b`. Their first `known` bytes, as
 * far as both have them, are the same. A missing string comes last. */
SW_INLINE int compare(sw_string a, sw_string b, ptrdiff_t known, sw_column_kind kind) {
    if (!a.bytes || !b.bytes) return !a.bytes - !b.bytes;
    const ptrdiff_t size = sw_min(a.size, b.size), start = sw_min(known, size);
    const size_t rest = (size_t)(size - start);
    const void *x = a.bytes + start, *y = b.bytes + start;
    /* Most comparisons end within a few bytes, which takes no call. */
    if (rest >= sizeof(uint64_t)) {
        const uint64_t first = leading_word(x, kind), second = leading_word(y, kind);
        if (first != second) return first < second ? -1 : 1;
    }
    const int order = kind == SW_UCS4_STRINGS ? wmemcmp(x, y, rest / 4) : memcmp(x, y, rest);
    if (order || a.size == b.size) return order;
    if (kind == SW_UTF8_STRINGS) return (a.size > size) - (b.size > size);
    return is_padding(b.bytes + size, b.size - size) - is_padding(a.bytes + size, a.size - size);
}

/* As many characters as fit 64 bits, in a code of 1 to 3 bytes that keeps their order. */
static uint64_t leading_characters(const char *text, ptrdiff_t size) {
    uint64_t code = 0;
    for (int used = 0; used < 64 && size > 0; text += 4, size -= 4) {
        const uint64_t character = *(const uint32_t *)text;
        if (character < 0x80) {
            code |= character << 56 >> used;
            used += 8;
        } else if (character < 0x4000) {
            code |= (character | 0x8000) << 48 >> used;
            used += 16;
        } else if (character < 0x400000) {
            code |= (character | 0xc00000) << 40 >> used;
            used += 24;
        } else { /* beyond Unicode */
            return code | UINT64_MAX >> used;
        }
    }
    return code;
}

static uint64_t leading_bytes(const char *bytes, ptrdiff_t size) {
    if (size >= 8) return leading_word(bytes, SW_BYTE_STRINGS);
    uint64_t part = 0;
    for (int i = 0; i < size; i++) part |= (uint64_t)(uint8_t)bytes[i] << (56 - 8 * i);
    return part;
}

/* A key from the bytes after those that the haystack shares. Keys never contradict the order of
 * their strings, but they may tie where the strings do not. */
static int64_t key_of(sw_string string, const search_job *job) {
    if (!string.bytes) return INT64_MAX;
    const ptrdiff_t skipped = sw_min(job->shared.size, string.size), size = string.size - skipped;
    const char *rest = string.bytes + skipped;
    return INT64_MIN ^ (int64_t)(job->kind == SW_UCS4_STRINGS ? leading_characters(rest, size)
                                                              : leading_bytes(rest, size));
}

/* The haystack. */

/* The strings at `places` plus `first` of the sorted haystack, or if there are no places, from
 * `first` on. They are on their way to the cache when this returns. */
static void load_haystack(search_job *job, sw_string *strings, const int64_t *places,
                          ptrdiff_t first, ptrdiff_t count) {
    const sw_key *haystack = job->call->haystack;
    int64_t indices[SW_BLOCK_NEEDLES];
    if (!job->call->sorter)
        for (ptrdiff_t i = 0; i < count; i++) indices[i] = first + (places ? places[i] : i);
    else if (!sw_read_sorter(indices, job->call->sorter, job->length, places, first, count))
        job->met_bad_index = true;
    if (job->kind == SW_UTF8_STRINGS)
        for (ptrdiff_t i = 0; i < count; i++) sw_prefetch(item_at(haystack, indices[i]), 0);
    for (ptrdiff_t i = 0; i < count; i++) {
        strings[i] = string_at(haystack, indices[i]);
        sw_prefetch(strings[i].bytes, job->shared.size);
    }
}

static void load_leaves(void *job, void *keys, ptrdiff_t first, ptrdiff_t count) {
    sw_string strings[SW_BLOCK_NEEDLES];
    load_haystack(job, strings, NULL, first, count);
    for (ptrdiff_t i = 0; i < count; i++) ((int64_t *)keys)[i] = key_of(strings[i], job);
}

/* What the first and the last of sorted strings share, all do. */
static void find_shared_beginning(search_job *job) {
    sw_string ends[2];
    load_haystack(job, ends, (int64_t[]){0, job->length - 1}, 0, 2);
    const ptrdiff_t size = sw_min(ends[0].size, ends[1].size);
    ptrdiff_t same = 0;
    while (same < size && ends[0].bytes[same] == ends[1].bytes[same]) same++;
    job->shared = (sw_string){ends[0].bytes, job->kind == SW_UCS4_STRINGS ? same / 4 * 4 : same};
}

/* Searches. */

/* Narrows each needle's range, from its entry of `places` to that of `ends`, by way of the tree. */
static void narrow(const search_job *job, int64_t *places, int64_t *ends, const sw_string *needles,
                   ptrdiff_t count) {
    int64_t keys[SW_BLOCK_NEEDLES] = {0}, successors[SW_BLOCK_NEEDLES];
    for (ptrdiff_t i = 0; i < count; i++) keys[i] = key_of(needles[i], job);
    sw_search_loops()->of_width[sizeof *keys]->increment(successors, keys, count);
    sw_find_in_tree(places, job->tree, keys, count);
    sw_find_in_tree(ends, job->tree, successors, count);
    for (ptrdiff_t i = 0; i < count; i++)
        if (keys[i] == INT64_MAX) ends[i] = job->length;
}

/* A needle that begins otherwise than the haystack's strings lies beyond all of them. */
static void settle_outsiders(const search_job *job, int64_t *places, int64_t *ends,
                             const sw_string *needles, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const sw_string beginning = {needles[i].bytes, sw_min(needles[i].size, job->shared.size)};
        const int order = compare(beginning, job->shared, 0, job->kind);
        if (order) places[i] = ends[i] = (order > 0) * job->length;
    }
}

/* The searches that are not yet over take a step together, so that their cache misses overlap. */
static void bisect(search_job *job, int64_t *places, int64_t *ends, const sw_string *needles,
                   ptrdiff_t count) {
    const bool goes_right = job->call->goes_right;
    int64_t active[SW_BLOCK_NEEDLES], middles[SW_BLOCK_NEEDLES];
    for (ptrdiff_t i = 0; i < count; i++) active[i] = i;
    /* Strings that tie in the tree are mostly equal, and then a probe at one end settles it. */
    for (bool probes_end = job->tree;; probes_end = false) {
        ptrdiff_t unfinished = 0;
        for (ptrdiff_t a = 0; a < count; a++) {
            const int64_t i = active[unfinished] = active[a];
            const int64_t end = goes_right ? ends[i] - 1 : places[i];
            middles[unfinished] = probes_end ? end : (places[i] + ends[i]) >> 1;
            unfinished += places[i] < ends[i];
        }
        if (!(count = unfinished)) return;
        sw_string probes[SW_BLOCK_NEEDLES];
        load_haystack(job, probes, middles, 0, count);
        for (ptrdiff_t a = 0; a < count; a++) {
            const int64_t i = active[a];
            const int order = compare(needles[i], probes[a], job->shared.size, job->kind);
            const bool passes = order >= (goes_right ? 0 : 1);
            /* Storing through a choice of address takes no branch, which would be mispredicted. */
            (passes ? places : ends)[i] = middles[a] + passes;
        }
    }
}

static void search_needles(void *argument, ptrdiff_t first, ptrdiff_t end, int worker) {
    search_job *job = argument;
    /* One comparison with the needle before may save a whole search, if that is a long one. */
    const bool looks_back = job->length >= LEAST_LONG_HAYSTACK;
    for (; first < end; first += SW_BLOCK_NEEDLES) {
        const ptrdiff_t given = sw_min(SW_BLOCK_NEEDLES, end - first);
        sw_string needles[SW_BLOCK_NEEDLES], previous = {NULL, 0};
        int64_t places[SW_BLOCK_NEEDLES], ends[SW_BLOCK_NEEDLES], search_of[SW_BLOCK_NEEDLES];
        ptrdiff_t count = 0;
        for (ptrdiff_t i = 0; i < given; i++) {
            const sw_string needle = needles[count] = string_at(job->call->needles, first + i);
            places[count] = 0;
            ends[count] = job->length;
            count += !i || !looks_back || compare(needle, previous, 0, job->kind);
            search_of[i] = count - 1;
            previous = needle;
        }
        if (job->tree) narrow(job, places, ends, needles, count);
        if (job->shared.size) settle_outsiders(job, places, ends, needles, count);
        bisect(job, places, ends, needles, count);
        for (ptrdiff_t i = 0; i < given; i++) job->places[first + i] = places[search_of[i]];
    }
}

sw_status sw_search_strings(int64_t *places, const sw_string_search_call *call) {
    const ptrdiff_t length = call->haystack->array.shape[0], count = call->needles->array.shape[0];
    search_job job = {call, places, length, call->haystack->kind, NULL, {NULL, 0}, false};
    const double bisecting =
        NANOSECONDS_PER_PROBE * sw_bit_length((uint64_t)length) * (double)count;
    const double building = NANOSECONDS_PER_TREE + NANOSECONDS_PER_TREE_KEY * (double)length;
    const double finding = NANOSECONDS_PER_NEEDLE * (double)count;
    sw_search_tree tree;
    const bool builds = bisecting > building + finding;
    if (builds || (length >= LEAST_LONG_HAYSTACK && count >= LEAST_SKIPPING_NEEDLES))
        find_shared_beginning(&job);
    if (builds) {
        const sw_status status =
            sw_build_tree(&tree, &(sw_tree_plan){length, sizeof(int64_t), 2 * count, building,
                                                 load_leaves, &job});
        if (status != SW_OK) return status;
        job.tree = &tree;
    }
    sw_for_range(job.tree ? finding : bisecting, count, search_needles, &job);
    if (job.tree) sw_free_tree(&tree);
    return job.met_bad_index ? SW_BAD_INDEX : SW_OK;
}
