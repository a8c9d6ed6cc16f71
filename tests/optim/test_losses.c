/* Robust losses and the Poisson likelihood. */
#include "random.h"
#include "support/batch.h"

#define PEAK "a*exp(-k*(x-m)^2)+c"

static void scale_data(batch *b, double factor) {
    for (int64_t i = 0; i < b->fits * b->points; i++)
        b->y[i] *= factor;
    for (int64_t at = 0; at < b->fits * b->n; at++)
        b->parameters[at] *= at % 3 == 1 ? 1 : factor;
}

TEST(robust_fits_minimise_their_loss_at_any_scale) {
    uint64_t seed = 71;
    FOR_EACH_TYPE (type) {
        for (optgpu_loss loss = OPTGPU_LOSS_HUBER; loss <= OPTGPU_LOSS_SOFT_L1; loss++) {
            const double units[] = {1, BY_TYPE(type, 1e-120, 1e-12), BY_TYPE(type, 1e120, 1e15)};
            for (int i = 0; i < COUNT_OF(units); i++) {
                batch b = batch_of_decays(test_context(), type, i == 1 ? 3 : 50, 30);
                for (int64_t at = 0; at < b.fits * b.points; at++)
                    b.y[at] += at % 30 > 2 && random_bits(&seed) % 8 == 0 ? 5 * random_normal(&seed) : 0;
                scale_data(&b, units[i]);
                b.loss = loss;
                b.loss_scale = 0.07 * units[i];
                REQUIRE_OK(batch_run(&b));
                for (int64_t index = 0; index < b.fits && check_minimum(&b, index); index++)
                    CHECK(b.iterations[index] <= 40);
                batch_close(&b);
            }
        }
    }
}

TEST(a_fill_value_does_not_blind_a_robust_fit) {
    const double fills[] = {65535, 1e10, 9.97e36};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < 2 * COUNT_OF(fills); i++) {
            batch wild = batch_of_decays(test_context(), type, 20, 30);
            wild.loss = i % 2 ? OPTGPU_LOSS_CAUCHY : OPTGPU_LOSS_HUBER;
            wild.loss_scale = 0.1;
            batch tame = batch_twin(&wild, wild.ctx, type);
            for (int64_t index = 0; index < wild.fits; index++)
                wild.y[30 * index + 17] = 1000;
            REQUIRE_OK(batch_run(&tame));
            for (int64_t index = 0; index < wild.fits; index++)
                wild.y[30 * index + 17] = fills[i / 2];
            REQUIRE_OK(batch_run(&wild));
            for (int64_t at = 0; at < wild.fits * wild.n; at++)
                CHECK_CLOSE(wild.parameters[at], tame.parameters[at], 2e-3);
            batch_close(&wild);
            batch_close(&tame);
        }
    }
}

TEST(a_fill_value_is_no_excuse_for_data_far_below_the_loss_scale) {
    for (int digits = 1; digits <= 4; digits++) {
        batch wild = batch_of_decays(test_context(), OPTGPU_F32, 20, 30);
        wild.loss = OPTGPU_LOSS_CAUCHY;
        scale_data(&wild, pow(10, -digits));
        for (int64_t index = 0; index < wild.fits; index++)
            wild.y[30 * index + 17] = 1e20;
        optgpu_context *cpu = open_cpu();
        batch exact = batch_twin(&wild, cpu, OPTGPU_F64);
        REQUIRE_OK(batch_run(&exact));
        REQUIRE(batch_run(&wild) <= (digits > 1 ? OPTGPU_NOT_CONVERGED : OPTGPU_OK));
        for (int64_t at = 0; at < wild.fits * wild.n; at++)
            if (wild.states[at / 3] == OPTGPU_STATE_CONVERGED)
                CHECK_CLOSE(wild.parameters[at], exact.parameters[at], 5e-3);
        batch_close(&wild);
        batch_close(&exact);
        optgpu_context_destroy(cpu);
    }
}

TEST(a_fill_value_does_not_hide_an_active_bound) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 20, 30);
    b.loss = OPTGPU_LOSS_HUBER;
    b.loss_scale = 0.1;
    batch_add_box(&b);
    for (int64_t index = 0; index < b.fits; index++) {
        b.y[30 * index + 17] = 1e20;
        b.parameters[3 * index + 2] = b.lower[3 * index + 2] = 1.5;
    }
    REQUIRE_OK(batch_run(&b));
    for (int64_t index = 0; index < b.fits; index++)
        CHECK_EQUAL(b.parameter_states[3 * index + 2], OPTGPU_PARAMETER_AT_BOUND);
    batch_close(&b);
}

/* Nearly all points are outliers, so reweighted steps are tiny long before the minimum. */
TEST(a_loss_scale_near_rounding_makes_no_false_minimum) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 300, 30);
    b.loss = OPTGPU_LOSS_HUBER;
    b.loss_scale = 3e-7;
    REQUIRE(batch_run(&b) <= OPTGPU_NOT_CONVERGED);
    optgpu_context *cpu = open_cpu();
    batch exact = batch_twin(&b, cpu, OPTGPU_F64);
    REQUIRE(batch_run(&exact) <= OPTGPU_NOT_CONVERGED);
    int converged = 0;
    for (int64_t index = 0; index < b.fits; index++) {
        if (b.states[index] != OPTGPU_STATE_CONVERGED)
            continue;
        CHECK_CLOSE(batch_assess(&b, index).cost, exact.costs[index], 1e-3);
        converged++;
    }
    CHECK(converged > b.fits / 30);
    batch_close(&b);
    batch_close(&exact);
    optgpu_context_destroy(cpu);
}

TEST(a_tolerance_does_not_take_a_reweighted_step_for_the_last) {
    for (optgpu_option key = OPTGPU_COST_TOLERANCE; key <= OPTGPU_STEP_TOLERANCE; key++) {
        batch loose = batch_of_decays(test_context(), OPTGPU_F32, 200, 30);
        loose.loss = OPTGPU_LOSS_HUBER;
        loose.loss_scale = 1e-3;
        batch tight = batch_twin(&loose, loose.ctx, loose.type);
        REQUIRE_OK(optgpu_fit_set_real(loose.fit, key, 1e-3));
        REQUIRE(batch_run(&loose) <= OPTGPU_NOT_CONVERGED && batch_run(&tight) <= OPTGPU_NOT_CONVERGED);
        int converged = 0;
        for (int64_t index = 0; index < loose.fits; index++)
            if (loose.states[index] == OPTGPU_STATE_CONVERGED)
                converged += CHECK_CLOSE(loose.costs[index], tight.costs[index], 1e-3);
        CHECK(converged > 190);
        batch_close(&loose);
        batch_close(&tight);
    }
}

TEST(a_loss_scale_beyond_all_residuals_gives_least_squares) {
    for (optgpu_loss loss = OPTGPU_LOSS_HUBER; loss <= OPTGPU_LOSS_SOFT_L1; loss++) {
        batch squares = batch_of_decays(test_context(), OPTGPU_F32, 20, 30);
        batch robust = batch_twin(&squares, squares.ctx, squares.type);
        robust.loss = loss;
        robust.loss_scale = 1e30;
        REQUIRE_OK(batch_run(&squares));
        REQUIRE_OK(batch_run(&robust));
        check_batches_agree(&robust, &squares);
        batch_close(&squares);
        batch_close(&robust);
    }
}

static batch counted_decays(optgpu_type type, int64_t fits, const double *truth) {
    batch b = batch_open(test_context(), type, "a*exp(-b*x)+c", "a,b,c", fits, 30);
    b.loss = OPTGPU_LOSS_POISSON;
    uint64_t seed = 72;
    for (int64_t index = 0; index < fits; index++)
        batch_simulate(&b, index, truth, 0, VALUES(0.7 * truth[0], 3, 2 * truth[2]), &seed);
    return b;
}

TEST(poisson_errors_cover_the_truth) {
    const double truth[] = {200, 6, 10};
    batch b = counted_decays(OPTGPU_F32, 50000, truth);
    REQUIRE_OK(batch_run(&b));
    check_coverage(&b, truth);
    batch_close(&b);
}

TEST(poisson_fits_minimise_the_deviance_from_few_counts_to_many) {
    const double factors[] = {1, 1e4, 1e-20};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(factors); i++) {
            batch b = counted_decays(type, 50, VALUES(30, 6, 1.5));
            uint64_t seed = 73;
            for (int64_t at = 0; i == 1 && at < b.fits * b.points; at++) {
                const double mean = reference_value(b.model, VALUES(30, 6, 1.5), &b.x[at]);
                b.y[at] = mean + sqrt(mean / factors[i]) * random_normal(&seed);
            }
            scale_data(&b, factors[i]);
            REQUIRE_OK(batch_run(&b));
            for (int64_t index = 0; index < b.fits && check_minimum(&b, index); index++)
                continue;
            batch_close(&b);
        }
    }
}

TEST(empty_bins_do_not_pin_a_background_to_zero) {
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, PEAK, "a,k,m,c", 3, 100);
        b.loss = OPTGPU_LOSS_POISSON;
        batch_spread_x(&b, -15, 15);
        batch_add_box(&b);
        uint64_t seed = 74;
        for (int64_t index = 0; index < b.fits; index++) {
            batch_simulate(&b, index, VALUES(600, 0.5, 0, 0), 0, VALUES(500, 0.4, 0.1, 0), &seed);
            b.lower[4 * index + 3] = 0;
        }
        /* No stray count, one beside the peak, and one where the start expects exactly none in fp32. */
        b.y[100 + 70] = b.y[200 + 99] = 1;
        b.parameters[8 + 1] = 0.6;
        REQUIRE_OK(batch_run(&b));
        CHECK(b.parameters[3] == 0 && b.parameter_states[3] == OPTGPU_PARAMETER_AT_BOUND);
        CHECK(b.parameters[4 + 3] > 0.005 && b.parameters[8 + 3] > 0.005);
        for (int64_t index = 0; index < b.fits; index++)
            check_minimum(&b, index);
        batch_close(&b);
    }
}

static batch counted_edges(optgpu_context *ctx, optgpu_type type, const char *formula) {
    batch b = batch_open(ctx, type, formula, "a,m,s,c", 40, 41);
    b.loss = OPTGPU_LOSS_POISSON;
    batch_spread_x(&b, -20, 20);
    batch_add_box(&b);
    uint64_t seed = 75;
    for (int64_t index = 0; index < b.fits; index++) {
        batch_simulate(&b, index, VALUES(50, 0.3, 2.5, 0.02), 0, VALUES(45, 0, 2, 0.1), &seed);
        b.lower[4 * index + 3] = index % 2 ? 1e-25 : 0;
    }
    return b;
}

TEST(a_model_that_cancels_in_empty_bins_has_the_errors_of_one_that_does_not) {
    optgpu_context *cpu = open_cpu();
    batch wanted = counted_edges(cpu, OPTGPU_F64, "a*erfc((m-x)/s)+c");
    REQUIRE_OK(batch_run(&wanted));
    FOR_EACH_TYPE (type) {
        batch got = counted_edges(test_context(), type, "a*(1+erf((x-m)/s))+c");
        REQUIRE_OK(batch_run(&got));
        int held = 0;
        for (int64_t at = 0; at < got.fits * got.n; at++) {
            CHECK_EQUAL(got.parameter_states[at], wanted.parameter_states[at]);
            if (wanted.parameter_states[at] == OPTGPU_PARAMETER_ESTIMATED)
                CHECK_CLOSE(got.errors[at], wanted.errors[at], BY_TYPE(type, 1e-7, 1e-2));
            held += wanted.parameter_states[at] == OPTGPU_PARAMETER_AT_BOUND;
        }
        CHECK(held > got.fits / 4);
        batch_close(&got);
    }
    batch_close(&wanted);
    optgpu_context_destroy(cpu);
}

TEST(an_empty_bin_that_expects_nothing_does_not_fix_a_parameter) {
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, "a*x+c", "a,c", 1, 200);
        b.loss = OPTGPU_LOSS_POISSON;
        for (int i = 0; i < b.points; i++)
            b.y[i] = i;
        b.parameters[0] = 199;
        b.parameters[1] = 1e-9;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_MAX_ITERATIONS, 0));
        REQUIRE(batch_run(&b) <= OPTGPU_NOT_CONVERGED);
        /* The other bins' information: the sum of 1/i, less what the slope takes of it. */
        CHECK_CLOSE(b.errors[1], 1 / sqrt(5.8730309 - 199.0 / 100), 1e-3);
        batch_close(&b);
    }
}

TEST(counts_that_are_nearly_zero_make_no_false_minimum) {
    batch b = counted_decays(OPTGPU_F32, 40, VALUES(30, 40, 1));
    batch_add_box(&b);
    for (int64_t at = 0; at < b.fits * b.points; at++)
        b.y[at] = fmax(b.y[at], 1e-15);
    for (int64_t index = 0; index < b.fits; index++) {
        b.parameters[3 * index + 1] = 40;
        b.parameters[3 * index + 2] = b.lower[3 * index + 2] = 1e-15;
    }
    REQUIRE(batch_run(&b) <= OPTGPU_NOT_CONVERGED);
    for (int64_t index = 0; index < b.fits; index++)
        CHECK(b.parameters[3 * index + 2] > 0.3);
    batch_close(&b);
}

TEST(a_poisson_model_that_wants_to_go_negative_does_not_converge) {
    batch b = counted_decays(OPTGPU_F64, 1, VALUES(30, 6, 1));
    for (int i = 8; i < b.points; i++)
        b.y[i] = 0;
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "bounds that keep the model from going negative");
    CHECK(batch_assess(&b, 0).residuals[b.points - 1] >= -1e-15);
    batch_close(&b);
}

TEST(what_a_loss_cannot_take_is_named) {
    batch b = counted_decays(OPTGPU_F32, 1, VALUES(30, 6, 1));
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_LOSS, 5), invalid, "OPTGPU_LOSS must be");
    const double scales[] = {0, -1, (double)NAN, (double)INFINITY, 1e-60};
    for (int i = 0; i < COUNT_OF(scales); i++)
        CHECK_FAILS(optgpu_fit_set_real(b.fit, OPTGPU_ROBUST_SCALE, scales[i]), invalid, "OPTGPU_ROBUST_SCALE");
    b.parameters[2] = -2;
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "the model is negative");
    b.y[4] = -1;
    CHECK_FAILS(batch_run(&b), OPTGPU_INVALID_DATA, "is a negative count in data row 5");
    b.weighted = true;
    CHECK_FAILS(batch_run(&b), invalid, "takes no sigma");
    batch_close(&b);
}
