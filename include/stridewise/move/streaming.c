#include "streaming.h"

#include "stridewise/runtime/system.h"

/* A result that fills less than this share of the cache is likely to be read from there again. */
enum { LEAST_STREAMED_SHARE_DIVISOR = 4 };

double sw_memory_nanoseconds(double bytes) {
    /* One core draws 10 to 25 GB/s from memory, which is a small part of what a server has. */
    const double per_byte = 0.05;
    return bytes > (double)sw_cache_bytes() ? per_byte * bytes : 0;
}

/* A plain store first reads its line from memory, and a streaming store saves that read. So
 * streaming loses whenever the line is in the cache already: while all the arrays fit there, when
 * the result replaces an input, and on fresh pages, which the system zeroes through the cache. */
bool sw_should_stream(const sw_array *out, const sw_array *const *others, int count,
                      ptrdiff_t items) {
    const ptrdiff_t written = items * out->width, cache = sw_cache_bytes();
    if (written < cache / LEAST_STREAMED_SHARE_DIVISOR) return false;
    double bytes = (double)written;
    for (int i = 0; i < count; i++) {
        if (!others[i]) continue;
        if (others[i]->data == out->data) return false;
        bytes += (double)sw_min(sw_bytes_spanned(others[i]), items * others[i]->width);
    }
    /* One page in the middle speaks for the rest. */
    return bytes > (double)cache && sw_is_resident(sw_extent_of(out).low + written / 2);
}
