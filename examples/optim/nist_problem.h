/* NIST's Statistical Reference Datasets for nonlinear regression: their models, and a reader for their files.
 */
#ifndef NIST_PROBLEM_H
#define NIST_PROBLEM_H

#include <optgpu.h>
#include <stdbool.h>

enum { NIST_PROBLEMS = 27, NIST_STARTS = 2, NIST_MOST_PARAMETERS = 9, NIST_MOST_POINTS = 250 };

typedef struct {
    const char *name;
    const char *formula;
    char parameters[3 * NIST_MOST_PARAMETERS]; /* "b1,b2" and so on */
    int parameter_count;
    int points;
    double start[NIST_STARTS][NIST_MOST_PARAMETERS];
    double certified[NIST_MOST_PARAMETERS];
    double certified_errors[NIST_MOST_PARAMETERS];
    double certified_cost;
    double response[NIST_MOST_POINTS];
    double predictors[2][NIST_MOST_POINTS];
} nist_problem;

/* Reads FOLDER/NAME.dat for the problem at `index`. On failure it says why on standard error. */
bool nist_read(const char *folder, int index, nist_problem *problem);

/* An fp64 plan with the problem's data bound. */
optgpu_status nist_plan(optgpu_context *ctx, const nist_problem *problem, optgpu_fit **fit);

/* The correct digits of the worst value, up to the 11 that NIST certifies. */
double nist_digits(int count, const double *values, const double *certified);

#endif
