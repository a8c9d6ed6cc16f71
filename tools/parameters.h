/* The parameters, as --start, --lower, --upper and --fix describe them. */
#ifndef TOOLS_PARAMETERS_H
#define TOOLS_PARAMETERS_H

#include "optgpu.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int count;
    char *names[OPTGPU_MAX_FORMULA_PARAMETERS + 1]; /* ends with NULL */
    double start[OPTGPU_MAX_FORMULA_PARAMETERS];
    double lower[OPTGPU_MAX_FORMULA_PARAMETERS], upper[OPTGPU_MAX_FORMULA_PARAMETERS];
    int32_t fixed[OPTGPU_MAX_FORMULA_PARAMETERS];
    bool any_bound, any_fixed;
} parameter_set;

/* Each is its option's text, or NULL. */
typedef struct {
    char *start, *lower, *upper, *fix;
} parameter_lists;

bool parameters_parse(parameter_set *set, const parameter_lists *lists, optgpu_type type);
void parameters_clear(parameter_set *set);

/* -1 if there is none of that name. */
int parameter_index(const parameter_set *set, const char *name);
int free_parameter_count(const parameter_set *set);

/* An option's number, infinite ones included. */
bool parse_real(const char *text, double *value);

#endif
