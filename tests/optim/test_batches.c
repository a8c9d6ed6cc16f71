/* Every way of running a batch gives the answers of plain fp64 fits on the CPU. */
#include "optim/plan.h"
#include "random.h"
#include "support/batch.h"

static void check_against_cpu(batch *b) {
    optgpu_context *cpu = open_cpu();
    batch wanted = batch_twin(b, cpu, OPTGPU_F64);
    wanted.device_arrays = 0;
    wanted.padding = 0;
    REQUIRE_OK(optgpu_fit_set_int(wanted.fit, OPTGPU_CPU_THREADS, 1));
    REQUIRE_OK(batch_run(b));
    REQUIRE_OK(batch_run(&wanted));
    check_batches_agree(b, &wanted);
    const assessment last = batch_assess(&wanted, b->fits - 1);
    CHECK_CLOSE(wanted.costs[b->fits - 1], last.cost, 1e-9);
    CHECK(last.cosine < 1e-8);
    batch_close(&wanted);
    batch_close(b);
    optgpu_context_destroy(cpu);
}

TEST(sizes_around_every_boundary_agree) {
    const int64_t sizes[][2] = {{1, 7},    {3, 8},    {8, 33},  {17, 17},  {65, 64},
                                {33, 256}, {20, 257}, {2, 513}, {1, 70001}};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            if (test_device_compiles_slowly() && i % 2 == (int)type)
                continue;
            batch b = batch_of_decays(test_context(), type, sizes[i][0], sizes[i][1]);
            check_against_cpu(&b);
        }
    }
}

/* The large batch is staged in local memory. Data too large to square need the careful evaluation. */
static void check_every_team(optgpu_type type, bool every_other_is_huge) {
    for (int team = 1; team <= MOST_THREADS_PER_FIT; team *= 2) {
        /* Without subgroups, all teams above 1 run the same code. */
        if (test_device_compiles_slowly() && team > 1 &&
            team != (type == OPTGPU_F64 ? MOST_THREADS_PER_FIT : 4))
            continue;
        const int64_t fits = team % 4 == 2 || team == 64 ? 37 : 7001;
        batch b = batch_of_decays(test_context(), type, every_other_is_huge ? 37 : fits, 43);
        for (int64_t i = 0; every_other_is_huge && i < b.fits * b.points; i++)
            b.y[i] += i / b.points % 2 ? BY_TYPE(type, 1e120, 1e14) * b.y[i] : 0;
        for (int64_t i = 0; every_other_is_huge && i < b.fits * b.n; i++)
            b.parameters[i] *= i / b.n % 2 && i % b.n != 1 ? BY_TYPE(type, 1e120, 1e14) : 1;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_THREADS_PER_FIT, team));
        check_against_cpu(&b);
    }
}

TEST(every_team_size_agrees_in_fp64) { check_every_team(OPTGPU_F64, false); }
TEST(every_team_size_agrees_in_fp32) { check_every_team(OPTGPU_F32, false); }

TEST(careful_and_quick_fits_share_a_batch_at_every_team_size) {
    FOR_EACH_TYPE (type) {
        check_every_team(type, true);
    }
}

TEST(shared_and_per_fit_inputs_agree_at_any_stride_and_place) {
    uint64_t seed = 8;
    for (int trial = 0; trial < (test_device_compiles_slowly() ? 8 : 16); trial++) {
        batch b = batch_of_decays(test_context(), trial % 2 ? OPTGPU_F32 : OPTGPU_F64,
                                  trial % 4 < 2 ? 11003 : 21, 24);
        b.shares_x = random_bits(&seed) & 1;
        b.shares_sigma = random_bits(&seed) & 1;
        b.weighted = random_bits(&seed) % 4 != 0;
        b.padding = random_bits(&seed) & 1 ? 3 : 0;
        b.device_arrays = trial < 4 ? ALL_ON_DEVICE : (unsigned)random_bits(&seed) & ALL_ON_DEVICE;
        for (int64_t i = 0; i < b.fits * b.points; i++) {
            b.sigma[i] = random_between(&seed, 0.03, 0.1);
            b.x[i] *= b.shares_x ? 1 : 1 + 0.01 * (double)(i / b.points % 7);
        }
        check_against_cpu(&b);
    }
}

TEST(a_batch_of_many_chunks_streams_through_little_memory) {
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    batch b = batch_of_decays(ctx, OPTGPU_F64, 200003, 20);
    b.padding = 1;
    check_against_cpu(&b);
    int64_t peak = 0;
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_PEAK_BYTES, &peak));
    const int64_t bytes_per_fit = 320; /* observations and all results */
    CHECK(peak > 0 && peak < b.fits * bytes_per_fit / 2);
    optgpu_context_destroy(ctx);
}

TEST(a_cpu_context_fits_device_arrays) {
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    optgpu_context *cpu = open_cpu();
    batch b = batch_of_decays(cpu, OPTGPU_F64, 50, 20);
    b.device_arrays = ALL_ON_DEVICE;
    b.padding = 2;
    check_against_cpu(&b);
    CHECK(strcmp(optgpu_context_device(cpu), "cpu") == 0);
    optgpu_context_destroy(cpu);
}

static bool same_bits(const double *a, const double *b, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

TEST(a_bad_fit_marks_only_itself) {
    const int64_t fit_counts[] = {40, 14000};
    for (int trial = 0; trial < 4; trial++) {
        batch clean =
            batch_of_decays(test_context(), trial % 2 ? OPTGPU_F32 : OPTGPU_F64, fit_counts[trial / 2], 20);
        clean.weighted = true;
        clean.shares_x = false;
        batch b = batch_twin(&clean, clean.ctx, clean.type);
        REQUIRE_OK(batch_run(&clean));
        b.y[3 * 20 + 19] = (double)NAN;
        b.x[4 * 20 + 7] = (double)INFINITY;
        b.sigma[5 * 20] = 0;
        b.sigma[6 * 20 + 1] = -1;
        b.parameters[7 * 3 + 1] = (double)NAN;
        b.parameters[8 * 3 + 1] = -1000;
        b.parameters[3 * 3] = 4.5;
        CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED,
                    "the first has index 3: observed is not finite in data row 20");
        CHECK_CONTAINS(optgpu_last_error(), "6 of ");
        CHECK_EQUAL(optgpu_last_error_index(), 3);
        for (int64_t index = 3; index <= 8; index++) {
            CHECK_EQUAL(b.states[index], index < 8 ? OPTGPU_STATE_INVALID_DATA : OPTGPU_STATE_NOT_FINITE);
            CHECK(isnan(b.costs[index]) && isnan(b.errors[index * 3]) && b.iterations[index] == 0);
        }
        CHECK(b.parameters[9] == 4.5 && b.parameters[25] == -1000);
        CHECK(same_bits(b.parameters, clean.parameters, 9) &&
              same_bits(b.parameters + 27, clean.parameters + 27, b.fits * 3 - 27));

        b.shares_x = true;
        b.x[2] = (double)INFINITY;
        CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "x is not finite in data row 3");
        CHECK_EQUAL(b.states[b.fits - 1], OPTGPU_STATE_INVALID_DATA);
        batch_close(&b);
        batch_close(&clean);
    }
}

TEST(repeating_a_run_gives_the_same_bits) {
    const int64_t sizes[][2] = {{3000, 20}, {1, 100000}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        batch first = batch_of_decays(test_context(), OPTGPU_F32, sizes[i][0], sizes[i][1]);
        batch second = batch_twin(&first, first.ctx, first.type);
        REQUIRE_OK(optgpu_fit_set_int(first.fit, OPTGPU_CPU_THREADS, 5));
        REQUIRE_OK(optgpu_fit_set_int(second.fit, OPTGPU_CPU_THREADS, 5));
        REQUIRE_OK(batch_run(&first));
        REQUIRE_OK(batch_run(&second));
        CHECK(same_bits(first.parameters, second.parameters, first.fits * 3) &&
              same_bits(first.costs, second.costs, first.fits));
        batch_close(&first);
        batch_close(&second);
    }
}

/* Threads claim fewer fits at a time as the batch runs out. */
TEST(each_fit_of_a_batch_is_made_once_by_any_number_of_threads) {
    optgpu_context *cpu = open_cpu();
    batch alone = batch_of_decays(cpu, OPTGPU_F64, 6311, 12);
    batch shared[] = {batch_twin(&alone, cpu, alone.type), batch_twin(&alone, cpu, alone.type)};
    REQUIRE_OK(optgpu_fit_set_int(alone.fit, OPTGPU_CPU_THREADS, 1));
    REQUIRE_OK(batch_run(&alone));
    for (int k = 0; k < COUNT_OF(shared); k++) {
        REQUIRE_OK(optgpu_fit_set_int(shared[k].fit, OPTGPU_CPU_THREADS, 2 + k));
        REQUIRE_OK(batch_run(&shared[k]));
        CHECK(same_bits(shared[k].parameters, alone.parameters, alone.fits * alone.n));
        CHECK(memcmp(shared[k].iterations, alone.iterations, (size_t)alone.fits * sizeof(int32_t)) == 0);
        batch_close(&shared[k]);
    }
    batch_close(&alone);
    optgpu_context_destroy(cpu);
}

TEST(threads_share_a_long_ill_conditioned_fit) {
    batch b = batch_open(test_context(), OPTGPU_F64, "a+b*x+c*x^2", "a,b,c", 1, 100003);
    uint64_t seed = 4;
    batch_spread_x(&b, 300, 301);
    batch_simulate(&b, 0, (const double[]){90000, -600, 1}, 1, (const double[]){1, 1, 1}, &seed);
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_CPU_THREADS, 3));
    check_against_cpu(&b);
}

static batch fourier_series(int terms) {
    const char *formula = "p0", *names = "p0";
    double truth[MOST_TEST_PARAMETERS] = {1}, start[MOST_TEST_PARAMETERS] = {0};
    for (int j = 1; j < terms; j++) {
        formula = test_format("%s+p%d*cos(%d*pi*x)", formula, j, j);
        names = test_format("%s,p%d", names, j);
        truth[j] = 1.0 / j;
    }
    batch b = batch_open(test_context(), OPTGPU_F64, formula, names, 9, 150);
    uint64_t seed = 6;
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, truth, 0.1, start, &seed);
    return b;
}

TEST(any_parameter_count_agrees) {
    const int counts[] = {1, 2, 6, 7, 11, 21, MOST_KERNEL_PARAMETERS, MOST_KERNEL_PARAMETERS + 1};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        batch b = fourier_series(counts[i]);
        if (counts[i] == MOST_KERNEL_PARAMETERS)
            REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_PATH, OPTGPU_PATH_SMALL));
        check_against_cpu(&b);
    }
}

TEST(a_formula_may_have_many_variables) {
    enum { VARIABLES = MOST_TEST_VARIABLES, POINTS = 10, FITS = 9 };
    const char *formula = "b";
    for (int k = 0; k < VARIABLES; k++)
        formula = test_format("%s+a*%d*v%d", formula, k + 1, k);
    optgpu_model *model = parse_or_abandon(formula, "a,b");
    optgpu_fit *fit = NULL;
    REQUIRE_OK(optgpu_fit_create(&fit, test_context(), model, OPTGPU_F64));
    double values[VARIABLES][FITS * POINTS], observed[FITS * POINTS] = {0}, parameters[FITS][2] = {{0}};
    uint64_t seed = 9;
    for (int k = 0; k < VARIABLES; k++) {
        for (int i = 0; i < FITS * POINTS; i++) {
            values[k][i] = random_normal(&seed);
            observed[i] += 3 * (k + 1) * values[k][k % 2 ? i : i % POINTS];
        }
        REQUIRE_OK(optgpu_fit_set_variable(fit, test_format("v%d", k), values[k], k % 2 ? POINTS : 0));
    }
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, observed, POINTS));
    REQUIRE_OK(optgpu_fit_run(fit, FITS, POINTS, parameters));
    for (int index = 0; index < FITS; index++)
        CHECK_CLOSE(parameters[index][0], 3.0, 1e-12);
    double modelled[FITS * POINTS];
    REQUIRE_OK(optgpu_fit_evaluate(fit, FITS, POINTS, parameters, modelled));
    for (int i = 0; i < FITS * POINTS; i++)
        CHECK_NEAR(modelled[i], observed[i], 1e-9);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
}
