/* The routes for many dense indices of one byte, such as the pixels of an image. Each returns
 * false, having done nothing, for any other indexing. */
#pragma once

#include "index.h"

bool sw_gather_by_bytes(const sw_indexing *indexing, sw_status *status);

/* Sets each int64 place of a table with one axis to the number of indices that name it. */
bool sw_count_bytes(const sw_indexing *indexing, sw_status *status);
