#include "dispatch.h"

#define NAME(unused, isa) #isa,
static const char *const names[] = {SW_ISAS(NAME, )};

int sw_isa_level;

/* These features match the flags in setup.py. Every CPU with AVX2 and FMA has F16C. */
static int best_level(void) {
#ifdef __x86_64__
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
        return 0;
    if (!(__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
          __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
          __builtin_cpu_supports("avx512vbmi2")))
        return 1;
    return 2;
#else
    return 0;
#endif
}

const char *sw_supported_isa(int level) { return level <= best_level() ? names[level] : NULL; }

void sw_dispatch_init(int level) { sw_isa_level = (int)sw_min(level, best_level()); }
