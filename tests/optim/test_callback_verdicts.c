/* Callbacks whose rounding, size or differences might pass a wrong answer off as converged. */
#include "random.h"
#include "support/formula_callback.h"

static const char *const peak = "a*exp(-((x-b)/c)^2)+d";

static formula_callback *open_residuals(const batch *b, int flags) {
    formula_callback *callback = callback_open(b, b->ctx, flags);
    callback->gives_residuals = true;
    return callback;
}

static void check_converged_fits_are_level(formula_callback *callback, double cosine) {
    REQUIRE(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
    for (int64_t index = 0; index < callback->b.fits; index++)
        CHECK_THAT(callback->b.states[index] != OPTGPU_STATE_CONVERGED ||
                       batch_assess(&callback->b, index).cosine < cosine,
                   "fit %lld converged at a cost of %g with a cosine of %g", (long long)index,
                   callback->b.costs[index], batch_assess(&callback->b, index).cosine);
}

/* Its share is in `note`. The same parameters give the same errors, which are relative to the whole model. */
static int add_noise(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                     double *values, double *jacobian) {
    (void)jacobian;
    uint64_t seed = (uint64_t)first;
    for (int j = 0; j < self->b.n; j++) {
        uint64_t bits = 0;
        memcpy(&bits, &p[j], sizeof bits);
        seed = random_bits(&seed) ^ bits;
    }
    const double *y = self->b.y + fit * self->b.points + first;
    for (int64_t i = 0; i < rows; i++)
        values[i] +=
            (values[i] + (self->gives_residuals ? y[i] : 0)) * random_between(&seed, -self->note, self->note);
    return 0;
}

/* The first step sends the phase so far that its last place changes the whole model. */
TEST(rounding_does_not_excuse_the_whole_of_a_residual) {
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 1;
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
        batch b = batch_open(cpu, type, "a*sin(b*x+c)+d", "a,b,c,d", 100, 30);
        batch_spread_x(&b, 0, 5);
        for (int64_t index = 0; index < b.fits; index++) {
            const double start[] = {BY_TYPE(type, 1e-17, 1e-12), random_between(&seed, 1.8, 2.2),
                                    random_between(&seed, -0.5, 0.5), index % 2 == 0 ? 0.5 : 1e6};
            batch_simulate(&b, index, VALUES(2, 2, 0, 1), 0.01, start, &seed);
        }
        formula_callback *callback = open_residuals(&b, OPTGPU_HAS_JACOBIAN);
        check_converged_fits_are_level(callback, 0.02);
        check_converged_fits_are_level(callback, 0.02);
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}

TEST(residuals_converge_again_from_their_answer) {
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 2;
    for (int k = 0; k < 6; k++) {
        batch b = batch_open(cpu, k < 2 ? OPTGPU_F32 : OPTGPU_F64, "a*exp(-b*x)+c", "a,b,c", 8, 30);
        batch_spread_x(&b, 0, 5);
        for (int64_t index = 0; index < b.fits; index++)
            batch_simulate(&b, index, VALUES(3, 1, 0), pow(100, (double)-(index + 1)), VALUES(2.5, 1.2, 0.1),
                           &seed);
        formula_callback *callback = open_residuals(&b, k % 2 == 0 ? OPTGPU_HAS_JACOBIAN : 0);
        callback->interfere = add_noise;
        callback->note = k < 4 ? 0 : 1e-8;
        REQUIRE_OK(optgpu_fit_set_real(callback->b.fit, OPTGPU_MODEL_PRECISION, callback->note));
        for (int run = 0; run < 2; run++)
            CHECK_THAT(callback_run(callback) == OPTGPU_OK, "case %d, run %d: %s", k, run, optgpu_last_error());
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}

TEST(residuals_of_any_size_are_fitted) {
    const double sizes[2][4] = {{1e-250, 1e-170, 1e-140, 1e200}, {1e-30, 1e-24, 1e-17, 1e22}};
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 3;
    for (int k = 0; k < 16; k++) {
        const double size = sizes[k / 8][k % 4];
        const bool has_jacobian = k % 8 < 4;
        batch b = batch_open(cpu, k < 8 ? OPTGPU_F64 : OPTGPU_F32, "a+b*x", "a,b", 3, 30);
        const double starts[] = {size, 0, 1};
        for (int64_t index = 0; index < b.fits; index++)
            batch_simulate(&b, index, VALUES(2 * size, 3 * size), 0.001 * size,
                           VALUES(starts[index], starts[index]), &seed);
        formula_callback *callback = open_residuals(&b, has_jacobian ? OPTGPU_HAS_JACOBIAN : 0);
        REQUIRE(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
        for (int64_t index = 0; index < b.fits; index++) {
            /* No step of a difference reaches that far. */
            const bool may_stall = !has_jacobian && size > 1 && index > 0;
            const int state = callback->b.states[index];
            const double slope = callback->b.parameters[2 * index + 1] / size;
            CHECK_THAT(state == OPTGPU_STATE_CONVERGED ? fabs(slope - 3) < 0.01
                                                       : may_stall && state == OPTGPU_STATE_STALLED,
                       "case %d, fit %lld: state %d, slope %g", k, (long long)index, state, slope);
        }
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}

/* Steps relative to so small a bound see only the noise, which the plan does not know of. */
TEST(a_column_of_noise_holds_no_parameter_on_its_bound) {
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 4;
    batch b = batch_open(cpu, OPTGPU_F64, "a*exp(-b*x)+c", "a,b,c", 40, 30);
    batch_spread_x(&b, 0, 5);
    batch_add_box(&b);
    for (int64_t index = 0; index < b.fits; index++) {
        const double bound = b.lower[3 * index + 2] = index % 2 == 0 ? 1e-12 : 1e-6;
        batch_simulate(&b, index, VALUES(3, 1, 1), 0.01, VALUES(random_between(&seed, 1, 4), 1, bound), &seed);
    }
    formula_callback *callback = callback_open(&b, cpu, 0);
    callback->interfere = add_noise;
    callback->note = 1e-10;
    check_converged_fits_are_level(callback, 0.02);
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

TEST(a_box_too_narrow_for_differences_still_holds_its_parameter) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_of_decays(cpu, OPTGPU_F64, 10, 30);
    batch_add_box(&b);
    for (int64_t at = 1; at < b.fits * b.n; at += b.n) {
        b.lower[at] = b.parameters[at];
        b.upper[at] = b.parameters[at] * (1 + 1e-13);
    }
    formula_callback *callback = callback_open(&b, cpu, 0);
    REQUIRE_OK(callback_run(callback));
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

/* The columns of a peak that starts far outside the data are close to underflow. */
TEST(a_step_that_overflows_never_reaches_the_callback) {
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 5;
    batch b = batch_open(cpu, OPTGPU_F32, peak, "a,b,c,d", 40, 30);
    batch_spread_x(&b, -5, 5);
    batch_add_box(&b);
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, VALUES(3e4, 0, 1.4, 1e3), 100,
                       VALUES(1e4, random_between(&seed, 14, 15.5), 1, 0), &seed);
    for (int64_t at = 0; at < b.fits * b.n; at++) {
        b.lower[at] = at % b.n == 1 ? -100 : 0;
        b.upper[at] = 1e6;
    }
    formula_callback *callback = callback_open(&b, cpu, OPTGPU_HAS_JACOBIAN);
    CHECK(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

TEST(a_time_stamp_keeps_its_digits_in_a_coarse_model) {
    const double stamp = 1.7e9, precisions[] = {1e-10, 1e-8, 1e-6};
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 6;
    batch b = batch_open(cpu, OPTGPU_F64, peak, "a,b,c,d", 1, 60);
    batch_spread_x(&b, stamp - 30, stamp + 30);
    batch_simulate(&b, 0, VALUES(3, stamp, 14, 1), 0.01, VALUES(2, stamp + 5, 10, 0.5), &seed);
    batch exact = batch_twin(&b, cpu, b.type);
    REQUIRE_OK(batch_run(&exact));
    for (int k = 0; k < 4 * COUNT_OF(precisions); k++) {
        formula_callback *callback = callback_open(&b, cpu, k % 2 == 0 ? OPTGPU_HAS_JACOBIAN : 0);
        callback->gives_residuals = k % 4 >= 2;
        callback->interfere = add_noise;
        callback->note = precisions[k / 4];
        REQUIRE_OK(optgpu_fit_set_real(callback->b.fit, OPTGPU_MODEL_PRECISION, callback->note));
        CHECK_THAT(callback_run(callback) == OPTGPU_OK, "case %d: %s", k, optgpu_last_error());
        CHECK_NEAR(callback->b.parameters[1], exact.parameters[1], 0.05 * exact.errors[1]);
        callback_close(callback);
    }
    batch_close(&exact);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

/* The textbook's derivatives, which are NaN where the exponential overflows. */
static int overflow_on_the_plateau(formula_callback *self, int64_t fit, int64_t first, int64_t rows,
                                   const double *p, double *values, double *jacobian) {
    (void)fit, (void)values;
    for (int64_t i = 0; jacobian && i < rows; i++) {
        const double distance = self->b.x[first + i] - p[1], u = exp(-p[2] * distance),
                     slope = p[0] * u / ((1 + u) * (1 + u));
        jacobian[rows + i] = -slope * p[2];
        jacobian[2 * rows + i] = slope * distance;
    }
    return 0;
}

TEST(columns_that_fade_on_a_plateau_do_not_pass_for_those_of_a_square) {
    optgpu_context *cpu = open_cpu();
    uint64_t seed = 5;
    batch b = batch_open(cpu, OPTGPU_F64, "a/(1+exp(-k*(x-m)))+c", "a,m,k,c", 60, 30);
    batch_spread_x(&b, 0, 10);
    for (int64_t index = 0; index < b.fits; index++) {
        const double start[] = {random_between(&seed, 1, 10), random_between(&seed, 15, 30),
                                random_between(&seed, 1, 5), 1};
        batch_simulate(&b, index, VALUES(4, 5, 1.5, 1), 0.01, start, &seed);
    }
    formula_callback *callback = callback_open(&b, cpu, OPTGPU_HAS_JACOBIAN);
    callback->interfere = overflow_on_the_plateau;
    REQUIRE(callback_run(callback) <= OPTGPU_NOT_CONVERGED);
    for (int64_t index = 0; index < b.fits; index++)
        CHECK(callback->b.states[index] != OPTGPU_STATE_CONVERGED || callback->b.costs[index] < 0.1);
    callback_close(callback);
    batch_close(&b);

    b = batch_open(cpu, OPTGPU_F64, "a^2*x+c", "a,c", 1, 30);
    batch_spread_x(&b, 0, 1);
    b.parameters[0] = 1;
    for (int64_t i = 0; i < b.points; i++)
        b.y[i] = 2 - b.x[i];
    callback = callback_open(&b, cpu, OPTGPU_HAS_JACOBIAN);
    REQUIRE_OK(callback_run(callback));
    CHECK_NEAR(callback->b.parameters[0], 0, 1e-5);
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}
