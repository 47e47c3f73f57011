/* Searches in sorted arrays. */
#pragma once

#include "stridewise/base/base.h"

typedef struct {
    const sw_array *haystack, *needles; /* of one axis each */
    const int64_t *sorter;              /* NULL, or the indices that sort the haystack */
    /* The types in which the two are compared: the same, or int64 and uint64. */
    sw_type haystack_as, needles_as;
    bool goes_right; /* whether a needle's place is after the items that equal it */
} sw_search_call;

/* Writes the place of each needle, which is in range even if the haystack is not sorted. Fails with
 * SW_BAD_INDEX if it meets an index in the sorter that is out of range. */
sw_status sw_search(int64_t *places, const sw_search_call *call);
