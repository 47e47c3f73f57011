/* Template: the loops for keys of BITS bits, and their table. */

#define NODE_KEYS (SW_NODE_BYTES / WIDTH)

/* From a node of one level to the node, or the key, that a needle belongs to in the next. */
SW_INLINE int64_t OWN(child_of)(const WORD *level, int64_t node, WORD needle) {
    const WORD *keys = level + node * NODE_KEYS;
    int64_t child = node * NODE_KEYS;
    if (SW_VECTOR_BYTES < 32) { /* the narrowest vectors can neither count nor compare enough */
        SW_UNROLL
        for (int i = 0; i < NODE_KEYS; i++) child += keys[i] < needle;
        return child;
    }
    SW_UNROLL
    for (int i = 0; i < NODE_KEYS; i += LANES)
        child += __builtin_popcount(sw_above((u8v)((WORDS){0} + needle), sw_load(keys + i), WIDTH));
    return child;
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
    int64_t shared = 0;
    for (; l > 0; l--) {
        const int64_t child = OWN(child_of)((const WORD *)tree->level[l], shared, least);
        if (child != OWN(child_of)((const WORD *)tree->level[l], shared, greatest)) break;
        shared = child;
    }
    const WORD *level = (const WORD *)tree->level[l];
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++) places[i] = OWN(child_of)(level, shared, needles[i]);
    while (l--) {
        level = (const WORD *)tree->level[l];
        SW_UNROLL_BY(4)
        for (ptrdiff_t i = 0; i < count; i++)
            places[i] = OWN(child_of)(level, places[i], needles[i]);
    }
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
    .advance = OWN(advance),
    .increment = OWN(increment),
};

#undef BITS
