/* Builds a search tree. */
#pragma once

#include "loops.h"

/* Writes the keys of `count` items from item `first` on. They are a block at most. */
typedef void sw_key_source(void *context, void *keys, ptrdiff_t first, ptrdiff_t count);

/* The tree of `count` keys of `width` bytes. Free it with sw_free_tree, unless this fails. */
sw_status sw_build_tree(sw_search_tree *tree, ptrdiff_t count, ptrdiff_t width,
                        sw_key_source *source, void *context, int team);

void sw_free_tree(sw_search_tree *tree);
