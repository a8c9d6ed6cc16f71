/* The user's equation, as one model for each side. */
#ifndef TOOLS_EQUATION_H
#define TOOLS_EQUATION_H

#include "parameters.h"

typedef struct {
    const char *typed;
    char *left_text;
    optgpu_model *left, *right;
    char *catalogue_name; /* NULL unless the right side is a ready model */
    bool may_mistake_pi;  /* for a column */
    GHashTable *quoted;   /* from a name that the models use to the quoted text that it stands for */
} equation;

bool equation_parse(equation *e, const char *typed, const parameter_set *parameters);
void equation_clear(equation *e);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(equation, equation_clear)

/* The column that a variable of either side names. */
const char *equation_column(const equation *e, const optgpu_model *side, int64_t variable);

#endif
