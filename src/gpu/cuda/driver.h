/* The CUDA driver, opened at first use. */
#ifndef OPTGPU_GPU_CUDA_DRIVER_H
#define OPTGPU_GPU_CUDA_DRIVER_H

#include "gpu/backend.h"
#include "gpu/dynamic.h"

#include <cuda.h>
#include <stdatomic.h>

// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemcpyAsync) X(cuPointerGetAttributes) \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuLaunchKernel)
// clang-format on

typedef struct {
    CUDA_FUNCTIONS(DECLARE_FUNCTION)
} cuda_api;

/* Usable once either call below has found the driver. */
extern cuda_api optgpu_cuda;

/* Succeeds only if there is a device. */
optgpu_status optgpu_cuda_start(int *device_count);

/* Whether anything in this process has loaded the driver. Asking neither loads nor starts it. */
bool optgpu_cuda_is_loaded(void);

/* Between these the device's context is current, as a vendor library needs. */
optgpu_status optgpu_cuda_enter(const void *device);
void optgpu_cuda_leave(void);

enum { OLDEST_CUDA_MAJOR = 12 };

/* Opens the file that the environment variable names, or else the newest release of the toolkit's library
 * `stem` that this driver runs. Its version is `lag` below the toolkit's. After NULL, dlerror() says why. */
void *optgpu_cuda_open_library(const char *variable, const char *stem, int driver_major, int lag);

/* A library of the toolkit that is a fast path. The first three are as above. */
typedef struct {
    const char *variable, *stem;
    int lag;
    bool (*look_up)(void *opened); /* Returns whether it has the functions that are needed. */
    atomic_bool was_tried, is_usable;
} optional_library;

/* Whether the back end is CUDA's, which must have started, and the library is there. Opens it the first time.
 */
bool optgpu_cuda_can_use(const gpu_backend *backend, optional_library *library);

/* Turns a result into a status, with a message that says what the library was `doing`. */
optgpu_status optgpu_cuda_check(CUresult result, const char *doing);

#endif
