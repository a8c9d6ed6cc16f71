#include "support/batch.h"

#include "random.h"
#include "spot_data.h"

enum { ARRAYS = 9, INPUT_ARRAYS = 3, REAL_ARRAYS = 6, GUARD_BYTES = 64, GUARD = 0xa5 };

optgpu_context *open_cpu(void) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "cpu"));
    return ctx;
}

static void give_plan_and_outputs(batch *b) {
    REQUIRE_OK(optgpu_fit_create(&b->fit, b->ctx, b->model, b->type));
    b->parameters = TEST_ARRAY(double, b->fits * b->n);
    b->errors = TEST_ARRAY(double, b->fits * b->n);
    b->costs = TEST_ARRAY(double, b->fits);
    b->states = TEST_ARRAY(int32_t, b->fits);
    b->iterations = TEST_ARRAY(int32_t, b->fits);
    b->ranks = TEST_ARRAY(int32_t, b->fits);
}

batch batch_open(optgpu_context *ctx, optgpu_type type, const char *formula, const char *parameters,
                 int64_t fits, int64_t points) {
    batch b = {.ctx = ctx, .type = type, .fits = fits, .points = points, .shares_x = true};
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

void batch_simulate(batch *b, int64_t index, const double *truth, double noise, const double *start,
                    uint64_t *seed) {
    for (int64_t i = index * b->points; i < (index + 1) * b->points; i++)
        b->y[i] = reference_value(b->model, truth, &b->x[i]) + noise * random_normal(seed);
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

/* One of a batch's arrays, as the library gets it. */
typedef struct {
    void *original;
    int64_t rows, columns, stride, bytes;
    unsigned char *host;
    void *bound;
} marshalled;

static void marshal(const batch *b, int k, marshalled *array) {
    array->stride = array->columns + (k < INPUT_ARRAYS ? b->padding : 0);
    array->bytes = array->rows * array->stride * (k < REAL_ARRAYS ? type_bytes(b->type) : 4);
    array->bound = array->host = test_memory(array->bytes + GUARD_BYTES);
    memset(array->host + array->bytes, GUARD, GUARD_BYTES);
    if (k >= REAL_ARRAYS)
        memcpy(array->host, array->original, (size_t)array->bytes);
    for (int64_t row = 0; k < REAL_ARRAYS && row < array->rows; row++) {
        const double *values = (const double *)array->original + row * array->columns;
        for (int64_t i = 0; i < array->stride; i++)
            set_real_at(b->type, array->host, row * array->stride + i,
                        i < array->columns ? values[i] : (double)NAN);
    }
    if (b->device_arrays >> k & 1) {
        REQUIRE_OK(optgpu_malloc(test_context(), array->bytes + GUARD_BYTES, &array->bound));
        REQUIRE_OK(optgpu_copy(test_context(), array->bound, array->host, array->bytes + GUARD_BYTES));
    }
}

static void unmarshal(const batch *b, int k, const marshalled *array) {
    if (array->bound != array->host) {
        REQUIRE_OK(optgpu_copy(test_context(), array->host, array->bound, array->bytes + GUARD_BYTES));
        REQUIRE_OK(optgpu_free(test_context(), array->bound));
    }
    for (int i = 0; i < GUARD_BYTES; i++)
        REQUIRE(array->host[array->bytes + i] == GUARD);
    if (k >= REAL_ARRAYS)
        memcpy(array->original, array->host, (size_t)array->bytes);
    for (int64_t row = 0; k < REAL_ARRAYS && row < array->rows; row++)
        for (int64_t i = 0; i < array->columns; i++)
            ((double *)array->original)[row * array->columns + i] =
                real_at(b->type, array->host, row * array->stride + i);
}

optgpu_status batch_run(batch *b) {
    if (b->type == OPTGPU_F64 && b->ctx == test_context())
        skip_without_fp64();
    marshalled a[ARRAYS] = {{.original = b->x, .rows = b->shares_x ? 1 : b->fits, .columns = b->points},
                            {.original = b->y, .rows = b->fits, .columns = b->points},
                            {.original = b->sigma, .rows = b->shares_sigma ? 1 : b->fits, .columns = b->points},
                            {.original = b->parameters, .rows = b->fits, .columns = b->n},
                            {.original = b->costs, .rows = b->fits, .columns = 1},
                            {.original = b->errors, .rows = b->fits, .columns = b->n},
                            {.original = b->states, .rows = b->fits, .columns = 1},
                            {.original = b->iterations, .rows = b->fits, .columns = 1},
                            {.original = b->ranks, .rows = b->fits, .columns = 1}};
    for (int k = 0; k < ARRAYS; k++)
        marshal(b, k, &a[k]);
    if (b->model->variable_count > 0)
        REQUIRE_OK(optgpu_fit_set_variable(b->fit, "x", a[0].bound, b->shares_x ? 0 : a[0].stride));
    REQUIRE_OK(optgpu_fit_set_input(b->fit, OPTGPU_IN_OBSERVED, a[1].bound, a[1].stride));
    REQUIRE_OK(optgpu_fit_set_input(b->fit, OPTGPU_IN_SIGMA, b->weighted ? a[2].bound : NULL,
                                    b->shares_sigma ? 0 : a[2].stride));
    const optgpu_output outputs[] = {OPTGPU_OUT_COST, OPTGPU_OUT_STDERR, OPTGPU_OUT_STATE,
                                     OPTGPU_OUT_ITERATIONS, OPTGPU_OUT_RANK};
    for (int k = 0; k < COUNT_OF(outputs); k++)
        REQUIRE_OK(optgpu_fit_set_output(b->fit, outputs[k], a[4 + k].bound));
    const optgpu_status status = optgpu_fit_run(b->fit, b->fits, b->points, a[3].bound);
    for (int k = 0; k < ARRAYS; k++)
        unmarshal(b, k, &a[k]);
    return status;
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

assessment batch_assess(const batch *b, int64_t index) {
    program code;
    REQUIRE_OK(optgpu_program_build(&code, b->model, OPTGPU_F64, FORM_CAREFUL, true));
    long double slopes[MOST_TEST_PARAMETERS + 1] = {0}, squares[MOST_TEST_PARAMETERS + 1] = {0};
    assessment result = {0};
    for (int64_t i = 0; i < b->points; i++) {
        const int64_t at = index * b->points + i;
        const double weight = b->weighted ? 1 / b->sigma[b->shares_sigma ? i : at] : 1;
        const double inputs[] = {b->x[b->shares_x ? i : at], b->y[at], weight};
        double row[MOST_TEST_PARAMETERS + 1];
        reference_row(&code, b->parameters + index * b->n, inputs + (b->model->variable_count == 0), row);
        for (int j = 0; j <= b->n; j++) {
            slopes[j] += (long double)row[j] * (long double)row[b->n];
            squares[j] += (long double)row[j] * (long double)row[j];
        }
        result.data_squared += pow(b->y[at] * weight, 2);
    }
    optgpu_program_release(&code);
    result.cost = (double)squares[b->n];
    for (int j = 0; j < b->n; j++) {
        const long double value = (long double)b->parameters[index * b->n + j];
        result.parameters_squared += (double)(squares[j] * value * value);
        result.cosine = fmax(result.cosine, (double)(fabsl(slopes[j]) / sqrtl(squares[j] * squares[b->n])));
    }
    return result;
}
