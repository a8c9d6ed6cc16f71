/* The fit kernel compiles in every kind of shape. This needs NVRTC, but no GPU. */
#include "optim/gpu/source.h"
#include "support/batch.h"
#include "support/every_function.h"

#ifdef HAVE_CUDA
#include "gpu/cuda/compiler.h"

#include <cuda.h>
#endif

typedef struct {
    optgpu_type type;
    int64_t fits, points;
    int team; /* 0 lets the library choose */
    bool weighted;
    bool has_every_feature;
    uint8_t loss;
    bool only_plain_steps;
} launch;

/* More than the kernel finds among its arguments. */
#define MANY_INPUTS "a*u*v+b*t[w]*x*y"

static const device_description LARGE_GPU = {
    .compute_units = 100, .local_memory_bytes = 48 * KIB, .largest_group = 1024, .subgroup_size = 32};

static int never_called(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    return !CHECK_THAT(false, "%p %d %d %d %g", user, (int)fits_done, (int)fits, (int)iterations, cost);
}

static void add_every_feature(fit_job *job) {
    int64_t *offsets = TEST_ARRAY(int64_t, job->fits + 1);
    for (int64_t index = 0; index <= job->fits; index++)
        offsets[index] = index * job->points;
    job->offsets = offsets;
    job->skips_missing = true;
    job->limits[LIMIT_LOWER].values = job->results[OPTGPU_OUT_STDERR].values = test_memory(1);
    job->progress = never_called;
}

static fit_kernel_source source_for(const char *formula, launch wanted) {
    optgpu_model *model = parse_or_abandon(formula, "a,b");
    program quick, careful;
    REQUIRE_OK(optgpu_program_build(&quick, model, wanted.type, FORM_QUICK, wanted.weighted));
    REQUIRE_OK(optgpu_program_build(&careful, model, wanted.type, FORM_CAREFUL, true));
    job_array inputs[MOST_TEST_VARIABLES + LIMIT_COUNT + RESULT_COUNT] = {
        {.stride = 0}, {.stride = wanted.points}, {.stride = wanted.points + 1, .on_device = true}};
    fit_job job = {.model = model,
                   .type = wanted.type,
                   .fits = wanted.fits,
                   .points = wanted.points,
                   .weighted = wanted.weighted,
                   .loss = wanted.loss,
                   .muted_by = TEST_ARRAY(int64_t, 4),
                   .input_count = quick.input_count,
                   .quick = &quick,
                   .careful = &careful,
                   .threads_per_fit = wanted.team};
    job_place_arrays(&job, inputs);
    if (wanted.has_every_feature)
        add_every_feature(&job);
    const kernel_shape shape = optgpu_choose_shape(&job, job.fits, wanted.only_plain_steps, &LARGE_GPU);
    fit_kernel_source source = {0};
    REQUIRE_OK(optgpu_write_kernel_source(&job, &shape, &source));
    optgpu_program_release(&quick);
    optgpu_program_release(&careful);
    optgpu_model_destroy(model);
    return source;
}

static kernel_shape shape_for(launch wanted) {
    const fit_kernel_source source = source_for("a+b*x", wanted);
    free(source.text);
    return source.shape;
}

TEST(threads_per_fit_follow_the_sizes) {
    const kernel_shape many_short = shape_for((launch){OPTGPU_F32, 1000000, 25, 0, .weighted = false});
    CHECK(many_short.team == 1 && many_short.staged_points == 25);
    CHECK(shape_for((launch){OPTGPU_F32, 1000000, 1000, 0, .weighted = false}).team >= 4);
    CHECK(shape_for((launch){OPTGPU_F32, 100, 25, 0, .weighted = false}).team > 1);
    const kernel_shape one_long = shape_for((launch){OPTGPU_F64, 1, 10000000, 0, .weighted = false});
    CHECK(one_long.team == MOST_THREADS_PER_FIT && one_long.staged_points == 0);
    CHECK_EQUAL(shape_for((launch){OPTGPU_F32, 1000000, 25, 16, .weighted = false}).team, 16);
}

TEST(kernels_compile_in_every_shape) {
#ifdef HAVE_CUDA
    enum { OLDEST_ARCHITECTURE = 75 };
    char identity[COMPILER_IDENTITY_BYTES];
    if (optgpu_nvrtc_find(CUDA_VERSION / 1000, OLDEST_ARCHITECTURE, identity) != OPTGPU_OK)
        SKIP("it needs NVRTC");
    if (test_device_compiles_slowly())
        SKIP("it does not concern the Level Zero test driver");
    const launch launches[] = {{OPTGPU_F32, 1000000, 25, 1, .weighted = true},
                               {OPTGPU_F64, 1000000, 169, 8, .weighted = false},
                               {OPTGPU_F32, 1000, 2000, 128, .weighted = false},
                               {OPTGPU_F64, 1, 1000000, 0, .weighted = true},
                               {OPTGPU_F32, 5, 2, 1, .weighted = false},
                               {OPTGPU_F64, 1000000, 2, 32, .weighted = true},
                               {OPTGPU_F32, 100000, 25, 0, false, true, .loss = OPTGPU_LOSS_POISSON},
                               {OPTGPU_F64, 1, 5000, 0, true, true, .loss = OPTGPU_LOSS_CAUCHY},
                               {OPTGPU_F32, 1000000, 25, 0, .weighted = true, .only_plain_steps = true},
                               {OPTGPU_F64, 1000000, 169, 0, .only_plain_steps = true}};
    for (int i = 0; i < COUNT_OF(launches); i++) {
        const fit_kernel_source source = source_for(i < 2        ? EVERY_FUNCTION
                                                    : i % 3 == 2 ? "a*exp(-b*x)"
                                                                 : MANY_INPUTS,
                                                    launches[i]);
        kernel_binary binary = {0};
        REQUIRE_OK(optgpu_nvrtc_compile(i % 2 ? 90 : OLDEST_ARCHITECTURE, source.text, &binary));
        CHECK(binary.size > 4 && memcmp(binary.bytes, "\177ELF", 4) == 0);
        free(binary.bytes);
        free(source.text);
    }
    kernel_binary binary = {0};
    CHECK_FAILS(optgpu_nvrtc_compile(90, "int broken = undeclared_name;", &binary), OPTGPU_DEVICE_ERROR,
                "undeclared_name");
#else
    SKIP("this build has no CUDA");
#endif
}
