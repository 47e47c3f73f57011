/* The one idea behind every sort of indices: order the words by a prefix of their keys, then refine
 * each group of ties by the next part of the key. That part may be the low bits of a number, the
 * next characters of a string, or the next column.
 *
 * A word holds its prefix above its index, so a group is in the order of its indices, and stays so
 * if its keys are equal. Nothing here can fail. */
#pragma once

#include "columns.h"

/* Takes words whose indices ascend, and leaves the plain indices of the first `wanted` keys. */
void sw_order_indices(int64_t *words, ptrdiff_t count, ptrdiff_t wanted, const sw_table *table,
                      int team);

/* Takes sorted words, and leaves their plain indices in the order of their whole keys. `exact` says
 * that the prefixes are whole keys already. */
void sw_refine(int64_t *words, ptrdiff_t count, const sw_table *table, bool exact, int team);

/* Sorts the first `wanted` words of 4 or 8 bytes, and then those that tie with the last of them,
 * since they may yet take its place. Returns how many that makes. */
ptrdiff_t sw_sort_first_words(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t wanted,
                              int index_bits, int team);

/* Writes the indices from 0 to `count` - 1, which is where a sort of all items starts. */
void sw_number_items(int64_t *indices, ptrdiff_t count, int team);
