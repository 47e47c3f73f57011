#include "string_loops.h"

#include "stridewise/simd/vector.h"

/* So many strings are looked up and asked for before the first of them is read. */
enum { FETCHED_AT_ONCE = 32 };

SW_INLINE void fetch(sw_string *strings, sw_key_cursor cursor, const sw_column *column,
                     const int64_t *words, int64_t mask, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        strings[i] = sw_string_at(column, words[i], mask);
        sw_prefetch(strings[i].bytes, cursor.offset);
        sw_prefetch(strings[i].bytes, sw_min(strings[i].size, cursor.offset + SW_LINE_BYTES) - 1);
    }
}

SW_INLINE uint64_t load_bytes(const char *bytes, size_t count) {
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

/* Up to 8 bytes of a string from `offset` on, the first in the lowest place, and zeros beyond its
 * end. No byte outside the string is read. A masked vector load would wait for those too. */
SW_INLINE uint64_t bytes_from(sw_string string, ptrdiff_t offset) {
    const ptrdiff_t left = string.size - offset;
    if (left <= 0) return 0;
    if (string.size >= 8) {
        const ptrdiff_t start = sw_min(offset, string.size - 8);
        return load_bytes(string.bytes + start, 8) >> 8 * (offset - start);
    }
    const char *bytes = string.bytes + offset;
    if (left >= 4) return load_bytes(bytes, 4) | load_bytes(bytes + left - 4, 4) << 8 * (left - 4);
    return load_bytes(bytes, 1) | load_bytes(bytes + left / 2, 1) << 8 * (left / 2) |
           load_bytes(bytes + left - 1, 1) << 8 * (left - 1);
}

/* As many characters as fit 64 bits when each has `bits`, the first of them on top. */
SW_INLINE uint64_t leading_characters(const char *text, ptrdiff_t count, int bits, bool swapped,
                                      uint64_t *seen) {
    uint64_t part = 0;
    for (int i = 0; i < count; i++) {
        uint32_t character = (uint32_t)load_bytes(text + 4 * i, 4);
        if (swapped) character = __builtin_bswap32(character);
        *seen |= character;
        part |= (uint64_t)character << (64 - bits * (i + 1));
    }
    return part;
}

/* The usual case of that, two characters at a time. */
SW_INLINE uint64_t eight_narrow_characters(const char *text, uint64_t *seen) {
    uint64_t pairs[4];
    memcpy(pairs, text, sizeof pairs);
    *seen |= pairs[0] | pairs[1] | pairs[2] | pairs[3];
    /* Each pair has one character in its byte 0 and the next in its byte 4. */
    const uint64_t first = pairs[0] | pairs[1] << 16, second = pairs[2] | pairs[3] << 16;
    const uint64_t part = (uint32_t)(first | first >> 24) | (second | second >> 24) << 32;
    return __builtin_bswap64(part);
}

/* No byte of UTF-8 is 0xff and no tag is 0, which leaves both extreme keys for missing strings. */
SW_INLINE uint64_t utf8_part(sw_string string, ptrdiff_t offset) {
    const uint64_t tag = (uint64_t)sw_clamp(string.size - offset, 0, SW_UTF8_PART) + 1;
    return (__builtin_bswap64(bytes_from(string, offset)) & ~(uint64_t)0xff) | tag;
}

static uint32_t load(int64_t *keys, const sw_key_part *part, const int64_t *words, int64_t mask,
                     ptrdiff_t count) {
    const sw_column column = *part->start.column;
    const ptrdiff_t offset = part->start.offset,
                    characters_left = (column.order.width - offset) / 4;
    const int64_t flip = column.order.flip ^ INT64_MIN;
    const int bits = part->character_bits;
    uint64_t seen = 0;
    for (ptrdiff_t some; (some = sw_min(count, FETCHED_AT_ONCE));
         count -= some, words += some, keys += some) {
        sw_string strings[FETCHED_AT_ONCE];
        fetch(strings, part->start, &column, words, mask, some);
        if (column.kind == SW_BYTE_STRINGS)
            for (ptrdiff_t i = 0; i < some; i++)
                keys[i] = (int64_t)__builtin_bswap64(bytes_from(strings[i], offset)) ^ flip;
        else if (column.kind == SW_UTF8_STRINGS)
            for (ptrdiff_t i = 0; i < some; i++)
                keys[i] = strings[i].bytes ? (int64_t)utf8_part(strings[i], offset) ^ flip
                                           : column.order.nan_key;
        else if (bits == 8 && characters_left >= 8 && !column.swapped)
            for (ptrdiff_t i = 0; i < some; i++)
                keys[i] = (int64_t)eight_narrow_characters(strings[i].bytes + offset, &seen) ^ flip;
        else
            for (ptrdiff_t i = 0; i < some; i++)
                keys[i] = (int64_t)leading_characters(strings[i].bytes + offset,
                                                      sw_min(characters_left, 64 / bits), bits,
                                                      column.swapped, &seen) ^
                          flip;
    }
    return (uint32_t)(seen | seen >> 32);
}

/* The first place from `begin` to `end` where two strings differ, or `end`. Both are that long. */
SW_INLINE ptrdiff_t mismatch(const char *a, const char *b, ptrdiff_t begin, ptrdiff_t end) {
    while (begin + SW_VECTOR_BYTES <= end && !SW_ANY(sw_load(a + begin) != sw_load(b + begin)))
        begin += SW_VECTOR_BYTES;
    uint64_t differences = 0;
    for (; begin + 8 < end; begin += 8)
        if ((differences = load_bytes(a + begin, 8) ^ load_bytes(b + begin, 8))) break;
    if (!differences)
        differences =
            bytes_from((sw_string){a, end}, begin) ^ bytes_from((sw_string){b, end}, begin);
    return differences ? begin + __builtin_ctzll(differences) / 8 : end;
}

static ptrdiff_t shared(sw_key_cursor cursor, int64_t model_word, const int64_t *words,
                        int64_t mask, ptrdiff_t count, ptrdiff_t most) {
    const sw_column column = *cursor.column;
    const sw_string model = sw_string_at(&column, model_word, mask);
    const ptrdiff_t offset = cursor.offset, model_left = sw_max(0, model.size - offset);
    for (ptrdiff_t some; most && (some = sw_min(count, FETCHED_AT_ONCE));
         count -= some, words += some) {
        sw_string strings[FETCHED_AT_ONCE];
        fetch(strings, cursor, &column, words, mask, some);
        for (ptrdiff_t i = 0; i < some && most; i++) {
            if (!strings[i].bytes != !model.bytes) return 0;
            const ptrdiff_t left = sw_max(0, strings[i].size - offset);
            const ptrdiff_t compared = sw_min(most, sw_min(left, model_left));
            const ptrdiff_t same =
                compared
                    ? mismatch(strings[i].bytes, model.bytes, offset, offset + compared) - offset
                    : 0;
            if (same < compared || left != model_left) most = same;
        }
    }
    return most;
}

SW_LOOPS_TABLE(string) = {.load = load, .shared = shared};
