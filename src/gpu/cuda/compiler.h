/* NVRTC, opened at first use. It needs neither a driver nor a GPU. */
#ifndef OPTGPU_GPU_CUDA_COMPILER_H
#define OPTGPU_GPU_CUDA_COMPILER_H

#include "gpu/backend.h"

/* Loads the newest NVRTC whose code a driver for CUDA `driver_major` runs, and checks that it knows the
 * architecture (90 for sm_90). */
optgpu_status optgpu_nvrtc_find(int driver_major, int architecture, char identity[COMPILER_IDENTITY_BYTES]);

/* Gives a CUBIN, since a driver refuses PTX from a newer toolkit. Call optgpu_nvrtc_find first. */
optgpu_status optgpu_nvrtc_compile(int architecture, const char *source, kernel_binary *binary);

#endif
