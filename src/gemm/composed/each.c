#include "gemm/composed/each.h"

#include "gemm/gpu/launch.h"

optgpu_status optgpu_launch_each(gpu_session *gpu, const char *text, void *arguments, size_t bytes,
                                 int64_t count) {
    builtin_kernel kernel = {.text = text, .entry = "each"};
    optgpu_builtin_define(&kernel, "REAL_BITS", 32);
    optgpu_builtin_define(&kernel, "THREADS", USUAL_THREADS);
    return optgpu_builtin_launch(gpu, gpu->stream, &kernel,
                                 (kernel_launch){.groups = divide_up(count, USUAL_THREADS),
                                                 .threads = USUAL_THREADS,
                                                 .argument = arguments,
                                                 .argument_bytes = bytes});
}
