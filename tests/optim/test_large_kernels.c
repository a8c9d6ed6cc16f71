/* The kernels of large fits compile for CUDA. This needs NVRTC, but no GPU. */
#include "gpu/nvrtc_session.h"
#include "optim/gpu/source.h"
#include "support/batch.h"
#include "support/every_function.h"

static void compile_every_role(gpu_session *gpu, const char *formula, fit_job job) {
    optgpu_model *model = parse_or_abandon(formula, "a,b");
    program quick, careful;
    job_array arrays[MOST_TEST_VARIABLES + LIMIT_COUNT + RESULT_COUNT] = {{0}};
    REQUIRE_OK(optgpu_program_build(&quick, model, job.type, FORM_QUICK, job.weighted));
    REQUIRE_OK(optgpu_program_build(&careful, model, job.type, FORM_CAREFUL, true));
    job.model = model;
    job.quick = &quick;
    job.careful = &careful;
    job.input_count = quick.input_count;
    job_place_arrays(&job, arrays);
    job.limits[LIMIT_FIXED].values = job.weighted ? test_memory(1) : NULL;
    for (kernel_role role = ROLE_FUSED_SUMS; role < ROLE_COUNT; role++) {
        const kernel_shape shape = optgpu_large_shape(&job, role, &gpu->description);
        fit_kernel_source source = {0};
        void *kernel = NULL;
        REQUIRE_OK(optgpu_write_kernel_source(&job, &shape, &source));
        REQUIRE_OK(optgpu_session_kernel(gpu, source.text, "run", &kernel));
        free(source.text);
    }
    optgpu_program_release(&quick);
    optgpu_program_release(&careful);
    optgpu_model_destroy(model);
}

TEST(kernels_of_large_fits_compile_with_nvrtc) {
    gpu_session *gpu = open_nvrtc_session(90);
    compile_every_role(gpu, EVERY_FUNCTION, (fit_job){.type = OPTGPU_F64, .mixed_type = OPTGPU_F16});
    compile_every_role(gpu, "a*u*v+b*t[w]*x*y",
                       (fit_job){.type = OPTGPU_F32,
                                 .mixed_type = OPTGPU_BF16,
                                 .weighted = true,
                                 .skips_missing = true,
                                 .loss = LOSS_CAUCHY});
    CHECK_EQUAL(mock.compilations, 2 * (ROLE_COUNT - ROLE_FUSED_SUMS));
    optgpu_session_close(gpu);
}
