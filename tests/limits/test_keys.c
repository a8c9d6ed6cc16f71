/* The keys of the headers whose effect no module's own suite shows, and the ends of every range. */
#include "docs/files.h"
#include "limits/own_process.h"
#include "optim/describe.h"
#include "support/batch.h"

#include <dirent.h>
#include <unistd.h>

#ifdef HAVE_CUDA
#include "gpu/cuda/driver.h"
#endif

static bool is_named_in(char *const *texts, const char *key) {
    for (; *texts; texts++)
        for (const char *at = *texts; (at = strstr(at, key)); at++)
            if (!strchr("_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", at[strlen(key)]))
                return true;
    return false;
}

TEST(every_key_in_the_headers_occurs_in_a_test) {
    char **tests = files_matching("tests/*/*.[ch]");
    for (char **file = tests; *file; file++)
        *file = read_text(*file);
    for (char **header = files_matching("include/optgpu/*.h"); *header; header++) {
        const char *cursor = read_text(*header);
        for (const char *key; (key = next_match("(OPTGPU_[A-Z0-9_]+) = ", &cursor));)
            CHECK_THAT(is_named_in(tests, key), "no test has %s", key);
    }
}

TEST(the_first_value_past_each_list_of_keys_is_refused) {
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 4);
    int64_t value = 0;
    optgpu_support support = OPTGPU_SUPPORT_NONE;
    CHECK_FAILS(optgpu_fit_set_input(b.fit, OPTGPU_IN_OFFSETS + 1, NULL, 0), invalid, "which");
    CHECK_FAILS(optgpu_fit_set_output(b.fit, OPTGPU_OUT_FREEDOM + 1, NULL), invalid, "which");
    CHECK_FAILS(optgpu_fit_get_statistic(b.fit, OPTGPU_FIT_PROMOTIONS + 1, &value), invalid, "key");
    CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_MODEL_PRECISION + 1, 0), invalid, "key");
    CHECK_FAILS(optgpu_fit_set_real(b.fit, OPTGPU_MODEL_PRECISION + 1, 0), invalid, "key");
    CHECK_FAILS(optgpu_context_get_statistic(b.ctx, OPTGPU_STAT_KERNELS_FROM_DISK + 1, &value), invalid, "key");
    CHECK_FAILS(optgpu_device_get_int("cpu", OPTGPU_DEVICE_HAS_MATRIX_UNITS + 1, &value), invalid, "key");
    CHECK_FAILS(optgpu_device_get_support("cpu", OPTGPU_OP_CONV2D + 1, OPTGPU_F32, &support), invalid,
                "operation");
    CHECK_FAILS(optgpu_device_get_support("cpu", OPTGPU_OP_GEMM, OPTGPU_BIPOLAR + 1, &support), invalid,
                "type");
    batch_close(&b);
}

static optgpu_status use_key(const batch *b, optgpu_amp_scaler *scaler, int family, int key) {
    switch (family) {
    case KEYS_OF_OUTPUTS:
        return optgpu_fit_set_output(b->fit, (optgpu_output)key, NULL);
    case KEYS_OF_INPUTS:
        return optgpu_fit_set_input(b->fit, (optgpu_input)key, NULL, 0);
    case KEYS_OF_OPTIONS:
        return optgpu_fit_set_int(b->fit, (optgpu_option)key, 0);
    case KEYS_OF_FIT_STATISTICS:
        return optgpu_fit_get_statistic(b->fit, (optgpu_fit_statistic)key, &(int64_t){0});
    case KEYS_OF_STATISTICS:
        return optgpu_context_get_statistic(b->ctx, (optgpu_statistic)key, &(int64_t){0});
    case KEYS_OF_DEVICES:
        return optgpu_device_get_int("cpu", (optgpu_device_property)key, &(int64_t){0});
    case KEYS_OF_SCALERS:
        return optgpu_amp_scaler_set(scaler, (optgpu_amp_key)key, 2);
    default:
        return optgpu_device_get_support("cpu", (optgpu_operation)key, OPTGPU_F32, &(optgpu_support){0});
    }
}

TEST(a_key_of_another_family_is_refused_with_both_names) {
    static const struct {
        int key;
        const char *name;
    } keys[] = {{OPTGPU_OUT_STATE, "optgpu_output"},      {OPTGPU_IN_OBSERVED, "optgpu_input"},
                {OPTGPU_METHOD, "optgpu_option"},         {OPTGPU_FIT_PATH, "optgpu_fit_statistic"},
                {OPTGPU_STAT_REUSES, "optgpu_statistic"}, {OPTGPU_DEVICE_HAS_FP64, "optgpu_device_property"},
                {OPTGPU_AMP_SCALE, "optgpu_amp_key"},     {OPTGPU_OP_GEMM, "optgpu_operation"}};
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 4);
    optgpu_amp_scaler *scaler = NULL;
    REQUIRE_OK(optgpu_amp_scaler_create(&scaler));
    for (int wanted = 0; wanted < COUNT_OF(keys); wanted++) {
        for (int given = 0; given < COUNT_OF(keys); given++) {
            if (given == wanted)
                REQUIRE_OK(use_key(&b, scaler, wanted, keys[given].key));
            else
                CHECK_FAILS(use_key(&b, scaler, wanted, keys[given].key), OPTGPU_INVALID_ARGUMENT,
                            test_format("an %s, but must be an %s", keys[given].name, keys[wanted].name));
        }
    }
    optgpu_amp_scaler_destroy(scaler);
    batch_close(&b);
}

TEST(an_enum_for_a_letter_and_a_letter_for_an_enum_are_refused) {
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    const optgpu_layout layout = OPTGPU_COL_MAJOR;
    optgpu_context *ctx = test_context();
    const int64_t pivot = 1;
    float a = 4, b = 2;
    for (int trans = OPTGPU_NO_TRANS; trans <= OPTGPU_CONJ_TRANS; trans++)
        CHECK_FAILS(optgpu_sgetrs(ctx, layout, (char)trans, 1, 1, &a, 1, &pivot, &b, 1), invalid,
                    "not an enum");
    for (int uplo = OPTGPU_UPPER; uplo <= OPTGPU_LOWER; uplo++)
        CHECK_FAILS(optgpu_spotrf(ctx, layout, (char)uplo, 1, &a, 1), invalid, "not an enum");
    for (const char *trans = "NTCntc"; *trans; trans++)
        CHECK_FAILS(optgpu_ssyrk(ctx, layout, OPTGPU_UPPER, (optgpu_transpose)*trans, 1, 1, 1, &a, 1, 0, &b, 1),
                    invalid, "not a letter");
    for (const char *uplo = "ULul"; *uplo; uplo++)
        CHECK_FAILS(optgpu_ssyrk(ctx, layout, (optgpu_triangle)*uplo, OPTGPU_TRANS, 1, 1, 1, &a, 1, 0, &b, 1),
                    invalid, "not a letter");
    CHECK(a == 4 && b == 2);
}

TEST(every_option_takes_its_whole_range_and_no_more) {
#define OPTION(key, highest) \
    { #key, key, highest }
    static const struct {
        const char *name;
        optgpu_option key;
        int64_t highest; /* for a real option, any that it takes */
    } integers[] = {OPTION(OPTGPU_METHOD, OPTGPU_GAUSS_NEWTON),
                    OPTION(OPTGPU_MAX_ITERATIONS, INT32_MAX),
                    OPTION(OPTGPU_THREADS_PER_FIT, 256),
                    OPTION(OPTGPU_CPU_THREADS, 4096),
                    OPTION(OPTGPU_LOSS, OPTGPU_LOSS_POISSON),
                    OPTION(OPTGPU_SKIP_MISSING, 1),
                    OPTION(OPTGPU_PATH, OPTGPU_PATH_BLOCKS),
                    OPTION(OPTGPU_DEVICE_MEMORY_LIMIT, INT64_MAX),
                    OPTION(OPTGPU_MIXED_PRECISION, OPTGPU_TF32),
                    OPTION(OPTGPU_STEP_SOLVER, OPTGPU_SOLVER_SVD),
                    OPTION(OPTGPU_DIFFERENCES, OPTGPU_CENTRAL_DIFFERENCES)},
      reals[] = {OPTION(OPTGPU_COST_TOLERANCE, 0), OPTION(OPTGPU_STEP_TOLERANCE, 0),
                 OPTION(OPTGPU_ROBUST_SCALE, 1), OPTION(OPTGPU_MODEL_PRECISION, 0)};
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 4);
    for (int i = 0; i < COUNT_OF(integers); i++) {
        const int64_t highest = integers[i].highest;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, integers[i].key, highest));
        CHECK_FAILS(optgpu_fit_set_real(b.fit, integers[i].key, 1), invalid, "key");
        CHECK_FAILS(optgpu_fit_set_int(b.fit, integers[i].key, -1), invalid, integers[i].name);
        CHECK_FAILS(optgpu_fit_set_int(b.fit, integers[i].key, INT64_MIN), invalid, integers[i].name);
        /* As an int, the last would be the highest again. */
        for (int64_t excess = 1; highest < INT64_MAX && excess <= INT64_C(1) << 32; excess <<= 16)
            CHECK_FAILS(optgpu_fit_set_int(b.fit, integers[i].key, highest + excess), invalid,
                        integers[i].name);
    }
    static const double bad[] = {-1e-300, 1e300, HUGE_VAL, -HUGE_VAL, (double)NAN};
    for (int i = 0; i < COUNT_OF(reals); i++) {
        REQUIRE_OK(optgpu_fit_set_real(b.fit, reals[i].key, (double)reals[i].highest));
        CHECK_FAILS(optgpu_fit_set_int(b.fit, reals[i].key, 0), invalid, "key");
        for (int k = 0; k < COUNT_OF(bad); k++)
            CHECK_FAILS(optgpu_fit_set_real(b.fit, reals[i].key, bad[k]), invalid, reals[i].name);
    }
    batch_close(&b);
}

static int threads_in_process(void) {
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

/* OpenMP keeps the threads of its latest team. */
TEST(cpu_threads_bounds_the_threads_that_a_run_starts) {
    CONTINUE_IN_OWN_PROCESS("OMP_NUM_THREADS=4", "OPENBLAS_NUM_THREADS=1", "OMP_WAIT_POLICY=passive");
    optgpu_context *cpu = open_cpu();
    batch many = batch_of_decays(cpu, OPTGPU_F32, 2000, 20),
          long_one = batch_of_decays(cpu, OPTGPU_F32, 1, 100000);
    const int others = threads_in_process() - 1;
    for (int wanted = 1; wanted <= 4; wanted++) {
        for (batch *b = &long_one; b; b = b == &long_one ? &many : NULL) {
            b->residuals = TEST_ARRAY(double, b->fits * b->points);
            REQUIRE_OK(optgpu_fit_set_int(b->fit, OPTGPU_CPU_THREADS, wanted % 4));
            REQUIRE_OK(batch_run(b));
            CHECK(threads_in_process() - others <= wanted);
        }
        CHECK_EQUAL(threads_in_process() - others, wanted);
    }
    batch_close(&many);
    batch_close(&long_one);
    optgpu_context_destroy(cpu);
}

TEST(threads_per_fit_sets_the_kernels_team) {
    static const device_description gpu = {
        .compute_units = 100, .local_memory_bytes = 48 * KIB, .largest_group = 1024, .subgroup_size = 32};
    batch b = batch_of_decays(test_context(), OPTGPU_F64, 2, 30);
    REQUIRE_OK(optgpu_fit_set_variable(b.fit, "x", b.x, 0));
    REQUIRE_OK(optgpu_fit_set_input(b.fit, OPTGPU_IN_OBSERVED, b.y, b.points));
    for (int team = 1; team <= 256; team *= 2) {
        fit_job job;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_THREADS_PER_FIT, team));
        REQUIRE_OK(optgpu_describe_fit(b.fit, b.fits, b.points, b.parameters, &job));
        CHECK_EQUAL(optgpu_choose_shape(&job, b.fits, false, &gpu).team, team);
    }
    batch_close(&b);
}

TEST(a_sound_item_is_ok_beside_a_bad_one) {
    float a[] = {4, NAN};
    int32_t info[] = {7, 7};
    REQUIRE_OK(
        optgpu_potrf_strided_batched(test_context(), OPTGPU_F32, OPTGPU_COL_MAJOR, 'L', 1, a, 1, 1, info, 2));
    CHECK(info[0] == OPTGPU_ITEM_OK && a[0] == 2 && info[1] == OPTGPU_ITEM_INVALID_DATA);
}

static int64_t property(const char *device, optgpu_device_property key) {
    int64_t value = -1;
    REQUIRE_OK(optgpu_device_get_int(device, key, &value));
    return value;
}

static const char *text_property(const char *device, optgpu_device_property key) {
    char *text = test_memory(OPTGPU_DEVICE_TEXT_BYTES);
    REQUIRE_OK(optgpu_device_get_text(device, key, text, OPTGPU_DEVICE_TEXT_BYTES));
    return text;
}

TEST(the_cpu_has_each_property) {
    CHECK_CONTAINS(text_property("cpu", OPTGPU_DEVICE_DRIVER), "Linux ");
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_COMPUTE_UNITS), omp_get_num_procs());
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_LARGEST_ALLOCATION),
                sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_LOCAL_MEMORY_BYTES), 0);
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_LARGEST_GROUP), 1);
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_SUBGROUP_SIZE), 1);
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_HAS_FP16), 0);
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_HAS_FP64), 1);
    CHECK_EQUAL(property("cpu", OPTGPU_DEVICE_HAS_MATRIX_UNITS), 0);
}

#ifdef HAVE_CUDA
static CUresult (*fake_attribute)(int *value, CUdevice_attribute attribute, CUdevice device);

static CUresult distinct_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    const CUresult result = fake_attribute(value, attribute, device);
    *value = attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK ? 49152
             : attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK     ? 1024
             : attribute == CU_DEVICE_ATTRIBUTE_WARP_SIZE                 ? 32
                                                                          : *value;
    return result;
}

TEST(each_property_and_hint_of_a_gpu_follows_its_driver) {
    CONTINUE_IN_OWN_PROCESS(fake_cuda_path(), "FAKE_DEVICES=2", "FAKE_ARCHITECTURE=90",
                            "OPTGPU_CUBLAS=/nowhere");
    CHECK_CONTAINS(text_property("cuda:1", OPTGPU_DEVICE_NAME), "Fake 1");
    fake_attribute = optgpu_cuda.cuDeviceGetAttribute;
    optgpu_cuda.cuDeviceGetAttribute = distinct_attribute;
    CHECK_CONTAINS(text_property("cuda:1", OPTGPU_DEVICE_DRIVER), "CUDA 13.2");
    CHECK_CONTAINS(text_property("cuda:1", OPTGPU_DEVICE_ARCHITECTURE), "sm_90");
    CHECK_EQUAL(property("cuda:1", OPTGPU_DEVICE_COMPUTE_UNITS), 11);
    CHECK_EQUAL(property("cuda:1", OPTGPU_DEVICE_MEMORY_BYTES), 2 * MIB);
    CHECK_EQUAL(property("cuda:1", OPTGPU_DEVICE_LARGEST_ALLOCATION), 2 * MIB);
    CHECK_EQUAL(property("cuda:1", OPTGPU_DEVICE_LOCAL_MEMORY_BYTES), 49152);
    CHECK_EQUAL(property("cuda:1", OPTGPU_DEVICE_LARGEST_GROUP), 1024);
    CHECK_EQUAL(property("cuda:1", OPTGPU_DEVICE_SUBGROUP_SIZE), 32);
    CHECK(property("cuda:1", OPTGPU_DEVICE_HAS_FP16) && property("cuda:1", OPTGPU_DEVICE_HAS_MATRIX_UNITS));
    int hints = 0;
    REQUIRE_OK(optgpu_gemm_hints("cuda:1", OPTGPU_F16, 4096, 4096, 4096, 1, &hints, NULL));
    CHECK_EQUAL(hints, OPTGPU_HINT_NO_CUBLAS);

    setenv("FAKE_ARCHITECTURE", "60", 1);
    CHECK(property("cuda:1", OPTGPU_DEVICE_HAS_FP16) && !property("cuda:1", OPTGPU_DEVICE_HAS_MATRIX_UNITS));
    setenv("FAKE_ARCHITECTURE", "50", 1);
    CHECK(!property("cuda:1", OPTGPU_DEVICE_HAS_FP16) && property("cuda:1", OPTGPU_DEVICE_HAS_FP64));
}
#endif

/* The first run leaves a kernel in its cache folder, and the second is given that folder. */
TEST(a_later_process_counts_its_kernel_as_from_disk) {
    skip_without_gpu();
    const char *shared_cache = getenv("TEST_SHARED_CACHE");
    if (shared_cache)
        setenv("XDG_CACHE_HOME", shared_cache, 1);
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    batch b = batch_open(ctx, OPTGPU_F32, "a*x*5.4321", "a", 1, 2);
    int64_t from_disk = -1;
    const float one = 1;
    REQUIRE_OK(optgpu_fit_set_variable(b.fit, "x", &one, 0));
    REQUIRE_OK(optgpu_fit_evaluate(b.fit, 1, 1, &one, (float[1]){0}));
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_KERNELS_FROM_DISK, &from_disk));
    CHECK_EQUAL(from_disk, shared_cache != NULL);
    batch_close(&b);
    optgpu_context_destroy(ctx);
    if (!shared_cache)
        check_passes_with(test_format("TEST_SHARED_CACHE=%s", scratch_folder()),
                          test_format("limits/%s", __func__));
}
