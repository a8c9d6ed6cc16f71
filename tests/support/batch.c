#include "support/batch.h"

#include "random.h"

optgpu_context *open_cpu(void) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "cpu"));
    return ctx;
}

static void give_plan_and_outputs(batch *b) {
    REQUIRE_OK(optgpu_fit_create(&b->fit, b->ctx, b->model, b->type));
    const char *path = getenv("TEST_FIT_PATH");
    if (path)
        REQUIRE_OK(optgpu_fit_set_int(b->fit, OPTGPU_PATH, strtol(path, NULL, 10)));
    b->parameters = TEST_ARRAY(double, b->fits * b->n);
    b->errors = TEST_ARRAY(double, b->fits * b->n);
    b->costs = TEST_ARRAY(double, b->fits);
    b->states = TEST_ARRAY(int32_t, b->fits);
    b->iterations = TEST_ARRAY(int32_t, b->fits);
    b->ranks = TEST_ARRAY(int32_t, b->fits);
    b->covariances = TEST_ARRAY(double, b->fits * b->n * b->n);
    b->parameter_states = TEST_ARRAY(int32_t, b->fits * b->n);
    b->freedoms = TEST_ARRAY(int64_t, b->fits);
    b->residuals = b->residuals ? TEST_ARRAY(double, b->fits * b->points) : NULL;
}

batch batch_open(optgpu_context *ctx, optgpu_type type, const char *formula, const char *parameters,
                 int64_t fits, int64_t points) {
    batch b = {.ctx = ctx, .type = type, .fits = fits, .points = points, .shares_x = true, .loss_scale = 1};
    b.model = parse_or_abandon(formula, parameters);
    b.n = b.model->parameter_count;
    b.x = TEST_ARRAY(double, fits *points);
    b.y = TEST_ARRAY(double, fits *points);
    b.sigma = TEST_ARRAY(double, fits *points);
    for (int64_t i = 0; i < fits * points; i++)
        b.sigma[i] = 1;
    batch_spread_x(&b, 0, 1);
    give_plan_and_outputs(&b);
    return b;
}

batch batch_twin(const batch *b, optgpu_context *ctx, optgpu_type type) {
    batch twin = *b;
    twin.ctx = ctx;
    twin.type = type;
    twin.model = optgpu_model_retain(b->model);
    give_plan_and_outputs(&twin);
    memcpy(twin.parameters, b->parameters, (size_t)(b->fits * b->n) * sizeof(double));
    return twin;
}

void batch_close(batch *b) {
    optgpu_fit_destroy(b->fit);
    optgpu_model_destroy(b->model);
}

void batch_spread_x(batch *b, double first, double last) {
    for (int64_t i = 0; i < b->fits * b->points; i++)
        b->x[i] = first + (last - first) * (double)(i % b->points) / (double)larger(b->points - 1, 1);
}

void batch_add_box(batch *b) {
    b->lower = TEST_ARRAY(double, b->fits * b->n);
    b->upper = TEST_ARRAY(double, b->fits * b->n);
    b->fixed = TEST_ARRAY(int32_t, b->fits * b->n);
    for (int64_t at = 0; at < b->fits * b->n; at++) {
        b->lower[at] = -(double)INFINITY;
        b->upper[at] = (double)INFINITY;
    }
}

void batch_simulate(batch *b, int64_t index, const double *truth, double noise, const double *start,
                    uint64_t *seed) {
    for (int64_t i = index * b->points; i < (index + 1) * b->points; i++) {
        const double value = reference_value(b->model, truth, &b->x[i]);
        b->y[i] =
            b->loss == OPTGPU_LOSS_POISSON ? random_count(seed, value) : value + noise * random_normal(seed);
    }
    memcpy(b->parameters + index * b->n, start, (size_t)b->n * sizeof *start);
}

batch batch_of_decays(optgpu_context *ctx, optgpu_type type, int64_t fits, int64_t points) {
    batch b = batch_open(ctx, type, "a*exp(-b*x)+c", "a,b,c", fits, points);
    uint64_t seed = 1;
    for (int64_t index = 0; index < fits; index++) {
        double truth[3] = {5, 4, 1}, start[3];
        for (int j = 0; j < 3; j++) {
            truth[j] *= random_between(&seed, 0.7, 1.3);
            start[j] = truth[j] * random_between(&seed, 0.8, 1.2);
        }
        batch_simulate(&b, index, truth, 0.05, start, &seed);
    }
    return b;
}

void check_batches_agree(const batch *got, const batch *wanted) {
    const double share = BY_TYPE(got->type, 1e-7, 2e-2);
    for (int64_t index = 0; index < got->fits; index++) {
        bool agree = CHECK_EQUAL(got->states[index], OPTGPU_STATE_CONVERGED) &&
                     CHECK_EQUAL(wanted->states[index], OPTGPU_STATE_CONVERGED) &&
                     CHECK_CLOSE(got->costs[index], wanted->costs[index], BY_TYPE(got->type, 1e-10, 1e-3));
        for (int64_t at = index * got->n; agree && at < (index + 1) * got->n; at++)
            agree = CHECK_NEAR(got->parameters[at], wanted->parameters[at], share * wanted->errors[at]) &&
                    CHECK_CLOSE(got->errors[at], wanted->errors[at], share);
        if (!CHECK_THAT(agree, "fit %lld of %lld, with %lld points", (long long)index, (long long)got->fits,
                        (long long)got->points))
            return;
    }
}
