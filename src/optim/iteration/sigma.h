/* What a standard deviation makes of a residual. */
#ifndef OPTGPU_OPTIM_ITERATION_SIGMA_H
#define OPTGPU_OPTIM_ITERATION_SIGMA_H

/* NaN for a sigma that is missing, and infinite for any other that is not a positive number. */
INLINE real weight_from_sigma(real sigma) {
    return ((sigma > 0) & (sigma <= REAL_MAX)) ? 1 / sigma : fabs(sigma) + (real)INFINITY;
}

#endif
