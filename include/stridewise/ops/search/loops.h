/* The inner loops of searches, on the sort's keys of 4 or 8 bytes. Each works on a block of
 * needles. One search waits for memory at every step, but the searches of a block wait together.
 * Needles are read in whole vectors, so their buffer has room for a whole block. */
#pragma once

#include "stridewise/base/dispatch.h"
#include "stridewise/base/words.h"

enum {
    SW_BLOCK_NEEDLES = 256,
    /* A node is a cache line of keys, whatever the width of vectors. */
    SW_NODE_BYTES = SW_LINE_BYTES,
    /* Nodes have at least 8 keys, and there are under 2^63 keys. */
    SW_MOST_LEVELS = 22,
};

/* The key at an offset is in bucket `bias + (offset >> shift)`, modulo 2^32. */
typedef struct {
    uint32_t bias, shift;
} sw_segment;

/* A table that takes most needles past a deep tree, straight to their place. The span of the keys
 * is cut into equal segments, and each segment into as many equal buckets as its keys need. A
 * needle's place is then nearly always within one node's length of the start of its bucket. */
typedef struct {
    int64_t low;   /* offsets count from this key */
    uint64_t span; /* the greatest offset */
    int shift;     /* from an offset to its segment */
    sw_segment *segment;
    uint32_t *start; /* of each bucket, among all the keys */
} sw_shortcut;

SW_INLINE uint64_t sw_offset_of(int64_t key, const sw_shortcut *shortcut) {
    const uint64_t offset = (uint64_t)sw_max(key, shortcut->low) - (uint64_t)shortcut->low;
    return offset < shortcut->span ? offset : shortcut->span;
}

/* A static search tree. Level 0 has all the keys. Key i of each level above is the last key of node
 * i of the level below. Every level ends in the greatest key there is, and fills its last node with
 * it. So the number of keys in a node that are less than a needle is the child to go on with. */
typedef struct {
    ptrdiff_t count, width; /* of the keys */
    ptrdiff_t root_keys;    /* the top level is one node, which may be longer than the others */
    int levels;
    char *level[SW_MOST_LEVELS];
    sw_shortcut shortcut; /* there is none if its `segment` is NULL */
} sw_search_tree;

typedef struct {
    /* For each needle, how many of the tree's keys are less than it. */
    void (*descend)(int64_t *places, const sw_search_tree *tree, const void *needles,
                    ptrdiff_t count);
    /* The same, by way of the shortcut. */
    void (*look_up)(int64_t *places, const sw_search_tree *tree, const void *needles,
                    ptrdiff_t count);
    /* A step of binary search: adds `step` to the place of each needle that exceeds its probe. */
    void (*advance)(int64_t *places, const void *probes, const void *needles, ptrdiff_t count,
                    ptrdiff_t step);
    /* Adds one to each key but the greatest there is, and returns whether it met that. */
    bool (*increment)(void *dst, const void *keys, ptrdiff_t count);
} sw_needle_loops;

struct sw_search_loops {
    const sw_needle_loops *of_width[9];
};
SW_DECLARE_LOOPS(search)
