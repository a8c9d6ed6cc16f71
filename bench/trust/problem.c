#include "problem.h"

#include <math.h>
#include <stddef.h>

#define COMPLEX_STEP 0x1p-50

void evaluate(const trust_problem *problem, const double *b, double *residuals, double *jacobian, int row_step,
              int column_step) {
    double complex at[MOST_PARAMETERS];
    for (int j = 0; j < problem->n; j++)
        at[j] = b[j];
    for (int i = 0; i < problem->points; i++) {
        const double x = problem->x[i], x2 = problem->x2 ? problem->x2[i] : 0;
        if (residuals)
            residuals[i] = creal(problem->model(at, x, x2)) - problem->y[i];
        for (int j = 0; jacobian && j < problem->n; j++) {
            const double step = COMPLEX_STEP * fabs(b[j] != 0 ? b[j] : problem->typical[j]);
            at[j] = b[j] + step * (double complex)I;
            jacobian[i * row_step + j * column_step] = cimag(problem->model(at, x, x2)) / step;
            at[j] = b[j];
        }
    }
}

/* A long double holds the product of any two doubles. */
static long double dot(int count, const double *a, const double *b) {
    long double total = 0;
    for (int i = 0; i < count; i++)
        total += (long double)a[i] * (long double)b[i];
    return total;
}

static double length_of(int count, const double *a) { return (double)sqrtl(dot(count, a, a)); }

assessment assess(const trust_problem *problem, const double *b, double epsilon) {
    const int m = problem->points;
    double residuals[MOST_POINTS], jacobian[MOST_POINTS * MOST_PARAMETERS];
    evaluate(problem, b, residuals, jacobian, 1, m);
    const double data = length_of(m, problem->y);
    assessment found = {.residual = length_of(m, residuals), .rounding = epsilon * data};
    for (int j = 0; j < problem->n; j++) {
        const double *column = jacobian + j * m, length = length_of(m, column);
        const double cosine = (double)(dot(m, column, residuals) / (long double)length) / found.residual;
        const bool is_held =
            problem->lower && (cosine > 0 ? b[j] <= problem->lower[j] : b[j] >= problem->upper[j]);
        found.rounding += isfinite(length) ? epsilon * length * fabs(b[j]) : 0;
        if (!is_held && length > 0)
            found.cosine = fmax(found.cosine, fabs(cosine));
        found.is_on_plateau |=
            !is_held && length * fmax(fabs(b[j]), fabs(problem->typical[j])) < epsilon * data;
    }
    found.residual = isfinite(found.residual) ? found.residual : (double)INFINITY;
    return found;
}
