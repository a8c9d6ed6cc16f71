/* The 35 problems of Moré, Garbow and Hillstrom, "Testing unconstrained optimization software", ACM
 * Transactions on Mathematical Software 7 (1981), some in several sizes. */
#ifndef BENCH_MGH_PROBLEMS_H
#define BENCH_MGH_PROBLEMS_H

#include <complex.h>

enum { MGH_MOST_PARAMETERS = 40, MGH_MOST_RESIDUALS = 99, MGH_LONGEST_LISTED_START = 11 };

typedef double complex number;

typedef struct {
    const char *name;
    int n, m;
    void (*residuals)(int n, int m, const number *x, number *f);
    double minimum;       /* of the sum of squares */
    double local_minimum; /* another at finite parameters, or 0 */
    double start[MGH_LONGEST_LISTED_START];
    double (*start_rule)(int n, int j); /* in place of that list; j counts from 1 */
} mgh_problem;

extern const mgh_problem mgh_problems[];
extern const int mgh_problem_count;

/* A start of zeros becomes `factor` itself, unless that is 1. */
void mgh_start(const mgh_problem *problem, double factor, double *x);

/* Either array may be NULL. The column-major Jacobian is taken by complex steps, and so is exact. */
void mgh_evaluate(const mgh_problem *problem, const double *x, double *residuals, double *jacobian);

#endif
