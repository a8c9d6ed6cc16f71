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

/* A model from a formula such as "a*exp(-b*x)+c". `parameters` is "a,b,c"; every other name is a data variable
 * or, if it is indexed as in t[i], a table. With "" for the parameters a model can be evaluated, but not
 * fitted. A mistake is OPTGPU_INVALID_FORMULA. After a failure *model is NULL. */
optgpu_status optgpu_model_parse(optgpu_model **model, const char *formula, const char *parameters);

/* Lists the ready formulas, such as "gaussian" or "polynomial3"; an index past the end gives NULL. The
 * catalogue's texts are never freed. */
const char *optgpu_catalogue_name(int64_t index);

/* The text of a ready formula, for optgpu_model_parse or optgpu_curve_fit. An unknown name gives NULL. */
const char *optgpu_catalogue_formula(const char *name);

/* Likewise, its list of parameters. */
const char *optgpu_catalogue_parameters(const char *name);

/* Parses a ready formula. An unknown name is OPTGPU_INVALID_ARGUMENT. */
optgpu_status optgpu_model_from_catalogue(optgpu_model **model, const char *name);

/* Gives up the handle; plans that use the model keep it alive. NULL is ignored. */
void optgpu_model_destroy(optgpu_model *model);

/* How many parameters a fit has. A NULL model has no parameters, variables or tables. */
int64_t optgpu_model_parameter_count(const optgpu_model *model);

/* How many data variables the formula reads; 0 for a callback. */
int64_t optgpu_model_variable_count(const optgpu_model *model);

/* How many tables the formula reads; 0 for a callback. */
int64_t optgpu_model_table_count(const optgpu_model *model);

/* A parameter's name, in the order given; NULL for a callback. Names live as long as the model, and an index
 * out of range gives NULL. */
const char *optgpu_model_parameter_name(const optgpu_model *model, int64_t index);

/* Likewise a variable's, in the order of first use. */
const char *optgpu_model_variable_name(const optgpu_model *model, int64_t index);

/* Likewise a table's, in the order of first use. */
const char *optgpu_model_table_name(const optgpu_model *model, int64_t index);

#ifdef __cplusplus
}
#endif

#endif
