#include "string_loops.h"

#include "stridewise/simd/vector.h"

/* Strings that lie far apart are asked for this many items ahead. */
enum { PREFETCHED_ITEMS = 16 };

/* Up to 8 bytes, the first of them on top, followed by zeros. */
SW_INLINE uint64_t leading_bytes(const char *bytes, ptrdiff_t count) {
    uint64_t part;
    if (count >= 8) memcpy(&part, bytes, 8);
    else part = ((u64v)sw_load_part(bytes, count, (u8v){0}))[0];
    return __builtin_bswap64(part);
}

/* As many characters as fit 64 bits when each has `bits`. */
SW_INLINE uint64_t leading_characters(const char *text, ptrdiff_t count, int bits, bool swapped,
                                      uint32_t *seen) {
    uint64_t part = 0;
    for (int i = 0; i < count; i++) {
        uint32_t character;
        memcpy(&character, text + 4 * i, 4);
        if (swapped) character = __builtin_bswap32(character);
        *seen |= character;
        part |= (uint64_t)character << (64 - bits * (i + 1));
    }
    return part;
}

/* The usual case of that, in a few vector instructions. */
SW_INLINE uint64_t eight_narrow_characters(const char *text, uint64_t *seen) {
    uint64_t pairs[4];
    memcpy(pairs, text, sizeof pairs);
    *seen |= pairs[0] | pairs[1] | pairs[2] | pairs[3];
    /* Each pair has one character in its byte 0 and the next in its byte 4. */
    const uint64_t first = pairs[0] | pairs[1] << 16, second = pairs[2] | pairs[3] << 16;
    const uint64_t part = (uint32_t)(first | first >> 24) | (second | second >> 24) << 32;
    return __builtin_bswap64(part);
}

static uint32_t load(int64_t *keys, const sw_key_part *part, const int64_t *words, int64_t mask,
                     ptrdiff_t count) {
    const sw_column column = *part->start.column;
    const ptrdiff_t offset = part->start.offset, left = column.order.width - offset;
    const int64_t flip = column.order.flip ^ INT64_MIN;
    const int bits = part->character_bits;
    uint32_t seen = 0;
    if (column.kind == SW_BYTE_STRINGS) {
        for (ptrdiff_t i = 0; i < count; i++)
            keys[i] =
                (int64_t)leading_bytes(sw_item_of(&column, words[i], mask) + offset, left) ^ flip;
    } else if (column.kind == SW_UTF8_STRINGS) {
        for (ptrdiff_t i = 0; i < count; i++) {
            const sw_string string = sw_string_at(&column, words[i], mask);
            const ptrdiff_t size = sw_clamp(string.size - offset, 0, SW_UTF8_PART);
            /* No byte of UTF-8 is 0xff and no tag is 0, which leaves both ends for missing ones. */
            const uint64_t tag = (uint64_t)size + 1;
            keys[i] =
                !string.bytes
                    ? column.order.nan_key
                    : (int64_t)((size ? leading_bytes(string.bytes + offset, size) : 0) | tag) ^
                          flip;
        }
    } else if (bits == 8 && left >= 32 && !column.swapped) {
        uint64_t both = 0;
        for (ptrdiff_t i = 0; i < count; i++)
            keys[i] = (int64_t)eight_narrow_characters(sw_item_of(&column, words[i], mask) + offset,
                                                       &both) ^
                      flip;
        seen = (uint32_t)(both | both >> 32);
    } else {
        const ptrdiff_t characters = sw_min(left / 4, 64 / bits);
        for (ptrdiff_t i = 0; i < count; i++)
            keys[i] = (int64_t)leading_characters(sw_item_of(&column, words[i], mask) + offset,
                                                  characters, bits, column.swapped, &seen) ^
                      flip;
    }
    return seen;
}

/* The place of the first byte that differs, or `size`. */
SW_INLINE ptrdiff_t mismatch(const char *a, const char *b, ptrdiff_t size) {
    for (ptrdiff_t i = 0; i < size; i += SW_VECTOR_BYTES) {
        const ptrdiff_t bytes = sw_min(size - i, SW_VECTOR_BYTES);
        const u8v zeros = {0};
        if (!SW_ANY(sw_load_part(a + i, bytes, zeros) != sw_load_part(b + i, bytes, zeros)))
            continue;
        while (i < size && a[i] == b[i]) i++;
        return i;
    }
    return size;
}

static ptrdiff_t shared(sw_cursor cursor, int64_t model_word, const int64_t *words, int64_t mask,
                        ptrdiff_t count, ptrdiff_t most) {
    const sw_column column = *cursor.column;
    const sw_string model = sw_string_at(&column, model_word, mask);
    const ptrdiff_t offset = cursor.offset, model_left = sw_max(0, model.size - offset);
    const ptrdiff_t first_byte = column.kind == SW_UTF8_STRINGS ? 0 : offset;
    for (ptrdiff_t i = 0; i < count && most; i++) {
        if (i + PREFETCHED_ITEMS < count)
            sw_prefetch(sw_item_of(&column, words[i + PREFETCHED_ITEMS], mask), first_byte);
        const sw_string string = sw_string_at(&column, words[i], mask);
        if (!string.bytes != !model.bytes) return 0;
        const ptrdiff_t left = sw_max(0, string.size - offset);
        const ptrdiff_t compared = sw_min(most, sw_min(left, model_left));
        const ptrdiff_t same =
            compared ? mismatch(string.bytes + offset, model.bytes + offset, compared) : 0;
        if (same < compared || left != model_left) most = same;
    }
    return most;
}

SW_LOOPS_TABLE(string) = {.load = load, .shared = shared};
