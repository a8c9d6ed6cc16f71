#include "library.h"

#include "message.h"

bool succeeded(optgpu_status status) { return status == OPTGPU_OK || REFUSE("%s", optgpu_last_error()); }

bool evaluate(const optgpu_model *model, double *const *variables, int64_t first, int64_t count,
              const double *parameters, double *values) {
    if (count == 0)
        return true;
    g_autoptr(optgpu_context) ctx = NULL;
    g_autoptr(optgpu_fit) plan = NULL;
    TRY(succeeded(optgpu_context_create(&ctx, "cpu")) &&
        succeeded(optgpu_fit_create(&plan, ctx, model, OPTGPU_F64)));
    for (int64_t i = 0; i < optgpu_model_variable_count(model); i++)
        TRY(succeeded(
            optgpu_fit_set_variable(plan, optgpu_model_variable_name(model, i), variables[i] + first, count)));
    return succeeded(optgpu_fit_evaluate(plan, 1, count, parameters, values));
}
