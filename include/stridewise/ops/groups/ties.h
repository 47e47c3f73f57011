/* Finds where one group of equal records ends and the next begins, in records that are sorted.
 *
 * A place is a position in the sorted order. The first place of each group gets a mark. A tally of
 * the marks then tells each block of places which group it starts in, so that all threads can go
 * over the groups at once. */
#pragma once

#include "records.h"
#include "stridewise/exec/scan.h"

/* The lists that a block needs fit the first level of cache. */
enum { SW_TIES_BLOCK = 1024 };

typedef struct {
    const sw_records *records;
    const int64_t *order; /* the record at each place; NULL for numbers that lie in order */
    uint8_t *marks;
    sw_tally tally; /* its total is the number of groups */
} sw_ties;

/* Marks the places from `begin` to `end`, and returns how many groups start there. */
ptrdiff_t sw_mark_groups(uint8_t *marks, const sw_records *records, const int64_t *order,
                         ptrdiff_t begin, ptrdiff_t end);

/* Marks and tallies `count` places. Whatever it returns, sw_ties_free must follow. */
sw_status sw_ties_init(sw_ties *ties, const sw_records *records, const int64_t *order,
                       ptrdiff_t count);
/* The same for all records, whose order it first finds. */
sw_status sw_ties_init_by_sorting(sw_ties *ties, const sw_records *records, int64_t *order);
void sw_ties_free(sw_ties *ties);

/* Hands each block to `finish`, with the number of groups that start before it and in it. */
void sw_for_blocks_of_ties(const sw_ties *ties, sw_finish_block *finish, void *context);

/* The first place of a group. The group after the last starts at the end. */
ptrdiff_t sw_group_start(const sw_ties *ties, ptrdiff_t group);

/* Any of these may be NULL. Without an order, `firsts` receives the first numbers themselves, and
 * there is no `inverse`. */
void sw_list_groups(const sw_ties *ties, void *firsts, int64_t *counts, int64_t *inverse);

/* Hands values of 8 bytes, one for each place from `begin` to `end`, to the records at those
 * places. `order` has `places` in all. */
void sw_unsort(void *results, const void *values, const int64_t *order, ptrdiff_t begin,
               ptrdiff_t end, ptrdiff_t places);
