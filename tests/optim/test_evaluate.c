/* Evaluating without fitting, and tables. */
#include "random.h"
#include "support/batch.h"

static optgpu_fit *plan_for(optgpu_context *ctx, const char *formula, const char *parameters) {
    optgpu_model *model = parse_or_abandon(formula, parameters);
    optgpu_fit *fit = NULL;
    REQUIRE_OK(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    optgpu_model_destroy(model);
    return fit;
}

TEST(evaluation_gives_the_models_values_at_any_size) {
    const int64_t sizes[][2] = {{1, 1}, {3, 1}, {1, 100003}, {5000, 77}};
    optgpu_fit *fit = plan_for(test_context(), "a+b*x", "a,b");
    uint64_t seed = 91;
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const int64_t fits = sizes[i][0], points = sizes[i][1];
        double *x = TEST_ARRAY(double, fits *(points + 1)), *parameters = TEST_ARRAY(double, 2 * fits);
        double *values = TEST_ARRAY(double, fits *points + 1);
        for (int64_t at = 0; at < fits * (points + 1); at++)
            x[at] = (double)(random_bits(&seed) % 1000);
        for (int64_t at = 0; at < 2 * fits; at++)
            parameters[at] = (double)at + 1;
        REQUIRE_OK(optgpu_fit_set_variable(fit, "x", x, points + 1));
        /* What only a fit uses has no say. */
        REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, x, 0));
        REQUIRE_OK(optgpu_fit_evaluate(fit, fits, points, parameters, values));
        for (int64_t at = 0; at < fits * points; at++)
            REQUIRE(values[at] ==
                    parameters[at / points * 2] + parameters[at / points * 2 + 1] * x[at + at / points]);
        CHECK_EQUAL(values[fits * points], 0);
    }
    CHECK_FAILS(optgpu_fit_evaluate(fit, 1, 1, NULL, &seed), OPTGPU_INVALID_ARGUMENT, "parameters is NULL");
    optgpu_fit_destroy(fit);
}

TEST(a_table_is_indexed_from_zero_and_clamped) {
    const double t[] = {10, 20, 30}, u[] = {1, 2};
    const double x[] = {0, 0.999, 1, 2, 2.5, 3, -0.5, 1e300, -(double)INFINITY, (double)INFINITY, (double)NAN};
    const double wanted[] = {10, 10, 20, 30, 30, 30, 10, 30, 10, 30};
    double values[COUNT_OF(x)];
    optgpu_fit *fit = plan_for(test_context(), "t[x]*u[0]+u[t[1]]-2", "");
    REQUIRE_OK(optgpu_fit_set_variable(fit, "x", x, 0));
    REQUIRE_OK(optgpu_fit_set_table(fit, "t", t, COUNT_OF(t)));
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    CHECK_FAILS(optgpu_fit_evaluate(fit, 1, COUNT_OF(x), NULL, values), invalid, "table 'u' has no values");
    CHECK_FAILS(optgpu_fit_set_table(fit, "x", u, 2), invalid, "no table 'x'");
    CHECK_FAILS(optgpu_fit_set_table(fit, "u", u, 0), invalid, "length is 0");
    CHECK_FAILS(optgpu_fit_run(fit, 1, COUNT_OF(x), values), invalid, "no parameters");
    REQUIRE_OK(optgpu_fit_set_table(fit, "u", u, COUNT_OF(u)));
    REQUIRE_OK(optgpu_fit_evaluate(fit, 1, COUNT_OF(x), NULL, values));
    for (int i = 0; i < COUNT_OF(wanted); i++)
        CHECK_EQUAL(values[i], wanted[i]);
    CHECK(isnan(values[COUNT_OF(wanted)]));
    optgpu_fit_destroy(fit);
}

TEST(a_measured_line_shape_can_be_shifted_and_scaled) {
    enum { KNOTS = 2001, FITS = 40, POINTS = 50 };
    double *shape = TEST_ARRAY(double, KNOTS);
    for (int i = 0; i < KNOTS; i++)
        shape[i] = exp(-pow(0.01 * (i - 1000), 2));
    batch tabled =
        batch_open(test_context(), OPTGPU_F64, "u = 100*(x-m)+1000; k = floor(u); a*(t[k]+(u-k)*(t[k+1]-t[k]))",
                   "a,m", FITS, POINTS);
    optgpu_context *cpu = open_cpu();
    batch exact = batch_open(cpu, OPTGPU_F64, "a*exp(-(x-m)^2)", "a,m", FITS, POINTS);
    uint64_t seed = 92;
    batch_spread_x(&exact, -4, 4);
    for (int64_t index = 0; index < FITS; index++) {
        batch_simulate(&exact, index, VALUES(3, random_between(&seed, -0.5, 0.5)), 0.01, VALUES(1, 0), &seed);
        tabled.parameters[2 * index] = 1;
    }
    tabled.x = exact.x;
    tabled.y = exact.y;
    REQUIRE_OK(optgpu_fit_set_table(tabled.fit, "t", shape, KNOTS));
    /* Each knot is a slight kink, which a tighter tolerance would notice. */
    REQUIRE_OK(optgpu_fit_set_real(tabled.fit, OPTGPU_COST_TOLERANCE, 1e-4));
    REQUIRE_OK(batch_run(&tabled));
    REQUIRE_OK(batch_run(&exact));
    for (int at = 0; at < 2 * FITS; at++) {
        CHECK_NEAR(tabled.parameters[at], exact.parameters[at], 0.15 * exact.errors[at]);
        CHECK_CLOSE(tabled.errors[at], exact.errors[at], 0.01);
    }
    for (int i = 900; i < 1100; i++)
        shape[i] = (double)NAN;
    CHECK_FAILS(batch_run(&tabled), OPTGPU_NOT_CONVERGED, "the table 't' is not finite at index 900");
    batch_close(&tabled);
    batch_close(&exact);
    optgpu_context_destroy(cpu);
}
