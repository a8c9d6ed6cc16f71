#include "support/formula_callback.h"

enum { FITS = 3, POINTS = 20, BAD_FIT = 1, BAD_ROW = 13, BAD_PARAMETER = 2 };

static optgpu_status check_at(const formula_callback *callback, const double *parameters, int64_t *worst,
                              double *error) {
    const batch *b = &callback->b;
    float *narrow = TEST_ARRAY(float, b->fits * b->n);
    for (int64_t at = 0; at < b->fits * b->n; at++)
        narrow[at] = (float)parameters[at];
    const optgpu_status status = optgpu_fit_check_jacobian(
        b->fit, b->fits, b->points, BY_TYPE(b->type, (const void *)parameters, narrow), worst, error);
    CHECK_EQUAL(callback->broken_promises, 0);
    return status;
}

static int spoil_one_entry(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                           double *values, double *jacobian) {
    (void)p, (void)values;
    if (fit == BAD_FIT && first <= BAD_ROW && BAD_ROW < first + rows)
        jacobian[BAD_PARAMETER * rows + BAD_ROW - first] *= self->note;
    return 0;
}

TEST(the_checker_names_the_wrong_entry) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, FITS, POINTS);
        for (int flags = OPTGPU_HAS_JACOBIAN; flags < 2 * OPTGPU_THREAD_SAFE; flags += 10) {
            formula_callback *callback = callback_open(&b, b.ctx, flags);
            int64_t worst[3] = {0};
            double error = 1;
            REQUIRE_OK(check_at(callback, b.parameters, worst, &error));
            CHECK_NEAR(error, 0, BY_TYPE(type, 1e-8, 1e-3));
            callback->interfere = spoil_one_entry;
            callback->note = BY_TYPE(type, 1 - 1e-4, 0.98);
            CHECK_FAILS(check_at(callback, b.parameters, worst, &error), OPTGPU_INVALID_DATA,
                        "fit 1, row 13, parameter 2");
            CHECK(worst[0] == BAD_FIT && worst[1] == BAD_ROW && worst[2] == BAD_PARAMETER);
            CHECK_EQUAL(optgpu_last_error_index(), BAD_ROW);
            CHECK_CLOSE(error, 1 - callback->note, 0.05);
            callback->note = (double)NAN;
            CHECK_FAILS(check_at(callback, b.parameters, NULL, NULL), OPTGPU_INVALID_DATA,
                        "fit 1, row 13, parameter 2");
            callback_close(callback);
        }
        batch_close(&b);
    }
}

TEST(the_checker_passes_right_jacobians_at_awkward_parameters) {
    const struct {
        const char *formula;
        double parameters[3];
    } cases[] = {{"a*exp(-b*x)+c", {0, 0, 0}},
                 {"a*exp(-b*x)+c", {1e-12, 1e-12, 1e-12}},
                 {"a*exp(-b*x)+c", {1e-12, 3, 5}},
                 {"a*exp(-b*x)+c", {5, 1e4, 1}},
                 {"a*a*x+b^3+c", {0, 0, 1}},
                 {"a*exp(-((x+1e9-b)/c)^2)", {2, 1e9 + 0.5, 0.2}},
                 {"sqrt(a)*x+log(b)+c", {1e-12, 1e-12, 1}},
                 {"a*tanh(1e12*b*x)+c", {1, 0, 1}}};
    optgpu_context *cpu = open_cpu();
    for (int k = 0; k < COUNT_OF(cases); k++) {
        batch b = batch_open(cpu, OPTGPU_F64, cases[k].formula, "a,b,c", 1, POINTS);
        formula_callback *callback = callback_open(&b, cpu, OPTGPU_HAS_JACOBIAN);
        CHECK_THAT(check_at(callback, cases[k].parameters, NULL, NULL) == OPTGPU_OK, "case %d: %s", k,
                   optgpu_last_error());
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}

TEST(the_checker_keeps_to_the_bounds_and_the_offsets) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_of_decays(cpu, OPTGPU_F64, FITS, POINTS);
    batch_add_box(&b);
    memcpy(b.lower, b.parameters, FITS * 3 * sizeof *b.lower);
    b.lengths = (int64_t[]){0, 14, POINTS};
    formula_callback *callback = callback_open(&b, cpu, OPTGPU_HAS_JACOBIAN);
    callback->interfere = spoil_one_entry;
    REQUIRE_OK(optgpu_fit_set_input(callback->b.fit, OPTGPU_IN_LOWER, b.lower, 3));
    REQUIRE_OK(optgpu_fit_set_input(callback->b.fit, OPTGPU_IN_FIXED, b.fixed, 3));
    REQUIRE_OK(optgpu_fit_set_input(callback->b.fit, OPTGPU_IN_OFFSETS, (const int64_t[]){0, 0, 14, 34}, 0));
    CHECK_FAILS(check_at(callback, b.parameters, NULL, NULL), OPTGPU_INVALID_DATA, "fit 1, row 13");
    b.fixed[3 * BAD_FIT + BAD_PARAMETER] = 1;
    REQUIRE_OK(check_at(callback, b.parameters, NULL, NULL));
    b.parameters[7] -= 1;
    CHECK_FAILS(check_at(callback, b.parameters, NULL, NULL), OPTGPU_INVALID_DATA, "not within its bounds");
    CHECK_FAILS(optgpu_fit_check_jacobian(callback->b.fit, 0, POINTS, b.parameters, NULL, NULL),
                OPTGPU_INVALID_ARGUMENT, "must be positive");
    callback_close(callback);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

static int scale_column(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                        double *values, double *jacobian) {
    (void)fit, (void)first, (void)p, (void)values;
    for (int64_t i = 0; i < rows; i++)
        jacobian[rows + i] *= self->note;
    return 0;
}

TEST(the_checker_never_passes_a_column_that_is_grossly_wrong) {
    const struct {
        optgpu_type type;
        bool can_be_judged;
        double centre, background, precision;
    } cases[] = {{OPTGPU_F32, true, 1.3, 1e3, 0},    {OPTGPU_F32, false, 1.3, 1e5, 0},
                 {OPTGPU_F32, false, 5e6, 1, 0},     {OPTGPU_F64, true, 1.3, 1, 1e-4},
                 {OPTGPU_F64, true, 1.7e9, 1, 1e-7}, {OPTGPU_F64, true, 1.7e9, 1, 1e-10}};
    const double factors[] = {1, 2, -1, 0};
    optgpu_context *cpu = open_cpu();
    for (int k = 0; k < COUNT_OF(cases); k++) {
        batch b = batch_open(cpu, cases[k].type, "a*exp(-((x-b)/c)^2)+d", "a,b,c,d", 1, 60);
        batch_spread_x(&b, cases[k].centre - 30, cases[k].centre + 30);
        formula_callback *callback = callback_open(&b, cpu, OPTGPU_HAS_JACOBIAN);
        callback->interfere = scale_column;
        REQUIRE_OK(optgpu_fit_set_real(callback->b.fit, OPTGPU_MODEL_PRECISION, cases[k].precision));
        for (int f = 0; f < COUNT_OF(factors); f++) {
            callback->note = factors[f];
            const optgpu_status status =
                check_at(callback, VALUES(3, cases[k].centre, 14, cases[k].background), NULL, NULL);
            const bool is_right = cases[k].can_be_judged ? status == (f == 0 ? OPTGPU_OK : OPTGPU_INVALID_DATA)
                                  : f == 0               ? status == OPTGPU_NOT_CONVERGED
                                                         : status != OPTGPU_OK;
            CHECK_THAT(is_right, "case %d, factor %g: status %d", k, factors[f], (int)status);
        }
        callback_close(callback);
        batch_close(&b);
    }
    optgpu_context_destroy(cpu);
}
