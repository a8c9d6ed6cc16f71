#include "gpu/level_zero/loader.h"

#include "core/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { INTEL_VENDOR_ID = 0x8086, MOST_DRIVERS = 8, MOST_GPUS = 64 };

level_zero_api optgpu_level_zero;
static const level_zero_api *const ze = &optgpu_level_zero;

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_settled;
static intel_gpu gpus[MOST_GPUS];
static atomic_int gpu_count; /* Each entry is complete before it is counted. */
static char absence[512];

optgpu_status optgpu_level_zero_check(ze_result_t result, const char *doing) {
    switch (result) {
    case ZE_RESULT_SUCCESS:
        return OPTGPU_OK;
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
        return FAIL(OPTGPU_OUT_OF_MEMORY, "Level Zero ran out of memory while %s", doing);
    case ZE_RESULT_ERROR_DEVICE_LOST:
        return FAIL(OPTGPU_DEVICE_ERROR,
                    "Level Zero lost the device while %s; it hung, was reset or was removed", doing);
    default:
        return FAIL(OPTGPU_DEVICE_ERROR, "Level Zero failed while %s (ze_result_t 0x%x)", doing,
                    (unsigned)result);
    }
}

static optgpu_status add_gpus_of(ze_driver_handle_t driver) {
    ze_device_handle_t handles[MOST_GPUS];
    ze_context_handle_t context = NULL;
    uint32_t count = 0;
    TRY(optgpu_level_zero_check(LIST_FROM(zeDeviceGet, count, handles, driver), "listing devices"));
    for (uint32_t i = 0; i < count && gpu_count < MOST_GPUS; i++) {
        ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        TRY(optgpu_level_zero_check(ze->zeDeviceGetProperties(handles[i], &properties), "describing a device"));
        if (properties.type != ZE_DEVICE_TYPE_GPU || properties.vendorId != INTEL_VENDOR_ID)
            continue;
        const ze_context_desc_t request = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
        if (!context)
            TRY(optgpu_level_zero_check(ze->zeContextCreate(driver, &request, &context), "creating a context"));
        gpus[gpu_count] = (intel_gpu){driver, context, handles[i]};
        gpu_count++;
    }
    return OPTGPU_OK;
}

static optgpu_status discover(void) {
    void *library = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "the Level Zero loader was not found (%s); install libze1",
                    dlerror());
    const char *missing = LOOK_UP(LEVEL_ZERO_FUNCTIONS, optgpu_level_zero, library);
    if (missing)
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "the Level Zero loader lacks %s; update it", missing);

    /* "Uninitialized" is the loader's answer when no driver has a GPU. */
    const ze_result_t result = ze->zeInit(ZE_INIT_FLAG_GPU_ONLY);
    if (result != ZE_RESULT_ERROR_UNINITIALIZED) {
        ze_driver_handle_t drivers[MOST_DRIVERS];
        uint32_t count = 0;
        TRY(optgpu_level_zero_check(result, "starting"));
        TRY(optgpu_level_zero_check(ze->zeDriverGet(&count, NULL), "listing drivers"));
        count = count < MOST_DRIVERS ? count : MOST_DRIVERS;
        TRY(optgpu_level_zero_check(ze->zeDriverGet(&count, drivers), "listing drivers"));
        /* One broken driver must not hide another's GPUs. */
        bool any_failed = false;
        for (uint32_t i = 0; i < count; i++)
            any_failed |= add_gpus_of(drivers[i]) != OPTGPU_OK;
        if (any_failed && gpu_count == 0)
            return OPTGPU_DEVICE_ERROR;
    }
    if (gpu_count == 0)
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE,
                    "Level Zero reports no Intel GPU; install Intel's driver (intel-opencl-icd or "
                    "libze-intel-gpu1) and check that you may use /dev/dri");
    return OPTGPU_OK;
}

/* What is missing stays so, but a call that failed is tried again the next time. */
static void start(void) {
    pthread_mutex_lock(&start_lock);
    if (!is_settled) {
        const optgpu_status status = discover();
        if (status == OPTGPU_DEVICE_UNAVAILABLE)
            snprintf(absence, sizeof absence, "%s", optgpu_last_error());
        is_settled = status == OPTGPU_OK || status == OPTGPU_DEVICE_UNAVAILABLE;
    }
    pthread_mutex_unlock(&start_lock);
}

optgpu_status optgpu_level_zero_start(int *device_count) {
    if (!is_settled)
        start();
    *device_count = gpu_count;
    if (*device_count > 0)
        return OPTGPU_OK;
    return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "%s, or use the device \"cpu\"",
                is_settled && *absence ? absence : optgpu_last_error());
}

const intel_gpu *optgpu_level_zero_gpu(int ordinal) { return &gpus[ordinal]; }

bool optgpu_level_zero_locate(const void *address, int *ordinal) {
    bool has_failed = false;
    for (int i = 0; i < gpu_count; i++) {
        ze_memory_allocation_properties_t properties = {.stype =
                                                            ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
        ze_device_handle_t holder = NULL;
        const ze_result_t result = ze->zeMemGetAllocProperties(gpus[i].context, address, &properties, &holder);
        if (result == ZE_RESULT_SUCCESS && properties.type == ZE_MEMORY_TYPE_DEVICE &&
            holder == gpus[i].handle) {
            *ordinal = i;
            return true;
        }
        if (result != ZE_RESULT_ERROR_INVALID_ARGUMENT)
            has_failed |= optgpu_level_zero_check(result, "finding where an array is") != OPTGPU_OK;
    }
    *ordinal = -1;
    return has_failed;
}
