/* What the C checks share. They run without Python, so that they work under an emulator and under
 * ThreadSanitizer. */
#pragma once

#include "stridewise/base/base.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

void check(bool holds, const char *text, const char *file, int line);

void check_runtime(void);
