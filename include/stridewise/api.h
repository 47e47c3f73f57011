/* All that Cython calls. */
#pragma once

#include "stridewise/base/dispatch.h"
#include "stridewise/exec/copy.h"
#include "stridewise/layout/overlap.h"
#include "stridewise/layout/plan.h"
#include "stridewise/ops/arithmetic/arithmetic.h"
#include "stridewise/ops/copy/repeat.h"
#include "stridewise/ops/groups/groups.h"
#include "stridewise/ops/index/index.h"
#include "stridewise/ops/reduce/reduce.h"
#include "stridewise/ops/scan/cumsum.h"
#include "stridewise/ops/search/search.h"
#include "stridewise/ops/select/select.h"
#include "stridewise/ops/sort/sort.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"
