/* The inner loops of searches, on the sort's keys of 4 or 8 bytes. Each works on a block of
 * needles. One search waits for memory at every step, but the searches of a block wait together. */
#pragma once

#include "stridewise/base/dispatch.h"

enum {
    SW_BLOCK_NEEDLES = 256,
    /* A node is a cache line of keys, whatever the width of vectors. */
    SW_NODE_BYTES = SW_LINE_BYTES,
    /* Nodes have at least 8 keys, and there are under 2^63 keys. */
    SW_MOST_LEVELS = 22,
};

/* A static search tree. Level 0 has all the keys. Key i of each level above is the last key of node
 * i of the level below. Every level ends in the greatest key there is, and fills its last node with
 * it. So the number of keys in a node that are less than a needle is the child to go on with. */
typedef struct {
    int levels;
    char *level[SW_MOST_LEVELS];
} sw_search_tree;

typedef struct {
    /* For each needle, how many of the tree's keys are less than it. */
    void (*descend)(int64_t *places, const sw_search_tree *tree, const void *needles,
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
