#include "memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "system.h"

enum {
    MOST_KEPT_BLOCKS = 64,
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    /* malloc starts arrays of this size 16 bytes into a page. If a result started one line into a
     * page, the CPU would mistake each load from them for a read of what was just stored, since it
     * compares only the place within the page. Arithmetic then takes a third longer. */
    LEAST_PAGE_ALIGNED_BYTES = 128 << 10,
    /* Where NumPy too starts to ask for huge pages. */
    LEAST_HUGE_BYTES = 4 << 20,
    /* A kept block serves requests that it exceeds by up to a quarter. */
    SLACK_DIVISOR = 4,
    /* The share of an address-space limit that may be kept. */
    LIMIT_DIVISOR = 16,
    /* Asking whether that limit has changed would add a tenth to the time of a smaller call. */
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
    bool marked; /* as reclaimable */
} kept_block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The lock guards these, and nothing that might call the system is done while it is held. */
static kept_block kept[MOST_KEPT_BLOCKS]; /* oldest first */
static int kept_count;
static size_t kept_bytes;

static size_t most_kept_bytes;
static bool huge_pages_wanted;
static _Atomic size_t known_limit;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

void sw_memory_init(size_t most_kept, bool huge_pages) {
    most_kept_bytes = most_kept;
    sw_memory_limit();
    huge_pages_wanted = huge_pages;
}

static header *header_of(void *block) { return (header *)block - 1; }

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

static kept_block remove_kept(int i) {
    kept_block removed = kept[i];
    memmove(&kept[i], &kept[i + 1], (size_t)(--kept_count - i) * sizeof *kept);
    kept_bytes -= removed.header.capacity;
    return removed;
}

static void insert_kept(int i, kept_block block) {
    memmove(&kept[i + 1], &kept[i], (size_t)(kept_count++ - i) * sizeof *kept);
    kept[i] = block;
    kept_bytes += block.header.capacity;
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
    bool huge = huge_pages_wanted && bytes >= LEAST_HUGE_BYTES;
    size_t alignment = huge                                ? HUGE_PAGE_BYTES
                       : bytes >= LEAST_PAGE_ALIGNED_BYTES ? PAGE_BYTES
                                                           : SW_LINE_BYTES;
    if (bytes > PTRDIFF_MAX - 2 * alignment) return NULL;
    char *allocation = malloc(bytes + alignment + sizeof(header));
    if (!allocation) return NULL;
    char *block = align_up(allocation + sizeof(header), alignment);
    *header_of(block) = (header){allocation, bytes};
    if (huge) sw_advise(block, bytes, SW_PREFER_HUGE_PAGES);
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

/* Adds a block that is smaller than `limit`, and frees the oldest ones to make room. An unmarked
 * block is the newest of all. A marked one is newer than the other marked ones. */
static void keep(kept_block block, size_t limit) {
    void *evicted[MOST_KEPT_BLOCKS];
    int count = 0;
    take_lock();
    while (kept_count == MOST_KEPT_BLOCKS || kept_bytes + block.header.capacity > limit)
        evicted[count++] = remove_kept(0).header.allocation;
    int place = kept_count;
    while (block.marked && place && !kept[place - 1].marked) place--;
    insert_kept(place, block);
    drop_lock();
    while (count) free(evicted[--count]);
}

/* Marking a block as reclaimable takes longer than refilling it from the cache. So the newest
 * blocks stay unmarked while they fit there together, and the first one that does not is cold. */
static kept_block remove_cold_block(void) {
    size_t room = (size_t)sw_cache_bytes();
    kept_block cold = {0};
    take_lock();
    for (int i = kept_count - 1; i >= 0 && !kept[i].marked && !cold.block; i--) {
        if (kept[i].header.capacity > room) cold = remove_kept(i);
        else room -= kept[i].header.capacity;
    }
    drop_lock();
    return cold;
}

/* A block is out of the pool while it is marked, so that nobody writes to it meanwhile. */
static void mark_cold_blocks(size_t limit) {
    for (kept_block cold; (cold = remove_cold_block()).block;) {
        sw_advise(cold.block, cold.header.capacity, SW_RECLAIM_IF_SHORT);
        cold.marked = true;
        if (cold.header.capacity < limit) keep(cold, limit);
        else free(cold.header.allocation);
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
    keep((kept_block){block, freed, false}, limit);
    mark_cold_blocks(limit);
}

size_t sw_memory_kept(void) {
    take_lock();
    size_t bytes = kept_bytes;
    drop_lock();
    return bytes;
}

void sw_memory_release(void) {
    kept_block released[MOST_KEPT_BLOCKS];
    int count = 0;
    take_lock();
    while (kept_count) released[count++] = remove_kept(kept_count - 1);
    drop_lock();
    for (int i = 0; i < count; i++) {
        /* malloc might hold on to the pages otherwise. */
        sw_advise(released[i].block, released[i].header.capacity, SW_RECLAIM_NOW);
        free(released[i].header.allocation);
    }
}
