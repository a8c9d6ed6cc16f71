/* Host arrays of a plan's type, for code that is compiled only once. */
#ifndef OPTGPU_OPTIM_REALS_H
#define OPTGPU_OPTIM_REALS_H

#include "optgpu/context.h"

static inline double real_at(optgpu_type type, const void *reals, int64_t i) {
    return type == OPTGPU_F64 ? ((const double *)reals)[i] : (double)((const float *)reals)[i];
}

static inline void set_real(optgpu_type type, void *reals, int64_t i, double value) {
    if (type == OPTGPU_F64)
        ((double *)reals)[i] = value;
    else
        ((float *)reals)[i] = (float)value;
}

#endif
