#include "optim/plan.h"

#include "core/error.h"
#include "core/traps.h"
#include "gpu/context.h"
#include "model/muting.h"
#include "optim/name_index.h"

#include <math.h>
#include <stdlib.h>

/* The parameters then lie within sqrt(tolerance * degrees of freedom) standard errors of the minimum. */
#define DEFAULT_COST_TOLERANCE(type) ((type) == OPTGPU_F64 ? 1e-22F : 1e-10F)
enum { DEFAULT_MAX_ITERATIONS = 1000 };

/* A position in a table is a real, which must tell neighbours apart. */
#define LONGEST_TABLE(type) ((type) == OPTGPU_F64 ? INT32_MAX : 1 << FLT_MANT_DIG)

static optgpu_status check_constants_fit(const program *code) {
    for (int at = 0; code->type == OPTGPU_F32 && at < code->hoisted_count; at++) {
        const double size = fabs(code->code[at].constant);
        if (is_outside_fp32(size))
            return FAIL(OPTGPU_INVALID_FORMULA,
                        "the formula's constant %g is outside the range of fp32; use OPTGPU_F64", size);
    }
    return OPTGPU_OK;
}

static optgpu_status prepare(optgpu_fit *fit) {
    WITHOUT_TRAPS(1);
    const size_t inputs = (size_t)fit->model->variable_count + INPUT_COUNT,
                 tables = (size_t)fit->model->table_count;
    fit->inputs = calloc(inputs, sizeof *fit->inputs);
    fit->tables = calloc(tables + 1, sizeof *fit->tables);
    fit->arrays = calloc(inputs + tables + RESULT_COUNT, sizeof *fit->arrays);
    fit->muted_by = calloc(2 * (size_t)fit->model->parameter_count + 1, sizeof *fit->muted_by);
    if (!fit->inputs || !fit->tables || !fit->arrays || !fit->muted_by)
        return FAIL_NO_MEMORY("the plan");
    if (fit->model->evaluate)
        return OPTGPU_OK;
    fit->name_order =
        optgpu_order_names(fit->model->names, fit->model->parameter_count + fit->model->variable_count);
    fit->table_order = optgpu_order_names(fit->model->table_names, fit->model->table_count);
    if (!fit->name_order || !fit->table_order)
        return FAIL_NO_MEMORY("the plan");
    TRY(optgpu_program_build(&fit->careful, fit->model, fit->type, FORM_CAREFUL, true));
    TRY(optgpu_find_muting(&fit->careful, fit->muted_by));
    return check_constants_fit(&fit->careful);
}

optgpu_status optgpu_fit_create(optgpu_fit **fit, optgpu_context *ctx, const optgpu_model *model,
                                optgpu_type type) {
    REQUIRE_POINTER(fit);
    *fit = NULL;
    REQUIRE_POINTER(ctx);
    REQUIRE_POINTER(model);
    if (type != OPTGPU_F64 && type != OPTGPU_F32)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %d, but must be OPTGPU_F64 or OPTGPU_F32", (int)type);
    optgpu_fit *plan = calloc(1, sizeof *plan);
    if (!plan)
        return FAIL_NO_MEMORY("the plan");
    plan->ctx = optgpu_context_retain(ctx);
    plan->model = optgpu_model_retain(model);
    plan->type = plan->mixed_type = type;
    plan->names = (array_names){"observed", "parameters", "stderr"};
    plan->loss_scale = 1;
    plan->settings = (fit_settings){.max_iterations = DEFAULT_MAX_ITERATIONS,
                                    .cost_tolerance = DEFAULT_COST_TOLERANCE(type)};
    const optgpu_status status = prepare(plan);
    if (status == OPTGPU_OK)
        *fit = plan;
    else
        optgpu_fit_destroy(plan);
    return status;
}

void optgpu_fit_destroy(optgpu_fit *fit) {
    if (!fit)
        return;
    optgpu_program_release(&fit->quick[0]);
    optgpu_program_release(&fit->quick[1]);
    optgpu_program_release(&fit->careful);
    optgpu_program_release(&fit->value);
    free(fit->muted_by);
    free(fit->fit_kernels.plain.text);
    free(fit->fit_kernels.full.text);
    free(fit->values_kernel.text);
    free(fit->offsets);
    free(fit->name_order);
    free(fit->table_order);
    free(fit->tables);
    free(fit->inputs);
    free(fit->arrays);
    optgpu_model_destroy(fit->model);
    optgpu_context_destroy(fit->ctx);
    free(fit);
}

optgpu_status optgpu_fit_set_variable(optgpu_fit *fit, const char *name, const void *values, int64_t stride) {
    REQUIRE_POINTER(fit);
    REQUIRE_POINTER(name);
    REQUIRE_NOT_NEGATIVE(stride);
    const optgpu_model *model = fit->model;
    if (model->evaluate)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "a callback has no data variable '%.60s'; it reaches its data through `user`", name);
    const int k =
        optgpu_find_name(model->names, fit->name_order, model->parameter_count + model->variable_count, name);
    if (k < 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the formula has no data variable '%.60s'", name);
    if (k < model->parameter_count)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "'%.60s' is a parameter, not a data variable", name);
    fit->inputs[k - model->parameter_count] = (input_binding){values, stride};
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_table(optgpu_fit *fit, const char *name, const void *values, int64_t length) {
    REQUIRE_POINTER(fit);
    REQUIRE_POINTER(name);
    if (values && (length < 1 || length > LONGEST_TABLE(fit->type)))
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "length is %" PRId64 ", but a table of this type has 1 to %d values", length,
                    LONGEST_TABLE(fit->type));
    const int k = optgpu_find_name(fit->model->table_names, fit->table_order, fit->model->table_count, name);
    if (k < 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the formula indexes no table '%.60s'", name);
    fit->tables[k] = (table_binding){values, length};
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_input(optgpu_fit *fit, optgpu_input which, const void *values, int64_t stride) {
    REQUIRE_POINTER(fit);
    REQUIRE_NOT_NEGATIVE(stride);
    REQUIRE_KEY(which, KEYS_OF_INPUTS);
    fit->inputs[fit->model->variable_count + KEY_INDEX(which)] = (input_binding){values, stride};
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_output(optgpu_fit *fit, optgpu_output which, void *values) {
    REQUIRE_POINTER(fit);
    REQUIRE_KEY(which, KEYS_OF_OUTPUTS);
    fit->outputs[which] = values;
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_progress(optgpu_fit *fit, optgpu_progress_fn progress, void *user) {
    REQUIRE_POINTER(fit);
    fit->progress = progress;
    fit->progress_user = user;
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_scaler(optgpu_fit *fit, optgpu_amp_scaler *scaler) {
    REQUIRE_POINTER(fit);
    fit->scaler = scaler;
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_get_statistic(const optgpu_fit *fit, optgpu_fit_statistic key, int64_t *value) {
    REQUIRE_POINTER(fit);
    REQUIRE_POINTER(value);
    REQUIRE_KEY(key, KEYS_OF_FIT_STATISTICS);
    *value = fit->statistics[KEY_INDEX(key)];
    return OPTGPU_OK;
}
