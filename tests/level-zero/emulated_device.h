/* The test driver as a device with XMX, and the modules that the library gives it. */
#ifndef TESTS_LEVEL_ZERO_EMULATED_DEVICE_H
#define TESTS_LEVEL_ZERO_EMULATED_DEVICE_H

#include "support/blas_call.h"

/* Skips the test unless it runs on the test driver and PoCL. Until close_emulated_device, no other context may
 * load a kernel. */
optgpu_context *open_emulated_device(int subgroup_size);
void close_emulated_device(optgpu_context *ctx);

/* The file that holds the SPIR-V of each module built since the device was opened. */
const char *saved_modules(void);
bool a_saved_module_uses_xmx(void);

/* Makes a call whose first module the driver saves and then refuses, which spares PoCL the work. With
 * bf16 the output is bf16 too, which makes the longest code. */
void save_first_module(optgpu_context *ctx, blas_routine routine, optgpu_type input, int64_t m, int64_t n,
                       int64_t k, int64_t count);

/* A whole file, with a NUL after it. */
const char *file_contents(const char *path, size_t *size);

#endif
