/* The reductions. */
#pragma once

#include "extreme.h"
#include "sum.h"
#include "variance.h"
