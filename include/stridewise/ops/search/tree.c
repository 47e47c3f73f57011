#include "tree.h"

#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

/* One thread lifts the keys of fewer nodes before a team has started. */
enum { LEAST_SHARED_NODES = 4096 };

typedef struct {
    sw_search_tree *tree;
    ptrdiff_t count, width;
    sw_key_source *source;
    void *context;
    int level; /* the one being filled */
} tree_job;

/* Copies the last key of each of these nodes to the level above theirs. */
static void lift(const tree_job *job, int level, ptrdiff_t node, ptrdiff_t end) {
    char *above = job->tree->level[level + 1];
    const char *last = job->tree->level[level] + SW_NODE_BYTES - job->width;
    for (const ptrdiff_t width = job->width; node < end; node++)
        sw_copy_item(above + node * width, last + node * SW_NODE_BYTES, width);
}

/* The second level is filled on the way, while the leaves are in the cache. */
static void fill_leaves(void *argument, ptrdiff_t block, ptrdiff_t end, int worker) {
    const tree_job *job = argument;
    for (const ptrdiff_t width = job->width; block < end; block++) {
        const ptrdiff_t first = block * SW_BLOCK_NEEDLES;
        const ptrdiff_t count = sw_min(SW_BLOCK_NEEDLES, job->count - first);
        job->source(job->context, job->tree->level[0] + first * width, first, count);
        lift(job, 0, first * width / SW_NODE_BYTES, (first + count) * width / SW_NODE_BYTES);
    }
}

static void fill_level(void *argument, ptrdiff_t node, ptrdiff_t end, int worker) {
    const tree_job *job = argument;
    lift(job, job->level - 1, node, end);
}

/* Fills the rest of the node in which `count` keys end, or the next one, with the greatest key. */
static void pad(char *level, ptrdiff_t count, ptrdiff_t width) {
    do {
        if (width == 4) ((int32_t *)level)[count] = INT32_MAX;
        else ((int64_t *)level)[count] = INT64_MAX;
    } while (++count * width % SW_NODE_BYTES);
}

sw_status sw_build_tree(sw_search_tree *tree, ptrdiff_t count, ptrdiff_t width,
                        sw_key_source *source, void *context, int team) {
    /* A level has a key for each full node below it. The padding stands for the one that is not. */
    ptrdiff_t keys[SW_MOST_LEVELS + 1] = {count}, nodes = 0;
    tree->levels = 0;
    do {
        keys[tree->levels + 1] = keys[tree->levels] / (SW_NODE_BYTES / width);
        nodes += keys[++tree->levels] + 1;
    } while (keys[tree->levels]);
    char *memory =
        nodes <= PTRDIFF_MAX / SW_NODE_BYTES ? sw_allocate((size_t)nodes * SW_NODE_BYTES) : NULL;
    if (!memory) return SW_NO_MEMORY;
    for (int l = 0; l < tree->levels; l++) {
        tree->level[l] = memory;
        pad(memory, keys[l], width);
        memory += (keys[l + 1] + 1) * SW_NODE_BYTES;
    }
    tree_job job = {tree, count, width, source, context, 0};
    sw_parallel(team, sw_ceil_div(count, SW_BLOCK_NEEDLES), fill_leaves, &job);
    for (job.level = 2; job.level < tree->levels; job.level++)
        sw_parallel(keys[job.level] >= LEAST_SHARED_NODES ? team : 1, keys[job.level], fill_level,
                    &job);
    return SW_OK;
}

void sw_free_tree(sw_search_tree *tree) { sw_free(tree->level[0]); }
