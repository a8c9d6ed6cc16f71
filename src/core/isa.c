#include "core/isa.h"

cpu_isa optgpu_best_isa(void) {
#ifdef __x86_64__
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
    static const char *const names[] = {CPU_ISAS(NAME)};
    return names[isa];
}
