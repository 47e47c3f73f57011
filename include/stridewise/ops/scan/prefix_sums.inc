/* Template: cumulative sums of the C type ITEM, which is SW_<TYPE>. */

#define OWN(name) SW_JOIN(name, TYPE)
#define LANES OWN(lanes)
#define MASKS OWN(masks)
#define PAIR OWN(pair)
#define WIDTH ((ptrdiff_t)sizeof(ITEM))
#define COUNT (SW_VECTOR_BYTES / WIDTH)
#define ROUNDS sw_is_float(SW_JOIN(SW, TYPE))
/* Adding -0.0 changes nothing, whereas adding 0.0 would change -0.0. */
#define NOTHING (-(LANES){0})

typedef SW_VECTOR(ITEM) LANES;
typedef __typeof__((LANES){0} < 0) MASKS;

/* Running totals, one in each lane. */
typedef struct {
    LANES rounded, error;
} PAIR;

SW_INLINE LANES OWN(apply)(PAIR total, LANES x) {
    return total.rounded + (ROUNDS ? total.error + x : x);
}

/* The error is found exactly, by Knuth's two-sum. A sum that is not finite has none, and working
 * one out would give NaN. */
SW_INLINE PAIR OWN(extend)(PAIR total, LANES x) {
    const LANES rounded = OWN(apply)(total, x);
    if (!ROUNDS) return (PAIR){rounded, total.error};
    const MASKS exponent = (MASKS)((LANES){0} + (ITEM)(ROUNDS ? __builtin_inf() : 0));
    const MASKS finite = ((MASKS)rounded & exponent) != exponent;
    const LANES a = SW_KEEP(finite, total.rounded), b = SW_KEEP(finite, total.error + x);
    const LANES sum = SW_KEEP(finite, rounded), b_kept = sum - a, a_kept = sum - b_kept;
    /* Negating twice makes an error of zero -0.0. */
    return (PAIR){rounded, -((a_kept - a) + (b_kept - b))};
}

/* The first `count` items, and then zeros. */
SW_INLINE LANES OWN(load)(const char *src, ptrdiff_t count) {
    if (__builtin_constant_p(count) && count == COUNT) return (LANES)sw_load(src);
    return (LANES)sw_load_part(src, count * WIDTH, (u8v){0});
}

SW_INLINE void OWN(store)(char *dst, ptrdiff_t count, LANES v, bool stream) {
    if (__builtin_constant_p(count) && count == COUNT) sw_store_or_stream(dst, (u8v)v, stream);
    else sw_store_part(dst, count * WIDTH, (u8v)v);
}

/* `count` columns of a running total of `cols`, which may be NULL. */
SW_INLINE PAIR OWN(load_total)(const char *total, ptrdiff_t col, ptrdiff_t count, ptrdiff_t cols) {
    if (!total) return (PAIR){NOTHING, NOTHING};
    return (PAIR){OWN(load)(total + col * WIDTH, count),
                  OWN(load)(total + (cols + col) * WIDTH, count)};
}

SW_INLINE void OWN(store_total)(char *total, ptrdiff_t col, ptrdiff_t count, ptrdiff_t cols,
                                PAIR value) {
    OWN(store)(total + col * WIDTH, count, value.rounded, false);
    OWN(store)(total + (cols + col) * WIDTH, count, value.error, false);
}

static void OWN(advance)(char *total, const char *offset, ptrdiff_t cols) {
    for (ptrdiff_t col = 0; col < cols; col += COUNT) {
        const ptrdiff_t count = sw_min(COUNT, cols - col);
        const LANES last = OWN(load)(total + col * WIDTH, count);
        OWN(store_total)(total, col, count, cols,
                         OWN(extend)(OWN(load_total)(offset, col, count, cols), last));
    }
}

/* Runs down `count` columns side by side. A group is some rows, added one after another. */
SW_INLINE void OWN(run_side_by_side)(const sw_scan_tile *tile, char *dst, const char *src,
                                     ptrdiff_t col, ptrdiff_t count, bool writes) {
    const ptrdiff_t rows = tile->rows, src_pitch = tile->src.pitch, dst_pitch = tile->dst.pitch;
    const bool stream = tile->stream;
    const PAIR offset = OWN(load_total)(tile->offset, col, count, tile->cols);
    PAIR total = OWN(load_total)(tile->starts ? NULL : tile->total, col, count, tile->cols);
    /* No hardware prefetcher follows a walk down columns, so we ask for the next tile. */
    const ptrdiff_t tiles_ahead = sw_max(rows, SW_SCAN_ROW_GROUP) * tile->matrices;
    for (ptrdiff_t first = 0; first < rows; first += SW_SCAN_ROW_GROUP) {
        LANES local = NOTHING;
        for (ptrdiff_t row = first; row < sw_min(rows, first + SW_SCAN_ROW_GROUP); row++) {
            local += OWN(load)(src + row * src_pitch + col * WIDTH, count);
            sw_prefetch(src, (row + tiles_ahead) * src_pitch + col * WIDTH);
            if (!writes) continue;
            OWN(store)(dst + row * dst_pitch + col * WIDTH, count,
                       OWN(apply)(offset, OWN(apply)(total, local)), stream);
            if (!stream) sw_prefetch(dst, (row + tiles_ahead) * dst_pitch + col * WIDTH);
        }
        total = OWN(extend)(total, local);
    }
    if (tile->total) OWN(store_total)(tile->total, col, count, tile->cols, total);
}

SW_INLINE LANES OWN(spread_last)(LANES v) {
    const MASKS last = (MASKS)sw_iota(WIDTH) | (int)(COUNT - 1);
    return SW_PERMUTE(v, v, last);
}

/* Sklansky's prefix sums: in spans of 2, 4, 8 and so on, the last sum of the lower half is added to
 * each of the upper. These are the steps within a vector. */
SW_INLINE LANES OWN(sum_lanes)(LANES v) {
    const MASKS lane = (MASKS)sw_iota(WIDTH);
    SW_UNROLL
    for (int level = 0; level < __builtin_ctz(COUNT); level++) {
        const int half = 1 << level;
        const MASKS is_upper = (lane & half) != 0, last_of_lower = (lane & -2 * half) + (half - 1);
        v += SW_PERMUTE(v, NOTHING, SW_SELECT(is_upper, last_of_lower, lane + (int)COUNT));
    }
    return v;
}

/* Sums a group of `items`, or fewer at the end of a column, and returns the total after it. */
SW_INLINE PAIR OWN(run_group)(char *dst, const char *src, ptrdiff_t items, PAIR total, PAIR offset,
                              bool stream) {
    /* For each level, the last sum of the latest lower half of that many vectors. */
    LANES lower[GROUP_LEVELS + 1];
    SW_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        if (v * COUNT >= items) return total;
        const ptrdiff_t count = sw_min(COUNT, items - v * COUNT);
        LANES local = OWN(sum_lanes)(OWN(load)(src + v * SW_VECTOR_BYTES, count));
        /* The vector ends a lower half at the first level at which it is not in an upper one. */
        SW_UNROLL
        for (int level = 0; level <= GROUP_LEVELS; level++) {
            if (v >> level & 1) local += lower[level];
            else if (level == __builtin_ctz(~v)) lower[level] = OWN(spread_last)(local);
        }
        OWN(store)(dst + v * SW_VECTOR_BYTES, count, OWN(apply)(offset, OWN(apply)(total, local)),
                   stream);
    }
    return OWN(extend)(total, lower[GROUP_LEVELS]);
}

SW_INLINE PAIR OWN(spread_total)(const char *total) {
    if (!total) return (PAIR){NOTHING, NOTHING};
    return (PAIR){(LANES)sw_splat(total, WIDTH), (LANES)sw_splat(total + WIDTH, WIDTH)};
}

/* The sums of neighbouring lanes of `a` and `b` laid end to end. */
SW_INLINE LANES OWN(add_neighbours)(LANES a, LANES b) {
    const MASKS even = (MASKS)sw_iota(WIDTH) * 2;
    return SW_PERMUTE(a, b, even) + SW_PERMUTE(a, b, even + 1);
}

/* The total of a tile of whole groups. The last of Sklansky's sums is a tree in which neighbours
 * are added first, and this makes the same additions without the other sums. */
static void OWN(total_along)(const sw_scan_tile *tile) {
    PAIR total = OWN(spread_total)(tile->starts ? NULL : tile->total);
    for (ptrdiff_t offset = 0; offset < tile->rows * WIDTH; offset += GROUP_BYTES) {
        sw_prefetch_range(tile->src.data, offset + SW_PREFETCH_BYTES, GROUP_BYTES);
        LANES sums[GROUP_VECTORS];
        SW_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            sums[v] = (LANES)sw_load(tile->src.data + offset + v * SW_VECTOR_BYTES);
        SW_UNROLL
        for (int level = 1; level <= GROUP_LEVELS; level++) {
            SW_UNROLL
            for (int v = 0; v < GROUP_VECTORS >> level; v++)
                sums[v] = OWN(add_neighbours)(sums[2 * v], sums[2 * v + 1]);
        }
        const MASKS lane = (MASKS)sw_iota(WIDTH);
        SW_UNROLL
        for (int level = 0; level < __builtin_ctz(COUNT); level++)
            sums[0] += SW_PERMUTE(sums[0], sums[0], lane ^ 1 << level);
        total = OWN(extend)(total, sums[0]);
    }
    OWN(store_total)(tile->total, 0, 1, 1, total);
}

/* Runs along dense columns, one matrix each. */
SW_INLINE void OWN(run_along)(sw_scan_tile tile) {
    enum { GROUP = GROUP_BYTES / WIDTH };
    const PAIR offset = OWN(spread_total)(tile.offset);
    const PAIR start = OWN(spread_total)(tile.starts ? NULL : tile.total);
    for (ptrdiff_t m = 0; m < tile.matrices; m++) {
        const char *src = tile.src.data + m * tile.src.matrix_pitch;
        char *dst = tile.dst.data + m * tile.dst.matrix_pitch;
        PAIR total = start;
        ptrdiff_t left = tile.rows;
        for (; left >= GROUP; left -= GROUP, src += GROUP_BYTES, dst += GROUP_BYTES) {
            sw_prefetch_range(src, SW_PREFETCH_BYTES, GROUP_BYTES);
            total = OWN(run_group)(dst, src, GROUP, total, offset, tile.stream);
        }
        /* A ragged group ends the axis, so its total is of no use. */
        OWN(run_group)(dst, src, left, total, offset, false);
        if (tile.total) OWN(store_total)(tile.total, 0, 1, 1, total);
    }
}

SW_INLINE void OWN(run_down)(const sw_scan_tile *tile, bool writes) {
    for (ptrdiff_t m = 0; m < tile->matrices; m++) {
        const char *src = tile->src.data + m * tile->src.matrix_pitch;
        char *dst = writes ? tile->dst.data + m * tile->dst.matrix_pitch : NULL;
        ptrdiff_t col = 0;
        for (; col + COUNT <= tile->cols; col += COUNT)
            OWN(run_side_by_side)(tile, dst, src, col, COUNT, writes);
        if (col < tile->cols) OWN(run_side_by_side)(tile, dst, src, col, tile->cols - col, writes);
    }
}

/* Runs along whole short columns, item by item. The CPU overlaps one column with the next. */
static void OWN(run_along_short)(sw_scan_tile tile) {
    for (ptrdiff_t m = 0; m < tile.matrices; m++) {
        const char *src = tile.src.data + m * tile.src.matrix_pitch;
        char *dst = tile.dst.data + m * tile.dst.matrix_pitch;
        ITEM sum = NOTHING[0], item;
        SW_UNROLL
        for (int i = 0; i < MOST_SHORT_ITEMS; i++) {
            if (i == tile.rows) break;
            memcpy(&item, src + i * WIDTH, sizeof item);
            sum += item;
            memcpy(dst + i * WIDTH, &sum, sizeof sum);
        }
    }
}

static void OWN(run)(const sw_scan_tile *tile) {
    if (tile->is_along && !tile->total && tile->rows <= MOST_SHORT_ITEMS)
        OWN(run_along_short)(*tile);
    else if (tile->is_along && tile->dst.data) OWN(run_along)(*tile);
    else if (tile->is_along) OWN(total_along)(tile);
    else if (tile->dst.data) OWN(run_down)(tile, true);
    else OWN(run_down)(tile, false);
}

#undef TYPE
#undef ITEM
