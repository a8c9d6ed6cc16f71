/* A parsed formula, or a callback. */
#ifndef OPTGPU_MODEL_MODEL_H
#define OPTGPU_MODEL_MODEL_H

#include "model/graph.h"
#include "optgpu/callback.h"

#include <stdatomic.h>

struct optgpu_model {
    atomic_int references;
    graph expression; /* Variable k is input k. */
    node_id result;
    int parameter_count;
    int variable_count;
    int table_count;
    const char **names; /* the parameters, then the variables */
    const char **table_names;
    char *name_storage;

    optgpu_evaluate_fn evaluate; /* NULL for a formula */
    void *user;
    int flags;
};

/* Takes a reference, which optgpu_model_destroy gives back. */
optgpu_model *optgpu_model_retain(const optgpu_model *model);

/* Fills a zeroed model from texts that are within the length limit. */
optgpu_status optgpu_parse_formula(optgpu_model *model, const char *formula, const char *parameters);

#endif
