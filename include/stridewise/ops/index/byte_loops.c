#include "byte_loops.h"

#include "stridewise/simd/lookup.h"

enum {
    V = SW_VECTOR_BYTES,
    /* The planes of wider cells do not fit in the registers. */
    MOST_PLANES = 4,
};

#if SW_CAN_LOOK_UP
/* Looks a vector of indices up in each plane, and interleaves the answers. Returns how many
 * indices it did. */
SW_INLINE ptrdiff_t look_up_planes(char *dst, const uint8_t *indices, ptrdiff_t count,
                                   const sw_lookup_table *table, ptrdiff_t width) {
    sw_byte_table planes[MOST_PLANES];
    memcpy(planes, table->planes, (size_t)width * sizeof planes[0]);
    /* For each vector that is stored: the cell of each byte, and the bytes from each plane. */
    u8v cells[MOST_PLANES];
    uint64_t from_plane[MOST_PLANES][MOST_PLANES] = {{0}};
    for (ptrdiff_t byte = 0; byte < width * V; byte++) {
        cells[byte / V][byte % V] = (uint8_t)(byte / width);
        from_plane[byte / V][byte % width] |= (uint64_t)1 << byte % V;
    }
    ptrdiff_t i = 0;
    for (; i + V <= count; i += V) {
        const u8v keys = sw_load(indices + i);
        u8v found[MOST_PLANES];
        SW_UNROLL
        for (int p = 0; p < width; p++) found[p] = sw_look_up(&planes[p], keys);
        SW_UNROLL
        for (int v = 0; v < width; v++) {
            u8v mixed = found[0];
            SW_UNROLL
            for (int p = 0; p < width; p++)
                if (width > 1) mixed = sw_permute_into(mixed, from_plane[v][p], cells[v], found[p]);
            sw_store(dst + i * width + v * V, mixed);
        }
    }
    return i;
}
#endif

/* `stored` bytes are written for each cell, and the next cells overwrite any that are too many. */
SW_INLINE void look_up_as(char *dst, const uint8_t *indices, ptrdiff_t count,
                          const sw_lookup_table *table, ptrdiff_t width, ptrdiff_t stored) {
    ptrdiff_t i = 0;
#if SW_CAN_LOOK_UP
    if (stored <= MOST_PLANES) i = look_up_planes(dst, indices, count, table, width);
#endif
    SW_UNROLL_BY(8)
    for (; i < count - 1; i++) memcpy(dst + i * width, table->cells[indices[i]], (size_t)stored);
    if (i < count) memcpy(dst + i * width, table->cells[indices[i]], (size_t)width);
}

static void look_up(char *dst, const uint8_t *indices, ptrdiff_t count,
                    const sw_lookup_table *table) {
    switch (table->width) {
    case 1: look_up_as(dst, indices, count, table, 1, 1); break;
    case 2: look_up_as(dst, indices, count, table, 2, 2); break;
    case 3: look_up_as(dst, indices, count, table, 3, 4); break;
    case 4: look_up_as(dst, indices, count, table, 4, 4); break;
    default: look_up_as(dst, indices, count, table, table->width, SW_MOST_LOOKUP_BYTES);
    }
}

/* Neighbouring bytes are often equal, and an increment would wait for the one before it. So
 * neighbours go to different tables. The padding keeps those off the same sets of the cache. */
static void count_bytes(int64_t *counts, const uint8_t *bytes, ptrdiff_t count) {
    enum { TABLES = 8, PADDING = 16, MOST_AT_ONCE = 1 << 30 };
    while (count >= TABLES) {
        uint32_t tables[TABLES][SW_BYTE_VALUES + PADDING] = {{0}};
        const ptrdiff_t some = sw_min(count - count % TABLES, MOST_AT_ONCE);
        for (ptrdiff_t i = 0; i < some; i += TABLES) {
            SW_UNROLL
            for (int t = 0; t < TABLES; t++) tables[t][bytes[i + t]]++;
        }
        for (int t = 0; t < TABLES; t++)
            for (int value = 0; value < SW_BYTE_VALUES; value++) counts[value] += tables[t][value];
        bytes += some;
        count -= some;
    }
    for (ptrdiff_t i = 0; i < count; i++) counts[bytes[i]]++;
}

SW_LOOPS_TABLE(byte) = {look_up, count_bytes};
