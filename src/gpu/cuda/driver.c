#include "gpu/cuda/driver.h"

#include "core/error.h"
#include "core/sizes.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cuda_api optgpu_cuda;

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static atomic_bool loaded;
static char load_problem[512];

static void load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(load_problem, sizeof load_problem, "the NVIDIA driver was not found (%s); install it",
                 dlerror());
        return;
    }
    const char *missing = LOOK_UP(CUDA_FUNCTIONS, optgpu_cuda, library);
    if (missing)
        snprintf(load_problem, sizeof load_problem, "the NVIDIA driver lacks %s; update it", missing);
    loaded = !missing;
}

optgpu_status optgpu_cuda_check(CUresult result, const char *doing) {
    if (result == CUDA_SUCCESS)
        return OPTGPU_OK;
    const char *name = NULL, *meaning = NULL;
    optgpu_cuda.cuGetErrorName(result, &name);
    optgpu_cuda.cuGetErrorString(result, &meaning);
    return FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? OPTGPU_OUT_OF_MEMORY : OPTGPU_DEVICE_ERROR,
                "CUDA failed while %s: %s (%s, code %d)", doing, meaning ? meaning : "unknown error",
                name ? name : "no name", (int)result);
}

optgpu_status optgpu_cuda_start(int *device_count) {
    pthread_once(&load_once, load);
    if (!loaded)
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "%s, or use the device \"cpu\"", load_problem);
    CUresult result = optgpu_cuda.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = optgpu_cuda.cuDeviceGetCount(device_count);
    if (result == CUDA_ERROR_NO_DEVICE || (result == CUDA_SUCCESS && *device_count == 0))
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "the NVIDIA driver reports no CUDA device; check nvidia-smi and "
                                               "CUDA_VISIBLE_DEVICES, or use the device \"cpu\"");
    if (optgpu_cuda_check(result, "starting") != OPTGPU_OK)
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE,
                    "%s; check the NVIDIA driver with nvidia-smi%s, or use the device \"cpu\"",
                    optgpu_last_error(),
                    result == CUDA_ERROR_NOT_INITIALIZED ? " and that no parent used CUDA before forking" : "");
    return OPTGPU_OK;
}

void *optgpu_cuda_open_library(const char *variable, const char *stem, int driver_major, int lag) {
    const char *chosen = secure_getenv(variable);
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
    /* The loader's own path comes first, then the toolkit that the library was built with. */
    static const char *const folders[] = {"", CUDA_LIBRARY_FOLDER "/"};
    for (int major = (int)larger(driver_major, OLDEST_CUDA_MAJOR); major >= OLDEST_CUDA_MAJOR; major--) {
        for (int i = 0; i < COUNT_OF(folders); i++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s%s.so.%d", folders[i], stem, major - lag);
            void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
            if (library)
                return library;
        }
    }
    return NULL;
}

bool optgpu_cuda_can_use(const gpu_backend *backend, optional_library *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (backend != &optgpu_cuda_backend)
        return false;
    if (library->was_tried)
        return library->is_usable;
    pthread_mutex_lock(&lock);
    if (!library->was_tried) {
        int version = 0;
        optgpu_cuda.cuDriverGetVersion(&version);
        void *opened = optgpu_cuda_open_library(library->variable, library->stem, version / 1000, library->lag);
        library->is_usable = opened && library->look_up(opened);
        library->was_tried = true;
    }
    pthread_mutex_unlock(&lock);
    return library->is_usable;
}

static int is_driver(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return strstr(object->dlpi_name, "libcuda.so") != NULL;
}

/* dlopen with RTLD_NOLOAD would search the disk, and take longer than a small fit. */
bool optgpu_cuda_is_loaded(void) {
    if (!loaded && dl_iterate_phdr(is_driver, NULL))
        pthread_once(&load_once, load);
    return loaded;
}
