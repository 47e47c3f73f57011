/* The dispatch table. Each family's loops.c is compiled once for each instruction set and defines
 * one table of loops; drivers call them through `sw_loops`. */
#pragma once

#include "base.h"

#define SW_FAMILIES(X, isa)                                                                        \
    X(copy, isa) X(convert, isa) X(sort, isa) X(arithmetic, isa) X(reduce, isa)

#ifdef __x86_64__
#define SW_ISAS(X) X(baseline) X(avx2) X(avx512)
#else
#define SW_ISAS(X) X(baseline)
#endif

#define SW_LOOPS_MEMBER(family, isa) const struct sw_##family##_loops *family;

typedef struct {
    const char *isa;
    SW_FAMILIES(SW_LOOPS_MEMBER, )
} sw_dispatch;

extern sw_dispatch sw_loops;

/* Names the table that a loops.c defines. The build sets SW_ISA. */
#define SW_LOOPS_TABLE(family) const struct sw_##family##_loops SW_JOIN(sw_##family##_loops, SW_ISA)

/* The name of the `level`th instruction set that this CPU runs, lowest first, or NULL. */
const char *sw_supported_isa(int level);

/* Selects the best supported instruction set up to `level`. Call it before any kernel. */
void sw_dispatch_init(int level);
