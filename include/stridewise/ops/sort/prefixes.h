/* Gives a group of words new prefixes, fitted to the group's own keys. */
#pragma once

#include "columns.h"

/* Fills the bits above each index with the key from `*cursor` on. A part of the key takes only the
 * bits that its range in this group needs, so several parts may fit. The cursor moves past those
 * that fit whole. Returns false if the keys are all equal, and the words then stay as they are. */
bool sw_pack_prefixes(int64_t *words, ptrdiff_t count, const sw_table *table, sw_key_cursor *cursor,
                      int team);
