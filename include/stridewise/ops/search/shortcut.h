/* Builds the shortcut past a search tree that loops.h describes. */
#pragma once

#include "loops.h"

/* Gives the tree a shortcut, unless so many needles would not repay it or the keys are too
 * clustered for one. */
sw_status sw_add_shortcut(sw_search_tree *tree, ptrdiff_t needles);
