/* A vector of the width that the processor has, so that sums of them stay in its registers. */
#ifndef OPTGPU_OPTIM_CPU_NATIVE_H
#define OPTGPU_OPTIM_CPU_NATIVE_H

#include "model/machine.h"

#if defined(__AVX512F__)
#define NATIVE_BYTES 64
#elif defined(__AVX__)
#define NATIVE_BYTES 32
#else
#define NATIVE_BYTES 16
#endif

typedef real native __attribute__((vector_size(NATIVE_BYTES), aligned(sizeof(real)), may_alias));

enum { NATIVES = VECTOR_BYTES / NATIVE_BYTES, NATIVE_LANES = NATIVE_BYTES / sizeof(real) };

/* Without it GCC loads a vector again for each product that it enters. */
#ifdef __x86_64__
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector) (void)(vector)
#endif

#endif
