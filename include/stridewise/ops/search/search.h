/* Searches in sorted arrays. */
#pragma once

#include "stridewise/ops/sort/sort.h"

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

/* The same for strings of one kind, aligned and in native byte order. Their widths may differ. */
typedef struct {
    const sw_key *haystack, *needles;
    const int64_t *sorter;
    bool goes_right;
} sw_string_search_call;

sw_status sw_search_strings(int64_t *places, const sw_string_search_call *call);
