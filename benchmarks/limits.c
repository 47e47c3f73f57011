/* The plainest ways to write, copy and read memory, on all threads. limits.py times them. */
#include <stddef.h>
#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __AVX512F__
#define BYTES 64
#define STREAM(at, v) _mm512_stream_si512((void *)(at), (__m512i)(v))
#elif defined __AVX__
#define BYTES 32
#define STREAM(at, v) _mm256_stream_si256((void *)(at), (__m256i)(v))
#else
#define BYTES 16
#define STREAM(at, v) (*(at) = (v))
#endif

typedef int64_t vector __attribute__((vector_size(BYTES)));

/* Some CPUs write lines of zeros faster than any real data. */
#define PATTERN ((vector){0} + 0x123456789abcdef)

void write_plain(vector *dst, const vector *src, size_t bytes) {
#pragma omp parallel for
    for (size_t i = 0; i < bytes / BYTES; i++) dst[i] = PATTERN;
}

void write_streaming(vector *dst, const vector *src, size_t bytes) {
#pragma omp parallel for
    for (size_t i = 0; i < bytes / BYTES; i++) STREAM(dst + i, PATTERN);
}

void copy_plain(vector *dst, const vector *src, size_t bytes) {
#pragma omp parallel for
    for (size_t i = 0; i < bytes / BYTES; i++) dst[i] = src[i] + 1;
}

void copy_streaming(vector *dst, const vector *src, size_t bytes) {
#pragma omp parallel for
    for (size_t i = 0; i < bytes / BYTES; i++) STREAM(dst + i, src[i]);
}

void read_plain(vector *dst, const vector *src, size_t bytes) {
#pragma omp parallel
    {
        vector sum = {0};
#pragma omp for
        for (size_t i = 0; i < bytes / BYTES; i++) sum += src[i];
#pragma omp critical
        *dst += sum;
    }
}
