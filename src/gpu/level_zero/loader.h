/* The Level Zero loader, opened at first use, and the Intel GPUs that its drivers report. */
#ifndef OPTGPU_GPU_LEVEL_ZERO_LOADER_H
#define OPTGPU_GPU_LEVEL_ZERO_LOADER_H

#include "core/sizes.h"
#include "gpu/backend.h"
#include "gpu/dynamic.h"

#include <level_zero/ze_api.h>

// clang-format off
#define LEVEL_ZERO_FUNCTIONS(X) \
    X(zeInit) X(zeDriverGet) X(zeDriverGetProperties) X(zeDriverGetExtensionProperties) X(zeContextCreate) \
    X(zeDeviceGet) X(zeDeviceGetProperties) X(zeDeviceGetComputeProperties) X(zeDeviceGetModuleProperties) \
    X(zeDeviceGetMemoryProperties) X(zeDeviceGetCommandQueueGroupProperties) \
    X(zeMemAllocDevice) X(zeMemAllocHost) X(zeMemFree) X(zeMemGetAllocProperties) \
    X(zeMemGetAddressRange) \
    X(zeEventPoolCreate) X(zeEventPoolDestroy) X(zeEventCreate) X(zeEventDestroy) \
    X(zeEventHostSynchronize) X(zeEventHostReset) \
    X(zeCommandListCreateImmediate) X(zeCommandListDestroy) X(zeCommandListAppendBarrier) \
    X(zeCommandListAppendMemoryCopy) X(zeCommandListAppendLaunchKernel) \
    X(zeModuleCreate) X(zeModuleDestroy) X(zeModuleBuildLogGetString) X(zeModuleBuildLogDestroy) \
    X(zeKernelCreate) X(zeKernelDestroy) X(zeKernelSetGroupSize) X(zeKernelSetArgumentValue) \
    X(zeKernelSetIndirectAccess)
// clang-format on

typedef struct {
    LEVEL_ZERO_FUNCTIONS(DECLARE_FUNCTION)
} level_zero_api;

/* Usable once optgpu_level_zero_start has succeeded. */
extern level_zero_api optgpu_level_zero;

/* All of a driver's devices share one context for the life of the process, as with CUDA's primary context,
 * so that memory from one optgpu context is known to the others. */
typedef struct {
    ze_driver_handle_t driver;
    ze_context_handle_t context;
    ze_device_handle_t handle;
} intel_gpu;

/* Succeeds only if there is a GPU. */
optgpu_status optgpu_level_zero_start(int *device_count);

const intel_gpu *optgpu_level_zero_gpu(int ordinal);
optgpu_status optgpu_level_zero_describe(int ordinal, device_description *description);
bool optgpu_level_zero_locate(const void *address, int *ordinal);

/* Turns a result into a status, with a message that says what the library was `doing`. */
optgpu_status optgpu_level_zero_check(ze_result_t result, const char *doing);

/* Fills an array through a call that takes a count and a list, and leaves the number of entries in `count`.
 * It asks for the number first, because older drivers do not lower a count that is too large. */
#define LIST_FROM(function, count, array, ...) \
    __extension__({ \
        (count) = 0; \
        const ze_result_t counted = optgpu_level_zero.function(__VA_ARGS__, &(count), NULL); \
        (count) = (uint32_t)smaller(count, COUNT_OF(array)); \
        counted == ZE_RESULT_SUCCESS ? optgpu_level_zero.function(__VA_ARGS__, &(count), array) : counted; \
    })

#endif
