/* Mixed precision may change the time of a fit, but never its answer. The model is y = tanh(A p). */
#include "support/batch.h"

#include "random.h"

typedef struct {
    int64_t n, rows;
    double *a; /* column-major */
    double *y, *start;
    int32_t *fixed;
    int64_t memory_limit;
    optgpu_loss loss;
    optgpu_amp_scaler *scaler;
    int calls, stopping_call;
} network;

typedef struct {
    double *parameters, *errors, cost;
    int32_t rank;
    int64_t mixed_evaluations, overflows, promotions;
} answer;

static double value_of(const network *net, const double *p, int64_t row) {
    double sum = 0;
    for (int64_t j = 0; j < net->n; j++)
        sum += net->a[j * net->rows + row] * p[j];
    return tanh(sum);
}

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    network *net = user;
    if (++net->calls == net->stopping_call)
        return -1;
    const int64_t first = optgpu_request_first_row(request), rows = optgpu_request_row_count(request);
    double *outputs = values, *slopes = jacobian;
    for (int64_t i = 0; i < rows; i++)
        outputs[i] = value_of(net, parameters, first + i);
    for (int64_t j = 0; slopes && j < net->n; j++)
        for (int64_t i = 0; i < rows; i++)
            slopes[j * rows + i] = (1 - outputs[i] * outputs[i]) * net->a[j * net->rows + first + i];
    return 0;
}

/* The second column is the first plus `independence` times its own. */
static network open_network(int64_t n, int64_t rows, double independence) {
    skip_without_gpu();
    skip_without_fp64();
    network net = {
        n, rows, TEST_ARRAY(double, n *rows), TEST_ARRAY(double, rows), TEST_ARRAY(double, n), .fixed = NULL};
    double *truth = TEST_ARRAY(double, n);
    uint64_t seed = 11;
    for (int64_t at = 0; at < n * rows; at++)
        net.a[at] = random_normal(&seed) / sqrt((double)n);
    for (int64_t i = 0; i < rows; i++)
        net.a[rows + i] = net.a[i] + independence * net.a[rows + i];
    for (int64_t j = 0; j < n; j++)
        truth[j] = 0.5 * random_normal(&seed);
    for (int64_t i = 0; i < rows; i++)
        net.y[i] = value_of(&net, truth, i) + 0.01 * random_normal(&seed);
    return net;
}

static answer fit_in(optgpu_context *ctx, network *net, optgpu_type narrow) {
    answer found = {TEST_ARRAY(double, net->n), TEST_ARRAY(double, net->n), .cost = 0};
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    memcpy(found.parameters, net->start, (size_t)net->n * sizeof(double));
    REQUIRE_OK(
        optgpu_model_from_callback(&model, net->n, evaluate, net, OPTGPU_HAS_JACOBIAN | OPTGPU_ROW_BLOCKS));
    REQUIRE_OK(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, net->y, 0));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_FIXED, net->fixed, 0));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, found.errors));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_COST, &found.cost));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_RANK, &found.rank));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_MIXED_PRECISION, narrow));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_LOSS, net->loss));
    REQUIRE_OK(optgpu_fit_set_real(fit, OPTGPU_ROBUST_SCALE, 0.02));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_DEVICE_MEMORY_LIMIT, net->memory_limit));
    REQUIRE_OK(optgpu_fit_set_scaler(fit, net->scaler));
    net->calls = 0;
    CHECK_FAILS(optgpu_fit_run(fit, 1, net->rows, found.parameters),
                net->stopping_call ? OPTGPU_CANCELLED : OPTGPU_OK, "");
    REQUIRE_OK(optgpu_fit_get_statistic(fit, OPTGPU_FIT_MIXED_EVALUATIONS, &found.mixed_evaluations));
    REQUIRE_OK(optgpu_fit_get_statistic(fit, OPTGPU_FIT_OVERFLOWS, &found.overflows));
    REQUIRE_OK(optgpu_fit_get_statistic(fit, OPTGPU_FIT_PROMOTIONS, &found.promotions));
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    return found;
}

/* Returns what the GPU found, once that is checked against the CPU's full precision. */
static answer check_fit(network *net, optgpu_type narrow) {
    optgpu_context *cpu = open_cpu();
    const answer wanted = fit_in(cpu, net, OPTGPU_F64), got = fit_in(test_context(), net, narrow);
    optgpu_context_destroy(cpu);
    CHECK_CLOSE(got.cost, wanted.cost, 1e-11);
    CHECK_EQUAL(got.rank, wanted.rank);
    for (int64_t j = 0; j < net->n; j++)
        if (!isnan(wanted.errors[j]))
            REQUIRE(CHECK_NEAR(got.parameters[j], wanted.parameters[j], 1e-8 * wanted.errors[j]) &&
                    CHECK_CLOSE(got.errors[j], wanted.errors[j], 1e-9));
    return got;
}

TEST(each_narrow_type_gives_the_full_answer_and_errors) {
    for (int64_t n = 20; n <= (test_device_compiles_slowly() ? 20 : 200); n *= 10) {
        network net = open_network(n, 1501, 1);
        for (optgpu_type narrow = OPTGPU_F16; narrow <= OPTGPU_TF32; narrow++) {
            const answer got = check_fit(&net, narrow);
            CHECK(got.mixed_evaluations >= 3);
            CHECK(got.overflows == 0 && got.promotions == 0);
        }
        CHECK_EQUAL(check_fit(&net, OPTGPU_F64).mixed_evaluations, 0);
    }
}

TEST(mixed_precision_takes_blocks_a_loss_fixed_parameters_and_any_scale) {
    network net = open_network(20, 1501, 1);
    for (int64_t at = 0; at < net.n * net.rows; at++)
        net.a[at] *= pow(1e30, (double)(at / net.rows % 3 - 1));
    net.fixed = TEST_ARRAY(int32_t, net.n);
    net.fixed[4] = 1;
    net.loss = OPTGPU_LOSS_SOFT_L1;
    net.memory_limit = 400000;
    CHECK(check_fit(&net, OPTGPU_F16).mixed_evaluations >= 3);
}

TEST(an_overflow_lowers_the_loss_scale_and_keeps_the_answer) {
    network net = open_network(20, 300, 1);
    REQUIRE_OK(optgpu_amp_scaler_create(&net.scaler));
    REQUIRE_OK(optgpu_amp_scaler_set(net.scaler, OPTGPU_AMP_SCALE, 0x1p20));
    const answer backed_off = check_fit(&net, OPTGPU_F16);
    CHECK(backed_off.overflows >= 1 && backed_off.promotions == 0);
    CHECK_EQUAL(optgpu_amp_scaler_scale(net.scaler), ldexp(0x1p20, -(int)backed_off.overflows));

    /* A scale that cannot back off leaves each block to full precision. */
    REQUIRE_OK(optgpu_amp_scaler_set(net.scaler, OPTGPU_AMP_MIN_SCALE, 0x1p20));
    CHECK(check_fit(&net, OPTGPU_F16).overflows >= 1);
    optgpu_amp_scaler_destroy(net.scaler);
}

TEST(columns_that_the_narrow_type_cannot_tell_apart_cause_a_promotion) {
    const double independences[] = {1e-2, 1e-6, 0};
    for (int k = 0; k < COUNT_OF(independences); k++) {
        network net = open_network(20, 1501, independences[k]);
        const answer got = check_fit(&net, OPTGPU_F16);
        CHECK_EQUAL(got.promotions, 1);
        CHECK_EQUAL(got.rank, independences[k] > 0 ? 20 : 19);
    }
}

/* The fourth column is a large multiple of differences of the first three, which magnifies their rounding. */
TEST(redundancy_that_rounding_hides_gives_the_full_answer) {
    for (int64_t rows = 1000; rows < 1006; rows++) {
        network net = open_network(20, rows, 0.1);
        for (int64_t i = 0; i < rows; i++)
            net.a[2 * rows + i] = 10 * (net.a[rows + i] - net.a[i]) + 0.1 * net.a[3 * rows + i];
        const answer full = check_fit(&net, OPTGPU_F64), got = check_fit(&net, OPTGPU_BF16);
        CHECK(got.rank == 19 && got.promotions == 1);
        for (int64_t j = 0; j < net.n; j++)
            CHECK_EQUAL(got.parameters[j], full.parameters[j]);
    }
}

TEST(a_stop_before_full_precision_gives_no_errors) {
    network net = open_network(20, 300, 1);
    net.stopping_call = 3;
    const answer full = fit_in(test_context(), &net, OPTGPU_F64),
                 got = fit_in(test_context(), &net, OPTGPU_BF16);
    CHECK_CLOSE(got.cost, full.cost, 0.1);
    CHECK(full.errors[0] > 0 && isnan(got.errors[0]) && isnan(got.errors[19]));
}

/* The start is so near zero that the first radius is short. */
TEST(damped_steps_of_a_very_wide_fit_are_solved_on_the_gpu) {
    network net = open_network(400, 1300, 1);
    for (int64_t j = 0; j < net.n; j++)
        net.start[j] = 0.05;
    check_fit(&net, OPTGPU_F64);
    check_fit(&net, OPTGPU_BF16);
}

TEST(a_type_that_is_not_narrow_is_refused_for_mixed_precision) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 10);
    CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_MIXED_PRECISION, OPTGPU_I8), OPTGPU_INVALID_ARGUMENT,
                "OPTGPU_F16");
    CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_MIXED_PRECISION, OPTGPU_F64), OPTGPU_INVALID_ARGUMENT,
                "OPTGPU_F16");
    batch_close(&b);
}
