/* The models of the random fits, and NIST's, in C. */
#ifndef BENCH_TRUST_MODELS_H
#define BENCH_TRUST_MODELS_H

#include "problem.h"

/* A parameter's usual value for x from 0 to 5, and the powers of the units of y and x that it has. */
typedef struct {
    double value;
    int y_power, x_power;
} parameter_kind;

typedef struct {
    const char *name, *formula; /* in the parameters a, b, c and so on */
    model_function function;
    int n, points;
    parameter_kind kinds[MOST_PARAMETERS];
} random_model;

extern const random_model random_models[];
extern const int random_model_count;

model_function nist_model(const char *name);

#endif
