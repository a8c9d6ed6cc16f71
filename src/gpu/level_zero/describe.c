/* What a device can do, from the driver's answers and never from its name. */
#include "core/error.h"
#include "gpu/level_zero/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ASK(call) TRY(optgpu_level_zero_check(optgpu_level_zero.call, "describing a device"))
#define ASK_FOR_LIST(...) TRY(optgpu_level_zero_check(LIST_FROM(__VA_ARGS__), "describing a device"))

/* Intel's extension for XMX, which the loader's headers do not declare. */
#define MATRIX_EXTENSION "ZE_intel_experimental_device_module_dp_properties"
enum { MATRIX_PROPERTIES_TYPE = 0x00030013, MATRIX_FLAG_DPAS = 2 };

typedef struct {
    uint32_t stype;
    void *next;
    uint32_t flags;
} matrix_properties;

enum { MOST_MEMORIES = 16, MOST_EXTENSIONS = 128 };

static optgpu_status describe_hardware(const intel_gpu *gpu, device_description *description) {
    ze_driver_properties_t driver = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    ze_device_properties_t device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ASK(zeDriverGetProperties(gpu->driver, &driver));
    ASK(zeDeviceGetProperties(gpu->handle, &device));
    snprintf(description->name, sizeof description->name, "%.*s", ZE_MAX_DEVICE_NAME - 1, device.name);
    snprintf(description->driver, sizeof description->driver, "Level Zero driver %u.%u.%u",
             driver.driverVersion >> 24, driver.driverVersion >> 16 & 0xffU, driver.driverVersion & 0xffffU);
    snprintf(description->architecture, sizeof description->architecture, "device 0x%04x", device.deviceId);
    description->compute_units = (int64_t)device.numSlices * device.numSubslicesPerSlice;
    description->largest_allocation = (int64_t)device.maxMemAllocSize;

    ze_device_memory_properties_t memories[MOST_MEMORIES];
    uint32_t count = MOST_MEMORIES;
    for (uint32_t i = 0; i < count; i++)
        memories[i] = (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    ASK_FOR_LIST(zeDeviceGetMemoryProperties, count, memories, gpu->handle);
    for (uint32_t i = 0; i < count; i++)
        description->memory_bytes += (int64_t)memories[i].totalSize;
    return OPTGPU_OK;
}

static optgpu_status describe_groups(const intel_gpu *gpu, device_description *description) {
    ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ASK(zeDeviceGetComputeProperties(gpu->handle, &compute));
    description->largest_group =
        compute.maxGroupSizeX < compute.maxTotalGroupSize ? compute.maxGroupSizeX : compute.maxTotalGroupSize;
    description->local_memory_bytes = compute.maxSharedLocalMemory;
    /* The smallest subgroup leaves each thread the most registers. */
    description->subgroup_size = 1;
    for (uint32_t i = 0; i < compute.numSubGroupSizes; i++)
        if (i == 0 || compute.subGroupSizes[i] < description->subgroup_size)
            description->subgroup_size = compute.subGroupSizes[i];
    return OPTGPU_OK;
}

/* Some drivers do not report XMX although the GPU has it. Its builtins exist for subgroups of 8 and 16. */
static void describe_xmx(bool is_reported, device_description *description) {
    const char *chosen = getenv("OPTGPU_XMX");
    const bool is_chosen = chosen && (strcmp(chosen, "0") == 0 || strcmp(chosen, "1") == 0);
    const int lanes = (int)description->subgroup_size;
    if (!(is_chosen ? *chosen == '1' : is_reported) || (lanes != 8 && lanes != 16))
        return;
    description->has_xmx = true;
    description->matrix_tiles[OPTGPU_F16] = description->matrix_tiles[OPTGPU_BF16] =
        (matrix_tile){8, lanes, 16};
    description->matrix_tiles[OPTGPU_I8] = (matrix_tile){8, lanes, 32};
}

static optgpu_status describe_types(const intel_gpu *gpu, device_description *description) {
    ze_driver_extension_properties_t extensions[MOST_EXTENSIONS];
    uint32_t count = 0;
    ASK_FOR_LIST(zeDriverGetExtensionProperties, count, extensions, gpu->driver);
    matrix_properties matrix = {MATRIX_PROPERTIES_TYPE, NULL, 0};
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].name, MATRIX_EXTENSION) == 0)
            module.pNext = &matrix;
    ASK(zeDeviceGetModuleProperties(gpu->handle, &module));
    description->has_fp16 = (module.flags & ZE_DEVICE_MODULE_FLAG_FP16) != 0;
    description->has_fp64 = (module.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
    describe_xmx(matrix.flags & MATRIX_FLAG_DPAS, description);
    return OPTGPU_OK;
}

optgpu_status optgpu_level_zero_describe(int ordinal, device_description *description) {
    const intel_gpu *gpu = optgpu_level_zero_gpu(ordinal);
    *description = (device_description){0};
    TRY(describe_hardware(gpu, description));
    TRY(describe_groups(gpu, description));
    return describe_types(gpu, description);
}
