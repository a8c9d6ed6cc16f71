/* The optgpu_types in a kernel. The host names one by its tag: f64, f32, f16, bf16, i8 or i32. */
#ifndef OPTGPU_GPU_ELEMENTS_H
#define OPTGPU_GPU_ELEMENTS_H

#include KERNEL_PRELUDE

#include "core/bfloat.h"

#define JOIN_TOKENS(first, second) first##second
#define JOIN(first, second) JOIN_TOKENS(first, second)

/* What memory holds, and the conversions between that and the type of its sums. */
#define STORED(tag) JOIN(stored_, tag)
#define WIDEN(tag) JOIN(widen_, tag)
#define NARROW(tag) JOIN(narrow_, tag)

#define DEFINE_ELEMENT(tag, stored, wide) \
    typedef stored stored_##tag; \
    INLINE wide widen_##tag(stored value) { return value; } \
    INLINE stored narrow_##tag(wide value) { return (stored)value; }

#if REAL_BITS == 64
DEFINE_ELEMENT(f64, double, double)
#endif
DEFINE_ELEMENT(f32, float, float)
DEFINE_ELEMENT(i32, int, int)
DEFINE_ELEMENT(i8, signed char, int)
typedef unsigned short stored_f16, stored_bf16;

/* Neighbours that a thread loads or stores at once. */
#define PACK_OF(type, count) \
    struct __attribute__((aligned(count * sizeof(type)))) { \
        type at[count]; \
    }

#define QUOTED_TOKEN(token) #token
#define QUOTED(macro) QUOTED_TOKEN(macro)

#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")

/* A device without subgroups is a CPU, whose compiler is much quicker with rolled loops. */
#if SUBGROUP_SIZE > 1
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU KEEP_ROLLED
#endif

#define DIVIDE_UP(value, unit) (((value) + (unit)-1) / (unit))

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

#endif
