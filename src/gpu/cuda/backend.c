/* The device interface on the CUDA driver. It shares the primary context with the caller's own CUDA code,
 * and leaves the thread's current context as it found it. */
#include "gpu/backend.h"

#include "core/error.h"
#include "core/sizes.h"
#include "gpu/cuda/compiler.h"
#include "gpu/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_WITH_FP16 = 53, FIRST_WITH_TENSOR_CORES = 70, FIRST_WITH_FP64_TENSOR_CORES = 80 };
enum { FIRST_WITH_I8_TENSOR_CORES = 72, FIRST_WITH_BF16_AND_TF32 = 80 };

typedef struct {
    CUdevice handle;
    CUcontext context;
    int architecture;
    char compiler[COMPILER_IDENTITY_BYTES];
} cuda_device;

typedef struct {
    CUmodule module;
    CUfunction function;
} cuda_kernel;

static const cuda_api *const cuda = &optgpu_cuda;

static CUresult leave_context(CUresult result) {
    CUcontext popped = NULL;
    cuda->cuCtxPopCurrent(&popped);
    return result;
}

/* Makes one driver call with the device's context current. */
#define IN_CONTEXT(device, call) \
    (cuda->cuCtxPushCurrent(((const cuda_device *)(device))->context) == CUDA_SUCCESS \
         ? leave_context(cuda->call) \
         : CUDA_ERROR_INVALID_CONTEXT)

optgpu_status optgpu_cuda_enter(const void *device) {
    return optgpu_cuda_check(cuda->cuCtxPushCurrent(((const cuda_device *)device)->context),
                             "selecting a device");
}

void optgpu_cuda_leave(void) { leave_context(CUDA_SUCCESS); }

static CUdeviceptr device_address(const void *memory) { return (CUdeviceptr)(uintptr_t)memory; }

static optgpu_status get_attribute(CUdevice handle, CUdevice_attribute attribute, int *value) {
    return optgpu_cuda_check(cuda->cuDeviceGetAttribute(value, attribute, handle), "describing a device");
}

static optgpu_status identify(int ordinal, CUdevice *handle, int *architecture) {
    int major = 0, minor = 0;
    TRY(optgpu_cuda_check(cuda->cuDeviceGet(handle, ordinal), "finding a device"));
    TRY(get_attribute(*handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    TRY(get_attribute(*handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    *architecture = 10 * major + minor;
    return OPTGPU_OK;
}

static optgpu_status get_driver_version(int *major, int *minor) {
    int version = 0;
    TRY(optgpu_cuda_check(cuda->cuDriverGetVersion(&version), "asking for the driver's version"));
    *major = version / 1000;
    *minor = version % 1000 / 10;
    return OPTGPU_OK;
}

/* The tiles are the square ones of CUDA's mma.h. */
static void describe_tensor_cores(int architecture, device_description *description) {
    const matrix_tile cube = {16, 16, 16};
    matrix_tile *tiles = description->matrix_tiles;
    if (architecture >= FIRST_WITH_TENSOR_CORES)
        tiles[OPTGPU_F16] = cube;
    if (architecture >= FIRST_WITH_I8_TENSOR_CORES)
        tiles[OPTGPU_I8] = cube;
    if (architecture >= FIRST_WITH_BF16_AND_TF32) {
        tiles[OPTGPU_BF16] = cube;
        tiles[OPTGPU_TF32] = (matrix_tile){16, 16, 8};
    }
    if (description->has_fast_fp64_tensor_cores)
        tiles[OPTGPU_F64] = (matrix_tile){8, 8, 4};
}

static optgpu_status describe(int ordinal, device_description *description) {
    CUdevice handle = 0;
    int architecture = 0, major = 0, minor = 0, fp64_slowdown = 0;
    size_t bytes = 0;
    *description = (device_description){0};
    TRY(identify(ordinal, &handle, &architecture));
    const struct {
        CUdevice_attribute attribute;
        int64_t *value;
    } sizes[] = {{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &description->compute_units},
                 {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &description->local_memory_bytes},
                 {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &description->largest_group},
                 {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &description->subgroup_size}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        int value = 0;
        TRY(get_attribute(handle, sizes[i].attribute, &value));
        *sizes[i].value = value;
    }
    TRY(get_attribute(handle, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, &fp64_slowdown));
    TRY(get_driver_version(&major, &minor));
    TRY(optgpu_cuda_check(cuda->cuDeviceTotalMem(&bytes, handle), "describing a device"));
    TRY(optgpu_cuda_check(cuda->cuDeviceGetName(description->name, sizeof description->name, handle),
                          "describing a device"));
    snprintf(description->driver, sizeof description->driver, "CUDA %d.%d", major, minor);
    snprintf(description->architecture, sizeof description->architecture, "sm_%d", architecture);
    description->memory_bytes = description->largest_allocation = (int64_t)bytes;
    description->has_fp64 = true;
    description->has_fp16 = architecture >= FIRST_WITH_FP16;
    description->has_fast_fp64_tensor_cores =
        architecture >= FIRST_WITH_FP64_TENSOR_CORES && fp64_slowdown <= 2;
    describe_tensor_cores(architecture, description);
    return OPTGPU_OK;
}

/* A driver that nobody has started refuses the question, and then no device memory exists. */
static bool locate(const void *address, int *ordinal) {
    unsigned type = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, ordinal};
    if (!optgpu_cuda_is_loaded())
        return false;
    const CUresult result = cuda->cuPointerGetAttributes(2, attributes, values, device_address(address));
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_INVALID_VALUE)
        return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_DEVICE;
    optgpu_cuda_check(result, "finding where an array is");
    *ordinal = -1;
    return true;
}

static bool find_allocation(void *device, const void *address, uintptr_t *begin, uintptr_t *bytes) {
    (void)device;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {begin, bytes};
    return cuda->cuPointerGetAttributes(2, attributes, values, device_address(address)) == CUDA_SUCCESS;
}

static optgpu_status open_device(int ordinal, void **device) {
    cuda_device found = {0};
    TRY(identify(ordinal, &found.handle, &found.architecture));
    TRY(optgpu_cuda_check(cuda->cuDevicePrimaryCtxRetain(&found.context, found.handle), "opening a device"));
    cuda_device *opened = malloc(sizeof *opened);
    if (!opened) {
        cuda->cuDevicePrimaryCtxRelease(found.handle);
        return FAIL_NO_MEMORY("the device");
    }
    *opened = found;
    *device = opened;
    return OPTGPU_OK;
}

static void close_device(void *device) {
    cuda->cuDevicePrimaryCtxRelease(((cuda_device *)device)->handle);
    free(device);
}

static optgpu_status allocate(void *device, memory_kind kind, int64_t bytes, void **memory) {
    char doing[96];
    snprintf(doing, sizeof doing, "allocating %" PRId64 " bytes of %s memory", bytes,
             kind == MEMORY_PINNED ? "pinned host" : "device");
    if (kind == MEMORY_PINNED)
        return optgpu_cuda_check(IN_CONTEXT(device, cuMemHostAlloc(memory, (size_t)bytes, 0)), doing);
    CUdeviceptr address = 0;
    TRY(optgpu_cuda_check(IN_CONTEXT(device, cuMemAlloc(&address, (size_t)bytes)), doing));
    *memory =
        (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the driver's addresses are integers
    return OPTGPU_OK;
}

static void release(void *device, memory_kind kind, void *memory) {
    if (kind == MEMORY_PINNED)
        (void)IN_CONTEXT(device, cuMemFreeHost(memory));
    else
        (void)IN_CONTEXT(device, cuMemFree(device_address(memory)));
}

/* A blocking stream, so that it also waits for what the caller queued on CUDA's default stream. */
static optgpu_status create_stream(void *device, void **stream) {
    CUstream created = NULL;
    TRY(optgpu_cuda_check(IN_CONTEXT(device, cuStreamCreate(&created, CU_STREAM_DEFAULT)),
                          "creating a stream"));
    *stream = created;
    return OPTGPU_OK;
}

static void destroy_stream(void *device, void *stream) { (void)IN_CONTEXT(device, cuStreamDestroy(stream)); }

static optgpu_status copy(void *device, void *stream, void *to, const void *from, int64_t bytes) {
    return optgpu_cuda_check(
        IN_CONTEXT(device, cuMemcpyAsync(device_address(to), device_address(from), (size_t)bytes, stream)),
        "copying");
}

static optgpu_status synchronize(void *device, void *stream) {
    return optgpu_cuda_check(IN_CONTEXT(device, cuStreamSynchronize(stream)), "waiting for the device");
}

static optgpu_status find_compiler(void *device, const char **identity) {
    cuda_device *gpu = device;
    *identity = gpu->compiler;
    if (gpu->compiler[0] != '\0')
        return OPTGPU_OK;
    int major = 0, minor = 0;
    TRY(get_driver_version(&major, &minor));
    return optgpu_nvrtc_find(major, gpu->architecture, gpu->compiler);
}

static optgpu_status compile(void *device, const char *source, kernel_binary *binary) {
    return optgpu_nvrtc_compile(((cuda_device *)device)->architecture, source, binary);
}

static void unload(void *device, void *kernel) {
    CUmodule module = ((cuda_kernel *)kernel)->module;
    if (module)
        (void)IN_CONTEXT(device, cuModuleUnload(module));
    free(kernel);
}

static optgpu_status load(void *device, const kernel_binary *binary, const char *entry, void **kernel) {
    cuda_kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return FAIL_NO_MEMORY("a kernel");
    CUresult result = IN_CONTEXT(device, cuModuleLoadData(&loaded->module, binary->bytes));
    if (result == CUDA_SUCCESS)
        result = IN_CONTEXT(device, cuModuleGetFunction(&loaded->function, loaded->module, entry));
    if (result == CUDA_SUCCESS)
        *kernel = loaded;
    else
        unload(device, loaded);
    return optgpu_cuda_check(result, "loading a kernel");
}

static optgpu_status launch(void *device, void *stream, const kernel_launch *request) {
    CUfunction function = ((cuda_kernel *)request->kernel)->function;
    void *arguments[] = {request->argument};
    return optgpu_cuda_check(
        IN_CONTEXT(device, cuLaunchKernel(function, (unsigned)request->groups, 1, 1, (unsigned)request->threads,
                                          1, 1, 0, stream, arguments, NULL)),
        "launching a kernel");
}

const gpu_backend optgpu_cuda_backend = {.name = "cuda",
                                         .count = optgpu_cuda_start,
                                         .describe = describe,
                                         .locate = locate,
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
