/* The 16-bit types on the host, without branches so that loops over them are vectorised. */
#ifndef OPTGPU_CORE_HALF_H
#define OPTGPU_CORE_HALF_H

#ifndef INLINE
#define INLINE static inline __attribute__((always_inline))
#endif

#include "core/bfloat.h"

enum { F16_DROPPED_BITS = 13, F16_INFINITY = 0x7c00, F16_SMALLEST_NORMAL = 0x400, F16_QUIET_NAN = 0x7e00 };

#define F16_BIAS_GAP ((127U - 15U) << 23)

/* Subnormal floats are avoided, because a caller's program may have set the CPU to flush them. */
INLINE float widen_f16(unsigned short bits) {
    const unsigned magnitude = bits & 0x7fffU;
    const unsigned normal =
        (magnitude << F16_DROPPED_BITS) + (magnitude >= F16_INFINITY ? 2 : 1) * F16_BIAS_GAP;
    const unsigned subnormal = bits_of_float((float)(int)magnitude * 0x1p-24F);
    return float_of_bits((bits & 0x8000U) << 16 | (magnitude < F16_SMALLEST_NORMAL ? subnormal : normal));
}

/* Rounds to nearest even. Adding 0.5 makes the CPU round a subnormal result. */
INLINE unsigned short narrow_f16(float value) {
    const unsigned bits = bits_of_float(value), magnitude = bits & 0x7fffffffU;
    const unsigned normal =
        (magnitude - F16_BIAS_GAP + 0xfffU + (magnitude >> F16_DROPPED_BITS & 1U)) >> F16_DROPPED_BITS;
    const unsigned subnormal = bits_of_float(float_of_bits(magnitude) + 0.5F) - bits_of_float(0.5F);
    const unsigned rounded = value != value                        ? F16_QUIET_NAN
                             : magnitude >= bits_of_float(0x1p16F) ? F16_INFINITY
                             : magnitude < bits_of_float(0x1p-14F) ? subnormal
                                                                   : normal;
    return (unsigned short)((bits >> 16 & 0x8000U) | rounded);
}

#endif
