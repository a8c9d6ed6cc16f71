/* Ways in which fitting software fails. Exact data make the truth the answer. */
#include "random.h"
#include "support/batch.h"

typedef struct {
    const char *formula;
    const char *parameters;
    double first_x, last_x;
    double truth[4];
    double start[4];
} problem;

static batch simulate(const problem *p, optgpu_type type, double noise) {
    batch b = batch_open(test_context(), type, p->formula, p->parameters, 1, 41);
    uint64_t seed = 3;
    batch_spread_x(&b, p->first_x, p->last_x);
    batch_simulate(&b, 0, p->truth, noise, p->start, &seed);
    return b;
}

static void check_recovered(const problem *p) {
    FOR_EACH_TYPE (type) {
        batch b = simulate(p, type, 0);
        CHECK_THAT(batch_run(&b) == OPTGPU_OK, "%s in type %d: %s", p->formula, (int)type, optgpu_last_error());
        for (int j = 0; j < b.n; j++)
            CHECK_NEAR(b.parameters[j], p->truth[j],
                       BY_TYPE(type, 1e-11, 2e-4) * fabs(p->truth[j] != 0 ? p->truth[j] : p->truth[0]));
        batch_close(&b);
    }
}

TEST(scales_do_not_matter) {
    const problem problems[] = {{"a*exp(-b*x)+c", "a,b,c", 0, 3e-9, {3e-12, 2e9, 4e-13}, {1e-12, 1e9, 0}},
                                {"a*exp(-b*x)+c", "a,b,c", 0, 3e20, {3e-25, 2e-20, 4e-26}, {1e-25, 1e-20, 0}},
                                {"a*exp(-b*x)+c", "a,b,c", 0, 3e-20, {3e25, 2e20, 4e24}, {1e25, 1e20, 0}},
                                {"a*exp(-b*x)+c", "a,b,c", 0, 3e-22, {3, 2e22, 4}, {1, 1e22, 0}}};
    for (int i = 0; i < COUNT_OF(problems); i++)
        check_recovered(&problems[i]);
    const problem beyond_squares = {"a*exp(-b*x)+c", "a,b,c", 0, 3, {3e-250, 2, 4e-251}, {1e-250, 1, 0}};
    batch b = simulate(&beyond_squares, OPTGPU_F64, 1e-256);
    REQUIRE_OK(batch_run(&b));
    CHECK_CLOSE(b.parameters[1], 2.0, 1e-5);
    CHECK(b.errors[0] > 1e-257 && b.errors[0] < 1e-255);
    batch_close(&b);
}

TEST(a_start_at_or_near_zero_moves) {
    check_recovered(&(problem){"a*exp(b*x)", "a,b", 0, 4, {4, -0.8}, {0, 0}});
    check_recovered(&(problem){"a*exp(b*x)", "a,b", 0, 4, {4, -0.8}, {1e-6, 1e-6}});
    check_recovered(&(problem){"a*exp(-x)+c", "a,c", 0, 4, {4, -0.8}, {1e-20, 1e-20}});
}

TEST(an_answer_of_zero_converges) {
    check_recovered(&(problem){"a*2^(-x/h)+c", "a,h,c", 0, 20, {96, 3, 0}, {60, 5, 1}});
}

TEST(a_trial_that_is_not_finite_is_rejected) {
    check_recovered(&(problem){"exp(a+b*x)", "a,b", 0, 60, {1, 0.13}, {0, 0}});
    check_recovered(&(problem){"a*log(x-b)+c", "a,b,c", 2, 12, {1.9, 1.85, 0.7}, {1, 0, 0}});
}

TEST(zero_times_infinity_does_not_end_a_fit) {
    check_recovered(&(problem){"a*x^b+c", "a,b,c", 0, 8, {2.3, 0.6, 1}, {1, 1, 0}});
    check_recovered(&(problem){"a/(1+exp(-k*(x-m)))", "a,k,m", -4000, 4000, {7, 0.004, 50}, {6, 0.2, 10}});
    check_recovered(&(problem){"a*exp(-exp(b*(m-x)))", "a,b,m", -1000, 1000, {7, 0.03, 20}, {6, 0.1, 10}});
}

TEST(branches_and_kinks_are_fitted) {
    check_recovered(&(problem){"where(x<m, a, a*exp(-k*(x-m)))", "a,k,m", 0, 10, {3, 0.5, 2.1}, {2, 1, 3.1}});
    check_recovered(&(problem){"a*abs(x-m)+max(0, b*x)", "a,m,b", -3, 3, {2, 0.7, 1}, {1, 0.1, 0}});
}

TEST(nearly_parallel_columns_keep_their_digits) {
    const double spans[] = {600, 10, 0.5};
    for (int i = 0; i < COUNT_OF(spans); i++) {
        const problem line = {"a+b*x", "a,b", 1.76e9, 1.76e9 + spans[i], {-7.04e6, 0.004}, {1, 1}};
        batch b = simulate(&line, OPTGPU_F64, 1e-4 * spans[i]);
        REQUIRE_OK(batch_run(&b));
        /* The centred closed form does not suffer from the offset. */
        double mean = 0, xx = 0, xy = 0;
        for (int64_t k = 0; k < b.points; k++)
            mean += (b.x[k] - b.x[0]) / (double)b.points;
        for (int64_t k = 0; k < b.points; k++) {
            xx += pow(b.x[k] - b.x[0] - mean, 2);
            xy += (b.x[k] - b.x[0] - mean) * b.y[k];
        }
        CHECK_EQUAL(b.ranks[0], 2);
        CHECK_NEAR(b.parameters[1], xy / xx, 1e-3 * b.errors[1]);
        CHECK_CLOSE(b.errors[1], sqrt(b.costs[0] / (double)(b.points - 2) / xx), 1e-4);
        batch_close(&b);
    }
}

TEST(a_parameter_with_a_large_offset_is_refined_to_its_last_digits) {
    const problem peak = {"a*exp(-(x-m)^2)", "a,m", 1.76e9 - 3, 1.76e9 + 3, {2, 1.76e9 + 0.1}, {2, 1.76e9}};
    batch b = simulate(&peak, OPTGPU_F64, 0);
    REQUIRE_OK(batch_run(&b));
    CHECK_NEAR(b.parameters[1], peak.truth[1], 5e-7);
    batch_close(&b);
}

TEST(redundant_parameters_reach_the_minimum_and_say_so) {
    FOR_EACH_TYPE (type) {
        batch redundant =
            simulate(&(problem){"a*b*exp(-k*x)", "a,b,k", 0, 5, {2, 3, 0.7}, {1, 2, 0.3}}, type, 0.05);
        batch plain = simulate(&(problem){"a*exp(-k*x)", "a,k", 0, 5, {6, 0.7}, {2, 0.3}}, type, 0.05);
        REQUIRE_OK(batch_run(&redundant));
        REQUIRE_OK(batch_run(&plain));
        CHECK_CLOSE(redundant.costs[0], plain.costs[0], BY_TYPE(type, 1e-11, 1e-4));
        CHECK_EQUAL(redundant.ranks[0], 2);
        CHECK(isnan(redundant.errors[0]) && isnan(redundant.errors[1]));
        batch_close(&redundant);
        batch_close(&plain);
    }
}

TEST(a_minimum_with_a_singular_jacobian_converges) {
    /* A square cannot follow a falling line, so the best a is 0, where its column vanishes. */
    batch b = simulate(&(problem){"a^2*x+c", "a,c", 0, 1, {0, 0}, {1, 0}}, OPTGPU_F64, 0);
    for (int64_t i = 0; i < b.points; i++)
        b.y[i] = 2 - b.x[i];
    REQUIRE_OK(batch_run(&b));
    CHECK_NEAR(b.parameters[0], 0, 1e-5);
    CHECK_NEAR(b.parameters[1], 1.5, 1e-6);
    batch_close(&b);

    /* Freudenstein and Roth's local minimum: two equations, and a residual that is not zero. */
    b = batch_open(test_context(), OPTGPU_F64, "where(x<1, -13+a+((5-b)*b-2)*b, -29+a+((b+1)*b-14)*b)", "a,b",
                   1, 2);
    memcpy(b.parameters, (const double[]){0.5, -2}, 2 * sizeof(double));
    REQUIRE_OK(batch_run(&b));
    CHECK_CLOSE(b.costs[0], 48.98425367924, 1e-10);
    batch_close(&b);
}

TEST(a_large_residual_that_defeats_gauss_newton_converges) {
    batch b =
        batch_open(test_context(), OPTGPU_F64, "(a+x*b-exp(x))^2+(c+d*sin(x)-cos(x))^2", "a,b,c,d", 1, 20);
    batch_spread_x(&b, 0.2, 4);
    memcpy(b.parameters, (const double[]){25, 5, -5, -1}, 4 * sizeof(double));
    REQUIRE_OK(batch_run(&b));
    CHECK_CLOSE(b.costs[0], 85822.2016263563, 1e-11); /* Brown and Dennis's function */
    batch_close(&b);
}

TEST(residuals_without_observations_converge_at_any_scale) {
    FOR_EACH_TYPE (type) {
        const double sizes[] = {1, 1e-10};
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            batch b = batch_open(test_context(), type, "(a-2*x)*(a+x)", "a", 1, 3);
            batch_spread_x(&b, sizes[i], sizes[i]);
            b.parameters[0] = 5 * sizes[i];
            REQUIRE_OK(batch_run(&b));
            CHECK_CLOSE(b.parameters[0], 2 * sizes[i], BY_TYPE(type, 1e-14, 1e-6));
            batch_close(&b);
        }
    }
}

TEST(a_start_where_a_column_is_tiny_recovers) {
    check_recovered(&(problem){"a*(1-exp(-b*x))", "a,b", 1, 10, {200, 0.5}, {100, 70}});
}

TEST(a_plateau_or_a_saddle_is_not_called_converged) {
    const problem problems[] = {{"a*exp(-(x-m)^2)+c", "a,m,c", -3, 3, {2, 0, 1}, {2, 500, 0}},
                                {"a*(1-exp(-b*x))", "a,b", 1, 10, {200, 0.5}, {100, 800}},
                                {"a*b*x", "a,b", 0, 1, {2, 3}, {0, 0}},
                                {"where(x<m, a, 0)", "a,m", 0, 1, {2, 0.3}, {1, 0.8}}};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(problems); i++) {
            batch b = simulate(&problems[i], type, 0);
            CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "stalled");
            CHECK_THAT(b.states[0] == OPTGPU_STATE_STALLED, "%s in type %d", problems[i].formula, (int)type);
            batch_close(&b);
        }
    }
}

TEST(a_start_where_the_model_is_undefined_is_kept) {
    const problem problems[] = {{"log(a*x+b)", "a,b", 0, 1, {1, 1}, {1, -1}},
                                {"a*x+sqrt(b)", "a,b", 0, 1, {1, 1}, {1, 0}}};
    for (int i = 0; i < COUNT_OF(problems); i++) {
        batch b = simulate(&problems[i], OPTGPU_F64, 0);
        CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "not finite at the start");
        CHECK_EQUAL(b.states[0], OPTGPU_STATE_NOT_FINITE);
        CHECK(b.parameters[1] == problems[i].start[1] && isnan(b.costs[0]) && isnan(b.errors[0]));
        batch_close(&b);
    }
}

/* Poor starts at scales from 1e-20 to 1e20. Many fits fail; none may claim otherwise. */
static void check_random_fits(const problem *p, optgpu_type type, optgpu_method method) {
    batch b = batch_open(test_context(), type, p->formula, p->parameters, 300, 30);
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_METHOD, method));
    batch_spread_x(&b, p->first_x, p->last_x);
    uint64_t seed = 17;
    for (int64_t index = 0; index < b.fits; index++) {
        double truth[4], start[4];
        const double size = pow(10, random_between(&seed, -20, 20));
        for (int j = 0; j < b.n; j++) {
            truth[j] = p->truth[j] * random_between(&seed, 0.7, 1.3) * (p->start[j] != 0 ? size : 1);
            start[j] = truth[j] * exp(random_normal(&seed));
        }
        batch_simulate(&b, index, truth, size * pow(10, random_between(&seed, -4, 0)), start, &seed);
    }
    REQUIRE(batch_run(&b) <= OPTGPU_NOT_CONVERGED);
    int converged = 0;
    for (int64_t index = 0; index < b.fits; index++) {
        if (b.states[index] != OPTGPU_STATE_CONVERGED)
            continue;
        converged++;
        const assessment found = batch_assess(&b, index);
        /* fp32 cannot place a phase that has run off by many turns any better than its last digits. */
        const double rounding =
            1e-10 * found.data_squared + fmin(3e-13 * found.parameters_squared, 1e-7 * found.data_squared);
        CHECK_THAT(pow(found.cosine, 2) <= BY_TYPE(type, 1e-10, 1e-4 + rounding / found.cost),
                   "%s, type %d, method %d, fit %lld converged at a cosine of %g", p->formula, (int)type,
                   (int)method, (long long)index, found.cosine);
    }
    CHECK_THAT(converged >= (method == OPTGPU_GAUSS_NEWTON ? 30 : 150), "%s: only %d converged", p->formula,
               converged);
    batch_close(&b);
}

TEST(random_fits_never_claim_a_false_minimum) {
    /* Here `start` marks the parameters that scale with the data. */
    const problem problems[] = {{"a*exp(-b*x)+c", "a,b,c", 0, 5, {5, 1, 1}, {1, 0, 1}},
                                {"a*exp(-b*x)+c*exp(-d*x)", "a,b,c,d", 0, 5, {5, 3, 2, 0.4}, {1, 0, 1, 0}},
                                {"a*exp(-((x-m)/s)^2/2)+c", "a,m,s,c", -4, 6, {5, 1, 1, 1}, {1, 0, 0, 1}},
                                {"a*x^n/(k^n+x^n)", "a,n,k", 0, 10, {5, 2, 3}, {1, 0, 0}},
                                {"a*sin(w*x+p)", "a,w,p", 0, 5, {5, 1, 1}, {1, 0, 0}}};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(problems); i++) {
            check_random_fits(&problems[i], type, OPTGPU_LEVENBERG_MARQUARDT);
            check_random_fits(&problems[i], type, OPTGPU_GAUSS_NEWTON);
        }
    }
}
