/* Callbacks without a Jacobian. The formula's exact derivatives judge their answers. */
#include "random.h"
#include "support/formula_callback.h"

typedef struct {
    const char *formula;
    double last_x, truth[3], start[3];
} curve;

static batch simulate(optgpu_context *cpu, optgpu_type type, const curve *shape, double noise) {
    batch b = batch_open(cpu, type, shape->formula, "a,b,c", 1, 60);
    uint64_t seed = 5;
    batch_spread_x(&b, 0, shape->last_x);
    batch_simulate(&b, 0, shape->truth, noise, shape->start, &seed);
    return b;
}

/* Within a share of the standard errors, of which the errors themselves are right to the same share. */
static void check_answer(formula_callback *callback, const batch *exact, double share, const char *name) {
    const batch *got = &callback->b;
    bool right = CHECK_EQUAL(callback_run(callback), OPTGPU_OK);
    for (int j = 0; right && j < got->n; j++)
        right = CHECK_NEAR(got->parameters[j], exact->parameters[j], share * exact->errors[j]) &&
                CHECK_CLOSE(got->errors[j], exact->errors[j], share);
    CHECK_THAT(right, "%s, type %d, residuals %d", name, (int)got->type, callback->gives_residuals);
}

static void check_curves(optgpu_type type, const curve *curves, int count, double share) {
    optgpu_context *cpu = open_cpu();
    for (const curve *shape = curves; shape < curves + count; shape++) {
        batch b = simulate(cpu, type, shape, 0.02), exact = batch_twin(&b, cpu, type);
        REQUIRE_OK(batch_run(&exact));
        for (int form = 0; form < 4; form++) {
            formula_callback *callback = callback_open(&b, cpu, 0);
            callback->gives_residuals = form % 2 == 1;
            REQUIRE_OK(optgpu_fit_set_int(callback->b.fit, OPTGPU_DIFFERENCES, form / 2));
            check_answer(callback, &exact, share, shape->formula);
            callback_close(callback);
        }
        batch_close(&exact);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}

TEST(differences_are_right_for_parameters_at_zero_or_tiny) {
    const curve curves[] = {{"a*exp(-b*x)+c", 1, {5, 2, 0}, {0, 0, 0}},
                            {"a*exp(-b*x)+c+0", 1, {5, 2, 0}, {4, 1, 1e-12}},
                            {"a*exp(-b*x)+c*x", 1, {5, 4, 1}, {4, 1e-12, 1e-12}},
                            {"a*exp(-x*b)+c", 1e12, {5, 3e-12, 1}, {4, 1e-12, 0}},
                            {"1e12*a*exp(-b*x)+1e12*c", 1, {5e-12, 3, 1e-12}, {1e-12, 1, 0}},
                            {"a+4*exp(-b*x)+c*x", 1e12, {1, 3e-12, 1e-12}, {1, 0, 0}},
                            {"a+tanh(b*x)+c*x*x", 1e12, {1, 3e-12, 1e-24}, {1, 0, 0}},
                            {"a+1e-12*b*x+exp(c*x)", 1, {1, 3e12, 2}, {0, 0, 1}}};
    check_curves(OPTGPU_F64, curves, COUNT_OF(curves), 1e-6);
    check_curves(OPTGPU_F32, curves, 5, 2e-2);
}

TEST(differences_are_right_where_a_parameters_size_misleads) {
    const curve curves[] = {{"a*exp(-((x+1.7e9-b)/c)^2)", 60, {3, 1.7e9 + 30, 8}, {2, 1.7e9 + 27, 10}},
                            {"a*sin(x+b)+c", 10, {2, 1e6, 1}, {1, 1e6 + 0.3, 0}},
                            {"1e6+a*exp(-b*x)+c", 1, {5, 3, 1}, {4, 2, 0.5}},
                            {"(1e7+a*exp(-b*x)+c)-1e7", 1, {5, 3, 1}, {4, 2, 0.5}}};
    check_curves(OPTGPU_F64, curves, COUNT_OF(curves), 1e-3);
}

TEST(differences_find_redundant_parameters) {
    const curve curves[] = {{"a*b*exp(-c*x)", 1, {2, 3, 2}, {1, 2, 1}},
                            {"a*exp(b-c*x)", 1, {2, 1, 2}, {1, 0.5, 1}},
                            {"exp(-(a+b)*x)*c", 1, {1, 2, 5}, {0.1, 2, 4}}};
    optgpu_context *cpu = open_cpu();
    for (int k = 0; k < 4 * COUNT_OF(curves); k++) {
        batch b = simulate(cpu, k % 2 == 0 ? OPTGPU_F64 : OPTGPU_F32, &curves[k / 4], 0.02);
        formula_callback *callback = callback_open(&b, cpu, 0);
        callback->gives_residuals = k % 4 >= 2;
        REQUIRE_OK(batch_run(&b));
        CHECK_THAT(callback_run(callback) == OPTGPU_OK && callback->b.ranks[0] == 2, "case %d", k);
        CHECK(isnan(callback->b.errors[0]) && isnan(callback->b.errors[1]));
        CHECK_CLOSE(callback->b.errors[2], b.errors[2], BY_TYPE(b.type, 1e-7, 1e-2));
        CHECK_CLOSE(callback->b.costs[0], b.costs[0], BY_TYPE(b.type, 1e-10, 1e-3));
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}

TEST(the_error_of_differences_does_not_hold_a_redundant_parameter_on_its_bound) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_open(cpu, OPTGPU_F64, "a*x+b*x+c", "a,b,c", 400, 50);
    batch_spread_x(&b, 0, 10);
    batch_add_box(&b);
    uint64_t seed = 5;
    for (int64_t index = 0; index < b.fits; index++) {
        batch_simulate(&b, index, VALUES(1, 1, 0), 0.1, VALUES(0, 0, 0), &seed);
        b.lower[3 * index] = b.lower[3 * index + 1] = 0;
        b.upper[3 * index] = 1;
    }
    formula_callback *callback = callback_open(&b, cpu, 0);
    REQUIRE(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
    int converged = 0;
    for (int64_t index = 0; index < b.fits; index++)
        if (callback->b.states[index] == OPTGPU_STATE_CONVERGED)
            converged += CHECK_EQUAL(callback->b.ranks[index], 2);
    CHECK(converged > b.fits / 2);
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

TEST(coarse_differences_still_hold_a_parameter_that_is_pushed_outward) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_open(cpu, OPTGPU_F32, "a+b*x", "a,b", 20, 31);
    batch_spread_x(&b, 1990, 2020);
    batch_add_box(&b);
    uint64_t seed = 6;
    for (int64_t index = 0; index < b.fits; index++) {
        batch_simulate(&b, index, VALUES(-2380, 1.2), 1, VALUES(-1700, 0.9), &seed);
        b.upper[2 * index + 1] = 1;
    }
    formula_callback *callback = callback_open(&b, cpu, 0);
    REQUIRE_OK(callback_run(callback));
    for (int64_t index = 0; index < b.fits; index++)
        CHECK_EQUAL(callback->b.parameter_states[2 * index + 1], OPTGPU_PARAMETER_AT_BOUND);
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

static int refuse_moved_b(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                          double *values, double *jacobian) {
    (void)self, (void)fit, (void)first, (void)rows, (void)values, (void)jacobian;
    return p[1] == 2 ? 0 : -1;
}

static int64_t calls_for(const batch *b, optgpu_differences differences, int max_iterations) {
    formula_callback *callback = callback_open(b, b->ctx, 0);
    callback->interfere = b->fixed ? refuse_moved_b : NULL;
    REQUIRE_OK(optgpu_fit_set_int(callback->b.fit, OPTGPU_DIFFERENCES, differences));
    REQUIRE_OK(optgpu_fit_set_int(callback->b.fit, OPTGPU_MAX_ITERATIONS, max_iterations));
    CHECK(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
    callback_close(callback);
    return callback->calls;
}

TEST(forward_differences_save_calls_and_fixed_parameters_take_none) {
    optgpu_context *cpu = open_cpu();
    batch b = simulate(cpu, OPTGPU_F64, &(curve){"a*exp(-b*x)+c", 1, {5, 3, 1}, {4, 2, 0.5}}, 0.02);
    CHECK_EQUAL(calls_for(&b, OPTGPU_CENTRAL_DIFFERENCES, 2), 3 * (1 + 2 * 3));
    CHECK(calls_for(&b, OPTGPU_FORWARD_DIFFERENCES, 100) < calls_for(&b, OPTGPU_CENTRAL_DIFFERENCES, 100));
    batch_add_box(&b);
    b.fixed[1] = 1;
    CHECK_EQUAL(calls_for(&b, OPTGPU_CENTRAL_DIFFERENCES, 0), 1 + 2 * 2);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

/* The same parameters give the same errors, as a simulation's would be. */
static int add_model_noise(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                           double *values, double *jacobian) {
    (void)fit, (void)jacobian;
    uint64_t seed = (uint64_t)first;
    for (int j = 0; j < self->b.n; j++) {
        uint64_t bits = 0;
        memcpy(&bits, &p[j], sizeof bits);
        seed = random_bits(&seed) ^ bits;
    }
    for (int64_t i = 0; i < rows; i++)
        values[i] *= 1 + random_between(&seed, -1e-6, 1e-6);
    return 0;
}

TEST(a_noisy_model_converges_once_its_precision_is_stated) {
    optgpu_context *cpu = open_cpu();
    batch b = simulate(cpu, OPTGPU_F64, &(curve){"a*exp(-b*x)+c", 1, {5, 3, 1}, {4, 2, 0.5}}, 0.02);
    formula_callback *unaware = callback_open(&b, cpu, 0), *aware = callback_open(&b, cpu, 0);
    unaware->interfere = aware->interfere = add_model_noise;
    REQUIRE_OK(optgpu_fit_set_real(aware->b.fit, OPTGPU_MODEL_PRECISION, 1e-6));
    REQUIRE_OK(batch_run(&b));
    check_answer(aware, &b, 1e-2, "the noisy model");
    CHECK_FAILS(callback_run(unaware), OPTGPU_NOT_CONVERGED, "stalled");
    callback_close(unaware);
    callback_close(aware);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

/* The model is nearly a straight line here, and fp32's differences cannot see the slope of its valley. */
TEST(a_valley_is_not_taken_for_redundancy) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_open(cpu, OPTGPU_F32, "a*exp(-b*x)+c", "a,b,c", 20, 20);
    uint64_t seed = 4;
    for (int64_t index = 0; index < b.fits; index++) {
        const double size = 1000 + 50 * (double)index;
        batch_simulate(&b, index, VALUES(5, 3, 1), 0.05, VALUES(-size, -4.3 / size, size + 4.8), &seed);
    }
    formula_callback *callback = callback_open(&b, cpu, 0);
    REQUIRE(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
    for (int64_t index = 0; index < b.fits; index++)
        CHECK_THAT(callback->b.states[index] != OPTGPU_STATE_CONVERGED || callback->b.costs[index] < 0.2,
                   "fit %lld converged at a cost of %g", (long long)index, callback->b.costs[index]);
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

static int stop_at_noted_call(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                              double *values, double *jacobian) {
    (void)fit, (void)first, (void)rows, (void)p, (void)values, (void)jacobian;
    return (double)self->calls == self->note ? -1 : 0;
}

/* Redundant parameters take a fit through every stage of its confirmation. */
TEST(a_stop_at_any_call_keeps_the_best_point) {
    optgpu_context *cpu = open_cpu();
    batch b = simulate(cpu, OPTGPU_F64, &(curve){"a*b*exp(-c*x)", 1, {2, 3, 2}, {1, 2, 1}}, 0.02);
    double earlier_cost = (double)INFINITY;
    optgpu_status status = OPTGPU_CANCELLED;
    for (int call = 1; status == OPTGPU_CANCELLED; call++) {
        formula_callback *callback = callback_open(&b, cpu, 0);
        callback->interfere = stop_at_noted_call;
        callback->note = call;
        status = callback_run(callback);
        const double cost = callback->b.costs[0];
        if (isfinite(earlier_cost) || callback->b.states[0] != OPTGPU_STATE_NOT_BEGUN) {
            CHECK_THAT(cost <= earlier_cost * (1 + 1e-9), "the cost is %g after call %d", cost, call);
            CHECK_CLOSE(cost, batch_assess(&callback->b, 0).cost, 1e-10);
            earlier_cost = cost;
        }
        callback_close(callback);
    }
    CHECK(earlier_cost < 0.05);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

/* Starts are wrong by factors of up to 1000, so many end on plateaus or in valleys. */
TEST(differences_never_call_a_slope_a_minimum) {
    const curve curves[] = {
        {"a*exp(-b*x)+c", 1, {5, 3, 1}, {0}},        {"a*exp(-((x-b)/c)^2)", 10, {3, 5, 1}, {0}},
        {"a/(1+exp(-(x-b)/c))", 10, {3, 5, 1}, {0}}, {"a*(x+1)^b+c", 10, {2, 1.5, 1}, {0}},
        {"a*tanh(b*(x-c))", 10, {2, 0.5, 4}, {0}},   {"a*x/(b+x)+c^3*x", 10, {5, 2, 0.5}, {0}}};
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 9;
    for (int k = 0; k < 4 * COUNT_OF(curves); k++) {
        const curve *shape = &curves[k / 4];
        batch b = batch_open(cpu, k % 2 == 0 ? OPTGPU_F64 : OPTGPU_F32, shape->formula, "a,b,c", 20, 20);
        batch_spread_x(&b, 0, shape->last_x);
        for (int64_t index = 0; index < b.fits; index++) {
            double start[3];
            for (int j = 0; j < 3; j++)
                start[j] = shape->truth[j] * pow(10, random_between(&seed, -1, 1) * (double)(index % 4));
            batch_simulate(&b, index, shape->truth, 0.05, start, &seed);
        }
        formula_callback *callback = callback_open(&b, cpu, 0);
        callback->gives_residuals = k % 4 >= 2;
        REQUIRE(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
        int64_t converged = 0;
        for (int64_t index = 0; index < b.fits; index++) {
            if (callback->b.states[index] != OPTGPU_STATE_CONVERGED)
                continue;
            converged++;
            const double cosine = batch_assess(&callback->b, index).cosine;
            CHECK_THAT(cosine < BY_TYPE(b.type, 1e-5, 1e-2), "case %d, fit %lld: a cosine of %g", k,
                       (long long)index, cosine);
        }
        CHECK_THAT(3 * converged > b.fits, "case %d: %lld converged", k, (long long)converged);
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}
