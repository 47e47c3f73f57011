/* A sample of a row's keys, and the prefixes that suit keys like them. */
#pragma once

#include "row.h"

/* Draws `count` keys from all over the rows, which have at least so many, and sorts them. */
void sw_sample_keys(int64_t *sample, const sw_rows *rows, ptrdiff_t count);

/* Leaves one of each key at the front of a sample, and returns how many that makes. Prefixes are to
 * tell keys apart, so a key should count once however common it is. */
ptrdiff_t sw_drop_repeats(int64_t *sample, ptrdiff_t count);

/* A map from keys of `key_bits` to prefixes that fill a word of `word_bits` above an index. It
 * tells most keys apart, if they are like the sample. */
sw_prefix_map sw_fit_prefixes(const int64_t *sample, ptrdiff_t count, int key_bits, int word_bits,
                              int index_bits);

/* The prefix of one key, as the inner loops work it out for many. */
SW_INLINE uint64_t sw_prefix_of(const sw_prefix_map *map, int64_t key) {
    uint64_t offset = 0;
    for (int w = 0; w < 2; w++)
        offset += (uint64_t)sw_clamp(key, map->low[w], map->high[w]) - (uint64_t)map->low[w];
    return offset >> map->shift;
}

/* The least key with this prefix, which is not 0. */
SW_INLINE int64_t sw_first_key_of(const sw_prefix_map *map, uint64_t prefix) {
    const uint64_t offset = prefix << map->shift,
                   window = (uint64_t)map->high[0] - (uint64_t)map->low[0];
    return (int64_t)(offset <= window ? (uint64_t)map->low[0] + offset
                                      : (uint64_t)map->low[1] + offset - window);
}
