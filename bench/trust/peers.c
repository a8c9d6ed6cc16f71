#include "problem.h"

#include <cminpack.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <string.h>

/* optgpu's default. */
enum { MOST_STEPS = 1000 };

static int for_lmder(void *problem, int m, int n, const double *b, double *residuals, double *jacobian,
                     int pitch, int wanted) {
    (void)m, (void)n;
    evaluate(problem, b, wanted == 1 ? residuals : NULL, wanted == 1 ? NULL : jacobian, 1, pitch);
    return 0;
}

/* With tolerances of 0 it ends on the codes from 6 on, which say that rounding allows no more. */
bool solve_by_cminpack(const trust_problem *problem, double *b) {
    double residuals[MOST_POINTS], jacobian[MOST_POINTS * MOST_PARAMETERS], work[6][MOST_POINTS];
    int order[MOST_PARAMETERS], calls = 0, jacobians = 0;
    const int info = lmder(for_lmder, (void *)problem, problem->points, problem->n, b, residuals, jacobian,
                           problem->points, 0, 0, 0, MOST_STEPS, work[0], 1, 100, 0, &calls, &jacobians, order,
                           work[1], work[2], work[3], work[4], work[5]);
    return info > 0 && info != 5;
}

static int residuals_for_gsl(const gsl_vector *b, void *problem, gsl_vector *residuals) {
    evaluate(problem, b->data, residuals->data, NULL, 0, 0);
    return GSL_SUCCESS;
}

static int jacobian_for_gsl(const gsl_vector *b, void *problem, gsl_matrix *jacobian) {
    evaluate(problem, b->data, NULL, jacobian->data, (int)jacobian->tda, 1);
    return GSL_SUCCESS;
}

/* Its own test of convergence has absolute terms, so it is iterated until it finds no better point. */
bool solve_by_gsl(const trust_problem *problem, double *b) {
    gsl_set_error_handler_off();
    const gsl_multifit_nlinear_parameters options = gsl_multifit_nlinear_default_parameters();
    gsl_multifit_nlinear_fdf model = {residuals_for_gsl, jacobian_for_gsl, .n = (size_t)problem->points,
                                      (size_t)problem->n, (void *)problem};
    gsl_multifit_nlinear_workspace *work =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &options, model.n, model.p);
    const gsl_vector_view start = gsl_vector_view_array(b, model.p);
    int status = gsl_multifit_nlinear_init(&start.vector, &model, work);
    for (int step = 0; step < MOST_STEPS && status == GSL_SUCCESS; step++)
        status = gsl_multifit_nlinear_iterate(work);
    memcpy(b, gsl_multifit_nlinear_position(work)->data, model.p * sizeof *b);
    gsl_multifit_nlinear_free(work);
    return status == GSL_ENOPROG;
}
