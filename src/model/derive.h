/* Builds the graph of a model's residual and of its exact derivatives. */
#ifndef OPTGPU_MODEL_DERIVE_H
#define OPTGPU_MODEL_DERIVE_H

#include "model/model.h"

typedef enum {
    /* Divides through shared reciprocals and keeps each column's parameter-only factor out of the
     * point loop. Where that over- or underflows, the sums show it and the careful form takes over. */
    FORM_QUICK,
    /* Evaluates the formula as written, with 0 * infinity = 0 throughout the chain rule. */
    FORM_CAREFUL,
    /* The residual as written, and zeros for its derivatives. */
    FORM_VALUE
} derivative_form;

/* A derivative is factor * part, and the factor is the same at every point. */
typedef struct {
    node_id factor;
    node_id part;
} factored;

/* The residual is (model - observed) * weight. Its inputs are the model's variables, the observation
 * and, if weighted, the weight. `columns` receives one entry per parameter. */
bool optgpu_derive(const optgpu_model *model, derivative_form form, bool weighted, graph *g, node_id *residual,
                   factored *columns);

#endif
