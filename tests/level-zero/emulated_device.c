#include "level-zero/emulated_device.h"

#include "core/types.h"

#include <sys/stat.h>

const char *saved_modules(void) { return test_format("%s/modules.spv", scratch_folder()); }

/* The driver reads its variables at each call. The shared context is opened before they are set. */
optgpu_context *open_emulated_device(int subgroup_size) {
    const char *runtime = getenv("OCL_ICD_VENDORS");
    if (!is_on_test_driver() || !runtime || strcmp(runtime, "pocl.icd") != 0)
        skip_test("it needs the test driver on PoCL; use make test-level-zero");
    test_context();
    remove(saved_modules());
    setenv("ZE_TEST_SAVE_MODULES", saved_modules(), 1);
    setenv("ZE_TEST_SUBGROUP_SIZE", test_format("%d", subgroup_size), 1);
    setenv("ZE_TEST_XMX", "1", 1);
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "level-zero"));
    return ctx;
}

void close_emulated_device(optgpu_context *ctx) {
    optgpu_context_destroy(ctx);
    unsetenv("ZE_TEST_SAVE_MODULES");
    unsetenv("ZE_TEST_SUBGROUP_SIZE");
    unsetenv("ZE_TEST_XMX");
}

const char *file_contents(const char *path, size_t *size) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0);
    char *bytes = test_memory(status.st_size + 1);
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    *size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes;
}

bool a_saved_module_uses_xmx(void) {
    size_t size = 0;
    const char *modules = file_contents(saved_modules(), &size);
    return memmem(modules, size, "matrix_mad", strlen("matrix_mad")) != NULL;
}

void save_first_module(optgpu_context *ctx, blas_routine routine, optgpu_type input, int64_t m, int64_t n,
                       int64_t k, int64_t count) {
    const optgpu_type output = input == OPTGPU_BF16 ? input : sum_type(input);
    uint64_t seed = 1;
    blas_call call = drawn_call(routine, (type_pair){input, output}, m, n, k, count, &seed);
    call.ctx = ctx;
    call.beta = 0;
    call_prepare(&call);
    setenv("ZE_TEST_REFUSE_MODULES", "1", 1);
    CHECK_FAILS(call_submit(&call), OPTGPU_DEVICE_ERROR, "refused on request");
    unsetenv("ZE_TEST_REFUSE_MODULES");
    release_arrays();
}
