/* exp(x) = 2^k exp(r), where x = k log(2) + r, for processors with fused multiply-adds. It has no branch, call
 * or table, and its error is about one unit in the last place. */
#ifndef OPTGPU_MODEL_EXPONENTIAL_H
#define OPTGPU_MODEL_EXPONENTIAL_H

#include "core/host_prelude.h"

#include <string.h>

/* Below the first, exp is 0; above the second it is infinite. */
#define LEAST_EXPONENT BY_PRECISION(-746.0, -105.0)
#define GREATEST_EXPONENT BY_PRECISION(710.0, 89.0)

#if REAL_BITS == 64
typedef uint64_t real_word;
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

/* (exp(r) - 1 - r) / r^2, interpolated at Chebyshev's points for |r| up to log(2) / 2. */
INLINE real exp_remainder(real r, real r2) {
    const real r4 = r2 * r2;
    const real low =
        (0.5000000000000001 + 0.16666666666666669 * r) + r2 * (0.04166666666662404 + 0.008333333333330055 * r);
    const real middle = (1.3888888917258759e-3 + 1.9841269863088293e-4 * r) +
                        r2 * (2.4801521225986412e-5 + 2.755726840614051e-6 * r);
    return low + r4 * (middle + r4 * (2.7620121717391605e-7 + 2.5100411102933063e-8 * r));
}
#else
typedef uint32_t real_word;
enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127 };

INLINE real exp_remainder(real r, real r2) {
    return (0.5F + 0.166665769F * r) + r2 * ((0.0416665545F + 0.00836319488F * r) + r2 * 0.00139262034F);
}
#endif

INLINE real from_exponent(real_word biased) {
    biased <<= FRACTION_BITS;
    real power;
    memcpy(&power, &biased, sizeof power);
    return power;
}

/* Adding this rounds to a whole number, and leaves that in the lowest bits with the bias twice. */
#define EXP_SHIFT (BY_PRECISION(0x1.8p52, 0x1.8p23) + 2 * EXPONENT_BIAS)

/* Returns r, and sets k + EXP_SHIFT. x is NaN or within the two limits. */
INLINE real exp_reduce(real x, real *shifted) {
    *shifted = fma(x, BY_PRECISION(0x1.71547652b82fep0, 0x1.715476p0), EXP_SHIFT);
    const real k = *shifted - EXP_SHIFT, nearly = fma(k, BY_PRECISION(-0x1.62e42fefa39efp-1, -0x1.62e43p-1), x);
    return fma(k, BY_PRECISION(-0x1.abc9e3b39803fp-56, 0x1.05c61p-29), nearly);
}

INLINE real exp_of_reduced(real r) { return 1 + (r + r * r * exp_remainder(r, r * r)); }

/* Multiplies by the two halves of 2^k, which may itself be out of range. A result of 0 comes from a factor of
 * 0, since Intel's processors are slow to underflow. */
INLINE real exp_scale(real value, real shifted) {
    real_word bits;
    memcpy(&bits, &shifted, sizeof bits);
    const real half = from_exponent(bits / 2), rest = from_exponent(bits - bits / 2);
    return value * half * (shifted < EXP_SHIFT - (EXPONENT_BIAS + FRACTION_BITS) ? 0 : rest);
}

#endif
