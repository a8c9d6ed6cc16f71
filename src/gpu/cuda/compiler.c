#include "gpu/cuda/compiler.h"

#include "core/error.h"
#include "core/sizes.h"
#include "gpu/cuda/driver.h"
#include "gpu/embedded.h"

#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs) \
    X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcDestroyProgram) \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
// clang-format on

typedef struct {
    NVRTC_FUNCTIONS(DECLARE_FUNCTION)
} nvrtc_api;

enum { MOST_ARCHITECTURES = 128 };

static nvrtc_api nvrtc;
static bool loaded;
static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;

static optgpu_status load(int driver_major) {
    void *library = optgpu_cuda_open_library("OPTGPU_NVRTC", "libnvrtc", driver_major, 0);
    if (!library)
        return FAIL(
            OPTGPU_DEVICE_UNAVAILABLE,
            "NVRTC, CUDA's run-time compiler, was not found (%s); install the CUDA %d toolkit and add it to "
            "LD_LIBRARY_PATH, or set OPTGPU_NVRTC to the path of libnvrtc.so",
            dlerror(), (int)larger(driver_major, OLDEST_CUDA_MAJOR));
    const char *missing = LOOK_UP(NVRTC_FUNCTIONS, nvrtc, library);
    if (missing) {
        dlclose(library);
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "this NVRTC lacks %s; install that of CUDA %d or later", missing,
                    OLDEST_CUDA_MAJOR);
    }
    loaded = true;
    return OPTGPU_OK;
}

static bool knows_architecture(int architecture) {
    int count = 0, known[MOST_ARCHITECTURES];
    if (nvrtc.nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MOST_ARCHITECTURES ||
        nvrtc.nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return false;
    while (count > 0 && known[count - 1] != architecture)
        count--;
    return count > 0;
}

optgpu_status optgpu_nvrtc_find(int driver_major, int architecture, char identity[COMPILER_IDENTITY_BYTES]) {
    pthread_mutex_lock(&load_lock);
    const optgpu_status status = loaded ? OPTGPU_OK : load(driver_major);
    pthread_mutex_unlock(&load_lock);
    TRY(status);
    int major = 0, minor = 0;
    if (nvrtc.nvrtcVersion(&major, &minor) != NVRTC_SUCCESS)
        return FAIL(OPTGPU_DEVICE_ERROR, "NVRTC failed to give its version");
    if (!knows_architecture(architecture))
        return FAIL(
            OPTGPU_DEVICE_UNAVAILABLE,
            "NVRTC %d.%d cannot compile for this GPU (sm_%d); set OPTGPU_NVRTC to the libnvrtc.so of a CUDA "
            "release that supports it, or use the device \"cpu\"",
            major, minor, architecture);
    snprintf(identity, COMPILER_IDENTITY_BYTES, "NVRTC %d.%d for sm_%d", major, minor, architecture);
    return OPTGPU_OK;
}

static optgpu_status report(nvrtcProgram program, nvrtcResult result) {
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return FAIL_NO_MEMORY("compiling a kernel");
    size_t size = 0;
    char *log =
        program && nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (log)
        nvrtc.nvrtcGetProgramLog(program, log);
    optgpu_set_error(-1, "NVRTC could not compile a kernel (%s): %s", nvrtc.nvrtcGetErrorString(result),
                     log ? log : "");
    free(log);
    return OPTGPU_DEVICE_ERROR;
}

static nvrtcResult build(nvrtcProgram program, int architecture, kernel_binary *binary) {
    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    const char *const options[] = {target, "--std=c++17", "-DKERNEL_PRELUDE=\"gpu/cuda/prelude.h\""};
    nvrtcResult result = nvrtc.nvrtcCompileProgram(program, COUNT_OF(options), options);
    if (result == NVRTC_SUCCESS)
        result = nvrtc.nvrtcGetCUBINSize(program, &binary->size);
    if (result != NVRTC_SUCCESS)
        return result;
    binary->bytes = malloc(binary->size);
    return binary->bytes ? nvrtc.nvrtcGetCUBIN(program, binary->bytes) : NVRTC_ERROR_OUT_OF_MEMORY;
}

optgpu_status optgpu_nvrtc_compile(int architecture, const char *source, kernel_binary *binary) {
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, source, "generated.cu", optgpu_embedded_count,
                                                  optgpu_embedded_texts, optgpu_embedded_names);
    if (result == NVRTC_SUCCESS)
        result = build(program, architecture, binary);
    const optgpu_status status = result == NVRTC_SUCCESS ? OPTGPU_OK : report(program, result);
    if (program)
        nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
