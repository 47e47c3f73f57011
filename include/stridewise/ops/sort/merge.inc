/* Template: the steps of a sorting network that compare whole vectors, and so sort in every lane at
 * once. */

SW_INLINE WORDS OWN(lesser)(WORDS a, WORDS b) {
    return (WORDS)sw_extreme((u8v)a, (u8v)b, WIDTH, false);
}
SW_INLINE WORDS OWN(greater)(WORDS a, WORDS b) {
    return (WORDS)sw_extreme((u8v)a, (u8v)b, WIDTH, true);
}

SW_INLINE void OWN(compare)(WORDS *a, WORDS *b) {
    WORDS lesser = OWN(lesser)(*a, *b);
    *b = OWN(greater)(*a, *b);
    *a = lesser;
}

/* Batcher's odd-even merge of sorted groups of `half` vectors, in every lane at once. */
SW_INLINE void OWN(merge_vectors)(WORDS *v, int vectors, int half) {
    SW_UNROLL
    for (int level = 3; level >= 0; level--) {
        const int gap = 1 << level;
        SW_UNROLL
        for (int i = 0; i + gap < vectors; i++) {
            bool same_group = i / (2 * half) == (i + gap) / (2 * half);
            if (gap <= half && same_group && !(i & gap) == (gap == half))
                OWN(compare)(&v[i], &v[i + gap]);
        }
    }
}
