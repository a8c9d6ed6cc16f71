/* The device interface: all that the library asks of a kind of GPU. */
#ifndef OPTGPU_GPU_BACKEND_H
#define OPTGPU_GPU_BACKEND_H

#include "core/sizes.h"
#include "core/types.h"
#include "optgpu/device.h"

#include <stdbool.h>
#include <stddef.h>

/* The product that one instruction of the matrix units computes; all 0 for a type that they do not take. */
typedef struct {
    int m, n, k;
} matrix_tile;

typedef struct {
    char name[OPTGPU_DEVICE_TEXT_BYTES];
    char driver[OPTGPU_DEVICE_TEXT_BYTES];
    char architecture[OPTGPU_DEVICE_TEXT_BYTES];
    int64_t compute_units;
    int64_t memory_bytes;
    int64_t largest_allocation;
    int64_t local_memory_bytes; /* for one group */
    int64_t largest_group;
    int64_t subgroup_size; /* 1 if threads can only exchange values through local memory */
    bool has_fp16;
    bool has_fp64;
    bool has_fast_fp64_tensor_cores; /* CUDA's, at no less than half the rate of fp32 */
    bool has_xmx;
    matrix_tile matrix_tiles[TYPE_COUNT];
} device_description;

/* The largest block that takes no more than one of so many `parts` of the memory. */
static inline int64_t memory_share(const device_description *device, int parts) {
    return smaller(device->largest_allocation, device->memory_bytes / parts);
}

typedef enum { MEMORY_DEVICE, MEMORY_PINNED } memory_kind;

/* Compiled code, allocated with malloc. */
typedef struct {
    char *bytes;
    size_t size;
} kernel_binary;

enum { COMPILER_IDENTITY_BYTES = 128 };

/* A kernel takes one structure, by value. */
typedef struct {
    void *kernel;
    int64_t groups;
    int threads;
    void *argument;
    size_t argument_bytes;
} kernel_launch;

/* `device`, `stream` and `kernel` are the back end's own handles. */
typedef struct {
    const char *name;

    /* Starts the driver. If there is no device it fails, and says why. A back end that was left out of the
     * build has only this and its name. */
    optgpu_status (*count)(int *count);
    optgpu_status (*describe)(int ordinal, device_description *description);

    /* Whether the address is in device memory, and whose: -1 if the driver fails. It never starts that. */
    bool (*locate)(const void *address, int *ordinal);

    /* The allocation that holds an address in this device's memory. Returns false if that is unknown. */
    bool (*find_allocation)(void *device, const void *address, uintptr_t *begin, uintptr_t *bytes);

    optgpu_status (*open)(int ordinal, void **device);
    void (*close)(void *device);

    optgpu_status (*allocate)(void *device, memory_kind kind, int64_t bytes, void **memory);
    /* Waits for queued work first. */
    void (*release)(void *device, memory_kind kind, void *memory);

    optgpu_status (*create_stream)(void *device, void **stream);
    void (*destroy_stream)(void *device, void *stream);
    optgpu_status (*copy)(void *device, void *stream, void *to, const void *from, int64_t bytes);
    optgpu_status (*synchronize)(void *device, void *stream);

    /* Loads the compiler. *identity names it, its version and its target, and lives as long as the device. */
    optgpu_status (*find_compiler)(void *device, const char **identity);

    /* The source may include KERNEL_PRELUDE and any embedded file. */
    optgpu_status (*compile)(void *device, const char *source, kernel_binary *binary);
    optgpu_status (*load)(void *device, const kernel_binary *binary, const char *entry, void **kernel);
    void (*unload)(void *device, void *kernel);

    optgpu_status (*launch)(void *device, void *stream, const kernel_launch *request);
} gpu_backend;

extern const gpu_backend optgpu_cuda_backend, optgpu_level_zero_backend;

#endif
