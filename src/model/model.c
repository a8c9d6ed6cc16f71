#include "model/model.h"

#include "core/error.h"
#include "core/traps.h"

#include <stdlib.h>
#include <string.h>

static optgpu_status check_length(const char *what, const char *text) {
    if (strnlen(text, OPTGPU_MAX_FORMULA_LENGTH + 1) > OPTGPU_MAX_FORMULA_LENGTH)
        return FAIL(OPTGPU_INVALID_FORMULA, "the %s is longer than the limit of %d characters", what,
                    OPTGPU_MAX_FORMULA_LENGTH);
    return OPTGPU_OK;
}

static optgpu_status check_parameters_are_used(const optgpu_model *model) {
    const graph *g = &model->expression;
    bool *needed = calloc((size_t)g->count, sizeof *needed);
    if (!needed)
        return FAIL_NO_MEMORY("the formula");
    needed[model->result] = true;
    optgpu_graph_mark_operands(g, needed);
    int unused = -1;
    for (node_id id = 0; id < g->count && unused < 0; id++)
        if (g->nodes[id].op == OP_PARAMETER && !needed[id])
            unused = g->nodes[id].index;
    free(needed);
    if (unused >= 0)
        return FAIL(OPTGPU_INVALID_FORMULA, "the formula never uses the parameter '%.60s'",
                    model->names[unused]);
    return OPTGPU_OK;
}

optgpu_status optgpu_model_parse(optgpu_model **model, const char *formula, const char *parameters) {
    REQUIRE_POINTER(model);
    *model = NULL;
    REQUIRE_POINTER(formula);
    REQUIRE_POINTER(parameters);
    TRY(check_length("formula", formula));
    TRY(check_length("list of parameters", parameters));

    WITHOUT_TRAPS(1);
    optgpu_model *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        return FAIL_NO_MEMORY("the model");
    atomic_init(&parsed->references, 1);
    optgpu_status status = optgpu_parse_formula(parsed, formula, parameters);
    if (status == OPTGPU_OK)
        status = check_parameters_are_used(parsed);
    if (status == OPTGPU_OK)
        *model = parsed;
    else
        optgpu_model_destroy(parsed);
    return status;
}

optgpu_status optgpu_model_from_callback(optgpu_model **model, int64_t parameter_count,
                                         optgpu_evaluate_fn evaluate, void *user, int flags) {
    const int known_flags =
        OPTGPU_HAS_JACOBIAN | OPTGPU_ROW_BLOCKS | OPTGPU_MANY_FITS | OPTGPU_DEVICE_ARRAYS | OPTGPU_THREAD_SAFE;
    REQUIRE_POINTER(model);
    *model = NULL;
    REQUIRE_POINTER(evaluate);
    if (parameter_count < 1 || parameter_count > OPTGPU_MAX_CALLBACK_PARAMETERS)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "parameter_count is %" PRId64 ", but must be from 1 to %d",
                    parameter_count, OPTGPU_MAX_CALLBACK_PARAMETERS);
    if ((flags & ~known_flags) != 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "flags is %d, which is not a sum of optgpu_callback_flag", flags);
    optgpu_model *created = calloc(1, sizeof *created);
    if (!created)
        return FAIL_NO_MEMORY("the model");
    atomic_init(&created->references, 1);
    created->parameter_count = (int)parameter_count;
    created->evaluate = evaluate;
    created->user = user;
    created->flags = flags;
    *model = created;
    return OPTGPU_OK;
}

optgpu_model *optgpu_model_retain(const optgpu_model *model) {
    /* The count is the one part of a model that changes. */
    optgpu_model *shared = (optgpu_model *)model;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void optgpu_model_destroy(optgpu_model *model) {
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    optgpu_graph_release(&model->expression);
    free(model->names);
    free(model->table_names);
    free(model->name_storage);
    free(model);
}

int64_t optgpu_model_parameter_count(const optgpu_model *model) { return model ? model->parameter_count : 0; }

int64_t optgpu_model_variable_count(const optgpu_model *model) { return model ? model->variable_count : 0; }

int64_t optgpu_model_table_count(const optgpu_model *model) { return model ? model->table_count : 0; }

const char *optgpu_model_parameter_name(const optgpu_model *model, int64_t index) {
    return model && model->names && index >= 0 && index < model->parameter_count ? model->names[index] : NULL;
}

const char *optgpu_model_variable_name(const optgpu_model *model, int64_t index) {
    return model && index >= 0 && index < model->variable_count ? model->names[model->parameter_count + index]
                                                                : NULL;
}

const char *optgpu_model_table_name(const optgpu_model *model, int64_t index) {
    return model && index >= 0 && index < model->table_count ? model->table_names[index] : NULL;
}
