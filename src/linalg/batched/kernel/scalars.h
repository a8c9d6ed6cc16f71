/* The steps of the factorizations that concern a few numbers, safe over the whole range of the type. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_SCALARS_H
#define OPTGPU_LINALG_BATCHED_KERNEL_SCALARS_H

#if REAL_BITS == 64
typedef int64_t real_bits;
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };
#else
typedef int real_bits;
enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127 };
#endif

typedef union {
    real value;
    real_bits bits;
} real_view;

/* Powers of two: one that takes a magnitude to about 1, and its reciprocal. */
typedef struct {
    real down, up;
} scaling;

INLINE scaling scaling_for(real magnitude) {
    real_view view = {magnitude}, down, up;
    const int exponent = greater(1, lesser((int)(view.bits >> FRACTION_BITS), 2 * EXPONENT_BIAS - 1));
    down.bits = (real_bits)(2 * EXPONENT_BIAS - exponent) << FRACTION_BITS;
    up.bits = (real_bits)exponent << FRACTION_BITS;
    const scaling made = {down.value, up.value};
    return made;
}

/* Divides by multiplying, even where the reciprocal is out of range. Division by 0 gives 0. */
typedef struct {
    real boost, inverse;
} divisor;

INLINE divisor divisor_for(real x) {
    const real boost = fabs(x) < REAL_MIN ? 1 / REAL_EPSILON : fabs(x) > 1 / REAL_MIN ? REAL(0.25) : 1;
    const divisor made = {x == 0 ? 0 : boost, 1 / (x == 0 ? 1 : x * boost)};
    return made;
}

INLINE real divided(real x, divisor by) { return x * by.boost * by.inverse; }

/* The square root from its inverse. The correction makes it exact for a square. */
INLINE real root_from(real x, real inverse) {
    const real root = x * inverse;
    return fma(fma(-root, root, x), REAL(0.5) * inverse, root);
}

/* I - tau v v' takes (alpha, x) to (beta, 0), where v = (1, factor x). */
typedef struct {
    real beta, tau, factor;
} reflector;

/* The column was scaled to about 1, so a tail whose squares would underflow is far below its rounding. */
INLINE reflector reflector_for(real alpha, real tail_squares) {
    const bool has_tail = tail_squares > BY_PRECISION(0x1p-900, 0x1p-96);
    const real squares = has_tail ? alpha * alpha + tail_squares : 1, inverse = inverse_root(squares);
    const real beta = -copysign(root_from(squares, inverse), alpha), factor = 1 / (alpha - beta);
    const reflector made = {has_tail ? beta : alpha, has_tail ? 1 + fabs(alpha) * inverse : 0,
                            has_tail ? factor : 0};
    return made;
}

#endif
