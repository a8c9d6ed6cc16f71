#include "gpu/nvrtc_session.h"

#ifdef HAVE_CUDA
#include "gpu/cuda/compiler.h"

#include <cuda.h>

static int target;

static optgpu_status find_nvrtc(void *device, const char **identity) {
    static char found[COMPILER_IDENTITY_BYTES];
    (void)device;
    *identity = found;
    return optgpu_nvrtc_find(CUDA_VERSION / 1000, target, found);
}

static optgpu_status compile_with_nvrtc(void *device, const char *source, kernel_binary *binary) {
    (void)device;
    mock.compilations++;
    return optgpu_nvrtc_compile(target, source, binary);
}

static optgpu_status check_launch(void *device, void *stream, const kernel_launch *request) {
    (void)device, (void)stream;
    CHECK(request->groups > 0 && request->threads % 32 == 0);
    return OPTGPU_OK;
}

gpu_session *open_nvrtc_session(int architecture) {
    static gpu_backend backend;
    const char *identity = NULL;
    target = architecture;
    if (find_nvrtc(NULL, &identity) != OPTGPU_OK)
        skip_test("it needs NVRTC");
    if (test_device_is_gpu())
        skip_test("the other tests compile and run them");
    gpu_session *gpu = open_mock_session();
    backend = *gpu->backend;
    backend.find_compiler = find_nvrtc;
    backend.compile = compile_with_nvrtc;
    backend.launch = check_launch;
    gpu->backend = &backend;
    gpu->description = (device_description){.compute_units = 100,
                                            .largest_allocation = INT64_MAX,
                                            .local_memory_bytes = 48 * KIB,
                                            .largest_group = 1024,
                                            .subgroup_size = 32,
                                            .has_fast_fp64_tensor_cores = architecture >= 80};
    gpu->description.matrix_tiles[OPTGPU_BF16].k = architecture >= 80 ? 16 : 0;
    return gpu;
}
#else
gpu_session *open_nvrtc_session(int architecture) {
    (void)architecture;
    skip_test("this build has no CUDA");
}
#endif
