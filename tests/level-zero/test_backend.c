/* What is particular to Level Zero: refusals, limits, ordering, and Intel's own driver and compiler. */
#include "gpu/level_zero/compiler.h"
#include "level-zero/emulated_device.h"
#include "support/batch.h"

#define FIRST_FIT "examples/optim/first_fit"
#define SPOTS "examples/optim/spots"
#define DEVICES "examples/optim/devices"
#define NEEDS_TEST_DRIVER "it needs the test driver; use make test-level-zero"
#define VARIABLES(...) ((char *const[]){__VA_ARGS__, NULL})

TEST(the_test_device_says_what_it_is) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    const char *output = run_built_program(DEVICES, NULL, NULL, 0);
    CHECK_CONTAINS(output, "level-zero:0: CPU test device (not a GPU), device 0x0000, Level Zero driver 1.0.0, "
                           "2 compute units, 4096 MiB");
    CHECK_CONTAINS(strstr(output, "level-zero:0"), "fp16 no, fp64 yes, matrix units no");
    output = run_built_program(DEVICES, NULL,
                               VARIABLES("ZE_TEST_NO_FP64=1", "ZE_TEST_XMX=1", "ZE_TEST_SUBGROUP_SIZE=8"), 0);
    CHECK_CONTAINS(output, "fp16 no, fp64 no, matrix units yes");
}

TEST(without_a_gpu_there_is_no_device) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    const char *output = run_built_program(DEVICES, NULL, VARIABLES("OCL_ICD_VENDORS=/nowhere"), 0);
    CHECK(!strstr(output, "level-zero:0"));
    CHECK_CONTAINS(output, "Level Zero reports no Intel GPU; install Intel's driver");
    output = run_built_program(FIRST_FIT, NULL, VARIABLES("OPTGPU_DEVICE=level-zero:1"), 1);
    CHECK_CONTAINS(output, "there is no device level-zero:1");
}

TEST(a_missing_compiler_and_a_failed_build_are_explained) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    const char *output = run_built_program(FIRST_FIT, NULL, VARIABLES("OPTGPU_OCLOC=/nowhere/libocloc.so"), 1);
    CHECK_CONTAINS(output, "libocloc, Intel's kernel compiler, was not found");
    output = run_built_program(FIRST_FIT, NULL, VARIABLES("ZE_TEST_REFUSE_MODULES=1"), 1);
    CHECK_CONTAINS(output, "while building a kernel (ze_result_t 0x70000004): refused on request");

    char identity[COMPILER_IDENTITY_BYTES];
    kernel_binary binary = {0};
    REQUIRE_OK(optgpu_ocloc_find(8, identity));
    CHECK_THAT(strspn(identity + strlen("ocloc "), "0123456789.") > 3, "'%s' has no version", identity);
    CHECK_FAILS(optgpu_ocloc_compile(8, "int broken(void) { return undeclared_name; }", &binary),
                OPTGPU_DEVICE_ERROR, "undeclared_name");
}

/* The driver reads its variables at each query, so this test needs no process of its own. */
TEST(fp64_on_a_gpu_without_it_is_refused_or_goes_to_the_cpu) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    test_context(); /* Later tests share it, so it must not be opened without fp64. */
    setenv("ZE_TEST_NO_FP64", "1", 1);
    const char *const devices[] = {"level-zero", "auto"};
    for (int i = 0; i < COUNT_OF(devices); i++) {
        for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
            optgpu_context *ctx = NULL;
            REQUIRE_OK(optgpu_context_create(&ctx, devices[i]));
            batch b = batch_of_decays(ctx, type, 10, 20);
            b.device_arrays = ALL_ON_DEVICE;
            const bool refused = i == 0 && type == OPTGPU_F64;
            CHECK_FAILS(batch_run(&b), refused ? OPTGPU_UNSUPPORTED : OPTGPU_OK,
                        refused ? "has no fp64; use OPTGPU_F32" : "");
            CHECK(refused || batch_assess(&b, 9).cosine < 1e-3);
            CHECK_CONTAINS(optgpu_context_device(ctx), i == 1 && type == OPTGPU_F64 ? "cpu" : "level-zero:0");
            batch_close(&b);
            optgpu_context_destroy(ctx);
        }
    }
    unsetenv("ZE_TEST_NO_FP64");
}

TEST(a_batch_passes_through_the_largest_allocation) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    const char *output = run_built_program(SPOTS, "20000", VARIABLES("ZE_TEST_LARGEST_ALLOCATION=100000"), 0);
    CHECK_CONTAINS(output, "converged: 20000 of 20000");
    void *memory = NULL;
    CHECK_FAILS(optgpu_malloc(test_context(), KIB * MIB + 1, &memory), OPTGPU_OUT_OF_MEMORY,
                "in one allocation");
}

TEST(queued_copies_keep_their_order_and_their_memory) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "level-zero"));
    /* The first block is too large for the pool to keep, so freeing it reaches the driver at once. */
    void *blocks[3];
    for (int i = 0; i < COUNT_OF(blocks); i++)
        REQUIRE_OK(optgpu_malloc(ctx, i == 0 ? 513 * MIB : 8, &blocks[i]));
    char text[8] = "ordered";
    REQUIRE_OK(optgpu_copy(ctx, blocks[0], text, sizeof text));
    REQUIRE_OK(optgpu_copy(ctx, blocks[1], blocks[0], sizeof text));
    REQUIRE_OK(optgpu_copy(ctx, blocks[2], blocks[1], sizeof text));
    REQUIRE_OK(optgpu_free(ctx, blocks[0]));
    memset(text, 0, sizeof text);
    REQUIRE_OK(optgpu_copy(ctx, text, blocks[2], sizeof text));
    CHECK(strcmp(text, "ordered") == 0);
    REQUIRE_OK(optgpu_copy(ctx, blocks[1], blocks[2], sizeof text));
    optgpu_context_destroy(ctx);
}

/* In this mode Intel's driver compiles modules and checks launches, but writes them to a file instead of
 * running them. */
static const char *dry_run(const char *product, const char *path, const char *argument, int wanted_status) {
    return run_built_program(path, argument,
                             VARIABLES("ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu.so.1", "OPTGPU_DEVICE=level-zero",
                                       "NEOReadDebugKeys=1", "SetCommandStreamReceiver=1",
                                       test_format("ProductFamilyOverride=%s", product),
                                       "HardwareInfoOverride=8x4x16", "AUBDumpCaptureFileName=/dev/null"),
                             wanted_status);
}

TEST(intels_driver_accepts_the_kernels_for_dg2) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    CHECK_CONTAINS(dry_run("dg2", DEVICES, NULL, 0), "subgroups of 8, fp16 yes, fp64 no");
    CHECK_CONTAINS(dry_run("dg2", FIRST_FIT, NULL, 1), "has no fp64");
    CHECK_CONTAINS(dry_run("dg2", "tests/level-zero/launch_shapes", "f32", 0), "3 shapes launched");
}

TEST(intels_driver_accepts_the_most_parameters) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    CHECK_CONTAINS(dry_run("dg2", "tests/level-zero/launch_shapes", "wide", 0), "1 shapes launched");
}

TEST(intels_driver_accepts_the_kernels_for_pvc) {
    if (!is_on_test_driver())
        SKIP(NEEDS_TEST_DRIVER);
    CHECK_CONTAINS(dry_run("pvc", DEVICES, NULL, 0), "subgroups of 16, fp16 yes, fp64 yes");
    CHECK_CONTAINS(dry_run("pvc", "tests/level-zero/launch_shapes", "f64", 0), "4 shapes launched");
}
