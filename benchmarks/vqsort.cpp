// Highway's vqsort as an argsort of float32 rows: each key goes above its index in a 64-bit word.
#include <cstdint>

#include <hwy/contrib/sort/vqsort.h>

extern "C" void argsort_rows(uint64_t *words, const uint32_t *items, size_t rows, size_t count) {
    for (size_t r = 0; r < rows; r++, words += count, items += count) {
        for (size_t i = 0; i < count; i++) {
            const uint32_t flip = static_cast<uint32_t>(static_cast<int32_t>(items[i]) >> 31) | 1u << 31;
            words[i] = static_cast<uint64_t>(items[i] ^ flip) << 32 | i;
        }
        hwy::VQSort(words, count, hwy::SortAscending());
        for (size_t i = 0; i < count; i++) words[i] &= UINT32_MAX;
    }
}
