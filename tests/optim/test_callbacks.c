#include "random.h"
#include "support/formula_callback.h"

enum { ALL_FLAGS = 31, DEVICE_FLAGS = OPTGPU_HAS_JACOBIAN | OPTGPU_MANY_FITS | OPTGPU_DEVICE_ARRAYS };

/* One of each kind of source. */
static const int usual_flags[] = {OPTGPU_HAS_JACOBIAN, DEVICE_FLAGS, OPTGPU_MANY_FITS | OPTGPU_THREAD_SAFE};

static void check_same_minima(const batch *got, const batch *wanted) {
    const double share = BY_TYPE(got->type, 1e-6, 2e-2);
    for (int64_t index = 0; index < got->fits; index++) {
        bool same = CHECK_EQUAL(got->states[index], wanted->states[index]);
        if (wanted->states[index] != OPTGPU_STATE_CONVERGED)
            continue;
        same &= CHECK_CLOSE(got->costs[index], wanted->costs[index], BY_TYPE(got->type, 1e-10, 1e-3)) &&
                CHECK_EQUAL(got->ranks[index], wanted->ranks[index]) &&
                CHECK_EQUAL(got->freedoms[index], wanted->freedoms[index]);
        for (int64_t at = index * got->n; same && at < (index + 1) * got->n; at++) {
            const double error = isnan(wanted->errors[at]) ? 0 : wanted->errors[at],
                         *row = &wanted->covariances[at * got->n];
            same =
                CHECK_EQUAL(got->parameter_states[at], wanted->parameter_states[at]) &&
                CHECK_NEAR(got->parameters[at], wanted->parameters[at], share * error) &&
                (error == 0 || (CHECK_CLOSE(got->errors[at], error, share) &&
                                (isnan(row[0]) || CHECK_NEAR(got->covariances[at * got->n], row[0],
                                                             share * error * wanted->errors[index * got->n]))));
        }
        if (!CHECK_THAT(same, "fit %lld, type %d", (long long)index, (int)got->type))
            return;
    }
    for (int64_t i = 0; got->residuals && i < got->fits * got->points; i++)
        if (!(isnan(wanted->residuals[i]) && isnan(got->residuals[i])) &&
            !CHECK_NEAR(got->residuals[i], wanted->residuals[i], BY_TYPE(got->type, 1e-6, 1e-2)))
            return;
}

/* The formula's own fit, on the CPU, is the reference. */
static formula_callback *compare_with_formula(const batch *b, int flags, bool gives_residuals,
                                              int skips_missing) {
    optgpu_context *cpu = open_cpu();
    batch formula = batch_twin(b, cpu, b->type);
    formula_callback *callback = callback_open(b, b->ctx, flags);
    callback->gives_residuals = gives_residuals;
    REQUIRE_OK(optgpu_fit_set_int(formula.fit, OPTGPU_SKIP_MISSING, skips_missing));
    REQUIRE_OK(optgpu_fit_set_int(callback->b.fit, OPTGPU_SKIP_MISSING, skips_missing));
    REQUIRE_OK(optgpu_fit_set_int(callback->b.fit, OPTGPU_CPU_THREADS, 2));
    const optgpu_status wanted = batch_run(&formula);
    CHECK_THAT(callback_run(callback) == wanted, "flags %d: %s", flags, optgpu_last_error());
    check_same_minima(&callback->b, &formula);
    callback_close(callback);
    batch_close(&formula);
    optgpu_context_destroy(cpu);
    return callback;
}

static void compare_each_source(batch *b, bool gives_residuals, int skips_missing) {
    for (int k = 0; k < COUNT_OF(usual_flags); k++)
        compare_with_formula(b, usual_flags[k], gives_residuals, skips_missing);
    batch_close(b);
}

TEST(every_combination_of_flags_gives_the_formulas_answer) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, 6, 20);
        b.residuals = TEST_ARRAY(double, b.fits *b.points);
        for (int flags = 0; flags <= ALL_FLAGS; flags++)
            CHECK_EQUAL(compare_with_formula(&b, flags, false, 0)->calls_for_many > 0,
                        (flags & OPTGPU_MANY_FITS) != 0);
        batch_close(&b);
    }
}

TEST(without_observations_a_callbacks_values_are_residuals) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, 3, 20);
        b.residuals = TEST_ARRAY(double, b.fits *b.points);
        batch_add_box(&b);
        b.upper[1] = b.parameters[1] = 2;
        compare_each_source(&b, true, 0);
    }
}

TEST(a_callbacks_data_and_results_may_be_in_device_memory) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 3, 20);
    b.residuals = TEST_ARRAY(double, b.fits *b.points);
    b.weighted = true;
    b.device_arrays = ALL_ON_DEVICE;
    batch_add_box(&b);
    for (int64_t i = 0; i < b.fits * b.points; i++)
        b.sigma[i] = 0.05 + 0.01 * (double)(i % 7);
    compare_each_source(&b, false, 0);
}

TEST(a_callback_is_called_only_inside_the_bounds) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, 4, 20);
        batch_add_box(&b);
        b.lower[2] = b.parameters[2] = 2;
        b.upper[3] = 3, b.parameters[3] = 2;
        b.fixed[7] = 1;
        b.lower[10] = b.parameters[10] = 1, b.upper[10] = 1 + 0x1p-12;
        compare_each_source(&b, false, 0);
    }
}

TEST(a_start_outside_its_bounds_is_not_evaluated_for_residuals) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 2, 20);
    batch_add_box(&b);
    b.residuals = TEST_ARRAY(double, b.fits *b.points);
    b.upper[0] = b.parameters[0] - 1;
    formula_callback *callback = callback_open(&b, b.ctx, OPTGPU_HAS_JACOBIAN);
    CHECK_FAILS(callback_run(callback), OPTGPU_NOT_CONVERGED, "above its upper bound");
    CHECK(isnan(callback->b.residuals[0]) && fabs(callback->b.residuals[b.points]) < 1);
    callback_close(callback);
    batch_close(&b);
}

TEST(an_amplitude_held_at_zero_excuses_its_shape_but_an_offset_does_not) {
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, "a*exp(-b*(x+1))+c", "a,b,c", 2, 20);
        uint64_t seed = 6;
        batch_add_box(&b);
        batch_simulate(&b, 0, VALUES(-5, 1, 3), 0.01, VALUES(0.1, 1, 1), &seed);
        batch_simulate(&b, 1, VALUES(5, 1, -3), 0.01, VALUES(1, 1e4, 0), &seed);
        b.lower[0] = b.lower[5] = 0;
        b.lower[1] = 0.5, b.upper[1] = 2;
        for (int flags = 0; flags <= OPTGPU_HAS_JACOBIAN; flags++) {
            formula_callback *callback = callback_open(&b, b.ctx, flags);
            CHECK_FAILS(callback_run(callback), OPTGPU_NOT_CONVERGED,
                        "1 of 2 fits did not converge; the first has index 1");
            CHECK(callback->b.parameters[0] == 0 && callback->b.states[1] == OPTGPU_STATE_STALLED);
            CHECK_EQUAL(callback->b.parameter_states[1], OPTGPU_PARAMETER_UNDETERMINED);
            callback_close(callback);
        }
        batch_close(&b);
    }
}

TEST(a_callback_fits_under_each_loss) {
    for (optgpu_loss loss = OPTGPU_LOSS_HUBER; loss <= OPTGPU_LOSS_POISSON; loss++) {
        batch b = batch_open(test_context(), test_device_has_fp64() ? OPTGPU_F64 : OPTGPU_F32, "a*exp(-b*x)+c",
                             "a,b,c", 2, 40);
        uint64_t seed = 3;
        b.loss = loss;
        for (int64_t index = 0; index < b.fits; index++)
            batch_simulate(&b, index, VALUES(50, 4, 2), 0.5, VALUES(40, 3, 3), &seed);
        b.y[7] += loss == OPTGPU_LOSS_POISSON ? 0 : 100;
        compare_each_source(&b, loss == OPTGPU_LOSS_CAUCHY, 0);
    }
}

TEST(a_ragged_fit_is_asked_only_for_its_own_rows) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, 7, 24);
        b.lengths = (int64_t[]){24, 15, 15, 0, 20, 2, 24};
        for (int flags = 0; flags <= OPTGPU_MANY_FITS; flags += OPTGPU_ROW_BLOCKS)
            compare_with_formula(&b, flags | OPTGPU_DEVICE_ARRAYS, flags == 0, 0);
        b.residuals = TEST_ARRAY(double, b.fits *b.points);
        compare_each_source(&b, false, 0);
    }
}

TEST(a_callbacks_values_at_missing_points_do_not_matter) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, 2, 20);
        b.residuals = TEST_ARRAY(double, b.fits *b.points);
        b.x[3] = b.y[3] = b.y[23] = b.y[30] = (double)NAN;
        compare_each_source(&b, false, 1);
    }
}

TEST(a_long_fit_comes_in_row_blocks) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_of_decays(cpu, OPTGPU_F64, 1, 270000);
    for (int flags = OPTGPU_ROW_BLOCKS; flags <= (OPTGPU_ROW_BLOCKS | OPTGPU_HAS_JACOBIAN); flags++)
        CHECK(compare_with_formula(&b, flags | OPTGPU_THREAD_SAFE, false, 0)->calls_for_part > 0);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

static int undefined_for_fit_2(formula_callback *self, int64_t fit, int64_t first, int64_t rows,
                               const double *p, double *values, double *jacobian) {
    (void)self, (void)first, (void)rows, (void)p, (void)values, (void)jacobian;
    return fit == 2;
}

TEST(an_undefined_fit_harms_no_other_in_its_call) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 5, 20);
    b.residuals = TEST_ARRAY(double, b.fits *b.points);
    for (int k = 0; k < COUNT_OF(usual_flags); k++) {
        formula_callback *callback = callback_open(&b, b.ctx, usual_flags[k]);
        callback->interfere = undefined_for_fit_2;
        CHECK_FAILS(callback_run(callback), OPTGPU_NOT_CONVERGED, "1 of 5 fits");
        for (int64_t index = 0; index < b.fits; index++) {
            CHECK_EQUAL(callback->b.states[index],
                        index == 2 ? OPTGPU_STATE_NOT_FINITE : OPTGPU_STATE_CONVERGED);
            CHECK_EQUAL(isnan(callback->b.residuals[index * b.points]) != 0, index == 2);
        }
        callback_close(callback);
    }
    batch_close(&b);
}

/* Its values would tempt the fit to stay there. */
static int undefined_below_2(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                             double *values, double *jacobian) {
    (void)jacobian;
    if (p[1] >= 2)
        return 0;
    memcpy(values, self->b.y + fit * self->b.points + first, (size_t)rows * sizeof *values);
    self->note++;
    return 1;
}

TEST(a_step_to_where_the_model_is_undefined_is_rejected) {
    for (int flags = 0; flags <= OPTGPU_HAS_JACOBIAN; flags++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, 2, 20);
        b.parameters[1] = 20;
        b.parameters[4] = 2;
        formula_callback *callback = callback_open(&b, b.ctx, flags);
        callback->interfere = undefined_below_2;
        REQUIRE_OK(callback_run(callback));
        CHECK(callback->note > 0 && callback->b.parameters[1] > 2 && callback->b.parameters[4] > 2);
        CHECK_NEAR(batch_assess(&callback->b, 0).cosine + batch_assess(&callback->b, 1).cosine, 0, 4e-3);
        callback_close(callback);
        batch_close(&b);
    }
}

enum { STOPPING_CALL = 15 };

static int stop_at_a_call(formula_callback *self, int64_t fit, int64_t first, int64_t rows, const double *p,
                          double *values, double *jacobian) {
    (void)fit, (void)first, (void)rows, (void)p, (void)values, (void)jacobian;
    return self->calls == STOPPING_CALL ? -7 : 0;
}

TEST(a_callback_that_asks_to_stop_is_not_called_again) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 20);
    b.residuals = TEST_ARRAY(double, b.points);
    formula_callback *callback = callback_open(&b, b.ctx, 0);
    callback->interfere = stop_at_a_call;
    CHECK_FAILS(callback_run(callback), OPTGPU_CANCELLED, "the model's callback");
    CHECK_EQUAL(callback->calls, STOPPING_CALL);
    CHECK_EQUAL(callback->b.states[0], OPTGPU_STATE_CANCELLED);
    CHECK_CLOSE(callback->b.costs[0], batch_assess(&callback->b, 0).cost, 1e-4);
    CHECK(callback->b.costs[0] < batch_assess(&b, 0).cost && isnan(callback->b.residuals[0]));
    REQUIRE_OK(callback_run(callback));

    callback->calls = STOPPING_CALL - 1;
    CHECK_FAILS(callback_run(callback), OPTGPU_CANCELLED, "the model's callback");
    CHECK_EQUAL(callback->b.states[0], OPTGPU_STATE_NOT_BEGUN);
    callback->calls = STOPPING_CALL - 1;
    CHECK_FAILS(optgpu_fit_evaluate(callback->b.fit, 1, 20, (float[]){1, 1, 1}, TEST_ARRAY(float, 20)),
                OPTGPU_CANCELLED, "asked to stop");
    callback_close(callback);
    batch_close(&b);
}

static int cancel_at_second_iteration(void *user, int64_t done, int64_t fits, int64_t iterations, double cost) {
    (void)done, (void)fits;
    double *earlier_cost = user;
    CHECK(cost <= *earlier_cost);
    *earlier_cost = cost;
    return iterations >= 1;
}

TEST(progress_reports_and_cancels_a_callbacks_fit) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 20);
    b.parameters[1] = 20;
    for (int flags = 0; flags <= OPTGPU_HAS_JACOBIAN; flags++) {
        formula_callback *callback = callback_open(&b, b.ctx, flags);
        double cost = (double)INFINITY;
        REQUIRE_OK(optgpu_fit_set_progress(callback->b.fit, cancel_at_second_iteration, &cost));
        CHECK_FAILS(callback_run(callback), OPTGPU_CANCELLED, "the progress callback");
        CHECK(callback->b.states[0] == OPTGPU_STATE_CANCELLED && callback->b.costs[0] <= cost * (1 + 1e-5));
        callback_close(callback);
    }
    batch_close(&b);
}

TEST(a_callback_is_evaluated_without_a_fit) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 2, 20);
    const float parameters[] = {5, 4, 1, 2, 0, 3};
    for (int k = 0; k < COUNT_OF(usual_flags); k++) {
        formula_callback *callback = callback_open(&b, b.ctx, usual_flags[k]);
        float values[40];
        REQUIRE_OK(optgpu_fit_evaluate(callback->b.fit, 2, 20, parameters, values));
        CHECK_CLOSE((double)values[19], 5 * exp(-4) + 1, 1e-6);
        CHECK(values[0] == 6 && values[39] == 5 && callback->broken_promises == 0);
        callback_close(callback);
    }
    batch_close(&b);
}

static int never_called(void *user, const optgpu_request *request, const void *parameters, void *values,
                        void *jacobian) {
    (void)user, (void)request, (void)parameters, (void)values, (void)jacobian;
    return CHECK_THAT(false, "a refused call evaluated the model") - 1;
}

TEST(bad_arguments_for_a_callback_model_are_refused) {
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    optgpu_model *model = NULL;
    CHECK_FAILS(optgpu_model_from_callback(NULL, 1, never_called, NULL, 0), invalid, "model is NULL");
    CHECK_FAILS(optgpu_model_from_callback(&model, 1, NULL, NULL, 0), invalid, "evaluate is NULL");
    CHECK_FAILS(optgpu_model_from_callback(&model, 0, never_called, NULL, 0), invalid, "parameter_count is 0");
    CHECK_FAILS(optgpu_model_from_callback(&model, OPTGPU_MAX_CALLBACK_PARAMETERS + 1, never_called, NULL, 0),
                invalid, "from 1 to 32768");
    CHECK_FAILS(optgpu_model_from_callback(&model, 1, never_called, NULL, 32), invalid, "flags is 32");
    CHECK(!model && optgpu_request_fit_count(NULL) == 0 && optgpu_request_fit(NULL, 0) == -1);

    optgpu_fit *fit = NULL;
    float values[] = {1, 1, 1};
    REQUIRE_OK(optgpu_model_from_callback(&model, 2, never_called, NULL, 0));
    REQUIRE_OK(optgpu_fit_create(&fit, test_context(), model, OPTGPU_F32));
    CHECK(optgpu_model_parameter_count(model) == 2 && !optgpu_model_parameter_name(model, 0));
    optgpu_model_destroy(model);
    CHECK_FAILS(optgpu_fit_set_variable(fit, "x", values, 0), invalid, "a callback has no data variable");
    CHECK_FAILS(optgpu_fit_set_int(fit, OPTGPU_DIFFERENCES, 2), invalid, "OPTGPU_DIFFERENCES");
    CHECK_FAILS(optgpu_fit_set_real(fit, OPTGPU_MODEL_PRECISION, 0.5), invalid, "OPTGPU_MODEL_PRECISION");
    CHECK_FAILS(optgpu_fit_run(fit, 1, 1, values), invalid, "too few");
    CHECK_FAILS(optgpu_fit_check_jacobian(fit, 1, 3, values, NULL, NULL), invalid, "OPTGPU_HAS_JACOBIAN");
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_LOSS, OPTGPU_LOSS_POISSON));
    CHECK_FAILS(optgpu_fit_run(fit, 1, 3, values), invalid, "needs counts");
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_LOSS, OPTGPU_LOSS_SQUARES));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, values, 0));
    CHECK_FAILS(optgpu_fit_run(fit, 1, 3, values), invalid, "without OPTGPU_IN_OBSERVED");
    optgpu_fit_destroy(fit);
}

TEST(a_bad_start_among_thousands_is_named_by_its_index) {
    enum { COUNT = 2100 };
    optgpu_context *cpu = open_cpu();
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    REQUIRE_OK(optgpu_model_from_callback(&model, COUNT, never_called, NULL, OPTGPU_ROW_BLOCKS));
    REQUIRE_OK(optgpu_fit_create(&fit, cpu, model, OPTGPU_F32));
    float *parameters = TEST_ARRAY(float, COUNT);
    parameters[2077] = NAN;
    CHECK_FAILS(optgpu_fit_run(fit, 1, COUNT, parameters), OPTGPU_INVALID_DATA, "the parameter at index 2077");
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(cpu);
}

static int cancel_at_half(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    CHECK(iterations == 0 && isnan(cost));
    ++*(int *)user;
    return 2 * fits_done >= fits;
}

TEST(a_batch_of_a_callback_reports_often_and_can_be_cancelled) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 40, 20);
    formula_callback *callback = callback_open(&b, b.ctx, OPTGPU_HAS_JACOBIAN);
    int reports = 0;
    REQUIRE_OK(optgpu_fit_set_int(callback->b.fit, OPTGPU_CPU_THREADS, 2));
    REQUIRE_OK(optgpu_fit_set_progress(callback->b.fit, cancel_at_half, &reports));
    CHECK_FAILS(callback_run(callback), OPTGPU_CANCELLED, "after 20 of 40");
    CHECK_EQUAL(reports, 10);
    CHECK(callback->b.states[19] == OPTGPU_STATE_CONVERGED && callback->b.states[20] == OPTGPU_STATE_NOT_BEGUN);
    callback_close(callback);
    batch_close(&b);
}
