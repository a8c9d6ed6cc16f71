#include "gemm/gpu/launch.h"
#include "nn/layer.h"

enum { FEWEST_THREADS = 128, RESIDENT_THREADS = 1024 };

optgpu_status optgpu_launch_teams(gpu_session *gpu, builtin_kernel *kernel, optgpu_type type, int64_t team,
                                  int64_t rows, void *arguments, size_t bytes) {
    const int64_t threads = larger(team, FEWEST_THREADS);
    kernel->entry = "by_teams";
    optgpu_builtin_define(kernel, "REAL_BITS", 32);
    optgpu_builtin_define_type(kernel, "ELEMENT", type);
    optgpu_builtin_define(kernel, "TEAM", team);
    optgpu_builtin_define(kernel, "THREADS", threads);
    optgpu_builtin_define(kernel, "RESIDENT_GROUPS", RESIDENT_THREADS / threads);
    return optgpu_builtin_launch(gpu, gpu->stream, kernel,
                                 (kernel_launch){.groups = divide_up(rows, threads / team),
                                                 .threads = (int)threads,
                                                 .argument = arguments,
                                                 .argument_bytes = bytes});
}
