/* Fits at the edge of what the precision resolves: each is right, or does not claim to be. */
#include "random.h"
#include "support/batch.h"

static batch single(optgpu_type type, const char *formula, const char *names, int64_t points, double first_x,
                    double last_x, const double *truth, double noise, const double *start) {
    batch b = batch_open(test_context(), type, formula, names, 1, points);
    uint64_t seed = 31;
    batch_spread_x(&b, first_x, last_x);
    batch_simulate(&b, 0, truth, noise, start, &seed);
    return b;
}

TEST(a_fit_that_runs_off_to_a_degenerate_model_is_not_converged) {
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, "a*exp(-(x-m)^2/(2*s^2))+b", "a,m,s,b", 60, 60);
        uint64_t seed = 32;
        batch_spread_x(&b, 0, 10);
        for (int64_t index = 0; index < b.fits; index++)
            batch_simulate(&b, index, VALUES(10, 7, 0.5, 2), 0.1, VALUES(1, 12 + 0.15 * (double)index, 1, 0),
                           &seed);
        CHECK(batch_run(&b) == OPTGPU_NOT_CONVERGED);
        for (int64_t index = 0; index < b.fits; index++)
            CHECK_THAT(b.states[index] != OPTGPU_STATE_CONVERGED || b.ranks[index] == 4, "fit %d", (int)index);
        batch_close(&b);

        b = single(type, "a*exp(-k*x)+c", "a,k,c", 60, 0, 10, VALUES(10, 0.5, 2), 0.1, VALUES(1, -1, 1));
        CHECK(batch_run(&b) == OPTGPU_NOT_CONVERGED || b.costs[0] < 1);
        batch_close(&b);
    }
}

TEST(a_short_pivot_that_explains_the_data_is_kept) {
    batch b = single(OPTGPU_F32, "a+b*x", "a,b", 1000, 1e5, 1e5 + 1, VALUES(20 - 5e5, 5), 0.1, VALUES(0, 0));
    CHECK(batch_run(&b) == OPTGPU_NOT_CONVERGED || fabs(b.parameters[1] - 5) < 0.1);
    batch_close(&b);
}

TEST(redundancy_is_found_behind_cancelling_columns) {
    const char *const formulas[] = {"a+b*(x+273.15)+c*x", "a*(x+100)+b*(x+101)+c", "a+b*(x+30)+c*x", "a*b*x+c"};
    const int64_t lengths[] = {60, 100000};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(formulas) * COUNT_OF(lengths); i++) {
            if (test_device_compiles_slowly() && i > 1 && i % 2 == 1)
                continue;
            batch b = single(type, formulas[i / 2], "a,b,c", lengths[i % 2], 0, 10, VALUES(1, 0.1, 2), 0.1,
                             VALUES(2, 0.2, 1));
            const optgpu_status status = batch_run(&b);
            CHECK_THAT(status == OPTGPU_OK && b.ranks[0] == 2 && fabs(b.parameters[0]) < 1e4,
                       "%s, type %d, %d points: state %d, rank %d", formulas[i / 2], (int)type, (int)b.points,
                       b.states[0], b.ranks[0]);
            batch_close(&b);
        }
    }
}

/* The rounding errors of a factorization are smooth too, and can seem to explain such a residual. */
TEST(redundancy_is_found_when_the_model_misfits_smoothly) {
    int fits = 0, stalled = 0;
    FOR_EACH_TYPE (type) {
        for (int64_t points = 100; points < 20000; points = points * 3 / 2) {
            if (test_device_compiles_slowly() && (points < 1000 || points > 4000))
                continue;
            batch b = batch_open(test_context(), type, "a*b*x+c", "a,b,c", 3, points);
            batch_spread_x(&b, 0, 10);
            for (int64_t i = 0; i < b.fits * points; i++) {
                const double x = b.x[i], misfits[] = {0.05 * x * x, sin(2 * x), x > 6};
                b.y[i] = 3 + 0.2 * x + misfits[i / points];
            }
            for (int i = 0; i < b.fits * b.n; i++)
                b.parameters[i] = VALUES(2, 0.2, 1)[i % b.n];
            batch_run(&b);
            for (int i = 0; i < b.fits; i++, fits++) {
                stalled += b.states[i] == OPTGPU_STATE_STALLED;
                CHECK_THAT(b.states[i] == OPTGPU_STATE_STALLED ||
                               (b.states[i] == OPTGPU_STATE_CONVERGED && b.ranks[i] == 2),
                           "misfit %d, type %d, %d points: state %d, rank %d", i, (int)type, (int)points,
                           b.states[i], b.ranks[i]);
            }
            batch_close(&b);
        }
    }
    CHECK_THAT(stalled <= fits / 10, "%d of %d fits stalled", stalled, fits);
}

TEST(a_small_peak_beside_a_huge_one_is_fitted) {
    const double heights[] = {1e5, 1e7, 1e8};
    for (int i = 0; i < COUNT_OF(heights); i++) {
        batch b = single(OPTGPU_F32, "A*exp(-20*x^2)+a*exp(-(x-m)^2/(2*s^2))", "A,a,m,s", 200, 0, 20,
                         VALUES(heights[i], 1, 12, 1), 0, VALUES(heights[i], 0.5, 11.5, 1.5));
        REQUIRE_OK(batch_run(&b));
        CHECK_CLOSE(b.parameters[3], 1.0, 1e-3);
        batch_close(&b);
    }
}

TEST(a_point_pinned_by_a_tiny_sigma_does_not_excuse_the_others) {
    FOR_EACH_TYPE (type) {
        double wanted_rate = 0;
        for (int digits = 4; digits <= BY_TYPE(type, 20, 10); digits += 2) {
            batch b =
                single(type, "a*exp(-k*x)+c", "a,k,c", 60, 0, 10, VALUES(10, 0.5, 2), 0.1, VALUES(9, 0.4, 3));
            b.weighted = true;
            for (int64_t i = 0; i < b.points; i++)
                b.sigma[i] = i == 0 ? pow(10, -digits) : 0.1;
            const optgpu_status status = batch_run(&b);
            wanted_rate = digits == 4 ? b.parameters[1] : wanted_rate;
            CHECK_THAT(status == OPTGPU_OK ? fabs(b.parameters[1] - wanted_rate) < 1e-3 : digits > 4,
                       "type %d, sigma 1e-%d: state %d, rank %d, k = %g", (int)type, digits, b.states[0],
                       b.ranks[0], b.parameters[1]);
            batch_close(&b);
        }
    }
}

TEST(a_position_that_fp32_holds_only_coarsely_converges) {
    batch b = batch_open(test_context(), OPTGPU_F32, "a*exp(-(x-m)^2/(2*s^2))+b", "a,m,s,b", 200, 65);
    uint64_t seed = 33;
    batch_spread_x(&b, 1e5 - 4, 1e5 + 4);
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, VALUES(10, 1e5 + random_between(&seed, -0.5, 0.5), 1, 0), 0.01,
                       VALUES(9, 1e5, 1.2, 1), &seed);
    REQUIRE_OK(batch_run(&b));
    for (int64_t index = 0; index < b.fits; index++)
        CHECK_NEAR(b.parameters[4 * index + 2], 1, 0.003);
    batch_close(&b);
}

TEST(a_start_on_a_maximum_leaves_it_and_one_on_the_answer_stays) {
    FOR_EACH_TYPE (type) {
        batch b = single(type, "cos(x+f)", "f", 41, -3, 3, VALUES(M_PI), 0, VALUES(0));
        REQUIRE_OK(batch_run(&b));
        CHECK_NEAR(cos(b.parameters[0]), -1, 1e-6);
        batch_close(&b);

        b = batch_of_decays(test_context(), type, 30, 20);
        REQUIRE_OK(batch_run(&b));
        batch again = batch_twin(&b, b.ctx, type);
        REQUIRE_OK(batch_run(&again));
        check_batches_agree(&again, &b);
        batch_close(&again);
        batch_close(&b);
    }
}

TEST(a_start_far_above_tiny_data_is_finite) {
    batch b = single(OPTGPU_F32, "a*x+b", "a,b", 60, 0, 10, VALUES(2e-20, 1e-20), 0, VALUES(1, 1));
    REQUIRE_OK(batch_run(&b));
    CHECK_CLOSE(b.parameters[0], 2e-20, 1e-5);
    batch_close(&b);
}

TEST(a_long_fit_keeps_its_accuracy_in_fp32) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 3000000);
    optgpu_context *cpu = open_cpu();
    batch wanted = batch_twin(&b, cpu, OPTGPU_F64);
    REQUIRE_OK(batch_run(&b));
    REQUIRE_OK(batch_run(&wanted));
    for (int j = 0; j < b.n; j++) {
        CHECK_NEAR(b.parameters[j], wanted.parameters[j], 0.1 * wanted.errors[j]);
        CHECK_CLOSE(b.errors[j], wanted.errors[j], 1e-3);
    }
    batch_close(&wanted);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}
