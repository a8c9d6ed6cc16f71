/* A curve fit whose model is also written in C, so that nothing about it is taken from optgpu. */
#ifndef BENCH_TRUST_PROBLEM_H
#define BENCH_TRUST_PROBLEM_H

#include <complex.h>
#include <stdbool.h>

enum { MOST_PARAMETERS = 9, MOST_POINTS = 250 };

/* Complex parameters give derivatives without cancellation. Only one model has a second variable. */
typedef double complex (*model_function)(const double complex *b, double x, double x2);

typedef struct {
    model_function model;
    int n, points;
    const double *x, *x2, *y;
    const double *typical;       /* a size for each parameter */
    const double *lower, *upper; /* may be NULL */
} trust_problem;

/* Either result may be NULL. The Jacobian's entry (i, j) goes to i * row_step + j * column_step. */
void evaluate(const trust_problem *problem, const double *b, double *residuals, double *jacobian, int row_step,
              int column_step);

typedef struct {
    double residual;    /* its length; infinite if it is not finite */
    double rounding;    /* the length by which the last bits of the data and of the parameters move it */
    double cosine;      /* the largest between it and a column that no bound holds */
    bool is_on_plateau; /* A parameter could change by its own size and move the model by less than rounding. */
} assessment;

assessment assess(const trust_problem *problem, const double *b, double epsilon);

/* Both take `b` from the start to their answer, with exact Jacobians and their tightest settings. They return
 * whether they claim convergence. */
bool solve_by_cminpack(const trust_problem *problem, double *b);
bool solve_by_gsl(const trust_problem *problem, double *b);

#endif
