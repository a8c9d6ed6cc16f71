/* NIST's Gauss1 for cminpack and GSL, with hand-written derivatives. */
#ifndef BENCH_GAUSS1_PEERS_H
#define BENCH_GAUSS1_PEERS_H

#include <stdint.h>

enum { GAUSS1_PARAMETERS = 8 };

typedef struct {
    int64_t points;
    const double *x, *y;
    double tolerance; /* on the step or the cost, whichever the solver tests */
    double parameters[GAUSS1_PARAMETERS];
    int jacobians; /* that the latest fit took */
} gauss1_fit;

/* Each allocates what it needs, and moves the parameters from their start to its answer. */
void fit_by_lmder(gauss1_fit *fit);
void fit_by_gsl_qr(gauss1_fit *fit);
void fit_by_gsl_cholesky(gauss1_fit *fit);
void fit_by_gsl_multilarge(gauss1_fit *fit);

#endif
