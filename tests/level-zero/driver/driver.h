/* A Level Zero driver for tests, which executes SPIR-V on a CPU OpenCL runtime. It is never installed, and
 * serves one thread.
 *
 * It takes every liberty that the specification gives a GPU. Nothing runs until the host waits, commands with
 * no barrier between them run in reverse, and the host faults if it touches device memory.
 *
 *   ZE_TEST_NO_FP64=1              a device without fp64
 *   ZE_TEST_XMX=1                  one that reports matrix units
 *   ZE_TEST_SUBGROUP_SIZE=8|16     on PoCL, emulates the matrix kernels' subgroups and XMX; fits do not build
 *   ZE_TEST_LARGEST_ALLOCATION=N   in bytes
 *   ZE_TEST_REFUSE_MODULES=1       every build fails, with a log
 *   ZE_TEST_SAVE_MODULES=FILE      appends each module's SPIR-V to it
 */
#ifndef TESTS_LEVEL_ZERO_DRIVER_H
#define TESTS_LEVEL_ZERO_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_ddi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The loader's tables dictate every signature. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define OK ZE_RESULT_SUCCESS

enum { LARGEST_GROUP = 256, LARGEST_ARGUMENT = 512 };

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    bool reads_spirv;
    uint64_t largest_allocation;
} cpu_runtime;

extern cpu_runtime runtime;

static inline ze_device_handle_t the_device(void) { return (ze_device_handle_t)(void *)&runtime.device; }

static inline bool is_set(const char *variable) { return getenv(variable) != NULL; }

/* 0 if there is no emulation. */
static inline uint32_t emulated_subgroup_size(void) {
    const char *size = getenv("ZE_TEST_SUBGROUP_SIZE");
    return size && !runtime.reads_spirv ? (uint32_t)strtoul(size, NULL, 10) : 0;
}

/* A test driver has nobody to report to. */
static inline void *allocate_or_abort(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

/* A kernel with the state that a launch captures. */
typedef struct {
    cl_kernel code;
    size_t threads;
    bool may_access_indirectly;
    size_t argument_bytes;
    char argument[LARGEST_ARGUMENT];
} kernel_state;

/* Debian's PoCL reads no SPIR-V, but takes the LLVM bitcode that it translates back to. NULL if that fails. */
cl_program program_from_bitcode(const ze_module_desc_t *request);

void set_device_memory_accessible(bool accessible);

#endif
