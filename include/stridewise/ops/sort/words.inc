/* Template: all the loops for words of BITS bits, and their table. */

#include "word.h"

#define NETWORK_WORDS (NETWORK_VECTORS * LANES)

#include "keys.inc"
#include "network.inc"
#include "quicksort.inc"
#if BITS == 64
#include "ties.inc"
#endif

static const sw_word_loops OWN(loops) = {
    .network_words = NETWORK_WORDS,
    .partitions_in_lanes = SW_CAN_SEPARATE(WIDTH),
    .sort = OWN(sort),
    .sort_rows = OWN(sort_rows),
    .partition = OWN(partition),
    .median = OWN(median),
    .respace = OWN(respace),
    .encode = OWN(encode),
    .decode = OWN(decode),
    .locate_lossy = OWN(locate_lossy),
    .count_lossy = OWN(count_lossy),
    .reinstate = OWN(reinstate),
    .trend = OWN(trend),
    .minima = OWN(minima),
    .list_up_to = OWN(list_up_to),
#if BITS >= 32
    .pack_narrow = OWN(pack_narrow),
    .find_cells = OWN(find_cells),
    .find_tie = OWN(find_tie),
    .ties_are_true = OWN(ties_are_true),
    .unpack = OWN(unpack),
#endif
};

#undef BITS
