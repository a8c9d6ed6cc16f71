/* The device interface on Level Zero. A stream is an immediate command list. */
#include "core/error.h"
#include "gpu/level_zero/compiler.h"
#include "gpu/level_zero/loader.h"

#include <stdlib.h>

#define CALL(call, doing) optgpu_level_zero_check(ze->call, doing)

enum { ALIGNMENT = 256, MOST_QUEUE_GROUPS = 16 };

typedef struct {
    const intel_gpu *gpu;
    int subgroup_size;
    uint32_t queue_group;
    ze_event_pool_handle_t events;
    ze_event_handle_t finished;
    ze_command_list_handle_t unfinished; /* the latest list that got work and was not waited for */
    char compiler[COMPILER_IDENTITY_BYTES];
} level_zero_device;

typedef struct {
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
} level_zero_kernel;

static const level_zero_api *const ze = &optgpu_level_zero;

static optgpu_status find_compute_queues(level_zero_device *device) {
    ze_command_queue_group_properties_t groups[MOST_QUEUE_GROUPS];
    uint32_t count = MOST_QUEUE_GROUPS;
    for (uint32_t i = 0; i < count; i++)
        groups[i] =
            (ze_command_queue_group_properties_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    TRY(optgpu_level_zero_check(
        LIST_FROM(zeDeviceGetCommandQueueGroupProperties, count, groups, device->gpu->handle),
        "opening a device"));
    for (device->queue_group = 0; device->queue_group < count; device->queue_group++)
        if (groups[device->queue_group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
            return OPTGPU_OK;
    return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "this Level Zero device has no queue that runs kernels");
}

static optgpu_status start_device(int ordinal, level_zero_device *device) {
    device_description description;
    TRY(optgpu_level_zero_describe(ordinal, &description));
    device->subgroup_size = (int)description.subgroup_size;
    device->gpu = optgpu_level_zero_gpu(ordinal);
    TRY(find_compute_queues(device));
    ze_device_handle_t handle = device->gpu->handle;
    const ze_event_pool_desc_t pool = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 1};
    /* The host scope flushes the device's caches before the host is told. */
    const ze_event_desc_t event = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                   .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                   .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    TRY(CALL(zeEventPoolCreate(device->gpu->context, &pool, 1, &handle, &device->events), "opening a device"));
    return CALL(zeEventCreate(device->events, &event, &device->finished), "opening a device");
}

static void close_device(void *device) {
    level_zero_device *closed = device;
    if (closed->finished)
        ze->zeEventDestroy(closed->finished);
    if (closed->events)
        ze->zeEventPoolDestroy(closed->events);
    free(closed);
}

static optgpu_status open_device(int ordinal, void **device) {
    level_zero_device *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL_NO_MEMORY("the device");
    const optgpu_status status = start_device(ordinal, opened);
    if (status == OPTGPU_OK)
        *device = opened;
    else
        close_device(opened);
    return status;
}

/* The reset comes first, so that no failure leaves the event signalled for the next wait. */
static optgpu_status queue_signal(const level_zero_device *device, ze_command_list_handle_t list) {
    TRY(CALL(zeEventHostReset(device->finished), "waiting for the device"));
    return CALL(zeCommandListAppendBarrier(list, device->finished, 0, NULL), "waiting for the device");
}

/* Loaders before 1.9 cannot wait for a list, only for an event. */
static optgpu_status synchronize(void *device, void *stream) {
    level_zero_device *owner = device;
    /* Giving up leaves work running on memory that is about to be freed, so it is worth a second try. */
    if (queue_signal(owner, stream) != OPTGPU_OK)
        TRY(queue_signal(owner, stream));
    if (owner->unfinished == stream)
        owner->unfinished = NULL;
    return CALL(zeEventHostSynchronize(owner->finished, UINT64_MAX), "waiting for the device");
}

/* Level Zero frees things at once, even if queued work still needs them. */
static void finish_queued_work(level_zero_device *device) {
    if (device->unfinished)
        synchronize(device, device->unfinished);
}

/* A list starts its commands in order, but lets them overlap unless a barrier is between them. */
static optgpu_status keep_order(level_zero_device *device, ze_command_list_handle_t list) {
    device->unfinished = list;
    /* The command is already queued, and waiting for it keeps the order too. */
    return ze->zeCommandListAppendBarrier(list, NULL, 0, NULL) == ZE_RESULT_SUCCESS ? OPTGPU_OK
                                                                                    : synchronize(device, list);
}

static optgpu_status allocate(void *device, memory_kind kind, int64_t bytes, void **memory) {
    const intel_gpu *gpu = ((level_zero_device *)device)->gpu;
    const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    if (kind == MEMORY_PINNED)
        return CALL(zeMemAllocHost(gpu->context, &on_host, (size_t)bytes, ALIGNMENT, memory),
                    "allocating pinned host memory");
    return CALL(zeMemAllocDevice(gpu->context, &on_device, (size_t)bytes, ALIGNMENT, gpu->handle, memory),
                "allocating device memory");
}

static void release(void *device, memory_kind kind, void *memory) {
    (void)kind;
    finish_queued_work(device);
    ze->zeMemFree(((level_zero_device *)device)->gpu->context, memory);
}

static bool find_allocation(void *device, const void *address, uintptr_t *begin, uintptr_t *bytes) {
    void *first = NULL;
    const ze_result_t result =
        ze->zeMemGetAddressRange(((level_zero_device *)device)->gpu->context, address, &first, bytes);
    *begin = (uintptr_t)first;
    return result == ZE_RESULT_SUCCESS;
}

static optgpu_status create_stream(void *device, void **stream) {
    const level_zero_device *owner = device;
    const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = owner->queue_group,
                                           .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ze_command_list_handle_t list = NULL;
    TRY(CALL(zeCommandListCreateImmediate(owner->gpu->context, owner->gpu->handle, &queue, &list),
             "creating a command list"));
    *stream = list;
    return OPTGPU_OK;
}

static void destroy_stream(void *device, void *stream) {
    finish_queued_work(device);
    ze->zeCommandListDestroy(stream);
}

static optgpu_status copy(void *device, void *stream, void *to, const void *from, int64_t bytes) {
    TRY(CALL(zeCommandListAppendMemoryCopy(stream, to, from, (size_t)bytes, NULL, 0, NULL), "copying"));
    return keep_order(device, stream);
}

static optgpu_status find_compiler(void *device, const char **identity) {
    level_zero_device *owner = device;
    *identity = owner->compiler;
    return owner->compiler[0] != '\0' ? OPTGPU_OK : optgpu_ocloc_find(owner->subgroup_size, owner->compiler);
}

static optgpu_status compile(void *device, const char *source, kernel_binary *binary) {
    return optgpu_ocloc_compile(((level_zero_device *)device)->subgroup_size, source, binary);
}

static void add_build_log(ze_module_build_log_handle_t log) {
    size_t size = 0;
    char *text =
        ze->zeModuleBuildLogGetString(log, &size, NULL) == ZE_RESULT_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (text && ze->zeModuleBuildLogGetString(log, &size, text) == ZE_RESULT_SUCCESS)
        optgpu_set_error(-1, "%s: %s", optgpu_last_error(), text);
    free(text);
}

static optgpu_status build(const intel_gpu *gpu, const kernel_binary *binary, const char *entry,
                           level_zero_kernel *built) {
    const ze_module_desc_t module = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                     .inputSize = binary->size,
                                     .pInputModule = (const uint8_t *)binary->bytes,
                                     .pBuildFlags = MODULE_BUILD_FLAGS};
    ze_module_build_log_handle_t log = NULL;
    ze_module_handle_t created = NULL;
    const optgpu_status status =
        CALL(zeModuleCreate(gpu->context, gpu->handle, &module, &created, &log), "building a kernel");
    if (log && status != OPTGPU_OK)
        add_build_log(log);
    if (log)
        ze->zeModuleBuildLogDestroy(log);
    TRY(status);
    built->module = created;
    const ze_kernel_desc_t kernel = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = entry};
    TRY(CALL(zeKernelCreate(built->module, &kernel, &built->kernel), "loading a kernel"));
    /* The driver cannot see the addresses inside a kernel's argument, so all memory must stay resident. */
    return CALL(zeKernelSetIndirectAccess(built->kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                             ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST),
                "loading a kernel");
}

static void unload(void *device, void *kernel) {
    level_zero_kernel *loaded = kernel;
    finish_queued_work(device);
    if (loaded->kernel)
        ze->zeKernelDestroy(loaded->kernel);
    if (loaded->module)
        ze->zeModuleDestroy(loaded->module);
    free(loaded);
}

static optgpu_status load(void *device, const kernel_binary *binary, const char *entry, void **kernel) {
    level_zero_kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return FAIL_NO_MEMORY("a kernel");
    const optgpu_status status = build(((level_zero_device *)device)->gpu, binary, entry, loaded);
    if (status == OPTGPU_OK)
        *kernel = loaded;
    else
        unload(device, loaded);
    return status;
}

static optgpu_status launch(void *device, void *stream, const kernel_launch *request) {
    ze_kernel_handle_t kernel = ((level_zero_kernel *)request->kernel)->kernel;
    const ze_group_count_t groups = {(uint32_t)request->groups, 1, 1};
    TRY(CALL(zeKernelSetGroupSize(kernel, (uint32_t)request->threads, 1, 1), "launching a kernel"));
    TRY(CALL(zeKernelSetArgumentValue(kernel, 0, request->argument_bytes, request->argument),
             "launching a kernel"));
    TRY(CALL(zeCommandListAppendLaunchKernel(stream, kernel, &groups, NULL, 0, NULL), "launching a kernel"));
    return keep_order(device, stream);
}

const gpu_backend optgpu_level_zero_backend = {.name = "level-zero",
                                               .count = optgpu_level_zero_start,
                                               .describe = optgpu_level_zero_describe,
                                               .locate = optgpu_level_zero_locate,
                                               .find_allocation = find_allocation,
                                               .open = open_device,
                                               .close = close_device,
                                               .allocate = allocate,
                                               .release = release,
                                               .create_stream = create_stream,
                                               .destroy_stream = destroy_stream,
                                               .copy = copy,
                                               .synchronize = synchronize,
                                               .find_compiler = find_compiler,
                                               .compile = compile,
                                               .load = load,
                                               .unload = unload,
                                               .launch = launch};
