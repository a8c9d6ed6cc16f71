/* LAPACK's test ratios, which are below 30 for a good result and NaN or infinite for one with NaN. Matrices are
 * packed and column-major, and `rounding` is half the epsilon of the type that was computed in. The tests
 * use them too. */
#ifndef BENCH_BATCHED_RESIDUALS_H
#define BENCH_BATCHED_RESIDUALS_H

/* The pivots count from 1. */
double lu_residual(int n, const double *a, const double *factors, const double *pivots, double rounding);

/* Only the lower triangle of the factor is read. */
double cholesky_residual(int n, const double *a, const double *factor, double rounding);

/* The worst over the columns of B. */
double solve_residual(int n, int nrhs, const double *a, const double *x, const double *b, double rounding);

/* Forms the first `columns` of Q from k reflectors. */
void multiply_reflectors(int m, int columns, int k, const double *factors, const double *tau, double *q);

/* Q has min(m, n) columns, and R is the upper triangle of the factors. */
double qr_residual(int m, int n, const double *a, const double *q, const double *factors, double rounding);

/* V, not its transpose, is n x min(m, n). */
double svd_residual(int m, int n, const double *a, const double *u, const double *s, const double *v,
                    double rounding);

double orthogonality(int m, int n, const double *q, double rounding);

/* Unlike fmax it keeps NaN. */
static inline double worse(double a, double b) { return a > b || a != a ? a : b; }

#endif
