/* Models, plans and MINPACK's drivers. */
#include "core/error.h"
#include "limits/probe.h"

#define FIT POINTER(fit, given.fit)
#define MODEL POINTER(model, &created.model)

static const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1}, lowest[] = {-9, -9, -9, -9}, highest[] = {9, 9, 9, 9};
static const int32_t none_fixed[4];
static const int64_t offsets[] = {0, 4, 8};

CALL(optgpu_model_parse, MODEL, POINTER(formula, "a*x"), POINTER(parameters, "a"))
CALL(optgpu_model_from_catalogue, MODEL, POINTER(name, "gaussian"))
CALL(optgpu_model_from_callback, MODEL, SIZE(parameter_count, 2), POINTER(evaluate, evaluate_line),
     FREE(user, NULL), KEY(flags, int, 0))

CALL(optgpu_curve_fit, CTX, POINTER(formula, "a*x+b"), POINTER(parameters, "a,b"), SIDE(points),
     ARRAY(x, d_values), ARRAY(y, ones), OPTIONAL(sigma, ones), ARRAY(values, ones), OPTIONAL(errors, ones))
CALL(optgpu_fit_create, POINTER(fit, &created.fit), CTX, POINTER(model, given.model), TYPE(type))
CALL(optgpu_fit_set_variable, FIT, POINTER(name, "x"), FREE(values, ones), COUNT(stride, 4))
CALL(optgpu_fit_set_input, FIT, KEY(which, optgpu_input, OPTGPU_IN_SIGMA), FREE(values, ones), COUNT(stride, 4))
CALL(optgpu_fit_set_output, FIT, KEY(which, optgpu_output, OPTGPU_OUT_COST), FREE(values, NULL))
CALL(optgpu_fit_set_table, FIT, POINTER(name, "t"), FREE(values, ones), SIDE(length))
CALL(optgpu_fit_set_progress, FIT, FREE(progress, (optgpu_progress_fn)NULL), FREE(user, NULL))
CALL(optgpu_fit_set_scaler, FIT, FREE(scaler, given.scaler))
CALL(optgpu_fit_set_int, FIT, KEY(key, optgpu_option, OPTGPU_MAX_ITERATIONS), FREE(value, 5))
CALL(optgpu_fit_set_real, FIT, KEY(key, optgpu_option, OPTGPU_ROBUST_SCALE), FREE(value, 2))
CALL(optgpu_fit_run, FIT, SIZE(fits, 2), SIDE(points), ARRAY(parameters, ones))
CALL(optgpu_fit_get_statistic, FIT, KEY(key, optgpu_fit_statistic, OPTGPU_FIT_PATH), RESULT(value, int64_t))
CALL(optgpu_fit_evaluate, FIT, SIZE(fits, 2), SIDE(points), ARRAY(parameters, ones), ARRAY(values, ones))
CALL(optgpu_fit_check_jacobian, POINTER(fit, given.callback_fit), SIZE(fits, 2), SIDE(points),
     ARRAY(parameters, ones), OPTIONAL(worst, pivots), OPTIONAL(error, ones))

/* No array has an element for each point. */
STEPS(run_of_residuals) {
    return optgpu_fit_run(given.callback_fit, SIZE(fits, 2), SIDE(points), ARRAY(parameters, ones));
}

/* What the setters borrow is checked by the run. */
STEPS(run_with_every_array) {
    optgpu_fit *fit = given.fit;
    TRY(optgpu_fit_set_variable(fit, "x", ARRAY(x, d_values), SIDE(stride)));
    TRY(optgpu_fit_set_table(fit, "t", ARRAY(t, d_values), 4));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, OPTIONAL(observed, ones), 4));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, OPTIONAL(sigma, ones), 4));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, OPTIONAL(lower, lowest), 2));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, OPTIONAL(upper, highest), 2));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_FIXED, OPTIONAL(fixed, none_fixed), 2));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, OPTIONAL(state, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_ITERATIONS, OPTIONAL(iterations, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_RANK, OPTIONAL(rank, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_COST, OPTIONAL(cost, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, OPTIONAL(stderr, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_COVARIANCE, OPTIONAL(covariance, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_RESIDUALS, OPTIONAL(residuals, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_PARAMETER_STATE, OPTIONAL(parameter state, ones)));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_FREEDOM, OPTIONAL(freedom, ones)));
    return optgpu_fit_run(fit, 2, 4, ARRAY(parameters, ones));
}

STEPS(run_with_offsets) {
    TRY(optgpu_fit_set_input(given.fit, OPTGPU_IN_OFFSETS, OPTIONAL(offsets, offsets), 0));
    return optgpu_fit_run(given.fit, SIZE(fits, 2), COUNT(points, 4), ARRAY(parameters, ones));
}

static int lmdif_fcn(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (void)user, (void)m, (void)n, (void)iflag;
    *fvec = *x - 1;
    return 0;
}

static int lmder_fcn(void *user, int m, int n, const double *x, double *fvec, double *fjac, int ldfjac,
                     int iflag) {
    (void)ldfjac;
    if (iflag == 2)
        *fjac = 1;
    return lmdif_fcn(user, m, n, x, fvec, iflag);
}

static void fortran_lmdif_fcn(const int *m, const int *n, const double *x, double *fvec, int *iflag) {
    *iflag = lmdif_fcn(NULL, *m, *n, x, fvec, *iflag);
}

static void fortran_lmder_fcn(const int *m, const int *n, const double *x, double *fvec, double *fjac,
                              const int *ldfjac, int *iflag) {
    *iflag = lmder_fcn(NULL, *m, *n, x, fvec, fjac, *ldfjac, *iflag);
}

static optgpu_status status_of(int info) {
    return info == 0 ? OPTGPU_INVALID_ARGUMENT : info == 1 || info == 2 ? OPTGPU_OK : OPTGPU_NOT_CONVERGED;
}

#define SMALL(name, sound) ((int)larger(COUNT(name, sound), INT32_MIN))
#define REALS(name) RESULT(name, double)
#define BY_REFERENCE(name, sound) POINTER(name, &(int){sound})

STEPS(optgpu_lmder1) {
    return status_of(optgpu_lmder1(POINTER(fcn, lmder_fcn), FREE(user, NULL), SMALL(m, 1), SMALL(n, 1),
                                   REALS(x), REALS(fvec), REALS(fjac), SMALL(ldfjac, 1), (double)NUMBER(tol, 0),
                                   RESULT(ipvt, int), REALS(wa), SMALL(lwa, 8)));
}

STEPS(optgpu_lmdif1) {
    return status_of(optgpu_lmdif1(POINTER(fcn, lmdif_fcn), FREE(user, NULL), SMALL(m, 1), SMALL(n, 1),
                                   REALS(x), REALS(fvec), (double)NUMBER(tol, 0), RESULT(iwa, int), REALS(wa),
                                   SMALL(lwa, 8)));
}

STEPS(optgpu_lmder1_) {
    int info = 0;
    optgpu_lmder1_(POINTER(fcn, fortran_lmder_fcn), BY_REFERENCE(m, 1), BY_REFERENCE(n, 1), REALS(x),
                   REALS(fvec), REALS(fjac), BY_REFERENCE(ldfjac, 1), REALS(tol), POINTER(info, &info),
                   RESULT(ipvt, int), REALS(wa), BY_REFERENCE(lwa, 8));
    return status_of(info);
}

STEPS(optgpu_lmdif1_) {
    int info = 0;
    optgpu_lmdif1_(POINTER(fcn, fortran_lmdif_fcn), BY_REFERENCE(m, 1), BY_REFERENCE(n, 1), REALS(x),
                   REALS(fvec), REALS(tol), POINTER(info, &info), RESULT(iwa, int), REALS(wa),
                   BY_REFERENCE(lwa, 8));
    return status_of(info);
}
