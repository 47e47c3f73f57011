/* The indices that put a haystack in order come from the caller, and may be wrong. */
#pragma once

#include "stridewise/base/base.h"

/* Reads the sorter at `places` plus `first`, or if there are none, from `first` on. An index that
 * is out of range becomes 0, and makes this return false. */
SW_INLINE bool sw_read_sorter(int64_t *indices, const int64_t *sorter, ptrdiff_t length,
                              const int64_t *places, ptrdiff_t first, ptrdiff_t count) {
    bool all_valid = true;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t index = ((const volatile int64_t *)sorter)[first + (places ? places[i] : i)];
        const bool is_valid = (uint64_t)index < (uint64_t)length;
        indices[i] = is_valid ? index : 0;
        all_valid &= is_valid;
    }
    return all_valid;
}
