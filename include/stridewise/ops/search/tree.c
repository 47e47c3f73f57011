#include "tree.h"

#include "shortcut.h"
#include "stridewise/exec/range.h"
#include "stridewise/runtime/memory.h"

/* Comparing all needles with this many nodes of keys takes as long as another level would. */
enum { MOST_ROOT_NODES = 3 };

static const double NANOSECONDS_PER_LIFTED_KEY = 1.5;

typedef struct {
    sw_search_tree *tree;
    const sw_tree_plan *plan;
    int level; /* the one being filled */
} tree_job;

/* Copies the last key of each of these nodes to the level above theirs. */
static void lift(const tree_job *job, int level, ptrdiff_t node, ptrdiff_t end) {
    char *above = job->tree->level[level + 1];
    const char *last = job->tree->level[level] + SW_NODE_BYTES - job->tree->width;
    for (const ptrdiff_t width = job->tree->width; node < end; node++)
        sw_copy_item(above + node * width, last + node * SW_NODE_BYTES, width);
}

/* The second level is filled on the way, while the leaves are in the cache. */
static void fill_leaves(void *argument, ptrdiff_t block, ptrdiff_t end, int worker) {
    const tree_job *job = argument;
    for (const ptrdiff_t width = job->tree->width; block < end; block++) {
        const ptrdiff_t first = block * SW_BLOCK_NEEDLES;
        const ptrdiff_t count = sw_min(SW_BLOCK_NEEDLES, job->tree->count - first);
        job->plan->source(job->plan->context, job->tree->level[0] + first * width, first, count);
        if (job->tree->levels > 1)
            lift(job, 0, first * width / SW_NODE_BYTES, (first + count) * width / SW_NODE_BYTES);
    }
}

static void fill_level(void *argument, ptrdiff_t node, ptrdiff_t end, int worker) {
    const tree_job *job = argument;
    lift(job, job->level - 1, node, end);
}

sw_status sw_build_tree(sw_search_tree *tree, const sw_tree_plan *plan) {
    const ptrdiff_t count = plan->count, width = plan->width;
    /* A level has a key for each full node below it, and its padding stands for the node that is
     * not full. There is a whole node of padding, since a shortcut may start at any key. */
    const ptrdiff_t node_keys = SW_NODE_BYTES / width;
    ptrdiff_t keys[SW_MOST_LEVELS + 1] = {count}, nodes = 0;
    tree->count = count;
    tree->width = width;
    tree->levels = 0;
    tree->shortcut.segment = NULL;
    do {
        tree->root_keys = keys[tree->levels++];
        keys[tree->levels] = tree->root_keys / node_keys;
        nodes += keys[tree->levels] + 2;
    } while (tree->root_keys > MOST_ROOT_NODES * node_keys);
    if (nodes > PTRDIFF_MAX / SW_NODE_BYTES) return SW_NO_MEMORY;
    char *memory = sw_allocate((size_t)nodes * SW_NODE_BYTES);
    if (!memory) return SW_NO_MEMORY;
    for (int l = 0; l < tree->levels; l++) {
        tree->level[l] = memory;
        for (ptrdiff_t i = 0; i < node_keys; i++)
            sw_set_word(memory, keys[l] + i, sw_greatest_word(width), width);
        memory += (keys[l + 1] + 2) * SW_NODE_BYTES;
    }
    tree_job job = {tree, plan, 0};
    sw_for_range(plan->nanoseconds, sw_ceil_div(count, SW_BLOCK_NEEDLES), fill_leaves, &job);
    for (job.level = 2; job.level < tree->levels; job.level++)
        sw_for_range(NANOSECONDS_PER_LIFTED_KEY * (double)keys[job.level], keys[job.level],
                     fill_level, &job);
    const sw_status status = sw_add_shortcut(tree, plan->searches);
    if (status != SW_OK) sw_free_tree(tree);
    return status;
}

void sw_free_tree(sw_search_tree *tree) {
    sw_free(tree->shortcut.segment);
    sw_free(tree->level[0]);
}
