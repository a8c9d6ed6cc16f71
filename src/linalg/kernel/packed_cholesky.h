/* Turns the sums of packed.h into a factor. How much accuracy suffices is for its user to say, who first
 * defines
 *
 *     bool sums_suffice(real length_squared, real pivot_squared)
 */
#ifndef OPTGPU_LINALG_KERNEL_PACKED_CHOLESKY_H
#define OPTGPU_LINALG_KERNEL_PACKED_CHOLESKY_H

#include "linalg/kernel/packed.h"

/* Cholesky, in place; also gives the columns' lengths. If it returns false the factor is not to be used. */
INLINE bool sums_to_factor(int n, real *system, real *lengths) {
    bool sound = true;
    UNROLL
    for (int j = 0; j <= n; j++) {
        real pivot = system[AT(j, j)];
        UNROLL
        for (int i = 0; i < j; i++) {
            real entry = system[AT(i, j)];
            UNROLL
            for (int k = 0; k < i; k++)
                entry -= system[AT(k, i)] * system[AT(k, j)];
            entry *= system[AT(i, i)];
            system[AT(i, j)] = entry;
            pivot -= entry * entry;
        }
        if (j < n) {
            sound &= sums_suffice(system[AT(j, j)], pivot);
            lengths[j] = quick_sqrt(system[AT(j, j)]);
            system[AT(j, j)] = quick_rsqrt(pivot);
        }
    }
    return sound;
}

#endif
