/* Divides the items of a job among a team. Each member has a share of its own, which it takes one
 * claim at a time, and then it helps with the shares of the others. So a repeated job finds its
 * data in the same cores' caches, and a member that is late or slow holds nobody up. */
#pragma once

#include <stdatomic.h>

#include "stridewise/base/base.h"

/* Enough claims to even out the finish, and few enough that each is a long piece of memory. */
enum { SW_CLAIMS_PER_SHARE = 16 };

typedef struct {
    _Alignas(2 * SW_LINE_BYTES) atomic_ptrdiff_t next;
    ptrdiff_t end;
} sw_share;

typedef struct {
    sw_share *of; /* one for each member */
    int team;
    ptrdiff_t claim_items;
} sw_shares;

/* Where a member has got to. It starts as {.owner = worker}. */
typedef struct {
    int owner, shares_emptied;
    ptrdiff_t begin, end;
} sw_claim;

SW_INLINE sw_shares sw_divide(sw_share *storage, int team, ptrdiff_t count) {
    for (int owner = 0; owner < team; owner++) {
        atomic_init(&storage[owner].next, sw_part_start(count, team, owner));
        storage[owner].end = sw_part_start(count, team, owner + 1);
    }
    return (sw_shares){storage, team, sw_ceil_div(count, (ptrdiff_t)team * SW_CLAIMS_PER_SHARE)};
}

/* Sets the claim's `begin` and `end`, or returns false when every item has been claimed. */
SW_INLINE bool sw_claim_next(const sw_shares *shares, sw_claim *claim) {
    for (; claim->shares_emptied < shares->team; claim->shares_emptied++) {
        sw_share *share = &shares->of[claim->owner];
        /* Looking first keeps the line of an empty share in everybody's cache. */
        if (share->next < share->end) {
            claim->begin = atomic_fetch_add(&share->next, shares->claim_items);
            claim->end = sw_min(claim->begin + shares->claim_items, share->end);
            if (claim->begin < claim->end) return true;
        }
        if (++claim->owner == shares->team) claim->owner = 0;
    }
    return false;
}
