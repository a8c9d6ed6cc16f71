/* Bounds and fixed parameters. */
#include "random.h"
#include "support/batch.h"

#define POLYNOMIAL "a+b*x+c*x^2+d*x^3"

/* Boxes near the start that often exclude the free minimum, and often hold the start on their edge. */
static void add_random_boxes(batch *b, uint64_t *seed) {
    batch_add_box(b);
    for (int64_t at = 0; at < b->fits * b->n; at++) {
        const double start = b->parameters[at] = (double)(float)b->parameters[at];
        for (int side = -1; side <= 1; side += 2) {
            const uint64_t kind = random_bits(seed) % 4;
            if (kind > 0)
                (side < 0 ? b->lower : b->upper)[at] =
                    start + side * (kind == 1 ? 0 : fabs(start) * random_between(seed, 0, 0.3));
        }
        b->fixed[at] = random_bits(seed) % 10 == 0 ? -7 : 0;
    }
}

static void check_boxes_are_kept(const batch *b, const double *starts) {
    for (int64_t at = 0; at < b->fits * b->n; at++) {
        const int64_t limit = b->shares_box ? at % b->n : at;
        const double value = b->parameters[at];
        const bool fixed = b->fixed[limit] || b->lower[limit] == b->upper[limit];
        const bool on_bound = !fixed && (value == b->lower[limit] || value == b->upper[limit]);
        const int wanted = fixed      ? OPTGPU_PARAMETER_FIXED
                           : on_bound ? OPTGPU_PARAMETER_AT_BOUND
                                      : OPTGPU_PARAMETER_ESTIMATED;
        REQUIRE(b->lower[limit] <= value && value <= b->upper[limit] && (!fixed || value == starts[at]));
        REQUIRE(b->parameter_states[at] == wanted);
        REQUIRE(fixed ? b->errors[at] == 0 : on_bound == (bool)isnan(b->errors[at]));
    }
}

static void run_and_check_kkt(batch *b) {
    double *starts =
        memcpy(TEST_ARRAY(double, b->fits * b->n), b->parameters, sizeof(double) * (size_t)(b->fits * b->n));
    REQUIRE_OK(batch_run(b));
    check_boxes_are_kept(b, starts);
    int64_t held = 0;
    for (int64_t index = 0; index < b->fits && check_minimum(b, index); index++) {
        int counts[OPTGPU_PARAMETER_AT_BOUND + 1] = {0};
        for (int j = 0; j < b->n; j++)
            counts[b->parameter_states[index * b->n + j]]++;
        CHECK_EQUAL(b->ranks[index], b->n - counts[OPTGPU_PARAMETER_FIXED]);
        CHECK_EQUAL(b->freedoms[index], b->points - counts[OPTGPU_PARAMETER_ESTIMATED]);
        held += counts[OPTGPU_PARAMETER_AT_BOUND];
    }
    CHECK(held > b->fits / 4);
}

TEST(bounded_fits_satisfy_the_kkt_conditions) {
    uint64_t seed = 61;
    FOR_EACH_TYPE (type) {
        for (int trial = 0; trial < 4; trial++) {
            batch b = batch_of_decays(test_context(), type, trial < 2 ? 400 : 7, 30);
            add_random_boxes(&b, &seed);
            b.padding = trial;
            b.device_arrays = (unsigned)random_bits(&seed) & ALL_ON_DEVICE;
            REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_METHOD, trial % 2));
            run_and_check_kkt(&b);
            batch_close(&b);
        }
    }
}

TEST(bounded_fits_under_a_loss_satisfy_the_kkt_conditions) {
    uint64_t seed = 62;
    for (int poisson = 0; poisson < 2; poisson++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, 300, 30);
        b.loss = poisson ? OPTGPU_LOSS_POISSON : OPTGPU_LOSS_HUBER;
        b.loss_scale = 0.05;
        for (int64_t index = 0; poisson && index < b.fits; index++)
            batch_simulate(&b, index, VALUES(50, 4, 2), 0, VALUES(45, 4.5, 1.5), &seed);
        add_random_boxes(&b, &seed);
        run_and_check_kkt(&b);
        batch_close(&b);
    }
}

TEST(one_box_can_serve_a_whole_batch) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 100, 30);
    batch_add_box(&b);
    b.shares_box = true;
    b.lower[2] = 1;
    for (int64_t index = 0; index < b.fits; index++)
        b.parameters[3 * index + 2] = 1;
    run_and_check_kkt(&b);
    batch_close(&b);
}

/* The problem is convex, so the KKT conditions make the answer the only one. */
TEST(a_linear_model_finds_its_active_set_in_few_steps) {
    batch b = batch_open(test_context(), OPTGPU_F64, POLYNOMIAL, "a,b,c,d", 300, 30);
    uint64_t seed = 63;
    batch_spread_x(&b, 5, 6);
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, VALUES(1, 1, 1, 1), 1, VALUES(1.1, 0.9, 1.2, 0.9), &seed);
    add_random_boxes(&b, &seed);
    run_and_check_kkt(&b);
    for (int64_t index = 0; index < b.fits; index++)
        CHECK(b.iterations[index] <= 10);
    batch_close(&b);
}

TEST(a_bound_lets_go_when_only_a_joint_step_gains) {
    /* The start is the best line without curvature, where c has almost no gradient of its own. */
    batch b = batch_open(test_context(), OPTGPU_F64, POLYNOMIAL, "a,b,c,d", 1, 30);
    uint64_t seed = 64;
    batch_spread_x(&b, 1000, 1001);
    batch_simulate(&b, 0, VALUES(1000.5 * 1000.5, -2001, 1, 0), 1e-3, VALUES(0, 0, 0, 0), &seed);
    batch_add_box(&b);
    b.fixed[2] = b.fixed[3] = 1;
    REQUIRE_OK(batch_run(&b));
    b.parameters[0] += 1e-4;
    b.fixed[2] = 0;
    b.lower[2] = 0;
    REQUIRE_OK(optgpu_fit_set_real(b.fit, OPTGPU_COST_TOLERANCE, 1e-4));
    REQUIRE_OK(batch_run(&b));
    CHECK_CLOSE(b.parameters[2], 1.0, 0.02);
    batch_close(&b);
}

TEST(a_step_tolerance_does_not_end_a_fit_on_a_bound_that_a_joint_step_leaves) {
    /* The offset starts too high by less than the tolerance, which pushes the slope against its bound. */
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, POLYNOMIAL, "a,b,c,d", 1, 30);
        uint64_t seed = 66;
        batch_simulate(&b, 0, VALUES(1000, 1, 0, 0), 1e-3, VALUES(1001, 0, 0, 0), &seed);
        batch_add_box(&b);
        b.fixed[2] = b.fixed[3] = 1;
        b.lower[1] = 0;
        REQUIRE_OK(optgpu_fit_set_real(b.fit, OPTGPU_STEP_TOLERANCE, 1e-3));
        REQUIRE_OK(batch_run(&b));
        CHECK_CLOSE(b.parameters[1], 1.0, 0.01);
        batch_close(&b);
    }
}

static batch boxed_decay(optgpu_type type, int64_t fits, const double *truth, const double *start) {
    batch b = batch_open(test_context(), type, "a*exp(-b*x)+c", "a,b,c", fits, 30);
    uint64_t seed = 65;
    for (int64_t index = 0; index < fits; index++)
        batch_simulate(&b, index, truth, 0.01, start, &seed);
    batch_add_box(&b);
    return b;
}

TEST(a_start_within_rounding_of_an_active_bound_ends_on_it) {
    FOR_EACH_TYPE (type) {
        batch b = boxed_decay(type, 1, VALUES(5, 4, -0.3), VALUES(4, 3, 1));
        b.lower[2] = 0;
        REQUIRE_OK(batch_run(&b));
        b.parameters[2] = 1e-30;
        REQUIRE_OK(batch_run(&b));
        CHECK(b.parameters[2] == 0 && b.parameter_states[2] == OPTGPU_PARAMETER_AT_BOUND);
        batch_close(&b);
    }
}

TEST(an_amplitude_held_at_zero_leaves_its_rate_undetermined) {
    FOR_EACH_TYPE (type) {
        batch b = boxed_decay(type, 3, VALUES(-2, 4, 5), VALUES(0, 3, 1));
        b.lower[0] = 0;
        b.fixed[3] = 1;
        /* Here the rate is idle because the curve has underflowed, which the zero of c does not excuse. */
        batch_spread_x(&b, 1, 2);
        memcpy(b.parameters + 6, VALUES(1, 1e4, 0), 3 * sizeof(double));
        b.fixed[8] = 1;
        CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "1 of 3 fits");
        for (int64_t index = 0; index < 2; index++) {
            CHECK(b.states[index] == OPTGPU_STATE_CONVERGED && b.parameters[3 * index] == 0);
            CHECK_EQUAL(b.parameter_states[3 * index + 1], OPTGPU_PARAMETER_UNDETERMINED);
            CHECK_CLOSE(b.errors[3 * index + 2], sqrt(b.costs[index] / 29 / 30), 1e-5);
        }
        CHECK_EQUAL(b.states[2], OPTGPU_STATE_STALLED);
        batch_close(&b);
    }
}

TEST(a_start_on_a_bound_where_the_slope_is_infinite_works) {
    batch b = batch_open(test_context(), OPTGPU_F32, "sqrt(a*x)+b", "a,b", 1, 30);
    uint64_t seed = 66;
    batch_simulate(&b, 0, VALUES(4, 1), 0.01, VALUES(0, 0), &seed);
    batch_add_box(&b);
    b.lower[0] = 0;
    REQUIRE_OK(batch_run(&b));
    check_minimum(&b, 0);
    b.parameters[0] = 0;
    b.fixed[0] = 1;
    REQUIRE_OK(batch_run(&b));
    CHECK(b.parameters[0] == 0 && b.errors[0] == 0 && b.errors[1] > 0);
    batch_close(&b);
}

TEST(fixed_parameters_need_no_points) {
    batch b = batch_of_decays(test_context(), OPTGPU_F64, 1, 2);
    batch_add_box(&b);
    CHECK_FAILS(batch_run(&b), OPTGPU_INVALID_DATA, "points is 2, too few to determine 3 free parameters");
    b.fixed[1] = 1;
    REQUIRE_OK(batch_run(&b));
    CHECK(b.costs[0] < 1e-25 && b.parameter_states[0] == OPTGPU_PARAMETER_NO_FREEDOM && b.covariances[1] == 0);
    b.fixed[0] = b.fixed[2] = 1;
    b.parameters[2] += 1;
    REQUIRE_OK(batch_run(&b));
    CHECK(b.ranks[0] == 0 && b.freedoms[0] == 2);
    CHECK_CLOSE(b.costs[0], 2.0, 1e-12);
    batch_close(&b);
}

TEST(a_bad_box_is_named) {
    const struct {
        double lower, upper;
        const char *message;
    } boxes[] = {{4, 5, "the start value of 'b', 3, is below its lower bound, 4"},
                 {1, 2, "the start value of 'b', 3, is above its upper bound, 2"},
                 {5, 1, "the lower bound of 'b', 5, is above its upper bound, 1"},
                 {0, (double)NAN, "the upper bound of 'b' is NaN"}};
    for (int i = 0; i < 2 * COUNT_OF(boxes); i++) {
        batch b = boxed_decay(OPTGPU_F32, 1 + i % 2, VALUES(5, 4, 1), VALUES(4, 3, 1));
        const int64_t last = b.fits - 1;
        b.lower[3 * last + 1] = boxes[i / 2].lower;
        b.upper[3 * last + 1] = boxes[i / 2].upper;
        CHECK_FAILS(batch_run(&b), last ? OPTGPU_NOT_CONVERGED : OPTGPU_INVALID_DATA, boxes[i / 2].message);
        CHECK(b.parameters[3 * last] == 4 && b.states[0] == OPTGPU_STATE_CONVERGED);
        CHECK(!last || (b.states[1] == OPTGPU_STATE_INVALID_DATA &&
                        b.parameter_states[3] == OPTGPU_PARAMETER_NOT_FITTED));
        batch_close(&b);
    }
}
