/* Copies a host operand to and from its packed form, in which columns and items follow without gaps. */
#ifndef OPTGPU_GEMM_GPU_PACKING_H
#define OPTGPU_GEMM_GPU_PACKING_H

#include "gemm/product.h"
#include "gpu/staging.h"

/* Of no items if the operand is absent or in device memory. */
host_matrices optgpu_describe_matrices(const operand *from, matrix_shape shape, int64_t bytes, int64_t count,
                                       int part);
host_matrices optgpu_host_matrices(const product *p, int which);

/* Points an operand to its packed form. */
void optgpu_point_to_packed(operand *moved, matrix_shape shape, char *device);

static inline void optgpu_use_packed(product *p, int which, char *device) {
    optgpu_point_to_packed(&p->operands[which], optgpu_operand_shape(p, which), device);
}

#endif
