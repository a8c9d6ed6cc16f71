/* What a user is told when a part of CUDA is missing. The programs run on tests/fake-cuda. */
#include "support/harness.h"

#include <dlfcn.h>

#define FIRST_FIT "examples/optim/first_fit"

#ifdef HAVE_CUDA
static const char *output_with_fake_driver(const char *program, int wanted_status, char *first, char *second) {
    const char *inherited = getenv("LD_LIBRARY_PATH");
    char *variables[] = {
        test_format("LD_LIBRARY_PATH=%s/tests/fake-cuda:%s", build_folder(), inherited ? inherited : ""),
        "OPTGPU_DEVICE=cuda", first, second, NULL};
    return run_built_program(program, NULL, variables, wanted_status);
}

TEST(a_missing_driver_is_named) {
    if (dlopen("libcuda.so.1", RTLD_LAZY))
        SKIP("this machine has a driver");
    optgpu_context *ctx = NULL;
    int64_t count = 0;
    CHECK_FAILS(optgpu_context_create(&ctx, "cuda"), OPTGPU_DEVICE_UNAVAILABLE,
                "the NVIDIA driver was not found");
    CHECK_FAILS(optgpu_device_get_int("cuda", OPTGPU_DEVICE_COMPUTE_UNITS, &count), OPTGPU_DEVICE_UNAVAILABLE,
                "not found");
}

TEST(a_missing_device_is_named) {
    const char *output = output_with_fake_driver(FIRST_FIT, 1, "FAKE_DEVICES=0", NULL);
    CHECK_CONTAINS(output, "reports no CUDA device; check nvidia-smi");
    output = output_with_fake_driver(FIRST_FIT, 1, "FAKE_DEVICES=2", "OPTGPU_DEVICE=cuda:2");
    CHECK_CONTAINS(output, "there is no device cuda:2");
}

TEST(a_missing_compiler_is_named) {
    const char *output =
        output_with_fake_driver(FIRST_FIT, 1, "FAKE_DEVICES=1", "OPTGPU_NVRTC=/nowhere/libnvrtc.so");
    CHECK_CONTAINS(output, "NVRTC, CUDA's run-time compiler, was not found");
    CHECK_CONTAINS(output, "install the CUDA 13 toolkit");
}

TEST(devices_are_listed_as_the_driver_reports_them) {
    const char *output = output_with_fake_driver("examples/optim/devices", 0, "FAKE_DEVICES=2", NULL);
    CHECK_CONTAINS(output, "cuda:1: Fake 1, sm_21, CUDA 13.2, 11 compute units, 2 MiB");
    CHECK(!strstr(output, "cuda:2"));
    CHECK_CONTAINS(output, "cuda cannot be used: NVRTC");
}

TEST(auto_does_small_work_without_starting_the_driver) {
    const char *output = output_with_fake_driver(FIRST_FIT, 0, "FAKE_DEVICES=1", "OPTGPU_DEVICE=auto");
    CHECK(!strstr(output, "driver started"));
}

TEST(auto_uses_the_cpu_when_the_gpu_cannot_be_compiled_for) {
    const char *output =
        output_with_fake_driver("examples/optim/spots", 0, "FAKE_DEVICES=1", "OPTGPU_DEVICE=auto");
    CHECK_CONTAINS(output, "driver started");
    CHECK_CONTAINS(output, "device: cpu");
}
#else
TEST(a_build_without_cuda_says_so) {
    optgpu_context *ctx = NULL;
    CHECK_FAILS(optgpu_context_create(&ctx, "cuda"), OPTGPU_DEVICE_UNAVAILABLE, "built without CUDA");
}
#endif
