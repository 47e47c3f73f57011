/* Loops for dense indices of one byte. A table can have a place for each of their 256 values, and
 * then they need no check. */
#pragma once

#include "stridewise/base/dispatch.h"

enum { SW_BYTE_VALUES = 256, SW_MOST_LOOKUP_BYTES = 8 };

typedef struct {
    ptrdiff_t width; /* of a cell, up to SW_MOST_LOOKUP_BYTES */
    /* Each cell is padded to SW_MOST_LOOKUP_BYTES. */
    _Alignas(SW_LINE_BYTES) uint8_t cells[SW_BYTE_VALUES][SW_MOST_LOOKUP_BYTES];
    /* The same transposed: the first byte of every cell, then the second, and so on. */
    uint8_t planes[SW_MOST_LOOKUP_BYTES][SW_BYTE_VALUES];
} sw_lookup_table;

struct sw_byte_loops {
    /* Writes the dense cells that the indices name. */
    void (*look_up)(char *dst, const uint8_t *indices, ptrdiff_t count,
                    const sw_lookup_table *table);
    /* Adds to each of SW_BYTE_VALUES counts how often its byte occurs. */
    void (*count)(int64_t *counts, const uint8_t *bytes, ptrdiff_t count);
};
SW_DECLARE_LOOPS(byte)
