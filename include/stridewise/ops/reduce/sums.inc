/* Template: sums in lanes of type ITEM, of items stored as STORED. */

#define OWN(name) SW_JOIN(name, STORED)
#define LANES OWN(lanes)
#define MASKS OWN(masks)
#define TYPE SW_JOIN(SW, STORED)
#define COUNT ((ptrdiff_t)(SW_VECTOR_BYTES / sizeof(ITEM)))
/* The vectors that make a cache line of items. */
#define STRIP (SW_LINE_BYTES / SW_VECTOR_BYTES * (TYPE == SW_F16 || TYPE == SW_BF16 ? 2 : 1))

typedef SW_VECTOR(ITEM) LANES;
typedef __typeof__((LANES){0} < 0) MASKS;

/* The first `count` items, and zeros. */
SW_INLINE LANES OWN(load)(const char *src, ptrdiff_t count) {
    if (__builtin_constant_p(count) && count == COUNT) return (LANES)sw_load_as(src, TYPE);
    return (LANES)sw_lanes_from(sw_load_part(src, count * sw_width(TYPE), (u8v){0}), TYPE);
}

/* Prefetches `ahead`, unless that is a constant 0. */
SW_INLINE LANES OWN(tree)(const char *src, ptrdiff_t pitch, ptrdiff_t count, ptrdiff_t ahead) {
    LANES v[SW_TREE_ROWS];
    SW_UNROLL
    for (int i = 0; i < SW_TREE_ROWS; i++) {
        v[i] = OWN(load)(src + i * pitch, count);
        if (!__builtin_constant_p(ahead) || ahead) sw_prefetch(src, i * pitch + ahead);
    }
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

/* Kahan's step. A sum that is not finite has no correction, which would turn it into NaN. */
SW_INLINE void OWN(accumulate)(LANES *sum, LANES *error, LANES term) {
    LANES corrected = term - *error, total = *sum + corrected;
    if (sw_is_float(TYPE)) {
        const MASKS infinite =
            (MASKS)((LANES){0} + (ITEM)(sw_is_float(TYPE) ? __builtin_inf() : 0));
        MASKS finite = ((MASKS)total & infinite) != infinite;
        *error = (SW_KEEP(finite, total) - SW_KEEP(finite, *sum)) - SW_KEEP(finite, corrected);
    }
    *sum = total;
}

/* Sums `vectors` vectors side by side, or `count` columns of one. */
SW_INLINE void OWN(strip)(char *sums, char *errors, sw_terms block, ptrdiff_t rows, ptrdiff_t col,
                          int vectors, ptrdiff_t count, bool first) {
    const ptrdiff_t offset = col * (ptrdiff_t)sizeof(ITEM), bytes = count * (ptrdiff_t)sizeof(ITEM);
    const ptrdiff_t step = COUNT * sw_width(TYPE);
    const char *src = block.data + col * sw_width(TYPE);
    LANES sum[STRIP] = {{0}}, error[STRIP] = {{0}}, rest[STRIP] = {{0}};
    SW_UNROLL
    for (int v = 0; v < vectors; v++) {
        if (first) break;
        sum[v] = (LANES)sw_load_part(sums + offset + v * bytes, bytes, (u8v){0});
        error[v] = (LANES)sw_load_part(errors + offset + v * bytes, bytes, (u8v){0});
    }
    /* Short rows are walked in strips, an order that no hardware prefetcher follows. */
    const ptrdiff_t ahead =
        block.pitch <= SW_PREFETCH_BYTES ? rows * block.pitch : SW_PREFETCH_BYTES / SW_TREE_ROWS;
    for (; rows >= SW_TREE_ROWS; rows -= SW_TREE_ROWS, src += SW_TREE_ROWS * block.pitch) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++)
            OWN(accumulate)(&sum[v], &error[v],
                            OWN(tree)(src + v * step, block.pitch, count, v ? 0 : ahead));
    }
    for (ptrdiff_t r = 0; r < rows; r++) {
        SW_UNROLL
        for (int v = 0; v < vectors; v++)
            rest[v] += OWN(load)(src + r * block.pitch + v * step, count);
    }
    SW_UNROLL
    for (int v = 0; v < vectors; v++) {
        if (rows) OWN(accumulate)(&sum[v], &error[v], rest[v]);
        sw_store_part(sums + offset + v * bytes, bytes, (u8v)sum[v]);
        if (errors) sw_store_part(errors + offset + v * bytes, bytes, (u8v)error[v]);
    }
}

static void OWN(columns)(char *sums, char *errors, sw_terms block, ptrdiff_t rows, ptrdiff_t cols,
                         bool first) {
    ptrdiff_t col = 0;
    for (; col + STRIP * COUNT <= cols; col += STRIP * COUNT)
        OWN(strip)(sums, errors, block, rows, col, STRIP, COUNT, first);
    for (; col < cols; col += COUNT)
        OWN(strip)(sums, errors, block, rows, col, 1, sw_min(COUNT, cols - col), first);
}

/* Each lane adds trees of eight, in sums of eight trees. */
SW_INLINE ITEM OWN(row)(const char *src, ptrdiff_t left) {
    enum { PARTS = SW_SUM_LANE_BYTES / SW_VECTOR_BYTES, SPAN = PARTS * COUNT };
    const ptrdiff_t width = sw_width(TYPE), pitch = SPAN * width;
    LANES total[PARTS] = {{0}}, rest[PARTS] = {{0}};
    while (left >= SW_TREE_ROWS * SPAN) {
        LANES some[PARTS] = {{0}};
        for (int t = 0; t < SW_TREE_ROWS && left >= SW_TREE_ROWS * SPAN; t++) {
            SW_UNROLL
            for (int p = 0; p < PARTS; p++)
                some[p] +=
                    OWN(tree)(src + p * COUNT * width, pitch, COUNT, p ? 0 : SW_PREFETCH_BYTES);
            src += SW_TREE_ROWS * pitch;
            left -= SW_TREE_ROWS * SPAN;
        }
        SW_UNROLL
        for (int p = 0; p < PARTS; p++) total[p] += some[p];
    }
    for (; left >= SPAN; left -= SPAN, src += pitch) {
        SW_UNROLL
        for (int p = 0; p < PARTS; p++) rest[p] += OWN(load)(src + p * COUNT * width, COUNT);
        sw_prefetch(src, SW_PREFETCH_BYTES);
    }
    SW_UNROLL
    for (int p = 0; p < PARTS; p++) {
        if (p == 0 || left > p * COUNT)
            rest[p] += OWN(load)(src + p * COUNT * width, sw_min(COUNT, left - p * COUNT));
        total[p] += rest[p];
    }
    /* The upper half of the lanes is added to the lower until one is left. */
    SW_UNROLL
    for (int half = PARTS / 2; half; half /= 2)
        for (int p = 0; p < half; p++) total[p] += total[p + half];
    SW_UNROLL
    for (int level = __builtin_ctz(COUNT) - 1; level >= 0; level--) {
        MASKS partner = (MASKS)sw_iota(sizeof(ITEM)) ^ 1 << level;
        total[0] += SW_PERMUTE(total[0], total[0], partner);
    }
    return total[0][0];
}

static void OWN(rows)(char *sums, sw_terms block, ptrdiff_t rows, ptrdiff_t cols) {
    for (ptrdiff_t r = 0; r < rows; r++) {
        ITEM sum = OWN(row)(block.data + r * block.pitch, cols);
        memcpy(sums + r * (ptrdiff_t)sizeof sum, &sum, sizeof sum);
    }
}

/* Each length is read once and clamped, since another thread may be changing it. */
static void OWN(runs)(char *sums, const char *src, ptrdiff_t room, const int64_t *lengths,
                      ptrdiff_t count, ptrdiff_t inner) {
    const ptrdiff_t pitch = inner * sw_width(TYPE), most = SW_MOST_ROW_BYTES / sizeof(ITEM);
    for (ptrdiff_t i = 0; i < count; i++, sums += inner * (ptrdiff_t)sizeof(ITEM)) {
        const ptrdiff_t length = sw_clamp(((const volatile int64_t *)lengths)[i], 0, room);
        if (inner > 1) {
            OWN(columns)(sums, NULL, (sw_terms){(char *)src, pitch}, length, inner, true);
        } else {
            LANES sum = {OWN(row)(src, sw_min(length, most))}, error = {0};
            for (ptrdiff_t done = most; done < length; done += most)
                OWN(accumulate)(&sum, &error,
                                (LANES){OWN(row)(src + done * pitch, sw_min(length - done, most))});
            memcpy(sums, &sum, sizeof(ITEM));
        }
        src += length * pitch;
        room -= length;
    }
}

static const sw_sum_loops OWN(loops) = {OWN(columns), OWN(rows), OWN(runs)};

#undef STORED
#undef ITEM
