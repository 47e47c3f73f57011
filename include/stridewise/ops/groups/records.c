#include "records.h"

#include "loops.h"
#include "stridewise/ops/sort/refine.h"
#include "stridewise/ops/sort/string_loops.h"
#include "stridewise/runtime/memory.h"

/* Beyond this, the C library's vectors repay the call. */
enum { MOST_COMPARED_INLINE = 64 };

void sw_records_init(sw_records *records, const sw_key *key) {
    const sw_array *array = &key->array;
    const ptrdiff_t columns = array->rank > 1 ? array->shape[1] : 1;
    *records = (sw_records){{array->data, array->strides[0], key->kind, array->swapped,
                             .read = key->read, .context = key->context},
                            array->shape[0],
                            columns,
                            1};
    sw_column *column = &records->first_column;
    /* A row of padded strings, or of unsigned bytes, is in the order of one long string. */
    if (array->type == SW_U8 && columns > 1) column->kind = SW_BYTE_STRINGS;
    if (column->kind == SW_NUMBERS) {
        column->order = sw_order_of(array->type, false, false);
    } else {
        column->order = (sw_order){.width = columns * array->width, .nan_key = INT64_MAX};
        records->columns = 1;
    }
}

sw_status sw_order_records(int64_t *indices, ptrdiff_t count, const sw_records *records) {
    if (count < 2) return SW_OK;
    sw_column *columns = sw_allocate((size_t)records->columns * sizeof *columns);
    if (!columns) return SW_NO_MEMORY;
    for (ptrdiff_t c = 0; c < records->columns; c++) {
        columns[c] = records->first_column;
        columns[c].items += c * columns[c].order.width;
    }
    const sw_table table = {columns, columns + records->columns, sw_index_bits(records->count)};
    sw_order_indices(indices, count, count, &table, records->team);
    sw_free(columns);
    return SW_OK;
}

SW_INLINE uint64_t load(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* Up to 8 bytes in one word, by loads that may overlap. No two of one size get the same word. */
SW_INLINE uint64_t load_few(const char *bytes, ptrdiff_t size) {
    if (size >= 4) return load(bytes, 4) | load(bytes + size - 4, 4) << 32;
    if (size >= 2) return load(bytes, 2) | load(bytes + size - 2, 2) << 16;
    return size ? load(bytes, 1) : 0;
}

/* Each bit of both words reaches most bits of the result. The constants are digits of pi. */
SW_INLINE uint64_t fold(uint64_t a, uint64_t b) {
    const unsigned __int128 product =
        (unsigned __int128)(a ^ 0x243f6a8885a308d3) * (b ^ 0x13198a2e03707344);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

SW_INLINE uint64_t hash_bytes(const char *bytes, ptrdiff_t size) {
    uint64_t hash = (uint64_t)size;
    if (size <= 8) return fold(load_few(bytes, size), hash);
    ptrdiff_t i = 0;
    for (; i + 16 < size; i += 16) hash = fold(load(bytes + i, 8), load(bytes + i + 8, 8) ^ hash);
    return fold(load(bytes + sw_min(i, size - 8), 8), load(bytes + size - 8, 8) + hash);
}

void sw_fingerprint(uint64_t *restrict prints, const sw_records *records, ptrdiff_t begin,
                    ptrdiff_t count) {
    const sw_column column = records->first_column;
    const ptrdiff_t size = sw_record_bytes(records), stride = column.stride;
    const char *first = column.items + begin * stride;
    if (column.kind == SW_UTF8_STRINGS) {
        for (ptrdiff_t i = 0; i < count; i++) {
            const sw_string string = sw_string_at(&column, begin + i, -1);
            sw_prefetch(string.bytes, SW_PREFETCH_BYTES);
            prints[i] = hash_bytes(string.bytes, string.size);
        }
    } else if (size > 8) {
        for (ptrdiff_t i = 0; i < count; i++) {
            sw_prefetch(first, i * stride + SW_PREFETCH_BYTES);
            prints[i] = hash_bytes(first + i * stride, size);
        }
    } else if (sw_is_word(size) && stride == size) {
        sw_groups_loops()->scramble(prints, first, count, size);
    } else {
        uint64_t words[SW_RECORDS_AT_ONCE];
        for (ptrdiff_t i = 0; i < count; i++) words[i] = load_few(first + i * stride, size);
        sw_groups_loops()->scramble(prints, (const char *)words, count, 8);
    }
}

SW_INLINE bool bytes_differ(const char *a, const char *b, ptrdiff_t size) {
    if (size <= 8) return load_few(a, size) != load_few(b, size);
    if (size > MOST_COMPARED_INLINE) return memcmp(a, b, (size_t)size);
    uint64_t bits = load(a + size - 8, 8) ^ load(b + size - 8, 8);
    for (ptrdiff_t i = 0; i + 8 < size; i += 8) bits |= load(a + i, 8) ^ load(b + i, 8);
    return bits;
}

/* Finding a string takes a call, so each is found just once. */
static ptrdiff_t compare_utf8(uint8_t *restrict differs, const sw_column *column, const int64_t *a,
                              const int64_t *b, ptrdiff_t count) {
    sw_string strings[SW_RECORDS_AT_ONCE];
    for (ptrdiff_t i = 0; i < count; i++) sw_prefetch(sw_item_of(column, b[i], -1), 0);
    for (ptrdiff_t i = 0; i < count; i++) {
        strings[i] = sw_string_at(column, b[i], -1);
        sw_prefetch(strings[i].bytes, 0);
        sw_prefetch(strings[i].bytes, strings[i].size - 1);
    }
    ptrdiff_t different = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const sw_string x = sw_string_at(column, a[i], -1), y = strings[i];
        different += differs[i] =
            x.size != y.size || !x.bytes != !y.bytes || bytes_differ(x.bytes, y.bytes, x.size);
    }
    return different;
}

ptrdiff_t sw_compare_bytes(uint8_t *restrict differs, const sw_records *records, const int64_t *a,
                           const int64_t *b, ptrdiff_t count) {
    const sw_column column = records->first_column;
    if (column.kind == SW_UTF8_STRINGS) return compare_utf8(differs, &column, a, b, count);
    const ptrdiff_t size = sw_record_bytes(records);
    for (ptrdiff_t i = 0; i < count; i++) {
        sw_prefetch(sw_item_of(&column, b[i], -1), 0);
        sw_prefetch(sw_item_of(&column, b[i], -1), sw_min(size, SW_LINE_BYTES) - 1);
    }
    ptrdiff_t different = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        different += differs[i] =
            bytes_differ(sw_item_of(&column, a[i], -1), sw_item_of(&column, b[i], -1), size);
    return different;
}
