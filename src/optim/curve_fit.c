#include "core/error.h"
#include "optim/plan.h"

#include <string.h>

static optgpu_status bind_and_run(optgpu_fit *fit, int64_t points, const double *x, const double *y,
                                  const double *sigma, double *values, double *errors) {
    for (int k = 0; k < fit->model->variable_count; k++) {
        const char *name = optgpu_model_variable_name(fit->model, k);
        if (strcmp(name, "x") != 0)
            return FAIL(OPTGPU_INVALID_FORMULA,
                        "the formula's '%.60s' is neither x nor a listed parameter; other data variables need "
                        "optgpu_fit_create",
                        name);
        REQUIRE_POINTER(x);
        TRY(optgpu_fit_set_variable(fit, name, x, 0));
    }
    fit->names = (array_names){"y", "values", "errors"};
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, sigma, 0));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    return optgpu_fit_run(fit, 1, points, values);
}

optgpu_status optgpu_curve_fit(optgpu_context *ctx, const char *formula, const char *parameters, int64_t points,
                               const double *x, const double *y, const double *sigma, double *values,
                               double *errors) {
    REQUIRE_POINTER(y);
    REQUIRE_POINTER(values);
    optgpu_model *model = NULL;
    TRY(optgpu_model_parse(&model, formula, parameters));
    optgpu_fit *fit = NULL;
    optgpu_status status = optgpu_fit_create(&fit, ctx, model, OPTGPU_F64);
    if (status == OPTGPU_OK)
        status = bind_and_run(fit, points, x, y, sigma, values, errors);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    return status;
}
