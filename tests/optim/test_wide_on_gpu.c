/* Formulas with many parameters on a GPU, whose Jacobian is stored in blocks. */
#include "support/batch.h"

#include "random.h"

enum { POINTS_PER_PEAK = 12 };

/* Peaks side by side, on a background of two parameters. */
static batch open_peaks(optgpu_type type, int peaks, int64_t fits) {
    const char *formula = "c+d*x", *names = "c,d";
    for (int k = 0; k < peaks; k++) {
        formula = test_format("%s+a%d*exp(-((x-m%d)/w%d)^2)", formula, k, k, k);
        names = test_format("%s,a%d,m%d,w%d", names, k, k, k);
    }
    batch b = batch_open(test_context(), type, formula, names, fits, (int64_t)POINTS_PER_PEAK * (peaks + 1));
    batch_spread_x(&b, -1, peaks);
    double *truth = TEST_ARRAY(double, b.n), *start = TEST_ARRAY(double, b.n);
    uint64_t seed = 7;
    for (int64_t index = 0; index < fits; index++) {
        for (int j = 0; j < b.n; j++) {
            const int peak = (j - 2) / 3, part = j < 2 ? 0 : (j - 2) % 3;
            const double size = (j == 1 ? 1.0 / peaks : part == 0 ? 3 : 0.25) * random_between(&seed, 0.8, 1.2);
            truth[j] = part == 1 ? peak + size - 0.25 : size;
            start[j] = truth[j] + size * random_between(&seed, -0.15, 0.15);
        }
        batch_simulate(&b, index, truth, 0.02, start, &seed);
    }
    return b;
}

static void check_peaks(optgpu_type type, int peaks, int64_t fits, int64_t limit) {
    batch b = open_peaks(type, peaks, fits);
    optgpu_context *cpu = open_cpu();
    batch wanted = batch_twin(&b, cpu, type);
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, OPTGPU_PATH_AUTO));
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_DEVICE_MEMORY_LIMIT, limit));
    REQUIRE_OK(batch_run(&b));
    REQUIRE_OK(batch_run(&wanted));
    check_batches_agree(&b, &wanted);
    int64_t path = 0;
    REQUIRE_OK(optgpu_fit_get_statistic(b.fit, OPTGPU_FIT_PATH, &path));
    CHECK_EQUAL(path, OPTGPU_PATH_BLOCKS);
    batch_close(&wanted);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

TEST(many_wide_fits_agree_with_the_cpu) {
    skip_without_gpu();
    const int64_t fits = test_device_compiles_slowly() ? 20 : 150;
    check_peaks(OPTGPU_F32, 8, fits, 0);
    /* The fits then go through three short lists, which are refilled. */
    check_peaks(OPTGPU_F32, 8, fits, 320000);
    if (test_device_has_fp64() && !test_device_compiles_slowly())
        check_peaks(OPTGPU_F64, 16, fits, 0);
}

/* So many systems are delivered while the next list is computed. Some fits are bad, and some need a QR. */
TEST(lists_of_a_large_batch_take_turns) {
    skip_without_gpu();
    enum { TERMS = 90, FITS = 1100, POINTS = 128, BAD = 500, ILL_CONDITIONED = 97 };
    const char *formula = "p0", *names = "p0";
    for (int j = 1; j < TERMS; j++) {
        formula = test_format("%s+p%d*cos(%d*pi*x)", formula, j, j);
        names = test_format("%s,p%d", names, j);
    }
    batch b = batch_open(test_context(), OPTGPU_F32, formula, names, FITS, POINTS);
    batch_spread_x(&b, 0.5 / POINTS, 1 - 0.5 / POINTS);
    b.weighted = true;
    for (int64_t i = 0; i < (int64_t)FITS * POINTS; i++) {
        const int64_t fit = i / POINTS;
        b.y[i] = fit == BAD ? (double)NAN : (double)fit + cos((double)(fit % (TERMS - 1) + 1) * M_PI * b.x[i]);
        b.sigma[i] = fit % ILL_CONDITIONED == 0 && i % POINTS == 0 ? 1e-2 : 1;
    }
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "1 of 1100");
    for (int64_t fit = 0; fit < FITS; fit++)
        for (int j = 0; j < TERMS && fit != BAD; j++)
            REQUIRE(CHECK_NEAR(b.parameters[fit * TERMS + j], j == 0 ? (double)fit : j == fit % (TERMS - 1) + 1,
                               2e-3));
    batch_close(&b);
}

TEST(a_formula_with_300_parameters_runs_on_a_gpu) {
    skip_without_gpu();
    check_peaks(OPTGPU_F64, 100, 1, 0);
    check_peaks(OPTGPU_F64, 100, 3, 6000000);
}

TEST(a_path_for_few_parameters_refuses_many) {
    skip_without_gpu();
    batch b = open_peaks(OPTGPU_F32, 21, 1);
    for (optgpu_path path = OPTGPU_PATH_SMALL; path <= OPTGPU_PATH_FUSED; path++) {
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, path));
        CHECK_FAILS(batch_run(&b), OPTGPU_UNSUPPORTED, "at most 64 parameters");
    }
    batch_close(&b);
}
