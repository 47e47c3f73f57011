#include "shuffle.h"

#include "stridewise/layout/tiling.h"

/* The last period of a run goes slowly: as slowly as several others, or as many single cells. */
enum { LEAST_PERIODS = 3, LEAST_CELLS = 32 };

/* Walks the destination's bytes in order, and tells where each comes from. */
typedef struct {
    const sw_move_axis *axes;
    int cell_axes;
    ptrdiff_t width, byte, item, index[SW_MAX_COL_AXES];
} byte_walk;

static ptrdiff_t next_source(byte_walk *walk) {
    ptrdiff_t source = walk->item + walk->byte;
    if (++walk->byte < walk->width) return source;
    walk->byte = 0;
    int a = 0;
    for (; a < walk->cell_axes && ++walk->index[a] == walk->axes[a].size; a++) {
        walk->item -= (walk->axes[a].size - 1) * walk->axes[a].src;
        walk->index[a] = 0;
    }
    walk->item += walk->axes[a].src;
    return source;
}

/* Covers the sources of one part of a vector with windows from the lowest up. Returns how many it
 * took, or one more than `most`. */
static int cover(sw_shuffle *shuffle, int first_step, int part, byte_walk *walk, int most) {
    const int lanes = sw_move_loops()->vector_bytes, reach = sw_move_loops()->window_bytes;
    const int own = lanes / shuffle->parts;
    ptrdiff_t sources[SW_LINE_BYTES], start = PTRDIFF_MAX;
    for (int i = 0; i < own; i++) start = sw_min(start, sources[i] = next_source(walk));
    int windows = 0;
    for (; start != PTRDIFF_MAX; windows++) {
        if (windows == most) return most + 1;
        uint8_t *control = shuffle->control + (first_step + windows) * lanes + part * own;
        shuffle->offset[first_step + windows][part] = start;
        shuffle->lowest = sw_min(shuffle->lowest, start);
        shuffle->highest = sw_max(shuffle->highest, start + reach);
        ptrdiff_t next = PTRDIFF_MAX;
        for (int i = 0; i < own; i++) {
            ptrdiff_t place = sources[i] - start;
            control[i] = (size_t)place < (size_t)reach ? (uint8_t)place : SW_PICK_NOTHING;
            next = sw_min(next, place >= reach ? sources[i] : PTRDIFF_MAX);
        }
        start = next;
    }
    return windows;
}

/* Gives this part of every vector the same number of steps, so that the inner loop has a fixed
 * shape. */
static void even_out(sw_shuffle *shuffle, int part, const int *used, int spacing) {
    const size_t lanes = (size_t)sw_move_loops()->vector_bytes,
                 own = lanes / (size_t)shuffle->parts;
    uint8_t *controls = shuffle->control + part * own;
    for (int v = 0, step = 0; v < shuffle->vectors; v++) {
        for (int w = 0; w < shuffle->windows; w++, step++) {
            const int from = w < used[v] ? v * spacing + w : step - 1;
            if (w < used[v]) memmove(controls + step * lanes, controls + from * lanes, own);
            else memset(controls + step * lanes, SW_PICK_NOTHING, own);
            shuffle->offset[step][part] = shuffle->offset[from][part];
        }
    }
}

static bool plan_picks(sw_shuffle *shuffle, byte_walk walk, int parts, int most_windows) {
    shuffle->parts = parts;
    shuffle->windows = 0;
    shuffle->lowest = shuffle->highest = 0;
    int used[SW_MAX_SHUFFLE_PARTS][SW_MAX_SHUFFLE_STEPS];
    const int spacing = SW_MAX_SHUFFLE_STEPS / shuffle->vectors;
    const int most = shuffle->advance ? (int)sw_min(spacing, most_windows) : spacing;
    for (int v = 0; v < shuffle->vectors; v++) {
        for (int part = 0; part < parts; part++) {
            used[part][v] = cover(shuffle, v * spacing, part, &walk, most);
            if (used[part][v] > most) return false;
            shuffle->windows = (int)sw_max(shuffle->windows, used[part][v]);
        }
    }
    for (int part = 0; part < parts; part++) even_out(shuffle, part, used[part], spacing);
    return true;
}

bool sw_shuffle_plan(sw_shuffle *shuffle, const sw_move_axis *axes, int cell_axes, ptrdiff_t width,
                     ptrdiff_t most_vectors, int most_windows) {
    const ptrdiff_t lanes = sw_move_loops()->vector_bytes;
    if (!sw_move_loops()->window_bytes || axes[0].dst != width) return false;
    for (int a = 0; a < cell_axes; a++)
        if (axes[a + 1].dst != axes[a].dst * axes[a].size) return false;
    ptrdiff_t cell_bytes = axes[cell_axes].dst, shared = sw_min(cell_bytes & -cell_bytes, lanes);
    if (cell_bytes / shared > sw_min(most_vectors, SW_MAX_SHUFFLE_STEPS)) return false;

    if (axes[cell_axes].size < sw_max(LEAST_PERIODS * lanes / shared, cell_axes ? 0 : LEAST_CELLS))
        return false;

    shuffle->vectors = (int)(cell_bytes / shared);
    shuffle->advance = lanes / shared * axes[cell_axes].src;
    const byte_walk walk = {.axes = axes, .cell_axes = cell_axes, .width = width};
    if (!plan_picks(shuffle, walk, 1, most_windows)) return false;
    /* A window for each part of a vector costs more to load, but may halve their number. */
    const int parts = (int)lanes / sw_move_loops()->window_bytes;
    return parts == 1 || shuffle->windows <= SW_MAX_HELD_WINDOWS ||
           plan_picks(shuffle, walk, parts, most_windows);
}
