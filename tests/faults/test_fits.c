/* The arrays of a fit are x, y, the parameters, their errors, the residuals, and a table or the offsets. */
#include "faults/elements.h"
#include "faults/injector.h"
#include "faults/sweep.h"

enum {
    FUSED = 1 << 0,
    BLOCKS = 1 << 1,
    MIXED = 1 << 2,
    BY_SVD = 1 << 3,
    RAGGED = 1 << 4,
    TABLE = 1 << 5,
    PROGRESS = 1 << 6,
    LITTLE_MEMORY = 1 << 7,
    CALLBACK = 1 << 8,
    DIFFERENCES = 1 << 9,
    DEVICE_CALLBACK = 1 << 10,
    EVALUATE = 1 << 11,
    CHECK_JACOBIAN = 1 << 12,
    BY_QR = 1 << 13,
    BAD_DATUM = 1 << 14,
    ONE_STEP = 1 << 15,
    CANCEL = 1 << 16,
    FAR_START = 1 << 17
};

enum { LONGEST_CALLBACK = 400, MOST_PARAMETERS = 384, LAPACK_PARAMETERS = 48 };

#define DECAY "a*exp(-b*x)"

static double x_at(int64_t row, int64_t rows) { return (double)row / (double)rows; }

/* With more than two parameters the model is a sum of cosines. */
static void prepare_data(const scenario_arrays *arrays, const scenario *s) {
    for (int64_t i = 0; i < s->count * s->m; i++) {
        const double x = x_at(i % s->m, s->m);
        set_element(arrays->a, s->type, i, x);
        set_element(arrays->b, s->type, i, 2 * exp(-x) + 0.01 * real_element(arrays->b, s->type, i));
    }
    for (int64_t i = 0; i < s->count * s->n; i++)
        set_element(arrays->c, s->type, i, (i % 2 ? 1.1 : 1.9) * (s->variant & FAR_START ? 1e-6 : 1));
    if (s->variant & BAD_DATUM)
        set_element(arrays->b, s->type, s->m - 1, (double)NAN);
    for (int64_t i = 0; s->variant & RAGGED && i <= s->count; i++)
        ((int64_t *)arrays->f)[i] = i * s->m - (i == s->count);
}

typedef struct {
    optgpu_context *ctx;
    const scenario *scenario;
} callback_user;

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    const callback_user *self = user;
    const int64_t m = optgpu_request_row_count(request), n = self->scenario->n, real = sizeof(double);
    static double j[LONGEST_CALLBACK * MOST_PARAMETERS];
    double p[MOST_PARAMETERS], v[LONGEST_CALLBACK] = {0};
    /* The faults are the library's, not the caller's. */
    arm_injector(false);
    optgpu_status status = optgpu_copy(self->ctx, p, parameters, n * real);
    for (int64_t row = 0; row < m && status == OPTGPU_OK; row++) {
        for (int64_t k = 0; k < n; k++) {
            j[row + k * m] = cos(M_PI * (double)k * x_at(row, m));
            v[row] += p[k] * j[row + k * m];
        }
    }
    if (status == OPTGPU_OK)
        status = optgpu_copy(self->ctx, values, v, m * real);
    if (status == OPTGPU_OK && jacobian)
        status = optgpu_copy(self->ctx, jacobian, j, m * n * real);
    arm_injector(true);
    return status == OPTGPU_OK ? 0 : -1;
}

static int cancel_if_asked(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    (void)fits_done, (void)fits, (void)iterations, (void)cost;
    return user != NULL;
}

static optgpu_status outcome_of(const scenario *s) {
    if (s->variant & BAD_DATUM && s->count == 1)
        return OPTGPU_INVALID_DATA;
    return s->variant & CANCEL                   ? OPTGPU_CANCELLED
           : s->variant & (BAD_DATUM | ONE_STEP) ? OPTGPU_NOT_CONVERGED
                                                 : OPTGPU_OK;
}

static void bind_arrays(optgpu_fit *fit, const scenario_arrays *arrays, const scenario *s) {
    if (!(s->variant & CALLBACK))
        STEP(optgpu_fit_set_variable(fit, "x", arrays->a, s->m));
    STEP(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, arrays->b, s->m));
    STEP(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, arrays->d));
    STEP(optgpu_fit_set_output(fit, OPTGPU_OUT_RESIDUALS, arrays->e));
    if (s->variant & RAGGED)
        STEP(optgpu_fit_set_input(fit, OPTGPU_IN_OFFSETS, arrays->f, 1));
    if (s->variant & TABLE)
        STEP(optgpu_fit_set_table(fit, "t", arrays->f, 4));
}

static void set_options(optgpu_fit *fit, int variant) {
    if (variant & (FUSED | BLOCKS))
        STEP(optgpu_fit_set_int(fit, OPTGPU_PATH, variant & FUSED ? OPTGPU_PATH_FUSED : OPTGPU_PATH_BLOCKS));
    if (variant & MIXED)
        STEP(optgpu_fit_set_int(fit, OPTGPU_MIXED_PRECISION, OPTGPU_F16));
    if (variant & (BY_SVD | BY_QR))
        STEP(optgpu_fit_set_int(fit, OPTGPU_STEP_SOLVER,
                                variant & BY_QR ? OPTGPU_SOLVER_QR : OPTGPU_SOLVER_SVD));
    if (variant & LITTLE_MEMORY)
        STEP(optgpu_fit_set_int(fit, OPTGPU_DEVICE_MEMORY_LIMIT, 24 * KIB));
    if (variant & ONE_STEP)
        STEP(optgpu_fit_set_int(fit, OPTGPU_MAX_ITERATIONS, 1));
    if (variant & (PROGRESS | CANCEL))
        STEP(optgpu_fit_set_progress(fit, cancel_if_asked, variant & CANCEL ? fit : NULL));
}

static void run_plan(optgpu_context *ctx, const scenario_arrays *arrays, const scenario *s) {
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    callback_user user = {ctx, s};
    const int flags = (s->variant & DIFFERENCES ? 0 : OPTGPU_HAS_JACOBIAN) |
                      (s->variant & DEVICE_CALLBACK ? OPTGPU_DEVICE_ARRAYS : 0);
    if (s->variant & CALLBACK)
        STEP(optgpu_model_from_callback(&model, s->n, evaluate, &user, flags));
    else
        STEP(optgpu_model_parse(&model, s->variant & TABLE ? DECAY "+0.001*t[3*x]" : DECAY, "a,b"));
    STEP(optgpu_fit_create(&fit, ctx, model, s->type));
    optgpu_model_destroy(model);
    bind_arrays(fit, arrays, s);
    set_options(fit, s->variant);
    if (s->variant & EVALUATE)
        STEP(optgpu_fit_evaluate(fit, s->count, s->m, arrays->c, arrays->e));
    else if (s->variant & CHECK_JACOBIAN)
        STEP(optgpu_fit_check_jacobian(fit, s->count, s->m, arrays->c, arrays->d, arrays->e));
    else
        STEP(expecting(outcome_of(s), optgpu_fit_run(fit, s->count, s->m, arrays->c)));
    optgpu_fit_destroy(fit);
}

static void run_curve_fit(optgpu_context *ctx, const scenario_arrays *arrays, const scenario *s) {
    STEP(optgpu_curve_fit(ctx, DECAY, "a,b", s->m, arrays->a, arrays->b, NULL, arrays->c, arrays->d));
}

#define PLAN(name, type, fits, points, parameters, variant) \
    { name, run_plan, prepare_data, type, points, parameters, 1, fits, variant, false }

static const scenario small_fits[] = {
    {"curve_fit", run_curve_fit, prepare_data, OPTGPU_F64, 16, 2, 1, 1, 0, false},
    PLAN("a fit with a bad datum", OPTGPU_F64, 1, 16, 2, BAD_DATUM),
    PLAN("a fit that is cut short", OPTGPU_F64, 1, 16, 2, ONE_STEP),
    PLAN("an evaluation", OPTGPU_F64, 3, 16, 2, EVALUATE),
};
SWEEP_TESTS(small_fits, small_fits)

static const scenario batches[] = {
    PLAN("a batch", OPTGPU_F32, 100, 16, 2, 0),
    PLAN("a ragged batch", OPTGPU_F64, 3, 16, 2, RAGGED | BAD_DATUM),
    PLAN("a table and progress", OPTGPU_F64, 1, 16, 2, TABLE | PROGRESS),
};
SWEEP_TESTS(batches_of_fits, batches)

static const scenario large_fits[] = {
    PLAN("a fused fit", OPTGPU_F64, 1, 9000, 2, FUSED),
    PLAN("fused fits by SVD", OPTGPU_F64, 3, 40, 2, FUSED | BY_SVD | RAGGED),
    PLAN("a streamed fit", OPTGPU_F64, 1, 2000, 2, FUSED | LITTLE_MEMORY | TABLE),
    PLAN("blocks", OPTGPU_F64, 3, 40, 2, BLOCKS),
    PLAN("lists that take turns", OPTGPU_F64, 30, 16, 2, BLOCKS | LITTLE_MEMORY),
    PLAN("blocks by QR", OPTGPU_F64, 1, 200, 2, BLOCKS | BY_QR | LITTLE_MEMORY),
    PLAN("mixed precision", OPTGPU_F64, 1, 40, 2, BLOCKS | MIXED),
};
SWEEP_TESTS(large_fits, large_fits)

static const scenario callbacks[] = {
    PLAN("a callback", OPTGPU_F64, 2, 16, 2, CALLBACK),
    PLAN("a wide callback", OPTGPU_F64, 1, 64, LAPACK_PARAMETERS, CALLBACK | BY_SVD),
    PLAN("a cancelled callback", OPTGPU_F64, 1, 16, 2, CALLBACK | CANCEL),
    PLAN("differences", OPTGPU_F64, 1, 16, 2, CALLBACK | DIFFERENCES),
    PLAN("a callback on the device", OPTGPU_F64, 1, 16, 2, CALLBACK | DEVICE_CALLBACK | DIFFERENCES),
    PLAN("a callback's values", OPTGPU_F64, 2, 16, 2, CALLBACK | EVALUATE),
    PLAN("a check", OPTGPU_F64, 1, 16, 2, CALLBACK | CHECK_JACOBIAN),
    PLAN("a check on the device", OPTGPU_F64, 1, 16, 2, CALLBACK | DEVICE_CALLBACK | CHECK_JACOBIAN),
};
SWEEP_TESTS(callbacks, callbacks)

TEST(a_step_that_is_damped_on_the_gpu_survives_each_fault) {
    skip_without_gpu();
    if (test_device_compiles_slowly() && !getenv("TEST_FAULT_VISITS"))
        SKIP("it takes minutes on this device; set TEST_FAULT_VISITS=1");
    scenario wide = PLAN("a damped step", OPTGPU_F64, 1, LONGEST_CALLBACK, MOST_PARAMETERS,
                         CALLBACK | FAR_START | ONE_STEP);
    wide.needs_host_arrays = true;
    sweep_on_test_device(&wide, 1);
}

TEST(fits_that_plain_steps_defer_survive_each_fault) {
    skip_without_gpu();
    if (test_device_compiles_slowly() && !getenv("TEST_FAULT_VISITS"))
        SKIP("it takes long on this device; set TEST_FAULT_VISITS=1");
    const scenario deferred = PLAN("deferred fits", OPTGPU_F32, 17000, 16, 2, FAR_START);
    sweep_on_test_device(&deferred, 1);
}
