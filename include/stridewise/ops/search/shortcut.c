#include "shortcut.h"

#include "stridewise/exec/range.h"
#include "stridewise/ops/sort/piece.h"
#include "stridewise/runtime/memory.h"

enum {
    /* A shortcut saves too little of a shallower tree. */
    LEAST_LEVELS = 5,
    /* Floats of both signs span nearly all keys. So many segments give each exponent its own. */
    SEGMENT_BITS = 13,
    /* Building takes a search for each segment and each bucket, and a needle saves half of one. */
    NEEDLES_PER_SEGMENT = 8,
    KEYS_PER_NEEDLE = 2,
    /* If more than this many in a sample of keys are in crowded buckets, the tree alone is
     * quicker. */
    SAMPLED_KEYS = 128,
    MOST_CROWDED = SAMPLED_KEYS / 3,
};

static const double NANOSECONDS_PER_SEARCH = 3;

typedef struct {
    const sw_search_tree *tree;
    sw_shortcut *shortcut;
    ptrdiff_t segments;
    /* For each segment and one more: first where its keys start, and then its first bucket. */
    uint32_t *starts;
} shortcut_job;

static int64_t leaf(const sw_search_tree *tree, ptrdiff_t i) {
    return sw_get_word(tree->level[0], i, tree->width);
}

/* The places of the keys at these offsets from the least key. */
static void place_offsets(uint32_t *dst, const shortcut_job *job, const uint64_t *offsets,
                          ptrdiff_t count) {
    const sw_shortcut *shortcut = job->shortcut;
    const ptrdiff_t width = job->tree->width;
    int64_t keys[SW_BLOCK_NEEDLES] = {0}, places[SW_BLOCK_NEEDLES];
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t offset = offsets[i] < shortcut->span ? offsets[i] : shortcut->span;
        sw_set_word(keys, i, shortcut->low + (int64_t)offset, width);
    }
    sw_search_loops()->of_width[width]->descend(places, job->tree, keys, count);
    for (ptrdiff_t i = 0; i < count; i++) dst[i] = (uint32_t)places[i];
}

static void place_segments(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const shortcut_job *job = argument;
    uint64_t offsets[SW_BLOCK_NEEDLES];
    for (; begin < end; begin += SW_BLOCK_NEEDLES) {
        const ptrdiff_t count = sw_min(SW_BLOCK_NEEDLES, end - begin);
        for (ptrdiff_t i = 0; i < count; i++)
            offsets[i] = (uint64_t)(begin + i) << job->shortcut->shift;
        place_offsets(job->starts + begin, job, offsets, count);
    }
}

/* Halves each segment until its buckets hold half a node of keys or less, on average. Returns how
 * many buckets that makes. */
static ptrdiff_t cut_segments(const shortcut_job *job) {
    const int shift = job->shortcut->shift;
    const int half_node_bits = sw_bit_length((uint64_t)(SW_NODE_BYTES / job->tree->width)) - 2;
    job->starts[job->segments] = (uint32_t)job->tree->count;
    ptrdiff_t buckets = 0;
    for (ptrdiff_t s = 0; s < job->segments; s++) {
        const ptrdiff_t keys = sw_max(1, (ptrdiff_t)job->starts[s + 1] - job->starts[s]);
        const int halvings =
            (int)sw_min(shift, sw_bit_length((uint64_t)(keys - 1) >> half_node_bits));
        job->shortcut->segment[s] =
            (sw_segment){(uint32_t)(buckets - (s << halvings)), (uint32_t)(shift - halvings)};
        job->starts[s] = (uint32_t)buckets;
        buckets += (ptrdiff_t)1 << halvings;
    }
    job->starts[job->segments] = (uint32_t)buckets;
    return buckets;
}

/* A bucket is crowded if it has more than a node of keys, unless it has room for one value
 * alone. */
static bool is_too_clustered(const shortcut_job *job) {
    const sw_search_tree *tree = job->tree;
    const ptrdiff_t node_keys = SW_NODE_BYTES / tree->width;
    int crowded = 0;
    for (int i = 0; i < SAMPLED_KEYS; i++) {
        const ptrdiff_t place = sw_sample_position(i, tree->count - node_keys);
        const uint64_t first = sw_offset_of(leaf(tree, place), job->shortcut);
        const uint64_t last = sw_offset_of(leaf(tree, place + node_keys), job->shortcut);
        const uint32_t shift = job->shortcut->segment[first >> job->shortcut->shift].shift;
        crowded += shift && first >> shift == last >> shift;
    }
    return crowded > MOST_CROWDED;
}

static void place_buckets(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const shortcut_job *job = argument;
    uint64_t offsets[SW_BLOCK_NEEDLES];
    ptrdiff_t s = 0;
    for (ptrdiff_t step = 1 << SEGMENT_BITS; step; step /= 2)
        if (s + step < job->segments && job->starts[s + step] <= begin) s += step;
    for (; begin < end; begin += SW_BLOCK_NEEDLES) {
        const ptrdiff_t count = sw_min(SW_BLOCK_NEEDLES, end - begin);
        for (ptrdiff_t i = 0; i < count; i++) {
            s += begin + i == job->starts[s + 1];
            offsets[i] =
                ((uint64_t)s << job->shortcut->shift) +
                ((uint64_t)(begin + i - job->starts[s]) << job->shortcut->segment[s].shift);
        }
        place_offsets(job->shortcut->start + begin, job, offsets, count);
    }
}

sw_status sw_add_shortcut(sw_search_tree *tree, ptrdiff_t needles) {
    if (tree->levels < LEAST_LEVELS || tree->count > INT32_MAX ||
        needles < (NEEDLES_PER_SEGMENT << SEGMENT_BITS) + tree->count / KEYS_PER_NEEDLE)
        return SW_OK;
    const int64_t low = leaf(tree, 0), high = sw_max(low, leaf(tree, tree->count - 1));
    const uint64_t span = (uint64_t)high - (uint64_t)low;
    const int shift = (int)sw_max(0, sw_bit_length(span) - SEGMENT_BITS);
    /* A bucket has over a quarter of a node of keys, unless it is a whole segment. */
    const ptrdiff_t segments = (ptrdiff_t)(span >> shift) + 1;
    const ptrdiff_t most_buckets = segments + tree->count * 4 / (SW_NODE_BYTES / tree->width);
    sw_segment *memory = sw_allocate((size_t)segments * sizeof(sw_segment) +
                                     (size_t)(most_buckets + segments + 1) * sizeof(uint32_t));
    if (!memory) return SW_NO_MEMORY;
    sw_shortcut shortcut = {low, span, shift, memory, (uint32_t *)(memory + segments)};
    shortcut_job job = {tree, &shortcut, segments, shortcut.start + most_buckets};
    sw_for_range(NANOSECONDS_PER_SEARCH * (double)segments, segments, place_segments, &job);
    /* Only a haystack that is not sorted can ask for more buckets. */
    const ptrdiff_t buckets = cut_segments(&job);
    if (buckets > most_buckets || is_too_clustered(&job)) {
        sw_free(memory);
        return SW_OK;
    }
    sw_for_range(NANOSECONDS_PER_SEARCH * (double)buckets, buckets, place_buckets, &job);
    tree->shortcut = shortcut;
    return SW_OK;
}
