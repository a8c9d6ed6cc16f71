/* Discovery, and what the device says of itself. */
#include "driver.h"

#define MATRIX_EXTENSION "ZE_intel_experimental_device_module_dp_properties"
enum { MATRIX_PROPERTIES_TYPE = 0x00030013, MATRIX_FLAG_DPAS = 2, MOST_PLATFORMS = 8 };

cpu_runtime runtime;

static bool device_text_has(cl_device_info key, const char *word) {
    char text[8192] = "";
    clGetDeviceInfo(runtime.device, key, sizeof text - 1, text, NULL);
    return strstr(text, word) != NULL;
}

static ze_result_t init(ze_init_flags_t flags) {
    if (runtime.queue)
        return OK;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !runtime.context; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &runtime.device, NULL) == CL_SUCCESS)
            runtime.context = clCreateContext(NULL, 1, &runtime.device, NULL, NULL, NULL);
    if (!runtime.context)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    const char *largest = getenv("ZE_TEST_LARGEST_ALLOCATION");
    runtime.largest_allocation = largest ? strtoull(largest, NULL, 10) : UINT64_C(1) << 30;
    runtime.reads_spirv = device_text_has(CL_DEVICE_IL_VERSION, "SPIR-V");
    runtime.queue = clCreateCommandQueueWithProperties(runtime.context, runtime.device, NULL, NULL);
    return runtime.queue ? OK : ZE_RESULT_ERROR_UNINITIALIZED;
}

/* Answers a query for a list that has one entry. Returns whether the caller has room for it. As with Intel's
 * older drivers, a count that is too large is not corrected. */
static bool give_one(uint32_t *count, const void *list) {
    const bool wanted = *count > 0 && list;
    if (*count == 0)
        *count = 1;
    return wanted;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers) {
    if (give_one(count, drivers))
        *drivers = (ze_driver_handle_t)(void *)&runtime.context;
    return OK;
}

static ze_result_t get_driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *properties) {
    properties->driverVersion = 1 << 24;
    return OK;
}

static ze_result_t get_extensions(ze_driver_handle_t driver, uint32_t *count,
                                  ze_driver_extension_properties_t *list) {
    if (give_one(count, list))
        *list = (ze_driver_extension_properties_t){MATRIX_EXTENSION, ZE_MAKE_VERSION(1, 0)};
    return OK;
}

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
    if (give_one(count, devices))
        *devices = the_device();
    return OK;
}

/* The type and the vendor are those that the library looks for. The name tells the truth. */
static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t *properties) {
    *properties = (ze_device_properties_t){.stype = properties->stype,
                                           .pNext = properties->pNext,
                                           .type = ZE_DEVICE_TYPE_GPU,
                                           .vendorId = 0x8086,
                                           .maxMemAllocSize = runtime.largest_allocation,
                                           .numSlices = 1,
                                           .numSubslicesPerSlice = 2,
                                           .name = "CPU test device (not a GPU)"};
    return OK;
}

static ze_result_t get_compute_properties(ze_device_handle_t device,
                                          ze_device_compute_properties_t *properties) {
    const bool has_subgroups =
        runtime.reads_spirv && device_text_has(CL_DEVICE_EXTENSIONS, "cl_intel_subgroups");
    *properties = (ze_device_compute_properties_t){.stype = properties->stype,
                                                   .pNext = properties->pNext,
                                                   .maxTotalGroupSize = LARGEST_GROUP,
                                                   .maxGroupSizeX = LARGEST_GROUP,
                                                   .maxGroupCountX = UINT32_MAX,
                                                   .maxSharedLocalMemory = 64 << 10,
                                                   .numSubGroupSizes = has_subgroups ? 2 : 0,
                                                   .subGroupSizes = {16, 8}};
    if (emulated_subgroup_size()) {
        properties->numSubGroupSizes = 1;
        properties->subGroupSizes[0] = emulated_subgroup_size();
    }
    return OK;
}

static ze_result_t get_module_properties(ze_device_handle_t device, ze_device_module_properties_t *properties) {
    struct {
        uint32_t stype;
        void *next;
        uint32_t flags;
    } *matrix = properties->pNext;
    if (matrix && matrix->stype == MATRIX_PROPERTIES_TYPE)
        matrix->flags = is_set("ZE_TEST_XMX") ? MATRIX_FLAG_DPAS : 0;
    properties->flags = is_set("ZE_TEST_NO_FP64") ? 0 : ZE_DEVICE_MODULE_FLAG_FP64;
    return OK;
}

static ze_result_t get_memory_properties(ze_device_handle_t device, uint32_t *count,
                                         ze_device_memory_properties_t *list) {
    if (give_one(count, list))
        list->totalSize = UINT64_C(4) << 30;
    return OK;
}

static ze_result_t get_queue_groups(ze_device_handle_t device, uint32_t *count,
                                    ze_command_queue_group_properties_t *list) {
    if (give_one(count, list)) {
        list->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        list->numQueues = 1;
    }
    return OK;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *request,
                                  ze_context_handle_t *context) {
    *context = (ze_context_handle_t)(void *)&runtime.queue;
    return OK;
}

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *pDdiTable) {
    pDdiTable->pfnInit = init;
    return OK;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *pDdiTable) {
    pDdiTable->pfnGet = get_drivers;
    pDdiTable->pfnGetProperties = get_driver_properties;
    pDdiTable->pfnGetExtensionProperties = get_extensions;
    return OK;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *pDdiTable) {
    pDdiTable->pfnGet = get_devices;
    pDdiTable->pfnGetProperties = get_properties;
    pDdiTable->pfnGetComputeProperties = get_compute_properties;
    pDdiTable->pfnGetModuleProperties = get_module_properties;
    pDdiTable->pfnGetMemoryProperties = get_memory_properties;
    pDdiTable->pfnGetCommandQueueGroupProperties = get_queue_groups;
    return OK;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *pDdiTable) {
    pDdiTable->pfnCreate = create_context;
    return OK;
}
