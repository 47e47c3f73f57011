/* The inner loops of grouping. */
#pragma once

#include "stridewise/base/dispatch.h"

/* `size` keys that are 2**shift apart, from `low` up. */
typedef struct {
    int64_t low;
    int shift;
    uint32_t size;
} sw_window;

/* A key in a hash table: its fingerprint, and the first record that is known to have it. */
typedef struct {
    uint64_t print;
    int64_t first;
} sw_entry;

/* The `first` of an entry that has no key. */
enum { SW_UNUSED = -1 };

/* `list_marks` may write this many places more than it lists. */
enum { SW_LIST_SLACK = 8 };

enum { SW_MOST_PROBED = 256 };

/* A group's rank is a weighted sum of where it starts, where it ends, and how many come before. */
typedef struct {
    double start, end, before, constant;
} sw_rank_weights;

struct sw_groups_loops {
    /* Sets marks[i] if keys[i + 1] is not keys[i]. Returns how many of `count` marks are now
     * set. */
    ptrdiff_t (*mark_steps)(uint8_t *marks, const int64_t *keys, ptrdiff_t count);
    /* Lists the places from `begin` to `end` whose mark is 1, and returns how many they are. */
    ptrdiff_t (*list_marks)(int64_t *places, const uint8_t *marks, ptrdiff_t begin, ptrdiff_t end);
    /* Gives each key its place in the window, or the window's size if it has none. */
    void (*find_slots)(uint32_t *slots, const int64_t *keys, ptrdiff_t count, sw_window window);
    /* Adds `count` slots of a direct table to those of later chunks. A slot has one field or two:
     * the index of its first number in the chunk plus 1, or else 0, and perhaps a count. */
    void (*merge_slots)(int64_t *firsts, int64_t *counts, const uint32_t *slots, ptrdiff_t count,
                        ptrdiff_t origin, ptrdiff_t fields);
    /* Spreads the bits of items of 1, 2, 4 or 8 bytes over 64. Different items stay different. */
    void (*scramble)(uint64_t *prints, const char *items, ptrdiff_t count, ptrdiff_t width);
    /* How many such items have the bits of `model`. They fill at most 255 of the least vectors. */
    ptrdiff_t (*count_copies)(const char *items, ptrdiff_t count, const char *model,
                              ptrdiff_t width);
    /* Looks up to SW_MOST_PROBED records up in their first slots. Lists those that are not there,
     * or whose entry has a first record beyond `last`, and returns how many they are. */
    ptrdiff_t (*probe)(uint32_t *found, int64_t *misses, const uint64_t *prints, ptrdiff_t count,
                       ptrdiff_t last, const uint32_t *slots, int slot_bits,
                       const sw_entry *entries);
    /* The ranks of `count` groups, each of which ends where the next starts. */
    void (*rank_groups)(double *ranks, const int64_t *starts, ptrdiff_t count, ptrdiff_t before,
                        const sw_rank_weights *weights);
};
SW_DECLARE_LOOPS(groups)

/* Some CPUs make each load wait until the addresses of all earlier stores are known. So a loop that
 * stores through indices loads this many of them before it uses any. */
enum { SW_INDICES_AT_ONCE = 8 };
