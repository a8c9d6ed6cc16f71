/* The GPU's paths for long fits give what the CPU gives. */
#include "support/batch.h"

#include "random.h"

#define FOR_EACH_LARGE_PATH(path) \
    for (optgpu_path path = OPTGPU_PATH_FUSED; (path) <= OPTGPU_PATH_BLOCKS; (path)++)

enum { X_AND_Y_ON_DEVICE = 3 };

static int64_t statistic_of(const batch *b, optgpu_fit_statistic which) {
    int64_t value = -1;
    REQUIRE_OK(optgpu_fit_get_statistic(b->fit, which, &value));
    return value;
}

static void check_like_cpu(batch *b, optgpu_path path, int skips_missing) {
    optgpu_context *cpu = open_cpu();
    batch wanted = batch_twin(b, cpu, b->type);
    wanted.device_arrays = 0;
    REQUIRE_OK(optgpu_fit_set_int(b->fit, OPTGPU_PATH, path));
    REQUIRE_OK(optgpu_fit_set_int(b->fit, OPTGPU_SKIP_MISSING, skips_missing));
    REQUIRE_OK(optgpu_fit_set_int(wanted.fit, OPTGPU_SKIP_MISSING, skips_missing));
    REQUIRE_OK(batch_run(b));
    REQUIRE_OK(batch_run(&wanted));
    check_batches_agree(b, &wanted);
    CHECK(memcmp(b->freedoms, wanted.freedoms, (size_t)b->fits * sizeof *b->freedoms) == 0);
    CHECK(path == OPTGPU_PATH_AUTO || statistic_of(b, OPTGPU_FIT_PATH) == path);
    for (int64_t i = 0; b->residuals && i < (b->lengths ? b->lengths[0] : b->fits * b->points); i++)
        REQUIRE(isnan(wanted.residuals[i])
                    ? isnan(b->residuals[i])
                    : fabs(b->residuals[i] - wanted.residuals[i]) < BY_TYPE(b->type, 1e-8, 1e-2));
    batch_close(&wanted);
    optgpu_context_destroy(cpu);
}

TEST(large_paths_agree_with_the_cpu_at_any_length) {
    skip_without_gpu();
    uint64_t seed = 5;
    FOR_EACH_TYPE (type)
        FOR_EACH_LARGE_PATH (path) {
            for (int trial = 0; trial < 6; trial++) {
                batch b = batch_of_decays(test_context(), type, trial % 2 ? 5 : 1,
                                          (int64_t)exp(random_between(&seed, 3, 10)));
                b.device_arrays = (unsigned)random_bits(&seed);
                b.shares_x = trial % 3 == 0;
                b.padding = trial;
                check_like_cpu(&b, path, 0);
                batch_close(&b);
            }
        }
}

static batch open_with_every_feature(optgpu_type type) {
    batch b = batch_of_decays(test_context(), type, 4, 3000);
    uint64_t seed = 2;
    b.loss = OPTGPU_LOSS_HUBER;
    b.weighted = true;
    b.shares_x = false;
    b.residuals = TEST_ARRAY(double, b.fits *b.points);
    b.lengths = memcpy(TEST_ARRAY(int64_t, 4), (const int64_t[]){3000, 700, 2049, 1500}, 4 * sizeof(int64_t));
    for (int64_t i = 0; i < b.fits * b.points; i++) {
        b.sigma[i] = random_between(&seed, 0.03, 0.08);
        b.y[i] += i % 37 == 0 ? 3 : i % 41 == 0 ? (double)NAN : 0;
    }
    batch_add_box(&b);
    b.fixed[b.n + 1] = 1;
    return b;
}

TEST(large_paths_take_losses_gaps_offsets_and_fixed_parameters) {
    skip_without_gpu();
    const optgpu_type type = test_device_has_fp64() ? OPTGPU_F64 : OPTGPU_F32;
    FOR_EACH_LARGE_PATH (path) {
        for (int64_t limit = 0; limit <= 40000; limit += 40000) {
            batch b = open_with_every_feature(type);
            REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, limit));
            check_like_cpu(&b, path, 1);
            batch_close(&b);
        }
    }
}

TEST(large_paths_keep_counts_inside_their_bounds) {
    skip_without_gpu();
    FOR_EACH_LARGE_PATH (path) {
        batch b = batch_open(test_context(), OPTGPU_F32, "a*exp(-b*x)+c", "a,b,c", 2, 5000);
        uint64_t seed = 3;
        b.loss = OPTGPU_LOSS_POISSON;
        batch_add_box(&b);
        for (int64_t index = 0; index < b.fits; index++)
            batch_simulate(&b, index, VALUES(30, 6, 0.5), 0, VALUES(20, 4, 2), &seed);
        b.upper[1] = 5;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, path));
        REQUIRE_OK(batch_run(&b));
        CHECK(b.parameters[1] == 5 && b.parameter_states[1] == OPTGPU_PARAMETER_AT_BOUND);
        CHECK(check_minimum(&b, 0) && check_minimum(&b, 1));
        batch_close(&b);
    }
}

/* Sums of these columns keep no digit of the decay. One fit of the batch is easy, so both kinds share a round.
 */
TEST(large_paths_turn_to_qr_when_sums_lose_their_digits) {
    skip_without_gpu();
    skip_without_fp64();
    FOR_EACH_LARGE_PATH (path) {
        for (int64_t limit = 0; limit <= 60000; limit += 60000) {
            batch b = batch_open(test_context(), OPTGPU_F64, "a+b*x+c*x^2", "a,b,c", 2, 4000);
            uint64_t seed = 4;
            b.shares_x = false;
            for (int64_t i = 0; i < b.points; i++)
                b.x[i] += 300;
            for (int64_t index = 0; index < b.fits; index++)
                batch_simulate(&b, index, VALUES(2, -1, 0.003), 0.01, VALUES(1, 1, 0), &seed);
            REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, limit));
            check_like_cpu(&b, path, 0);
            batch_close(&b);
        }
    }
}

static int64_t peak_bytes_of(int64_t points, optgpu_path path, int64_t limit) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    batch b = batch_of_decays(ctx, OPTGPU_F32, 1, points);
    b.residuals = TEST_ARRAY(double, points);
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, limit));
    check_like_cpu(&b, path, 0);
    int64_t peak = 0;
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_PEAK_BYTES, &peak));
    batch_close(&b);
    optgpu_context_destroy(ctx);
    return peak;
}

TEST(host_data_that_exceed_the_memory_limit_are_streamed) {
    skip_without_gpu();
    enum { LIMIT = 200000, POINTS = 100000, BOOKKEEPING = 32768 };
    CHECK(peak_bytes_of(POINTS, OPTGPU_PATH_AUTO, 0) >= 2 * POINTS * (int64_t)sizeof(float));
    for (optgpu_path path = OPTGPU_PATH_FUSED; path <= OPTGPU_PATH_BLOCKS; path++)
        CHECK(peak_bytes_of(POINTS, path, LIMIT) <= LIMIT + BOOKKEEPING);
}

TEST(one_long_fit_does_not_pad_the_short_ones_of_its_batch) {
    skip_without_gpu();
    enum { FITS = 60, LONGEST = 20000 };
    uint64_t seed = 8;
    FOR_EACH_LARGE_PATH (path) {
        optgpu_context *ctx = NULL;
        REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
        batch b = batch_of_decays(ctx, OPTGPU_F32, FITS, LONGEST);
        b.shares_x = false;
        b.lengths = TEST_ARRAY(int64_t, FITS);
        for (int64_t index = 0; index < FITS; index++) {
            b.lengths[index] = index == 7 ? LONGEST : (int64_t)exp(random_between(&seed, 3, 6));
            const int64_t first = index * LONGEST, step = LONGEST / b.lengths[index];
            for (int64_t i = 0; i < b.lengths[index]; i++) {
                b.x[first + i] = b.x[first + i * step];
                b.y[first + i] = b.y[first + i * step];
            }
        }
        check_like_cpu(&b, path, 0);
        int64_t peak = 0;
        REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_PEAK_BYTES, &peak));
        CHECK(peak < (int64_t)FITS * LONGEST * (int64_t)sizeof(float));
        batch_close(&b);
        optgpu_context_destroy(ctx);
    }
}

TEST(large_paths_mark_a_batch_of_empty_fits) {
    skip_without_gpu();
    FOR_EACH_LARGE_PATH (path) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, 3, 10);
        b.lengths = TEST_ARRAY(int64_t, b.fits);
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, path));
        CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "3 of 3");
        CHECK_EQUAL(b.states[2], OPTGPU_STATE_INVALID_DATA);
        batch_close(&b);
    }
}

TEST(thousands_of_blocks_do_not_blur_the_cost) {
    skip_without_gpu();
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 200000);
    for (int64_t i = 0; i < b.points; i++)
        b.y[i] = 0.1;
    b.parameters[0] = b.parameters[2] = 0;
    batch_add_box(&b);
    b.fixed[1] = 1;
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, OPTGPU_PATH_BLOCKS));
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, 6000));
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_MAX_ITERATIONS, 0));
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "iteration limit");
    CHECK_CLOSE(b.costs[0], 2000.0, 1e-6);
    batch_close(&b);
}

TEST(a_batch_of_small_fits_keeps_to_the_memory_limit) {
    skip_without_gpu();
    enum { LIMIT = 100000 };
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    batch b = batch_of_decays(ctx, OPTGPU_F32, 2000, 30);
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, LIMIT));
    check_like_cpu(&b, OPTGPU_PATH_SMALL, 0);
    int64_t peak = 0;
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_PEAK_BYTES, &peak));
    CHECK(peak > 0 && peak <= LIMIT);
    batch_close(&b);
    optgpu_context_destroy(ctx);
}

TEST(a_long_fit_takes_the_whole_gpu_and_repeats_exactly) {
    skip_without_gpu();
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 70001);
    b.device_arrays = ALL_ON_DEVICE;
    batch again = batch_twin(&b, test_context(), b.type);
    check_like_cpu(&b, OPTGPU_PATH_AUTO, 0);
    CHECK_EQUAL(statistic_of(&b, OPTGPU_FIT_PATH), OPTGPU_PATH_FUSED);
    REQUIRE_OK(optgpu_fit_set_int(again.fit, OPTGPU_PATH, OPTGPU_PATH_AUTO));
    REQUIRE_OK(batch_run(&again));
    for (int j = 0; j < b.n; j++)
        CHECK(again.parameters[j] == b.parameters[j] && again.errors[j] == b.errors[j]);
    batch_close(&again);
    batch_close(&b);
}

TEST(large_paths_name_a_bad_row_and_spare_the_other_fits) {
    skip_without_gpu();
    FOR_EACH_LARGE_PATH (path) {
        for (int64_t fits = 1; fits <= 3; fits += 2) {
            batch b = batch_of_decays(test_context(), OPTGPU_F32, fits, 9000);
            const double start = b.parameters[0];
            b.device_arrays = X_AND_Y_ON_DEVICE;
            b.y[8998] = (double)INFINITY;
            REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, path));
            CHECK_FAILS(batch_run(&b), fits == 1 ? OPTGPU_INVALID_DATA : OPTGPU_NOT_CONVERGED, "index 8998");
            CHECK_EQUAL(b.parameters[0], (float)start);
            CHECK(fits == 1 ||
                  (b.states[0] == OPTGPU_STATE_INVALID_DATA && check_minimum(&b, 1) && check_minimum(&b, 2)));
            batch_close(&b);
        }
    }
}

static int cancel_after_two_steps(void *user, int64_t fits_done, int64_t fits, int64_t iterations,
                                  double cost) {
    double *earlier_cost = user;
    CHECK(fits == 1 && (fits_done == 1 || cost <= *earlier_cost));
    *earlier_cost = cost;
    return iterations >= 1;
}

TEST(large_paths_report_each_iteration_and_may_be_cancelled) {
    skip_without_gpu();
    FOR_EACH_LARGE_PATH (path) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 3000);
        double cost = (double)INFINITY;
        b.parameters[1] = 30;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, path));
        REQUIRE_OK(optgpu_fit_set_progress(b.fit, cancel_after_two_steps, &cost));
        CHECK_FAILS(batch_run(&b), OPTGPU_CANCELLED, "progress callback");
        CHECK(b.states[0] == OPTGPU_STATE_CANCELLED && b.iterations[0] == 2 && b.costs[0] <= cost);
        batch_close(&b);
    }
}

TEST(a_path_or_a_limit_that_cannot_serve_is_refused) {
    skip_without_gpu();
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 3000);
    const double start = (double)(float)b.parameters[0];
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, 100));
    FOR_EACH_LARGE_PATH (path) {
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, path));
        CHECK_FAILS(batch_run(&b), OPTGPU_OUT_OF_MEMORY, "OPTGPU_DEVICE_MEMORY_LIMIT");
    }
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, OPTGPU_PATH_SMALL));
    CHECK_FAILS(batch_run(&b), OPTGPU_UNSUPPORTED, "needs more device memory");
    CHECK_EQUAL(b.parameters[0], start);
    CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_PATH, 4), OPTGPU_INVALID_ARGUMENT, "OPTGPU_PATH");
    CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, -1), OPTGPU_INVALID_ARGUMENT, "negative");
    CHECK_FAILS(optgpu_fit_get_statistic(b.fit, (optgpu_fit_statistic)99, &(int64_t){0}),
                OPTGPU_INVALID_ARGUMENT, "99");
    batch_close(&b);
}
