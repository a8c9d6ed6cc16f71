/* Stands in for src/gpu/cuda in a build without the CUDA toolkit. */
#include "core/error.h"
#include "gpu/backend.h"

static optgpu_status explain_absence(int *count) {
    *count = 0;
    return FAIL(OPTGPU_DEVICE_UNAVAILABLE,
                "this liboptgpu was built without CUDA; install the CUDA toolkit (with NVRTC) "
                "and the NVIDIA driver and run make again, or use the device \"cpu\"");
}

const gpu_backend optgpu_cuda_backend = {.name = "cuda", .count = explain_absence};
