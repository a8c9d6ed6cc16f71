/* A program built with -ffpe-trap ends at the first infinity or NaN, which a fit meets in any rejected step. */
#include "support/batch.h"

#include <fenv.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, POINTS = 8, FITS = 4096, THREADS = 3 };

static const double x[POINTS] = {1, 2, 3, 4, 5, 6, 7, 8};

static int logarithm(void *user, const optgpu_request *request, const void *parameters, void *values,
                     void *jacobian) {
    (void)user;
    const double a = *(const double *)parameters;
    for (int64_t i = 0; i < optgpu_request_row_count(request); i++) {
        ((double *)values)[i] = log(a * x[i]);
        if (jacobian)
            ((double *)jacobian)[i] = 1 / a;
    }
    return 0;
}

static int set_traps_of_threads(int traps) {
    int lacked = 0;
#pragma omp parallel num_threads(THREADS) reduction(| : lacked)
    {
        feclearexcept(FE_ALL_EXCEPT);
        lacked = ~fedisableexcept(TRAPS);
        feenableexcept(traps);
    }
    return TRAPS & ~lacked;
}

/* The first step from 100 lands below 0. Nothing here may end the test, which would leave the traps on. */
static int count_surprises(optgpu_context *ctx, const optgpu_model *model, const double *y, double *a) {
    optgpu_fit *fit = NULL;
    double negative = -1, values[POINTS];
    int surprises = optgpu_fit_create(&fit, ctx, model, OPTGPU_F64) != OPTGPU_OK;
    optgpu_fit_set_variable(fit, "x", x, 0);
    optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0);
    optgpu_fit_set_int(fit, OPTGPU_CPU_THREADS, THREADS);
    for (int i = 0; i < FITS; i++)
        a[i] = i % 2 ? 100 : -1;
    surprises += optgpu_fit_run(fit, FITS, POINTS, a) != OPTGPU_NOT_CONVERGED;
    surprises += optgpu_fit_evaluate(fit, 1, POINTS, &negative, values) != OPTGPU_OK;
    optgpu_fit_check_jacobian(fit, 1, POINTS, &negative, NULL, NULL);
    optgpu_fit_destroy(fit);
    return surprises + (fabs(a[FITS - 1] - 2) > 1e-9);
}

TEST(a_program_that_traps_floating_point_exceptions_can_fit) {
    optgpu_context *ctx = open_cpu();
    double y[POINTS], *a = TEST_ARRAY(double, FITS);
    for (int i = 0; i < POINTS; i++)
        y[i] = log(2 * x[i]);
    optgpu_model *formula = NULL, *callback = NULL, *infinite = NULL;

    set_traps_of_threads(TRAPS);
    const int traps = fegetexcept();
    optgpu_model_parse(&infinite, "a*1e999+1/0+log(-1)", "a");
    optgpu_model_parse(&formula, "log(a*x)", "a");
    optgpu_model_from_callback(&callback, 1, logarithm, NULL, OPTGPU_HAS_JACOBIAN | OPTGPU_THREAD_SAFE);
    const int surprises = count_surprises(ctx, formula, y, a) + count_surprises(ctx, callback, y, a);
    const int raised = fetestexcept(TRAPS), kept = set_traps_of_threads(0);

    CHECK_EQUAL(surprises, 0);
    CHECK_EQUAL(raised, 0);
    CHECK_EQUAL(kept, traps);
    optgpu_model_destroy(infinite);
    optgpu_model_destroy(formula);
    optgpu_model_destroy(callback);
    optgpu_context_destroy(ctx);
}

TEST(a_program_that_traps_floating_point_exceptions_can_factor_and_convert) {
    optgpu_context *ctx = open_cpu();
    double huge[] = {1e200, 0, 0, 1e200}, singular[] = {0, 0, 0, 0}, log_abs = 0, det = 1;
    int64_t pivots[] = {1, 2};
    int32_t info = 0;
    float narrow[4];

    set_traps_of_threads(TRAPS);
    optgpu_dgedet(ctx, OPTGPU_COL_MAJOR, 2, huge, 2, pivots, NULL, NULL, &log_abs);
    optgpu_dgedet(ctx, OPTGPU_COL_MAJOR, 2, singular, 2, pivots, &det, NULL, NULL);
    optgpu_getrf_strided_batched(ctx, OPTGPU_F64, OPTGPU_COL_MAJOR, 2, singular, 2, 4, pivots, 2, &info, 1);
    optgpu_amp_convert(ctx, OPTGPU_F64, OPTGPU_F32, 4, huge, narrow);
    set_traps_of_threads(0);

    CHECK_CLOSE(log_abs, 400 * M_LN10, 1e-14);
    CHECK(det == 0 && info == 1 && isinf(narrow[0]));
    optgpu_context_destroy(ctx);
}
