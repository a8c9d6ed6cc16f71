/* Adapts the source that kernels share with the host to a C compiler. Each GPU has a prelude like it.
 * The Makefile compiles every file that includes it once per precision and instruction set. */
#ifndef OPTGPU_CORE_HOST_PRELUDE_H
#define OPTGPU_CORE_HOST_PRELUDE_H

#include "core/real.h"

#include <stdbool.h>
#include <stdint.h>
#include <tgmath.h>

#define VARIANT_JOIN(name, bits, isa) name##_f##bits##_##isa
#define VARIANT_EXPAND(name, bits, isa) VARIANT_JOIN(name, bits, isa)
#define VARIANT(name) VARIANT_EXPAND(name, REAL_BITS, VARIANT_ISA)

/* INLINE code is specialised for each small parameter count; RARE code exists once. */
#define INLINE static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline, unused))
/* clang would also unroll nests of unknown length, and take minutes for a file. gcc -O0 warns of the pragma. */
#if defined(__clang__) || !defined(__OPTIMIZE__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 9")
#endif
#define UNROLL_IN_KERNEL
#define KEEP_ROLLED
#define GLOBAL

/* The host learns sizes at run time, so such a member points into a workspace. */
#define ARRAY(type, name, count) type *restrict name

INLINE real quick_exp(real x) { return exp(x); }
INLINE real quick_log(real x) { return log(x); }
INLINE real quick_sqrt(real x) { return sqrt(x); }
INLINE real quick_reciprocal(real x) { return 1 / x; }

/* The root and the reciprocal do not wait for each other. */
INLINE real quick_rsqrt(real x) { return sqrt(x) * (1 / x); }

/* Unlike fmin and fmax these are one instruction. Shared code does not rely on what NaN gives. */
INLINE real real_min(real a, real b) { return a < b ? a : b; }
INLINE real real_max(real a, real b) { return a > b ? a : b; }

#endif
