#include "batched_residuals.h"

#include <math.h>
#include <stdlib.h>

static double *zeros(int rows, int columns) {
    double *made = calloc((size_t)rows * (size_t)columns + 1, sizeof *made);
    if (!made)
        abort();
    return made;
}

static long double wide(double x) { return (long double)x; }

static double one_norm(int m, int n, const double *a) {
    double norm = 0;
    for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int i = 0; i < m; i++)
            sum += fabs(a[i + j * m]);
        norm = worse(norm, sum);
    }
    return norm;
}

/* |A - left right| / (size side rounding), where left has k columns. */
static double distance(int m, int n, int k, const double *a, const double *left, const double *right,
                       double size, double side, double rounding) {
    double norm = 0;
    for (int j = 0; j < n; j++) {
        long double sum = 0;
        for (int i = 0; i < m; i++) {
            long double entry = wide(a[i + j * m]);
            for (int l = 0; l < k; l++)
                entry -= wide(left[i + l * m]) * wide(right[l + j * k]);
            sum += fabsl(entry);
        }
        norm = worse(norm, sum == 0 ? 0 : (double)(sum / wide(size)));
    }
    return norm / (side * rounding);
}

static double product_residual(int m, int n, const double *a, const double *left, const double *right,
                               double rounding) {
    return distance(m, n, m < n ? m : n, a, left, right, one_norm(m, n, a), m > n ? m : n, rounding);
}

static double *upper_part(int m, int n, const double *factors) {
    const int k = m < n ? m : n;
    double *upper = zeros(k, n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j && i < k; i++)
            upper[i + j * k] = factors[i + j * m];
    return upper;
}

static double *transposed(int m, int n, const double *a) {
    double *made = zeros(n, m);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++)
            made[j + i * n] = a[i + j * m];
    return made;
}

double lu_residual(int n, const double *a, const double *factors, const double *pivots, double rounding) {
    for (int k = 0; k < n; k++)
        if (!(pivots[k] > k && pivots[k] <= n))
            return (double)INFINITY;
    double *lower = zeros(n, n), *upper = upper_part(n, n, factors);
    for (int j = 0; j < n; j++) {
        double *column = lower + j * n;
        for (int i = j; i < n; i++)
            column[i] = i == j ? 1 : factors[i + j * n];
        for (int k = n - 1; k >= 0; k--) {
            const double displaced = column[k];
            column[k] = column[(int)pivots[k] - 1];
            column[(int)pivots[k] - 1] = displaced;
        }
    }
    const double ratio = product_residual(n, n, a, lower, upper, rounding);
    free(lower), free(upper);
    return ratio;
}

double cholesky_residual(int n, const double *a, const double *factor, double rounding) {
    double *whole = transposed(n, n, factor), *upper = upper_part(n, n, whole),
           *lower = transposed(n, n, upper);
    const double ratio = product_residual(n, n, a, lower, upper, rounding);
    free(whole), free(upper), free(lower);
    return ratio;
}

double solve_residual(int n, int nrhs, const double *a, const double *x, const double *b, double rounding) {
    double ratio = 0;
    for (int j = 0; j < nrhs; j++)
        ratio = worse(ratio, distance(n, 1, n, b + j * n, a, x + j * n, one_norm(n, n, a),
                                      fmax(one_norm(n, 1, x + j * n), 1e-100), rounding));
    return ratio;
}

void multiply_reflectors(int m, int columns, int k, const double *factors, const double *tau, double *q) {
    for (int j = 0; j < columns; j++) {
        double *y = q + j * m;
        for (int i = 0; i < m; i++)
            y[i] = i == j;
        for (int l = j < k ? j : k - 1; l >= 0; l--) {
            long double weight = wide(y[l]);
            for (int i = l + 1; i < m; i++)
                weight += wide(factors[i + l * m]) * wide(y[i]);
            for (int i = l; i < m; i++)
                y[i] = (double)(wide(y[i]) - weight * wide(tau[l]) * wide(i == l ? 1 : factors[i + l * m]));
        }
    }
}

double qr_residual(int m, int n, const double *a, const double *q, const double *factors, double rounding) {
    double *r = upper_part(m, n, factors);
    const double ratio = product_residual(m, n, a, q, r, rounding);
    free(r);
    return ratio;
}

double svd_residual(int m, int n, const double *a, const double *u, const double *s, const double *v,
                    double rounding) {
    const int k = m < n ? m : n;
    double *right = transposed(n, k, v);
    for (int i = 0; i < k * n; i++)
        right[i] *= s[i % k];
    const double ratio = product_residual(m, n, a, u, right, rounding);
    free(right);
    return ratio;
}

double orthogonality(int m, int n, const double *q, double rounding) {
    double *identity = zeros(n, n), *left = transposed(m, n, q);
    for (int i = 0; i < n; i++)
        identity[i + i * n] = 1;
    const double ratio = distance(n, n, m, identity, left, q, 1, m, rounding);
    free(identity), free(left);
    return ratio;
}
