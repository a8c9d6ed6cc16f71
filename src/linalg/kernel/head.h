/* What the kernels of the factorizations share. The host defines REAL_BITS, and SUM as that type's tag. */
#ifndef OPTGPU_LINALG_KERNEL_HEAD_H
#define OPTGPU_LINALG_KERNEL_HEAD_H

#include "gpu/elements.h"

#include "linalg/kernel/arguments.h"

INLINE GLOBAL real *element_of(matrix_view view, int64_t row, int64_t column) {
    return PLAIN_POINTER(real, view.address) + (row * view.row_step + column * view.column_step);
}

#endif
