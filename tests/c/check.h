/* What the C checks share. They run without Python, so that they work under an emulator and under
 * ThreadSanitizer. Link them with -Wl,--wrap=malloc. */
#pragma once

#include "stridewise/base/base.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

/* Makes a call that writes the array `output`, and checks that it succeeds. In some trials it first
 * makes the call with each of its allocations failing in turn. The call must then either write
 * nothing, or find another way to the same result. */
#define RUN(output, call) ATTEMPT(output, false, call)

/* The same for a call whose output is always a new array, which a failure may spoil. */
#define RUN_INTO_NEW(output, call) ATTEMPT(output, true, call)

#define ATTEMPT(output, may_spoil, call)                                                           \
    for (start_attempts(output, may_spoil); needs_another_attempt(call, #call, __FILE__, __LINE__);)

void check(bool holds, const char *text, const char *file, int line);
void start_attempts(const sw_array *output, bool may_spoil);
bool needs_another_attempt(sw_status status, const char *text, const char *file, int line);

/* No array in the checks has more items. */
enum { MOST_ITEMS = 1 << 17 };

void check_runtime(void);
void check_kernels(int trial);
