/* What happens only once in a process, or once for each kernel. */
#include "faults/injector.h"
#include "faults/sweep.h"
#include "gpu/context.h"
#include "gpu/mock_device.h"
#include "gpu/nvrtc_session.h"

typedef enum { FROM_COMPILER, FROM_DISK, FROM_PROCESS } kernel_origin;

enum { MORE_THAN_THE_PROCESS_KEEPS = 130 };

/* Without a GPU, the mock is both. */
static gpu_session *tested, *mock_gpu;

/* A full cache also holds as many blocks after each new kernel as before. */
static void crowd_process_cache(void) {
    for (int i = 0; i < MORE_THAN_THE_PROCESS_KEEPS; i++) {
        char source[32];
        void *kernel = NULL;
        snprintf(source, sizeof source, "crowd %d", i);
        REQUIRE_OK(optgpu_session_kernel(mock_gpu, source, "run", &kernel));
    }
    optgpu_session_unload_kernels(mock_gpu, 0);
}

static void load_kernel(optgpu_context *ctx, const scenario_arrays *arrays, const scenario *s) {
    (void)ctx, (void)arrays;
    static int edition;
    char source[160];
    void *kernel = NULL;
    /* A new comment keeps it out of the library's caches, but not out of a driver's. */
    edition += s->variant == FROM_COMPILER;
    snprintf(source, sizeof source,
             "/* %d */\n#define REAL_BITS 32\n#include KERNEL_PRELUDE\nKERNEL(32) void run(int unused) {}\n",
             edition);
    if (s->variant == FROM_DISK)
        crowd_process_cache();
    STEP(optgpu_session_kernel(tested, source, "run", &kernel));
    optgpu_session_unload_kernels(tested, 0);
}

TEST(compiling_and_loading_a_kernel_survive_each_fault) {
    const scenario list[] = {
        {"compiling", load_kernel, .variant = FROM_COMPILER, .needs_host_arrays = true},
        {"the disk's cache", load_kernel, .variant = FROM_DISK, .needs_host_arrays = true},
        {"the process's cache", load_kernel, .variant = FROM_PROCESS, .needs_host_arrays = true}};
    const gpu_session *shared = optgpu_context_choose(test_context(), true, OPTGPU_F32);
    tested = mock_gpu = open_mock_session();
    if (shared)
        REQUIRE_OK(optgpu_session_open((device_ref){shared->backend, shared->ordinal}, &tested));
    crowd_process_cache();
    sweep_on_test_device(list, COUNT_OF(list));
    CHECK(tested->kernels_compiled > 0 && tested->kernels_from_disk > 0);
    if (shared)
        optgpu_session_close(tested);
    optgpu_session_close(mock_gpu);
}

#define START_TEST "faults/a_driver_that_failed_to_start_is_tried_again"

TEST(a_driver_that_failed_to_start_is_tried_again) {
    if (!getenv("TEST_FRESH_PROCESS")) {
        skip_without_gpu();
        check_passes_with("TEST_FRESH_PROCESS=1", START_TEST);
        return;
    }
    int64_t failures = 0;
    optgpu_status status = OPTGPU_OK;
    for (int64_t point = 0; point == 0 || injected_fault(); point++) {
        optgpu_context *ctx = NULL;
        plan_fault(point, false);
        begin_step();
        status = optgpu_context_create(&ctx, NULL);
        arm_injector(false);
        failures += status != OPTGPU_OK;
        CHECK(status == OPTGPU_OK || (!ctx && *optgpu_last_error()));
        optgpu_context_destroy(ctx);
    }
    CHECK_THAT(status == OPTGPU_OK && failures > 10, "%s", optgpu_last_error());
}

#ifdef HAVE_CUDA
TEST(cuda_starts_and_compiles_despite_each_fault_on_the_fake_driver) {
    if (test_device_is_gpu())
        SKIP("the other tests do that on a GPU");
    optgpu_session_close(open_nvrtc_session(90));
    const char *inherited = getenv("LD_LIBRARY_PATH");
    char *variables[] = {
        test_format("LD_LIBRARY_PATH=%s/tests/fake-cuda:%s", build_folder(), inherited ? inherited : ""),
        "OPTGPU_DEVICE=cuda",
        "FAKE_DEVICES=1",
        "FAKE_ARCHITECTURE=90",
        "TEST_FRESH_PROCESS=1",
        NULL};
    static const char *const tests[] = {START_TEST, "faults/compiling_and_loading_a_kernel_survive_each_fault",
                                        "faults/opening_and_asking_about_a_device_survive_each_fault"};
    for (int i = 0; i < COUNT_OF(tests); i++)
        CHECK_CONTAINS(run_built_program("tests/run", tests[i], variables, 0), "1 passed");
}
#endif
