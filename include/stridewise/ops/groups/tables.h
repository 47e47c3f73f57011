/* The tables that group records without sorting them all. Each function returns false if the keys
 * do not suit it or there is no memory, and another way must then be taken. */
#pragma once

#include "groups.h"

/* So few different items are counted sooner by comparing vectors than by looking each one up. */
enum { SW_MOST_COMPARED_LABELS = 16 };

SW_INLINE ptrdiff_t sw_most_compared_labels(const sw_records *records) {
    return SW_MOST_COMPARED_LABELS / (sw_record_bytes(records) > 4 ? 2 : 1);
}

/* groups.c. Tries the tables that a sample speaks for. */
bool sw_group_by_table(sw_groups *groups, const sw_records *records);

/* direct.c. For numbers whose keys lie close together. */
bool sw_group_by_direct_table(sw_groups *groups, const sw_records *numbers);

/* hash.c. `distinct` is an estimate of the number of groups. */
bool sw_group_by_hash_table(sw_groups *groups, const sw_records *records, ptrdiff_t distinct);

/* Makes room for `count` groups. */
bool sw_groups_allocate(sw_groups *groups, ptrdiff_t count);
