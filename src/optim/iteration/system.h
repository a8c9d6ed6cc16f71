/* What a fit asks of the linear system of one step, in the forms that linalg/kernel/packed.h describes. */
#ifndef OPTGPU_OPTIM_ITERATION_SYSTEM_H
#define OPTGPU_OPTIM_ITERATION_SYSTEM_H

#include "linalg/kernel/packed.h"
#include "optim/iteration/packing.h"

/* A sum of squares below this may have lost terms to underflow. */
#define SMALLEST_SUM BY_PRECISION(1e-260, 1e-30)

/* A large factor must not disguise a column that underflowed. */
INLINE real unless_underflowed(real squares) { return squares < SMALLEST_SUM ? 0 : squares; }

/* Multiplies the Jacobian's columns in `sums` by their factors. */
INLINE void sums_apply_factors(int n, real *sums, const real *factors) {
    UNROLL
    for (int j = 0; j < n; j++) {
        sums[AT(j, j)] = unless_underflowed(sums[AT(j, j)]);
        UNROLL
        for (int i = 0; i <= j; i++)
            sums[AT(i, j)] = sums[AT(i, j)] * factors[i] * factors[j];
        sums[AT(j, n)] *= factors[j];
    }
}

/* Whether sums keep over half the digits of a column, given the squares of its length and of its pivot.
 * The margin covers the error that one nearly dependent column passes on to a later one. */
INLINE bool sums_suffice(real length_squared, real pivot_squared) {
    return (length_squared >= SMALLEST_SUM) & (pivot_squared > 12 * REAL_SQRT_EPSILON * length_squared);
}

#include "linalg/kernel/packed_cholesky.h"

/* |z|^2: how much of the cost the undamped step would remove if the model were linear. */
INLINE real factor_gain(int n, const real *factor) {
    real gain = 0;
    UNROLL
    for (int i = 0; i < n; i++)
        gain += factor[AT(i, n)] * factor[AT(i, n)];
    return gain;
}

/* (J'r)_j / length, for a length that is at least column j's. */
INLINE real triangle_slope(int n, const real *triangle, int j, real length) {
    const real inverse = length >= REAL_MIN ? quick_reciprocal(length) : 0;
    real slope = 0;
    UNROLL_IN_KERNEL
    for (int i = 0; i <= j; i++)
        slope += triangle[AT(i, j)] * inverse * triangle[AT(i, n)];
    return slope;
}

#endif
