/* The vector instruction sets that the CPU code is compiled for. The Makefile holds the same list. */
#ifndef OPTGPU_CORE_ISA_H
#define OPTGPU_CORE_ISA_H

#include <stdbool.h>

#if defined(__x86_64__) && !defined(WITHOUT_DISPATCH)
#define CPU_ISAS(X) X(baseline) X(avx2) X(avx512)
#else
#define CPU_ISAS(X) X(baseline)
#endif

#define CPU_ISA_ENUMERATOR(name) CPU_ISA_##name,
typedef enum { CPU_ISAS(CPU_ISA_ENUMERATOR) CPU_ISA_COUNT } cpu_isa;

/* The widest set that this processor runs, or the narrower one that $OPTGPU_CPU_ISA names. */
cpu_isa optgpu_best_isa(void);

const char *optgpu_isa_name(cpu_isa isa);

#endif
