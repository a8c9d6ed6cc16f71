#include "problem.h"

#include "random.h"
#include "spot_data.h"

enum { MOST_PARAMETERS = 64 };

static double model_at(int n, const double *p, double x, double *slopes) {
    if (n == 3) {
        slopes[0] = exp(-p[1] * x);
        slopes[1] = -x * p[0] * slopes[0];
        slopes[2] = 1;
        return p[0] * slopes[0] + p[2];
    }
    double value = 0;
    for (int j = 0; j < n; j++) {
        slopes[j] = cos(j * M_PI * x);
        value += p[j] * slopes[j];
    }
    return value;
}

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    problem *self = user;
    const problem_kind *kind = &self->kind;
    const int64_t rows = optgpu_request_row_count(request),
                  first = self->first + optgpu_request_first_row(request);
    if (++self->calls == self->last_call)
        return self->last_result;
    double p[MOST_PARAMETERS] = {0}, slopes[MOST_PARAMETERS];
    for (int j = 0; j < kind->n; j++)
        p[j] = real_at(kind->type, parameters, j);
    for (int64_t i = 0; i < rows; i++) {
        const double value = model_at(kind->n, p, real_at(kind->type, self->x, first + i), slopes);
        const double y =
            real_at(kind->type, self->y, optgpu_request_fit(request, 0) * kind->points + first + i);
        set_real_at(kind->type, values, i, kind->gives_residuals ? value - y : value);
        for (int j = 0; jacobian && j < kind->n; j++)
            set_real_at(kind->type, jacobian, j * rows + i, slopes[j]);
    }
    return 0;
}

static void simulate(problem *self) {
    const problem_kind *kind = &self->kind;
    const double magnitude = kind->magnitude > 0 ? kind->magnitude : 1;
    uint64_t seed = 7;
    for (int64_t fit = 0; fit < kind->fits; fit++) {
        double truth[MOST_PARAMETERS] = {0}, slopes[MOST_PARAMETERS];
        for (int j = 0; j < kind->n; j++) {
            truth[j] = (j == 1   ? 4
                        : j == 2 ? 0.5 * magnitude
                                 : 20 * magnitude) *
                       random_between(&seed, 0.8, 1.2);
            set_real_at(kind->type, self->results.parameters, fit * kind->n + j,
                        truth[j] * random_between(&seed, 0.7, 1.3));
        }
        for (int64_t i = 0; i < kind->points; i++) {
            const double x = ((double)i + 0.5) / (double)kind->points,
                         value = model_at(kind->n, truth, x, slopes);
            const double sigma = 0.1 * magnitude * (1 + x);
            set_real_at(kind->type, self->x, i, x);
            set_real_at(kind->type, self->sigma, i, sigma);
            set_real_at(kind->type, self->y, fit * kind->points + i,
                        kind->loss == OPTGPU_LOSS_POISSON ? random_count(&seed, value)
                                                          : value + sigma * random_normal(&seed));
        }
    }
}

static void *reals(const problem_kind *kind, int64_t count) {
    return lasting_memory(count * type_bytes(kind->type));
}

static void *bind_output(const problem *self, optgpu_output which, int64_t bytes_per_fit) {
    void *values = lasting_memory(self->kind.fits * bytes_per_fit);
    EXPECT_OK(optgpu_fit_set_output(self->fit, which, values));
    return values;
}

static void bind_arrays(problem *self) {
    const problem_kind *kind = &self->kind;
    const int64_t bytes = type_bytes(kind->type), skipped = self->first * bytes;
    fit_results *results = &self->results;
    results->costs = bind_output(self, OPTGPU_OUT_COST, bytes);
    results->errors = bind_output(self, OPTGPU_OUT_STDERR, kind->n * bytes);
    results->covariances = bind_output(self, OPTGPU_OUT_COVARIANCE, kind->n * kind->n * bytes);
    results->residuals = bind_output(self, OPTGPU_OUT_RESIDUALS, self->count * bytes);
    results->states = bind_output(self, OPTGPU_OUT_STATE, sizeof(int32_t));
    results->iterations = bind_output(self, OPTGPU_OUT_ITERATIONS, sizeof(int32_t));
    results->ranks = bind_output(self, OPTGPU_OUT_RANK, sizeof(int32_t));
    results->freedoms = bind_output(self, OPTGPU_OUT_FREEDOM, sizeof(int64_t));
    if (self->count == 0)
        return;
    if (!kind->is_callback)
        EXPECT_OK(optgpu_fit_set_variable(self->fit, "x", (char *)self->x + skipped, 0));
    if (!kind->gives_residuals)
        EXPECT_OK(optgpu_fit_set_input(self->fit, OPTGPU_IN_OBSERVED, (char *)self->y + skipped, kind->points));
    if (kind->weighted)
        EXPECT_OK(optgpu_fit_set_input(self->fit, OPTGPU_IN_SIGMA, (char *)self->sigma + skipped, 0));
}

static problem *open_rows(problem_kind kind, const char *device, int64_t first, int64_t count) {
    problem *self = lasting_memory(sizeof *self);
    *self = (problem){kind,
                      reals(&kind, kind.points),
                      reals(&kind, kind.fits * kind.points),
                      reals(&kind, kind.points),
                      first,
                      count,
                      .results.parameters = reals(&kind, kind.fits * kind.n)};
    simulate(self);
    static optgpu_context *contexts[2];
    optgpu_context **ctx = &contexts[device != NULL];
    optgpu_model *model = NULL;
    if (!*ctx)
        EXPECT_OK(optgpu_context_create(ctx, device));
    EXPECT_OK(kind.is_callback ? optgpu_model_from_callback(&model, kind.n, evaluate, self, kind.callback_flags)
                               : optgpu_model_parse(&model, "a*exp(-b*x)+c", "a,b,c"));
    EXPECT_OK(optgpu_fit_create(&self->fit, self->ctx = *ctx, model, kind.type));
    optgpu_model_destroy(model);
    EXPECT_OK(optgpu_fit_set_int(self->fit, OPTGPU_LOSS, kind.loss));
    EXPECT_OK(optgpu_fit_set_int(self->fit, OPTGPU_STEP_SOLVER, kind.solver));
    bind_arrays(self);
    return self;
}

/* Later ranks get more rows. */
static int64_t rows_before(problem_kind kind, int wanted) {
    int64_t before = 0, total = 0;
    for (int k = 0; k < ranks; k++) {
        const int weight = kind.empty_ranks >> k & 1 ? 0 : 2 * k + 1;
        before += k < wanted ? weight : 0;
        total += weight;
    }
    return kind.points * before / larger(total, 1);
}

problem *open_share(problem_kind kind) {
    const int64_t first = rows_before(kind, rank);
    return open_rows(kind, NULL, first, rows_before(kind, rank + 1) - first);
}

problem *open_whole(problem_kind kind) { return open_rows(kind, "cpu", 0, kind.points); }

optgpu_status run_share(problem *share) {
    return optgpu_fit_run_mpi(share->fit, MPI_COMM_WORLD, share->kind.fits, share->count,
                              share->results.parameters);
}

static bool is_near(optgpu_type type, const void *got, const void *wanted, int64_t at, double distance) {
    const double a = real_at(type, got, at), b = real_at(type, wanted, at);
    return a == b || fabs(a - b) <= distance || (isnan(a) && isnan(b));
}

static bool fit_agrees(const problem *share, const fit_results *wanted, int64_t fit) {
    const problem_kind *kind = &share->kind;
    const fit_results *got = &share->results;
    const optgpu_type type = kind->type;
    const double share_of_error = type == OPTGPU_F32 ? 5e-2 : 1e-5, cost = real_at(type, wanted->costs, fit);
    bool agrees = EXPECT(got->states[fit] == wanted->states[fit]) &&
                  EXPECT(got->ranks[fit] == wanted->ranks[fit]) &&
                  EXPECT(got->freedoms[fit] == wanted->freedoms[fit]) &&
                  EXPECT(is_near(type, got->costs, wanted->costs, fit, 0.01 * share_of_error * cost));
    for (int64_t at = fit * kind->n; agrees && at < (fit + 1) * kind->n; at++) {
        const double error = real_at(type, wanted->errors, at), distance = share_of_error * error;
        agrees = EXPECT(is_near(type, got->parameters, wanted->parameters, at, distance)) &&
                 EXPECT(is_near(type, got->errors, wanted->errors, at, distance)) &&
                 EXPECT(is_near(type, got->covariances, wanted->covariances, at * kind->n + at % kind->n,
                                distance * error));
    }
    const char *own_residuals = (const char *)wanted->residuals +
                                (fit * (kind->points - share->count) + share->first) * type_bytes(type);
    for (int64_t i = fit * share->count; agrees && i < (fit + 1) * share->count; i++)
        agrees =
            EXPECT(is_near(type, got->residuals, own_residuals, i, share_of_error * fmax(1, kind->magnitude)));
    return agrees;
}

void compare_and_close(problem *share, problem *whole, optgpu_status wanted) {
    const problem_kind *kind = &share->kind;
    const fit_results *got = &share->results;
    const int64_t bytes = kind->fits * type_bytes(kind->type);
    EXPECT(optgpu_fit_run(whole->fit, kind->fits, kind->points, whole->results.parameters) == wanted);
    EXPECT(run_share(share) == wanted);
    EXPECT(is_same_on_all_ranks(got->parameters, kind->n * bytes));
    EXPECT(is_same_on_all_ranks(got->covariances, kind->n * kind->n * bytes));
    EXPECT(is_same_on_all_ranks(got->costs, bytes));
    EXPECT(is_same_on_all_ranks(got->iterations, kind->fits * (int64_t)sizeof(int32_t)));
    for (int64_t fit = 0; fit < kind->fits && fit_agrees(share, &whole->results, fit);)
        fit++;
    optgpu_fit_destroy(share->fit);
    optgpu_fit_destroy(whole->fit);
}
