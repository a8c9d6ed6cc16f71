/* Stands in for the back ends whose headers the build did not find. */
#include "core/error.h"
#include "gpu/backend.h"

#define DEFINE_LEFT_OUT(backend, device_name, message) \
    static optgpu_status explain_##backend(int *count) { \
        *count = 0; \
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "this liboptgpu was built without " message \
                                               " and run make again, or use the device \"cpu\""); \
    } \
    const gpu_backend backend = {.name = device_name, .count = explain_##backend}

#ifndef HAVE_CUDA
DEFINE_LEFT_OUT(optgpu_cuda_backend, "cuda",
                "CUDA; install the CUDA toolkit (with NVRTC) and the NVIDIA driver");
#endif

#ifndef HAVE_LEVEL_ZERO
DEFINE_LEFT_OUT(optgpu_level_zero_backend, "level-zero",
                "Level Zero; install libze-dev and Intel's GPU driver");
#endif
