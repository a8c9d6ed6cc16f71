/* The arithmetic that the host and the kernels share. */
#ifndef OPTGPU_AMP_KERNEL_NUMBERS_H
#define OPTGPU_AMP_KERNEL_NUMBERS_H

#include "core/bfloat.h"

/* Squares are summed as they are, or of values times or over this, whichever stays in range. */
#define NORM_SHIFT_F64 0x1p600
#define NORM_SHIFT_F32 0x1p90F

/* 64 bits of elements. `exponents` marks their exponent fields. */
typedef unsigned long element_word;

/* Adding 1 to an exponent of all ones carries into the sign. The results of many words may be ORed. */
INLINE element_word raise_exponents(element_word word, element_word exponents) {
    return (word & exponents) + (exponents & ~(exponents << 1));
}

INLINE bool has_carried(element_word raised, element_word exponents) { return (raised & ~exponents) != 0; }

/* A float that rounds to a 16-bit type as the value itself would. An inexact one gets an odd last bit, so it
 * is never taken for a tie. */
#if defined(REAL_BITS) && REAL_BITS == 64
INLINE float before_narrowing(double value) {
    const float nearest = (float)value;
    const unsigned toward_zero = bits_of_float(nearest) - (fabs((double)nearest) > fabs(value) ? 1U : 0U);
    return float_of_bits(toward_zero | ((double)nearest != value ? 1U : 0U));
}
#else
INLINE float before_narrowing(float value) { return value; }
#endif

#endif
