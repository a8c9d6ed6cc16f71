/* Rewrites a formula with faster operations, wherever a last bit does not matter. */
#ifndef OPTGPU_MODEL_QUICKEN_H
#define OPTGPU_MODEL_QUICKEN_H

#include "model/model.h"

/* Adds the model's formula to g, as written unless `may_quicken`. Returns false if memory ran out. */
bool optgpu_copy_formula(const optgpu_model *model, bool may_quicken, graph *g, node_id *result);

#endif
