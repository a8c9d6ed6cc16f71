/* Shapes the kernel for Intel's matrix units. */
#ifndef OPTGPU_GEMM_GPU_XMX_H
#define OPTGPU_GEMM_GPU_XMX_H

#include "gemm/gpu/launch.h"

bool optgpu_xmx_takes(const device_description *device, optgpu_type input);

/* The side of the product's tiles. */
int optgpu_xmx_side(const device_description *device, const product *p);

void optgpu_start_xmx(matrix_launch *launch, const product *p, int side);

#endif
