/* The calls around a fit: options, statistics and refusals. */
#include "random.h"
#include "support/batch.h"

static const double X[] = {0, 1, 2, 3, 4}, Y[] = {1.1, 2.9, 5.2, 6.8, 9.1};

TEST(a_line_has_its_textbook_values_and_errors) {
    double values[2] = {0, 0}, errors[2];
    REQUIRE_OK(optgpu_curve_fit(test_context(), "a+b*x", "a,b", 5, X, Y, NULL, values, errors));
    CHECK_CLOSE(values[0], 1.04, 1e-13);
    CHECK_CLOSE(values[1], 1.99, 1e-13);
    CHECK_CLOSE(errors[0], sqrt(0.107 / 3 * 0.6), 1e-12);
    CHECK_CLOSE(errors[1], sqrt(0.107 / 3 / 10), 1e-12);

    /* Absolute sigmas are not rescaled by the scatter. */
    REQUIRE_OK(optgpu_curve_fit(test_context(), "a+b*x", "a,b", 5, X, Y, (const double[]){2, 2, 2, 2, 2},
                                values, errors));
    CHECK_CLOSE(errors[1], 2 / sqrt(10), 1e-12);
}

TEST(sigma_weights_the_points) {
    double mean = 0, error = 0;
    REQUIRE_OK(optgpu_curve_fit(test_context(), "m", "m", 2, NULL, (const double[]){1, 6},
                                (const double[]){1, 2}, &mean, &error));
    CHECK_CLOSE(mean, 2.0, 1e-14);
    CHECK_CLOSE(error, sqrt(0.8), 1e-14);
}

TEST(bad_data_in_a_single_fit_change_nothing) {
    const char *const messages[] = {"x is not finite in data row 7", "observed is not finite in data row 7",
                                    "sigma is not positive in data row 7",
                                    "the start value of 'b' is not finite"};
    for (int trial = 0; trial < 2 * COUNT_OF(messages); trial++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F64, 1, 10);
        const int fault = trial / 2;
        b.device_arrays = trial % 2 ? ALL_ON_DEVICE : 0;
        b.weighted = true;
        *(double *[]){b.x + 6, b.y + 6, b.sigma + 6, b.parameters + 1}[fault] =
            fault == 2 ? 0 : (double)INFINITY;
        b.parameters[0] = b.errors[0] = b.costs[0] = b.states[0] = b.iterations[0] = b.ranks[0] = 77;
        CHECK_FAILS(batch_run(&b), OPTGPU_INVALID_DATA, messages[fault]);
        CHECK_EQUAL(optgpu_last_error_index(), fault < 3 ? 6 : -1);
        CHECK_EQUAL(b.parameters[0] + b.errors[0] + b.costs[0] + b.states[0] + b.iterations[0] + b.ranks[0],
                    6 * 77);
        batch_close(&b);
    }
}

TEST(curve_fit_names_what_is_wrong) {
    optgpu_context *ctx = test_context();
    double values[2] = {1, 1};
    CHECK_FAILS(optgpu_curve_fit(ctx, "a+b*t", "a,b", 5, X, Y, NULL, values, NULL), OPTGPU_INVALID_FORMULA,
                "'t' is neither x");
    CHECK_FAILS(optgpu_curve_fit(ctx, "a+b*x", "a,b", 1, X, Y, NULL, values, NULL), OPTGPU_INVALID_ARGUMENT,
                "points is 1, too few to determine 2");
    CHECK_FAILS(optgpu_curve_fit(ctx, "a+b*x", "a,b", 5, NULL, Y, NULL, values, NULL), OPTGPU_INVALID_ARGUMENT,
                "x is NULL");
    CHECK_FAILS(optgpu_curve_fit(NULL, "a+b*x", "a,b", 5, X, Y, NULL, values, NULL), OPTGPU_INVALID_ARGUMENT,
                "ctx is NULL");
    CHECK_FAILS(
        optgpu_curve_fit(ctx, "a+b*x", "a,b", 2, X, (const double[]){1, (double)NAN}, NULL, values, NULL),
        OPTGPU_INVALID_DATA, "y is not finite in data row 2");
    CHECK(values[0] == 1 && values[1] == 1);
}

TEST(a_plan_refuses_bad_arguments) {
    optgpu_model *model = parse_or_abandon("a+1e-60*x", "a");
    optgpu_fit *fit = NULL;
    double values[2] = {0, 0};
    CHECK_FAILS(optgpu_fit_create(&fit, test_context(), model, (optgpu_type)7), OPTGPU_INVALID_ARGUMENT,
                "type is 7");
    CHECK_FAILS(optgpu_fit_create(&fit, test_context(), model, OPTGPU_F32), OPTGPU_INVALID_FORMULA,
                "range of fp32");
    REQUIRE_OK(optgpu_fit_create(&fit, test_context(), model, OPTGPU_F64));
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    CHECK_FAILS(optgpu_fit_run(fit, 1, 5, values), invalid, "'x' has no values");
    CHECK_FAILS(optgpu_fit_set_variable(fit, "t", X, 0), invalid, "no data variable 't'");
    CHECK_FAILS(optgpu_fit_set_variable(fit, "a", X, 0), invalid, "is a parameter");
    CHECK_FAILS(optgpu_fit_set_variable(fit, "x", X, -1), invalid, "stride is -1");
    REQUIRE_OK(optgpu_fit_set_variable(fit, "x", X, INT64_MAX / 4));
    CHECK_FAILS(optgpu_fit_run(fit, 1, 5, values), invalid, "OPTGPU_IN_OBSERVED");
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, Y, 0));
    CHECK_FAILS(optgpu_fit_run(fit, 2, 5, values), invalid, "'x' larger than any memory");
    CHECK_FAILS(optgpu_fit_run(fit, -1, 5, values), invalid, "fits is -1");
    CHECK_FAILS(optgpu_fit_run(fit, 1, 5, NULL), invalid, "parameters is NULL");
    CHECK_FAILS(optgpu_fit_run(fit, 1, 5, (char *)values + 1), invalid, "not aligned");
    CHECK_FAILS(optgpu_fit_set_input(fit, (optgpu_input)99, Y, 0), invalid, "which is 99");
    CHECK_FAILS(optgpu_fit_set_output(fit, (optgpu_output)-1, values), invalid, "which is -1");
    CHECK_FAILS(optgpu_fit_set_int(fit, OPTGPU_COST_TOLERANCE, 1), invalid, "use optgpu_fit_set_real");
    CHECK_FAILS(optgpu_fit_set_real(fit, OPTGPU_METHOD, 1), invalid, "use optgpu_fit_set_int");
    CHECK_FAILS(optgpu_fit_set_int(fit, OPTGPU_METHOD, 2), invalid, "OPTGPU_METHOD");
    CHECK_FAILS(optgpu_fit_set_int(fit, OPTGPU_THREADS_PER_FIT, 3), invalid, "power of two");
    CHECK_FAILS(optgpu_fit_set_real(fit, OPTGPU_COST_TOLERANCE, (double)NAN), invalid, "OPTGPU_COST_TOLERANCE");
    REQUIRE_OK(optgpu_fit_run(fit, 0, 5, NULL));
    CHECK_EQUAL(values[0], 0);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
}

TEST(a_plan_outlives_its_handles_and_follows_new_bindings) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    optgpu_model *model = parse_or_abandon("m", "m");
    optgpu_fit *fit = NULL;
    REQUIRE_OK(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);

    /* A stride below the point count slides a window. */
    double means[4] = {0};
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, Y, 1));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, (const double[]){1, 1e9}, 0));
    REQUIRE_OK(optgpu_fit_run(fit, 4, 2, means));
    CHECK_CLOSE(means[3], Y[3], 1e-12);
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, NULL, 0));
    REQUIRE_OK(optgpu_fit_run(fit, 4, 2, means));
    CHECK_CLOSE(means[3], (Y[3] + Y[4]) / 2, 1e-12);
    optgpu_fit_destroy(fit);
}

TEST(the_iteration_limit_returns_the_best_point_so_far) {
    double previous_cost = (double)INFINITY;
    for (int limit = 0; limit <= 2; limit++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F64, 1, 30);
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_MAX_ITERATIONS, limit));
        CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "iteration limit");
        CHECK(b.states[0] == OPTGPU_STATE_ITERATION_LIMIT && b.iterations[0] == limit);
        CHECK_CONTAINS(optgpu_fit_state_name(b.states[0]), "iteration limit");
        CHECK_CLOSE(b.costs[0], batch_assess(&b, 0).cost, 1e-12);
        CHECK(b.costs[0] < previous_cost);
        previous_cost = b.costs[0];
        batch_close(&b);
    }
}

TEST(a_looser_tolerance_saves_steps_and_keeps_its_promise) {
    const optgpu_option options[] = {OPTGPU_COST_TOLERANCE, OPTGPU_STEP_TOLERANCE};
    for (int i = 0; i < COUNT_OF(options); i++) {
        batch tight = batch_of_decays(test_context(), OPTGPU_F64, 50, 30);
        batch loose = batch_twin(&tight, tight.ctx, tight.type);
        REQUIRE_OK(optgpu_fit_set_real(loose.fit, options[i], 1e-4));
        REQUIRE_OK(batch_run(&tight));
        REQUIRE_OK(batch_run(&loose));
        for (int64_t index = 0; index < tight.fits; index++) {
            CHECK(loose.iterations[index] < tight.iterations[index]);
            if (options[i] == OPTGPU_COST_TOLERANCE)
                CHECK_CLOSE(loose.costs[index], tight.costs[index], 1.1e-4);
            else
                CHECK_CLOSE(loose.parameters[3 * index + 1], tight.parameters[3 * index + 1], 1.1e-4);
        }
        batch_close(&tight);
        batch_close(&loose);
    }
}

TEST(gauss_newton_takes_full_steps_to_the_same_answers) {
    batch damped = batch_of_decays(test_context(), OPTGPU_F64, 50, 30);
    batch plain = batch_twin(&damped, damped.ctx, damped.type);
    REQUIRE_OK(optgpu_fit_set_int(plain.fit, OPTGPU_METHOD, OPTGPU_GAUSS_NEWTON));
    REQUIRE_OK(batch_run(&damped));
    REQUIRE_OK(batch_run(&plain));
    check_batches_agree(&plain, &damped);
    batch_close(&damped);
    batch_close(&plain);

    /* A linear model takes one step from anywhere; a trust region first has to grow. */
    for (optgpu_method method = OPTGPU_LEVENBERG_MARQUARDT; method <= OPTGPU_GAUSS_NEWTON; method++) {
        batch line = batch_open(test_context(), OPTGPU_F64, "a+b*x", "a,b", 1, 10);
        uint64_t seed = 1;
        batch_simulate(&line, 0, (const double[]){1000, 2000}, 100, (const double[]){1, 1}, &seed);
        REQUIRE_OK(optgpu_fit_set_int(line.fit, OPTGPU_METHOD, method));
        REQUIRE_OK(batch_run(&line));
        CHECK((line.iterations[0] == 1) == (method == OPTGPU_GAUSS_NEWTON));
        batch_close(&line);
    }
}

TEST(auto_sends_only_large_or_device_work_to_the_gpu) {
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    const int64_t fit_counts[] = {100, 100, 150000};
    for (int i = 0; i < COUNT_OF(fit_counts); i++) {
        optgpu_context *ctx = NULL;
        REQUIRE_OK(optgpu_context_create(&ctx, "auto"));
        batch b = batch_of_decays(ctx, OPTGPU_F32, fit_counts[i], 30);
        b.device_arrays = i == 1 ? 2 : 0;
        REQUIRE_OK(batch_run(&b));
        CHECK((strcmp(optgpu_context_device(ctx), "cpu") == 0) == (i == 0));
        batch_close(&b);
        optgpu_context_destroy(ctx);
    }
}
