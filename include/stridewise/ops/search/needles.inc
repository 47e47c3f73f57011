/* Template: the loops for keys of BITS bits, and their table. */

#define NODE_KEYS (SW_NODE_BYTES / WIDTH)

/* How many of a node's length of keys are less than the needle. */
SW_INLINE int64_t OWN(count_lesser)(const WORD *keys, WORD needle) {
    int64_t lesser = 0;
    if (SW_VECTOR_BYTES < 32) { /* the narrowest vectors have no quick way to count lanes */
        SW_UNROLL
        for (int i = 0; i < NODE_KEYS; i++) lesser += keys[i] < needle;
        return lesser;
    }
    SW_UNROLL
    for (int i = 0; i < NODE_KEYS; i += LANES)
        lesser +=
            __builtin_popcount(sw_above((u8v)((WORDS){0} + needle), sw_load(keys + i), WIDTH));
    return lesser;
}

/* For a node that all needles share, it is quicker to put the needles in the lanes. */
SW_INLINE void OWN(count_lesser_for_all)(WORD *lesser, const WORD *keys, ptrdiff_t key_count,
                                         const WORD *needles, ptrdiff_t count) {
    enum { VECTORS = 4 };
    for (ptrdiff_t i = 0; i < count; i += VECTORS * LANES) {
        WORDS counts[VECTORS] = {{0}};
        for (ptrdiff_t k = 0; k < key_count; k++) {
            SW_UNROLL
            for (int v = 0; v < VECTORS; v++)
                counts[v] -= keys[k] < (WORDS)sw_load(needles + i + v * LANES);
        }
        memcpy(lesser + i, counts, sizeof counts);
    }
}

/* Takes every needle from its node of one level to its node, or its key, in the level `below`, and
 * asks for that node unless `below` is NULL. */
SW_INLINE void OWN(step_down)(int64_t *restrict nodes, const WORD *level, const char *below,
                              const WORD *needles, ptrdiff_t count) {
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t first = nodes[i] * NODE_KEYS;
        nodes[i] = first + OWN(count_lesser)(level + first, needles[i]);
        if (below) sw_prefetch(below, nodes[i] * SW_NODE_BYTES);
    }
}

static void OWN(descend)(int64_t *restrict places, const sw_search_tree *tree, const void *keys,
                         ptrdiff_t count) {
    const WORD *needles = keys;
    WORD least = WORD_MAX, greatest = ~WORD_MAX;
    for (ptrdiff_t i = 0; i < count; i++) {
        least = needles[i] < least ? needles[i] : least;
        greatest = needles[i] > greatest ? needles[i] : greatest;
    }
    /* While the least and the greatest needle go the same way, so do all. Needles that are sorted,
     * or merely close together, skip most of the tree like this. */
    int l = tree->levels - 1;
    ptrdiff_t first = 0, key_count = tree->root_keys;
    for (; l > 0; l--, key_count = NODE_KEYS) {
        const WORD *node = (const WORD *)tree->level[l] + first;
        WORD below_least = 0, below_greatest = 0;
        for (ptrdiff_t k = 0; k < key_count; k++) {
            below_least += node[k] < least;
            below_greatest += node[k] < greatest;
        }
        if (below_least != below_greatest) break;
        first = (first + below_least) * NODE_KEYS;
    }
    WORD lesser[SW_BLOCK_NEEDLES];
    OWN(count_lesser_for_all)(lesser, (const WORD *)tree->level[l] + first, key_count, needles,
                              count);
    for (ptrdiff_t i = 0; i < count; i++) places[i] = first + lesser[i];
    for (ptrdiff_t reachable_nodes = key_count; l--;) {
        const WORD *level = (const WORD *)tree->level[l];
        const char *below = l ? tree->level[l - 1] : NULL;
        reachable_nodes *= NODE_KEYS;
        if (below && reachable_nodes > CACHED_NODES)
            OWN(step_down)(places, level, below, needles, count);
        else OWN(step_down)(places, level, NULL, needles, count);
    }
}

SW_INLINE void OWN(prefetch_bucket)(const WORD *first) {
    sw_prefetch(first, 0);
    sw_prefetch(first, SW_NODE_BYTES - 1);
}

static void OWN(look_up)(int64_t *restrict places, const sw_search_tree *tree, const void *keys,
                         ptrdiff_t count) {
    const WORD *needles = keys, *leaves = (const WORD *)tree->level[0];
    const sw_shortcut shortcut = tree->shortcut;
    uint64_t offsets[SW_BLOCK_NEEDLES];
    uint32_t starts[SW_BLOCK_NEEDLES + AHEAD];
    for (ptrdiff_t i = 0; i < count; i++) offsets[i] = sw_offset_of(needles[i], &shortcut);
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++) {
        const sw_segment *segment = &shortcut.segment[offsets[i] >> shortcut.shift];
        starts[i] = segment->bias + (uint32_t)(offsets[i] >> segment->shift);
    }
    /* Volatile, since a compiler would build vectors lane by lane, which is slower. */
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++)
        starts[i] = ((volatile uint32_t *)shortcut.start)[starts[i]];
    memset(starts + count, 0, AHEAD * sizeof *starts);
    for (int i = 0; i < AHEAD; i++) OWN(prefetch_bucket)(leaves + starts[i]);

    /* A needle that is beyond two nodes' length of keys has to descend the tree after all. */
    WORD strays[SW_BLOCK_NEEDLES];
    int64_t origins[SW_BLOCK_NEEDLES], found[SW_BLOCK_NEEDLES];
    ptrdiff_t stray_count = 0;
    SW_UNROLL_BY(2)
    for (ptrdiff_t i = 0; i < count; i++) {
        OWN(prefetch_bucket)(leaves + starts[i + AHEAD]);
        const WORD *bucket = leaves + starts[i];
        int64_t lesser = OWN(count_lesser)(bucket, needles[i]);
        if (__builtin_expect(lesser == NODE_KEYS, 0)) {
            lesser += OWN(count_lesser)(bucket + NODE_KEYS, needles[i]);
            origins[stray_count] = i;
            strays[stray_count] = needles[i];
            stray_count += lesser == 2 * NODE_KEYS;
        }
        places[i] = starts[i] + lesser;
    }
    if (stray_count) OWN(descend)(found, tree, strays, stray_count);
    for (ptrdiff_t i = 0; i < stray_count; i++) places[origins[i]] = found[i];
}

static void OWN(advance)(int64_t *restrict places, const void *probes, const void *needles,
                         ptrdiff_t count, ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < count; i++)
        places[i] += -(int64_t)(((const WORD *)probes)[i] < ((const WORD *)needles)[i]) & step;
}

static bool OWN(increment)(void *restrict dst, const void *restrict keys, ptrdiff_t count) {
    WORD met_greatest = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const WORD key = ((const WORD *)keys)[i], is_greatest = key == WORD_MAX;
        ((WORD *)dst)[i] = key + 1 - is_greatest;
        met_greatest |= is_greatest;
    }
    return met_greatest;
}

static const sw_needle_loops OWN(loops) = {
    .descend = OWN(descend),
    .look_up = OWN(look_up),
    .advance = OWN(advance),
    .increment = OWN(increment),
};

#undef BITS
