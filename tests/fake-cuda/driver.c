/* A libcuda.so.1 that reports $FAKE_DEVICES devices, and runs nothing. Their architecture is one that no NVRTC
 * knows, unless $FAKE_ARCHITECTURE names another, and $FAKE_FP64_SLOWDOWN is their ratio of fp32 to fp64.
 * It does without cuda.h, whose prototypes would need every unused argument spelled out. */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, NO_DEVICE = 100, NOT_SUPPORTED = 801 };
enum { MULTIPROCESSOR_COUNT = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
enum { FP64_SLOWDOWN = 87 };

#define EXPORT(name, ...) \
    int name(__VA_ARGS__); \
    int name(__VA_ARGS__)
#define ANSWER(name, result) \
    EXPORT(name, void) { return result; }

static int setting(const char *variable, int fallback) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

static int device_count(void) { return setting("FAKE_DEVICES", 0); }

EXPORT(cuInit, void) {
    fputs("driver started\n", stderr);
    return device_count() > 0 ? SUCCESS : NO_DEVICE;
}

EXPORT(cuDriverGetVersion, int *version) {
    *version = 13020;
    return SUCCESS;
}

EXPORT(cuDeviceGetCount, int *count) {
    *count = device_count();
    return SUCCESS;
}

EXPORT(cuDeviceGet, int *device, int ordinal) {
    *device = ordinal;
    return SUCCESS;
}

EXPORT(cuDeviceGetName, char *name, int capacity, int device) {
    snprintf(name, (size_t)capacity, "Fake %d", device);
    return SUCCESS;
}

EXPORT(cuDeviceGetAttribute, int *value, int attribute, int device) {
    const int architecture = setting("FAKE_ARCHITECTURE", 21);
    *value = attribute == MULTIPROCESSOR_COUNT ? 10 + device
             : attribute == CAPABILITY_MAJOR   ? architecture / 10
             : attribute == CAPABILITY_MINOR   ? architecture % 10
             : attribute == FP64_SLOWDOWN      ? setting("FAKE_FP64_SLOWDOWN", 1)
                                               : 1;
    return SUCCESS;
}

EXPORT(cuDeviceTotalMem_v2, size_t *bytes, int device) {
    *bytes = (size_t)(1 + device) << 20;
    return SUCCESS;
}

EXPORT(cuStreamCreate, void **stream) {
    *stream = stream;
    return SUCCESS;
}

EXPORT(cuModuleLoadData, const void **module, const void *image) {
    *module = image;
    return SUCCESS;
}

// clang-format off
ANSWER(cuDevicePrimaryCtxRetain, SUCCESS)
ANSWER(cuDevicePrimaryCtxRelease_v2, SUCCESS)
ANSWER(cuCtxPushCurrent_v2, SUCCESS)
ANSWER(cuCtxPopCurrent_v2, SUCCESS)
ANSWER(cuStreamDestroy_v2, SUCCESS)
ANSWER(cuStreamSynchronize, SUCCESS)
ANSWER(cuPointerGetAttributes, SUCCESS)
ANSWER(cuModuleUnload, SUCCESS)
ANSWER(cuModuleGetFunction, SUCCESS)
ANSWER(cuGetExportTable, NOT_SUPPORTED) /* NVRTC calls it. */
ANSWER(cuGetErrorName, NOT_SUPPORTED)
ANSWER(cuGetErrorString, NOT_SUPPORTED)
ANSWER(cuMemAlloc_v2, NOT_SUPPORTED)
ANSWER(cuMemFree_v2, NOT_SUPPORTED)
ANSWER(cuMemHostAlloc, NOT_SUPPORTED)
ANSWER(cuMemFreeHost, NOT_SUPPORTED)
ANSWER(cuMemcpyAsync, NOT_SUPPORTED)
ANSWER(cuLaunchKernel, NOT_SUPPORTED)
// clang-format on
