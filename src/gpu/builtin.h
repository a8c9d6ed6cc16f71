/* The kernels that depend on no formula: an embedded file, compiled with a list of definitions. */
#ifndef OPTGPU_GPU_BUILTIN_H
#define OPTGPU_GPU_BUILTIN_H

#include "gpu/session.h"

enum { BUILTIN_SOURCE_BYTES = 1024 };

/* Start with only `entry` set, and `file` or `text`. */
typedef struct {
    const char *file; /* such as "gemm/kernel/tiled.h" */
    const char *text; /* of a kernel that is embedded apart, as optgpu_FILE_text */
    const char *entry;
    int length;
    char source[BUILTIN_SOURCE_BYTES];
} builtin_kernel;

void optgpu_builtin_define(builtin_kernel *kernel, const char *name, int64_t value);

/* Defines `name` as the type's tag in gpu/elements.h. */
void optgpu_builtin_define_type(builtin_kernel *kernel, const char *name, optgpu_type type);

/* `launch.kernel` is ignored. */
optgpu_status optgpu_builtin_launch(gpu_session *session, void *stream, const builtin_kernel *kernel,
                                    kernel_launch launch);

#endif
