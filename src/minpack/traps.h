/* Fortran codes often trap floating-point exceptions. The solver computes with infinities and NaN, so their
 * traps are on only while their own code runs. */
#ifndef OPTGPU_MINPACK_TRAPS_H
#define OPTGPU_MINPACK_TRAPS_H

#include <fenv.h>

/* Returns those that were on. */
static inline int suspend_traps(void) {
    const int traps = fegetexcept();
    if (traps <= 0)
        return 0;
    fedisableexcept(traps);
    return traps;
}

static inline void resume_traps(int traps) {
    if (traps) {
        feclearexcept(traps);
        feenableexcept(traps);
    }
}

#endif
