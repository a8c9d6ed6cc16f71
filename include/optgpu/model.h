/* Models written as formulas. A model never changes, so threads and contexts may share it. */
#ifndef OPTGPU_MODEL_H
#define OPTGPU_MODEL_H

#include "optgpu/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define OPTGPU_MAX_FORMULA_LENGTH 100000
#define OPTGPU_MAX_FORMULA_NESTING 200
#define OPTGPU_MAX_FORMULA_PARAMETERS 1000

typedef struct optgpu_model optgpu_model;

/* `parameters` is "a,b,c"; every other name in the formula is a data variable or, if it is indexed as in t[i],
 * a table. With "" for the parameters a model can be evaluated, but not fitted. */
optgpu_status optgpu_model_parse(optgpu_model **model, const char *formula, const char *parameters);

/* The catalogue of ready formulas, such as "gaussian" or "polynomial3". The texts suit optgpu_model_parse and
 * optgpu_curve_fit, and are never freed. An index past the end, or an unknown name, gives NULL. */
const char *optgpu_catalogue_name(int64_t index);
const char *optgpu_catalogue_formula(const char *name);
const char *optgpu_catalogue_parameters(const char *name);
optgpu_status optgpu_model_from_catalogue(optgpu_model **model, const char *name);

/* Plans that use the model keep it alive. NULL is ignored. */
void optgpu_model_destroy(optgpu_model *model);

/* Parameters are in the order given, variables and tables in the order of first use. A NULL model has
 * none, and an index out of range gives NULL. Names live as long as the model. A callback's are NULL. */
int64_t optgpu_model_parameter_count(const optgpu_model *model);
int64_t optgpu_model_variable_count(const optgpu_model *model);
int64_t optgpu_model_table_count(const optgpu_model *model);
const char *optgpu_model_parameter_name(const optgpu_model *model, int64_t index);
const char *optgpu_model_variable_name(const optgpu_model *model, int64_t index);
const char *optgpu_model_table_name(const optgpu_model *model, int64_t index);

#ifdef __cplusplus
}
#endif

#endif
