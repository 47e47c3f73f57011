/* Builds a search tree, and searches it. */
#pragma once

#include "loops.h"

/* Writes the keys of `count` items from item `first` on. They are a block at most. */
typedef void sw_key_source(void *context, void *keys, ptrdiff_t first, ptrdiff_t count);

typedef struct {
    ptrdiff_t count, width; /* of the keys */
    ptrdiff_t searches;     /* how many the tree will serve */
    double nanoseconds;     /* that one thread takes to load all the keys */
    sw_key_source *source;
    void *context;
} sw_tree_plan;

/* Free the tree with sw_free_tree, unless this fails. */
sw_status sw_build_tree(sw_search_tree *tree, const sw_tree_plan *plan);

/* For each of a block of needles, how many of the tree's keys are less than it. */
SW_INLINE void sw_find_in_tree(int64_t *places, const sw_search_tree *tree, const void *needles,
                               ptrdiff_t count) {
    const sw_needle_loops *loops = sw_search_loops()->of_width[tree->width];
    (tree->shortcut.segment ? loops->look_up : loops->descend)(places, tree, needles, count);
}

void sw_free_tree(sw_search_tree *tree);
