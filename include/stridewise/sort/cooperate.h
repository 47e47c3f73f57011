/* Quicksort of one array of words by a team. */
#pragma once

#include "loops.h"

/* As sw_word_loops.sort, from the first word on. */
void sw_sort_words(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t wanted, int team);
