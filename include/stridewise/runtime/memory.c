#include "memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_KEPT_BLOCKS = 64,
    HUGE_PAGE_BYTES = 2 << 20,
    /* Where NumPy too starts to ask for huge pages. */
    LEAST_HUGE_BYTES = 4 << 20,
    /* A kept block serves requests that it exceeds by up to a quarter. */
    SLACK_DIVISOR = 4,
    /* Marking a block as reclaimable takes longer than refilling it from a last-level cache of
     * about this size, so the newest blocks stay unmarked until they add up to more. */
    CACHE_BYTES = 32 << 20,
    /* The share of an address-space limit that may be kept. */
    LIMIT_DIVISOR = 16,
    /* Asking whether that limit has changed would cost a smaller block's call a tenth of its time.
     */
    LEAST_CHECKED_BYTES = 1 << 20,
};

/* Stands just before the block. */
typedef struct {
    void *allocation;
    size_t capacity;
} header;

/* The system may zero a marked block, so all that we know of it is kept here. */
typedef struct {
    char *block;
    header header;
    bool marked;
} kept_block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kept_block kept[MOST_KEPT_BLOCKS]; /* oldest first */
static int kept_count;
static size_t kept_bytes, most_kept_bytes, page_bytes = 4096;
static _Atomic size_t known_limit;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

void sw_memory_init(size_t most_kept) {
    most_kept_bytes = most_kept;
    sw_memory_limit();
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static header *header_of(void *block) { return (header *)block - 1; }

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

/* Advice is only a hint, so failure is of no interest. */
static void advise(char *block, size_t bytes, int advice) {
    char *first = align_up(block, page_bytes);
    madvise(first, (bytes - (size_t)(first - block)) & ~(page_bytes - 1), advice);
}

static kept_block remove_kept(int i) {
    kept_block removed = kept[i];
    memmove(&kept[i], &kept[i + 1], (size_t)(--kept_count - i) * sizeof *kept);
    kept_bytes -= removed.header.capacity;
    return removed;
}

/* The newest block that fits is the likeliest to be in cache. */
static void *reuse(size_t bytes) {
    kept_block found = {0};
    take_lock();
    for (int i = kept_count - 1; i >= 0 && !found.block; i--) {
        size_t capacity = kept[i].header.capacity;
        if (capacity >= bytes && capacity - bytes <= bytes / SLACK_DIVISOR) found = remove_kept(i);
    }
    drop_lock();
    if (found.block) *header_of(found.block) = found.header;
    return found.block;
}

static void *allocate_fresh(size_t bytes) {
    bool huge = bytes >= LEAST_HUGE_BYTES;
    size_t alignment = huge ? HUGE_PAGE_BYTES : SW_LINE_BYTES;
    if (bytes > PTRDIFF_MAX - 2 * alignment) return NULL;
    char *allocation = malloc(bytes + alignment + sizeof(header));
    if (!allocation) return NULL;
    char *block = align_up(allocation + sizeof(header), alignment);
    *header_of(block) = (header){allocation, bytes};
#ifdef MADV_HUGEPAGE
    if (huge) advise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

void *sw_allocate(size_t bytes) {
    void *block = bytes >= SW_LEAST_KEPT_BYTES ? reuse(bytes) : NULL;
    if (!block) block = allocate_fresh(bytes);
    if (!block && sw_memory_kept()) {
        sw_memory_release();
        block = allocate_fresh(bytes);
    }
    return block;
}

void *sw_reallocate(void *block, size_t bytes) {
    void *moved = sw_allocate(bytes);
    if (moved && block) {
        size_t capacity = header_of(block)->capacity;
        memcpy(moved, block, bytes < capacity ? bytes : capacity);
        sw_free(block);
    }
    return moved;
}

size_t sw_memory_limit(void) {
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    size_t share = space.rlim_cur / LIMIT_DIVISOR;
    known_limit = share < most_kept_bytes ? share : most_kept_bytes;
    return known_limit;
}

static void mark_cold_blocks(void) {
    size_t unmarked = 0;
    for (int i = kept_count - 1; i >= 0; i--) {
        if (kept[i].marked || (unmarked += kept[i].header.capacity) <= CACHE_BYTES) continue;
        advise(kept[i].block, kept[i].header.capacity, MADV_FREE);
        kept[i].marked = true;
        unmarked -= kept[i].header.capacity;
    }
}

void sw_free(void *block) {
    if (!block) return;
    header freed = *header_of(block);
    size_t limit = freed.capacity < SW_LEAST_KEPT_BYTES   ? 0
                   : freed.capacity < LEAST_CHECKED_BYTES ? known_limit
                                                          : sw_memory_limit();
    if (freed.capacity >= limit) {
        free(freed.allocation);
        return;
    }
    take_lock();
    while (kept_count == MOST_KEPT_BLOCKS || kept_bytes + freed.capacity > limit)
        free(remove_kept(0).header.allocation);
    kept[kept_count++] = (kept_block){block, freed, false};
    kept_bytes += freed.capacity;
    mark_cold_blocks();
    drop_lock();
}

size_t sw_memory_kept(void) {
    take_lock();
    size_t bytes = kept_bytes;
    drop_lock();
    return bytes;
}

void sw_memory_release(void) {
    take_lock();
    while (kept_count) {
        kept_block released = remove_kept(kept_count - 1);
        advise(released.block, released.header.capacity, MADV_DONTNEED); /* malloc may keep it */
        free(released.header.allocation);
    }
    drop_lock();
}

/* Streaming loses while all the arrays fit the cache, and on fresh pages, which the system has just
 * zeroed into the cache. One page in the middle speaks for the rest. */
bool sw_should_stream(const sw_array *out, const sw_array *const *others, int count,
                      ptrdiff_t items) {
    const ptrdiff_t written = items * out->width;
    if (written < CACHE_BYTES / 4) return false;
    double bytes = (double)written;
    for (int i = 0; i < count; i++) {
        if (!others[i]) continue;
        /* Streaming over an input would push out the lines that have just been read. */
        if (others[i]->data == out->data) return false;
        sw_extent extent = sw_extent_of(others[i]);
        bytes += (double)sw_min(extent.high - extent.low, items * others[i]->width);
    }
    if (bytes <= CACHE_BYTES) return false;
    char *middle = align_up((char *)sw_extent_of(out).low + written / 2, page_bytes);
    unsigned char resident = 0;
    return mincore(middle, page_bytes, (void *)&resident) == 0 && resident & 1;
}
