#include "gauss1_peers.h"

#include "check.h"

#include <cminpack.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <gsl/gsl_multilarge_nlinear.h>
#include <math.h>
#include <string.h>

enum { N = GAUSS1_PARAMETERS, MOST_ITERATIONS = 100 };

/* The parameters, with the reciprocals that spare each point its divisions. */
typedef struct {
    double b[N], inverse_widths[2];
} curve;

static curve curve_at(const double *b) {
    curve c = {.inverse_widths = {1 / b[4], 1 / b[7]}};
    memcpy(c.b, b, sizeof c.b);
    return c;
}

/* Returns the value. Where `row` is not read, the compiler drops its arithmetic. */
static inline double model_at(const curve *c, double x, double *row) {
    row[0] = exp(-c->b[1] * x);
    row[1] = -x * c->b[0] * row[0];
    double value = c->b[0] * row[0];
    for (int peak = 0, j = 2; peak < 2; peak++, j += 3) {
        const double u = (x - c->b[j + 1]) * c->inverse_widths[peak];
        row[j] = exp(-u * u);
        row[j + 1] = 2 * c->b[j] * c->inverse_widths[peak] * row[j] * u;
        row[j + 2] = row[j + 1] * u;
        value += c->b[j] * row[j];
    }
    return value;
}

static void write_residuals(const gauss1_fit *fit, const double *b, double *residuals) {
    const curve c = curve_at(b);
    for (int64_t i = 0; i < fit->points; i++)
        residuals[i] = model_at(&c, fit->x[i], (double[N]){0}) - fit->y[i];
}

static inline void write_jacobian(gauss1_fit *fit, const double *b, double *jacobian, int64_t row_step,
                                  int64_t column_step) {
    const curve c = curve_at(b);
    for (int64_t i = 0; i < fit->points; i++) {
        double row[N];
        model_at(&c, fit->x[i], row);
        for (int j = 0; j < N; j++)
            jacobian[i * row_step + j * column_step] = row[j];
    }
    fit->jacobians++;
}

static int evaluate_for_lmder(void *fit, int m, int n, const double *b, double *residuals, double *jacobian,
                              int pitch, int wanted) {
    (void)m, (void)n;
    if (wanted == 1)
        write_residuals(fit, b, residuals);
    else
        write_jacobian(fit, b, jacobian, 1, pitch);
    return 0;
}

void fit_by_lmder(gauss1_fit *fit) {
    const int m = (int)fit->points, workspace = 5 * N + m;
    int pivots[N];
    double *residuals = malloc(((size_t)m * (N + 1) + (size_t)workspace) * sizeof *residuals);
    if (!residuals)
        stop("out of memory");
    double *jacobian = residuals + m;
    lmder1(evaluate_for_lmder, fit, m, N, fit->parameters, residuals, jacobian, m, fit->tolerance, pivots,
           jacobian + (int64_t)m * N, workspace);
    free(residuals);
}

static int residuals_for_gsl(const gsl_vector *b, void *fit, gsl_vector *residuals) {
    write_residuals(fit, b->data, residuals->data);
    return GSL_SUCCESS;
}

static int jacobian_for_gsl(const gsl_vector *b, void *fit, gsl_matrix *jacobian) {
    write_jacobian(fit, b->data, jacobian->data, (int64_t)jacobian->tda, 1);
    return GSL_SUCCESS;
}

static void fit_by_multifit(gauss1_fit *fit, const gsl_multifit_nlinear_solver *solver) {
    gsl_multifit_nlinear_parameters options = gsl_multifit_nlinear_default_parameters();
    options.solver = solver;
    gsl_multifit_nlinear_fdf model = {residuals_for_gsl, jacobian_for_gsl, .n = (size_t)fit->points, N, fit};
    gsl_multifit_nlinear_workspace *work =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &options, model.n, N);
    const gsl_vector_view start = gsl_vector_view_array(fit->parameters, N);
    gsl_multifit_nlinear_init(&start.vector, &model, work);
    gsl_multifit_nlinear_driver(MOST_ITERATIONS, fit->tolerance, 0, 0, NULL, NULL, &(int){0}, work);
    memcpy(fit->parameters, gsl_multifit_nlinear_position(work)->data, sizeof fit->parameters);
    gsl_multifit_nlinear_free(work);
}

void fit_by_gsl_qr(gauss1_fit *fit) { fit_by_multifit(fit, gsl_multifit_nlinear_solver_qr); }

void fit_by_gsl_cholesky(gauss1_fit *fit) { fit_by_multifit(fit, gsl_multifit_nlinear_solver_cholesky); }

/* One pass gives J'u and J'J, and stores no J. Levenberg-Marquardt never asks for J u. */
static int products_for_gsl(CBLAS_TRANSPOSE_t transpose, const gsl_vector *b, const gsl_vector *u, void *user,
                            gsl_vector *product, gsl_matrix *normal) {
    gauss1_fit *fit = user;
    if (transpose != CblasTrans || !u || !product || !normal)
        return GSL_EUNIMPL;
    const curve c = curve_at(b->data);
    double gradient[N] = {0}, sums[N][N] = {0};
    for (int64_t i = 0; i < fit->points; i++) {
        double row[N];
        model_at(&c, fit->x[i], row);
        for (int j = 0; j < N; j++) {
            gradient[j] += row[j] * u->data[i];
            for (int k = 0; k <= j; k++)
                sums[j][k] += row[j] * row[k];
        }
    }
    memcpy(product->data, gradient, sizeof gradient);
    memcpy(normal->data, sums, sizeof sums);
    fit->jacobians++;
    return GSL_SUCCESS;
}

void fit_by_gsl_multilarge(gauss1_fit *fit) {
    const gsl_multilarge_nlinear_parameters options = gsl_multilarge_nlinear_default_parameters();
    gsl_multilarge_nlinear_fdf model = {residuals_for_gsl, products_for_gsl, .n = (size_t)fit->points, N, fit};
    gsl_multilarge_nlinear_workspace *work =
        gsl_multilarge_nlinear_alloc(gsl_multilarge_nlinear_trust, &options, model.n, N);
    const gsl_vector_view start = gsl_vector_view_array(fit->parameters, N);
    gsl_multilarge_nlinear_init(&start.vector, &model, work);
    gsl_multilarge_nlinear_driver(MOST_ITERATIONS, fit->tolerance, 0, 0, NULL, NULL, &(int){0}, work);
    memcpy(fit->parameters, gsl_multilarge_nlinear_position(work)->data, sizeof fit->parameters);
    gsl_multilarge_nlinear_free(work);
}
