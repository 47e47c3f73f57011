/* Template: quicksort on vectors, down to pieces that fit a network. */

/* Words are separated a vector at a time, or one by one where the instruction set cannot. */
#define STEP (SW_SEPARATED_BYTES(WIDTH) > 0 ? SW_SEPARATED_BYTES(WIDTH) / WIDTH : 1)

/* Merging two networks has been seen to pay for 32-bit words alone. */
#define MERGES (BITS == 32)

/* The free room between the lesser words and the greater. */
typedef struct {
    WORD *left, *right;
} OWN(gap);

/* Moves the first `count` words of one step to the ends of a gap of one step, or two or more. */
SW_INLINE void OWN(distribute)(OWN(gap) * gap, const WORD *src, ptrdiff_t count, WORD pivot) {
    ptrdiff_t above;
    if (STEP > 1) {
        u8v v = STEP == LANES ? sw_load(src) : sw_load_blocks((const char *)src, 0, 1);
        uint32_t upper = sw_above(v, (u8v)((WORDS){0} + pivot), WIDTH);
        if (count < LANES) upper &= (1u << count) - 1;
        v = sw_separate(v, upper, WIDTH);
        memcpy(gap->left, &v, STEP * WIDTH);
        memcpy(gap->right - STEP, &v, STEP * WIDTH);
        above = __builtin_popcount(upper);
    } else {
        above = (*gap->left = gap->right[-1] = *src) > pivot;
    }
    gap->left += count - above;
    gap->right -= above;
}

/* Partitions two steps or more from `src` into `dst`. The odd words go first, so that the gap is
 * always a whole number of steps. */
SW_INLINE ptrdiff_t OWN(split)(WORD *dst, const WORD *src, ptrdiff_t count, WORD pivot) {
    OWN(gap) gap = {dst, dst + count};
    ptrdiff_t odd = count % STEP;
    if (odd) OWN(distribute)(&gap, src, odd, pivot);
    SW_UNROLL_BY(4)
    for (ptrdiff_t i = odd; i < count; i += STEP) OWN(distribute)(&gap, src + i, STEP, pivot);
    return gap.left - dst;
}

/* A block from each end is set aside to make room. The next block is then always read from the end
 * with less room, so that writing never overtakes reading. */
static ptrdiff_t OWN(partition)(void *words, ptrdiff_t count, int64_t wide_pivot) {
    enum { BLOCK = 16 * STEP };
    const WORD pivot = (WORD)wide_pivot;
    WORD *first = words, aside[3 * BLOCK];
    if (count < 2 * BLOCK) {
        ptrdiff_t lesser = 0;
        for (ptrdiff_t i = 0; i < count; i++) {
            WORD word = first[i];
            first[i] = first[lesser];
            first[lesser] = word;
            lesser += word <= pivot;
        }
        return lesser;
    }
    OWN(gap) gap = {first, first + count};
    WORD *low = first + BLOCK, *high = first + count - BLOCK;
    memcpy(aside, first, BLOCK * WIDTH);
    memcpy(aside + BLOCK, high, BLOCK * WIDTH);
    while (high - low >= BLOCK) {
        bool from_low = low - gap.left <= BLOCK;
        const WORD *src = from_low ? low : high - STEP;
        const ptrdiff_t step = from_low ? STEP : -STEP;
        low += from_low * BLOCK;
        high -= !from_low * BLOCK;
        SW_UNROLL_BY(4)
        for (int i = 0; i < BLOCK / STEP; i++, src += step) {
            if (STEP > 1) sw_prefetch(src, step * (SW_PREFETCH_BYTES / SW_VECTOR_BYTES * WIDTH));
            OWN(distribute)(&gap, src, STEP, pivot);
        }
    }
    memcpy(aside + 2 * BLOCK, low, (size_t)(high - low) * WIDTH);
    return gap.left - first + OWN(split)(gap.left, aside, gap.right - gap.left, pivot);
}

/* The median of the medians of three vectors. */
SW_INLINE WORD OWN(rough_median)(const WORD *words, ptrdiff_t count) {
    WORDS v[3];
    SW_UNROLL
    for (int i = 0; i < 3; i++) v[i] = (WORDS)sw_load(words + count / 6 * (2 * i + 1) - LANES / 2);
    OWN(compare)(&v[0], &v[1]);
    v[0] = OWN(greater)(v[0], OWN(lesser)(v[1], v[2]));
    OWN(network)(v, 1, LANES);
    return v[0][(LANES - 1) / 2];
}

static int64_t OWN(median)(const void *words, ptrdiff_t count) {
    enum { SAMPLE = NETWORK_WORDS < 128 ? NETWORK_WORDS : 128 };
    WORD sample[SAMPLE];
    for (int i = 0; i < SAMPLE; i++)
        sample[i] = ((const WORD *)words)[sw_sample_position(i, count)];
    OWN(sort_few)(sample, sample, SAMPLE);
    return sample[SAMPLE / 2];
}

typedef struct {
    _Alignas(SW_LINE_BYTES) WORD room[SPARE_BYTES / WIDTH];
    bool narrows; /* until that fails once */
} OWN(workspace);

#if BITS == 64
#include "narrowing.inc"
#endif

/* A piece lies at `words` and belongs at `home`. Once it is small it has a `spare` place too, and
 * moves between the two, which is quicker than partitioning in place. */
static void OWN(quicksort)(WORD *words, WORD *spare, WORD *home, sw_piece piece,
                           OWN(workspace) * space) {
    while (sw_piece_needs_work(&piece)) {
        if (piece.count <= NETWORK_WORDS) {
            OWN(sort_few)(home, words, piece.count);
            return;
        }
        if (MERGES && piece.count <= 2 * NETWORK_WORDS && piece.from <= 0 &&
            piece.to >= piece.count) {
            OWN(sort_in_two)(home, words, piece.count);
            return;
        }
        if (!spare && piece.count * WIDTH <= SPARE_BYTES) {
#if BITS == 64
            if (space->narrows && piece.from <= 0 && piece.to >= piece.count &&
                (space->narrows = sort_narrowed(words, piece.count, space->room)))
                return;
#endif
            spare = space->room;
        }
        WORD guess =
            spare ? OWN(rough_median)(words, piece.count) : (WORD)OWN(median)(words, piece.count);
        WORD pivot = (WORD)sw_piece_pivot(&piece, guess);
        ptrdiff_t lesser;
        if (spare) {
            WORD *emptied = words;
            lesser = OWN(split)(spare, words, piece.count, pivot);
            words = spare;
            spare = emptied;
        } else {
            lesser = OWN(partition)(words, piece.count, pivot);
        }
        OWN(quicksort)(words, spare, home, sw_piece_cut(&piece, lesser, pivot), space);
        words += lesser;
        home += lesser;
        if (spare) spare += lesser;
    }
    if (words != home) memcpy(home, words, (size_t)piece.count * WIDTH);
}

static void OWN(sort)(void *words, ptrdiff_t count, ptrdiff_t from, ptrdiff_t to) {
    OWN(workspace) space;
    space.narrows = true;
    OWN(quicksort)(words, NULL, words, sw_whole_piece(count, from, to, WIDTH), &space);
}

#if BITS == 64
static void sort_without_narrowing(int64_t *words, ptrdiff_t count) {
    OWN(workspace) space;
    space.narrows = false;
    OWN(quicksort)(words, NULL, words, sw_whole_piece(count, 0, count, WIDTH), &space);
}
#endif

#undef STEP
#undef MERGES
