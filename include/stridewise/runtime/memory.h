/* Memory for scratch and large results. Freed blocks are kept for reuse, because filling fresh
 * pages costs several times as much as filling pages that are already mapped. */
#pragma once

#include "stridewise/base/base.h"

/* malloc reuses smaller blocks well enough by itself. */
enum { SW_LEAST_KEPT_BYTES = 128 << 10 };

/* `huge_pages` says whether to ask for them on behalf of large blocks. */
void sw_memory_init(size_t most_kept, bool huge_pages);

/* Blocks start on a cache line. NULL means that there is no memory, even with nothing kept. */
void *sw_allocate(size_t bytes);
void *sw_reallocate(void *block, size_t bytes);
void sw_free(void *block);

size_t sw_memory_kept(void);
size_t sw_memory_limit(void);
void sw_memory_release(void);
