/* Chooses the instruction set. A file whose name ends in loops.c is compiled once for each set, and
 * defines one table of inner loops. Every other file is compiled once, and calls the loops through
 * the table of the set that was chosen at import. */
#pragma once

#include "base.h"

#ifdef __x86_64__
#define SW_ISAS(X, family) X(family, baseline) X(family, avx2) X(family, avx512)
#else
#define SW_ISAS(X, family) X(family, baseline)
#endif

/* The place of the chosen instruction set in SW_ISAS. */
extern int sw_isa_level;

#define SW_EXTERN_TABLE(family, isa)                                                               \
    extern const struct sw_##family##_loops sw_##family##_loops_##isa;
#define SW_TABLE_ADDRESS(family, isa) &sw_##family##_loops_##isa,

/* Follows `struct sw_<family>_loops`, and defines sw_<family>_loops(), the table in use. */
#define SW_DECLARE_LOOPS(family)                                                                   \
    SW_ISAS(SW_EXTERN_TABLE, family)                                                               \
    SW_INLINE const struct sw_##family##_loops *sw_##family##_loops(void) {                        \
        static const struct sw_##family##_loops *const tables[] = {                                \
            SW_ISAS(SW_TABLE_ADDRESS, family)};                                                    \
        return tables[sw_isa_level];                                                               \
    }

/* Names the table that a loops.c defines. The build sets SW_ISA. */
#define SW_LOOPS_TABLE(family) const struct sw_##family##_loops SW_JOIN(sw_##family##_loops, SW_ISA)

/* The name of the `level`th instruction set that this CPU runs, lowest first, or NULL. */
const char *sw_supported_isa(int level);

/* Selects the best supported instruction set up to `level`. Call it before any kernel. */
void sw_dispatch_init(int level);
