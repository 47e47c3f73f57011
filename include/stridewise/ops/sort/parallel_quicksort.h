/* Quicksort of one array of words by a team. */
#pragma once

#include "loops.h"

/* As sw_word_loops.sort. */
void sw_sort_words(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t from, ptrdiff_t to,
                   int team);

/* As sw_word_loops.partition. */
ptrdiff_t sw_partition_words(void *words, ptrdiff_t width, ptrdiff_t count, int64_t pivot,
                             int team);
