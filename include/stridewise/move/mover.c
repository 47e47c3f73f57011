#include "mover.h"

#include "shuffle.h"

enum {
    /* The side, in bytes, of the squares that are transposed in registers. */
    SQUARE_BYTES = 16,
    /* A shorter inner loop spends most of its time starting and stopping. */
    LEAST_LOOP_ITEMS = 8,
    /* Fewer copies of an item are quicker to store one by one. */
    LEAST_SPLAT_ITEMS = 3,
    /* From here on, two stores for each item's copies are as quick as any shuffle. */
    LEAST_UNSHUFFLED_SPLAT_BYTES = 32,
    /* A shorter row is mostly the ragged end of a loop over vectors. */
    LEAST_STEPPED_BYTES = 256,
    /* A smaller source is likely to be in the second level of cache already. */
    LEAST_PREFETCHED_BYTES = 1 << 20,
    /* Preparing one vector of a shuffle takes about as long as moving this many single items. */
    ITEMS_PER_PREPARED_VECTOR = 1024,
};

/* Rough costs in cache, which decide only whether threads are worth starting. */
static const double VECTOR_NANOSECONDS_PER_BYTE = 0.015, NANOSECONDS_PER_ITEM = 0.4,
                    TRANSPOSE_SLOWDOWN = 3;

void sw_box_of(sw_box *box, const sw_tiling *tiling, int dst, int src) {
    box->rank = tiling->col_axes + 1;
    for (int a = 0; a < box->rank; a++) {
        const sw_axis *axis = &tiling->plan.axis[a];
        box->axis[a] = (sw_move_axis){axis->size, axis->stride[dst], axis->stride[src]};
    }
    box->axis[box->rank - 2].size = tiling->run;
    box->axis[box->rank - 1].size = tiling->rows;
}

static int traded(int axis, int a, int b) { return axis == a ? b : axis == b ? a : axis; }

static void trade_axes(sw_mover *mover, int a, int b) {
    sw_move_axis held = mover->box.axis[a];
    mover->box.axis[a] = mover->box.axis[b];
    mover->box.axis[b] = held;
    mover->run_axis = traded(mover->run_axis, a, b);
    mover->row_axis = traded(mover->row_axis, a, b);
}

/* Makes the first axis of the cell part of the item. */
static void widen_item(sw_mover *mover) {
    sw_box *box = &mover->box;
    mover->setup.width *= box->axis[0].size;
    for (int a = 1; a < box->rank; a++) box->axis[a - 1] = box->axis[a];
    box->rank--;
    mover->run_axis--;
    mover->row_axis--;
}

static int longest_axis(const sw_box *box, int from) {
    int longest = from;
    for (int a = from + 1; a < box->rank; a++)
        if (box->axis[a].size > box->axis[longest].size) longest = a;
    return longest;
}

/* An axis long enough for a square, along which that side of the move is dense, or -1. */
static int dense_axis(const sw_box *box, ptrdiff_t width, bool in_src) {
    for (int a = 0; a < box->rank; a++) {
        ptrdiff_t stride = in_src ? sw_abs(box->axis[a].src) : box->axis[a].dst;
        if (stride == width && box->axis[a].size * width >= SQUARE_BYTES) return a;
    }
    return -1;
}

static bool choose_shuffle(sw_mover *mover, ptrdiff_t items, int most_windows) {
    ptrdiff_t most_vectors = items / ITEMS_PER_PREPARED_VECTOR;
    const sw_extent readable = mover->setup.shuffle.readable;
    if (readable.low == readable.high) return false;
    if (!most_vectors || !sw_shuffle_plan(&mover->setup.shuffle, mover->box.axis, mover->run_axis,
                                          mover->setup.width, most_vectors, most_windows))
        return false;
    while (mover->run_axis) widen_item(mover);
    return true;
}

/* Reversals, and every other item such as the real parts of complex numbers, are the commonest
 * strided rows. Their loop needs no preparation, and beats a shuffle of bytes. */
static bool suits_steps(const sw_move_axis *inner, ptrdiff_t width) {
    return sw_is_word(width) && inner->dst == width &&
           (inner->src == -width || inner->src == 2 * width) &&
           inner->size * width >= LEAST_STEPPED_BYTES;
}

static sw_move_loop *choose_loop(sw_mover *mover, ptrdiff_t items) {
    const struct sw_move_loops *loops = sw_move_loops();
    const sw_move_axis *inner = &mover->box.axis[0];
    while (inner->dst == mover->setup.width && inner->src == inner->dst) {
        if (mover->run_axis == 0) return loops->rows;
        items /= inner->size;
        widen_item(mover);
    }
    ptrdiff_t width = mover->setup.width;
    bool splats = sw_is_word(width) && inner->dst == width && !inner->src;
    if (splats && inner->size * width >= sw_min(loops->vector_bytes, LEAST_UNSHUFFLED_SPLAT_BYTES))
        return loops->splat;

    int along = dense_axis(&mover->box, width, false),
        across = dense_axis(&mover->box, width, true);
    bool transposes = sw_is_word(width) && along >= 0 && across >= 0 && along != across;
    if (!transposes && !mover->setup.stream && suits_steps(inner, width)) return loops->steps;
    /* A shuffle must beat the loop that would run instead. A window costs about two single
     * items. */
    ptrdiff_t per_step = transposes ? SQUARE_BYTES : splats ? inner->size * width : 2 * width;
    int most_windows = (int)sw_ceil_div(loops->vector_bytes, per_step);
    /* Unless they are very few, a splat writes all the copies of an item in one step. */
    const ptrdiff_t steps =
        splats && inner->size * width >= SQUARE_BYTES ? items / inner->size : items;
    if (width < loops->vector_bytes && choose_shuffle(mover, steps, most_windows))
        return loops->shuffle;
    if (transposes) {
        trade_axes(mover, 0, along);
        trade_axes(mover, 1, traded(across, 0, along));
        mover->nanoseconds_per_byte *= TRANSPOSE_SLOWDOWN;
        return loops->transpose;
    }
    if (width < loops->vector_bytes) {
        splats = splats && inner->size >= LEAST_SPLAT_ITEMS;
        if (!splats && inner->size < LEAST_LOOP_ITEMS)
            trade_axes(mover, 0, longest_axis(&mover->box, 0));
        trade_axes(mover, 1, longest_axis(&mover->box, 1));
    }
    mover->nanoseconds_per_byte +=
        NANOSECONDS_PER_ITEM / (double)(splats ? width * inner->size : width);
    return splats ? loops->splat : loops->items;
}

void sw_mover_init(sw_mover *mover, const sw_box *box, ptrdiff_t width, ptrdiff_t items,
                   sw_extent readable, bool stream) {
    mover->box.rank = box->rank;
    for (int a = 0; a < box->rank; a++) mover->box.axis[a] = box->axis[a];
    mover->run_axis = box->rank - 2;
    mover->row_axis = box->rank - 1;
    mover->nanoseconds_per_byte = VECTOR_NANOSECONDS_PER_BYTE;
    mover->setup.width = width;
    mover->setup.stream = stream;
    mover->setup.prefetch = readable.high - readable.low > LEAST_PREFETCHED_BYTES;
    mover->setup.shuffle.readable = readable;
    mover->loop = choose_loop(mover, items);
}

static void walk(const sw_mover *mover, const sw_move_axis *axes, int outer, char *dst,
                 const char *src) {
    if (outer < 2) {
        mover->loop(dst, src, axes, &mover->setup);
        return;
    }
    for (ptrdiff_t i = 0; i < axes[outer].size; i++)
        walk(mover, axes, outer - 1, dst + i * axes[outer].dst, src + i * axes[outer].src);
}

void sw_move(const sw_mover *mover, char *dst, const char *src, ptrdiff_t run, ptrdiff_t rows) {
    sw_move_axis axes[SW_MAX_COL_AXES + 1];
    for (int a = 0; a < mover->box.rank; a++) {
        axes[a] = mover->box.axis[a];
        if (a == mover->run_axis) axes[a].size = sw_min(axes[a].size, run);
        if (a == mover->row_axis) axes[a].size = sw_min(axes[a].size, rows);
    }
    walk(mover, axes, mover->box.rank - 1, dst, src);
}

void sw_move_few(char *dst, const char *src, const sw_move_axis axes[2], ptrdiff_t width) {
    sw_move_setup setup;
    setup.width = width;
    setup.stream = false;
    const struct sw_move_loops *loops = sw_move_loops();
    const bool fills_rows = axes[0].dst == width;
    if (fills_rows && axes[0].src == width) loops->rows(dst, src, axes, &setup);
    else if (fills_rows && !axes[0].src && sw_is_word(width)) loops->splat(dst, src, axes, &setup);
    else if (suits_steps(axes, width)) loops->steps(dst, src, axes, &setup);
    else loops->items(dst, src, axes, &setup);
}
