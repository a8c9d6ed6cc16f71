/* Intel's offline compiler, libocloc, opened at first use. It needs neither a driver nor a GPU. */
#ifndef OPTGPU_GPU_LEVEL_ZERO_COMPILER_H
#define OPTGPU_GPU_LEVEL_ZERO_COMPILER_H

#include "gpu/backend.h"

/* Without it fp32 division may be 2.5 units off, and floor(x / w) wrong. Both compilers must hear it. */
#define EXACT_DIVISION_OPTION "-cl-fp32-correctly-rounded-divide-sqrt"
#define MODULE_BUILD_FLAGS EXACT_DIVISION_OPTION " -ze-opt-greater-than-4GB-buffer-required"

optgpu_status optgpu_ocloc_find(int subgroup_size, char identity[COMPILER_IDENTITY_BYTES]);

/* Turns OpenCL C into SPIR-V for any device with that subgroup size. Call optgpu_ocloc_find first. */
optgpu_status optgpu_ocloc_compile(int subgroup_size, const char *source, kernel_binary *binary);

#endif
