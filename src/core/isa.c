#include "core/isa.h"

#include <stdlib.h>
#include <string.h>

static cpu_isa widest_supported(void) {
#if defined(__x86_64__) && !defined(WITHOUT_DISPATCH)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return CPU_ISA_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return CPU_ISA_avx2;
#endif
    return CPU_ISA_baseline;
}

const char *optgpu_isa_name(cpu_isa isa) {
#define NAME(name) #name,
    static const char *const names[] = { CPU_ISAS(NAME) };
    return names[isa];
}

cpu_isa optgpu_best_isa(void) {
    const char *limit = getenv("OPTGPU_CPU_ISA");
    const cpu_isa widest = widest_supported();
    cpu_isa isa = CPU_ISA_baseline;
    while (isa < widest && !(limit && strcmp(limit, optgpu_isa_name(isa)) == 0))
        isa++;
    return isa;
}
