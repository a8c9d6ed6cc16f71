/* Runs a dataset's fits as one batch. */
#ifndef TOOLS_FITTING_H
#define TOOLS_FITTING_H

#include "dataset.h"
#include "progress.h"

/* The arrays are the library's outputs, fit after fit, and in fp64 whatever the precision of the fit. */
typedef struct {
    int64_t fits, converged;
    int parameter_count;
    char *device;
    double *values, *errors, *covariances, *costs;
    int32_t *states, *iterations, *parameter_states;
    int64_t *freedoms;
    char **problems; /* for each fit: why it did not converge, or NULL */
} fit_results;

/* False if no fit has sound data, or if the device cannot do the work. */
bool run_fits(fit_results *results, dataset *d, progress_line *progress);
void fit_results_clear(fit_results *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fit_results, fit_results_clear)

/* One fit of the results. */
typedef struct {
    int parameter_count;
    const double *values, *errors, *covariance;
    const int32_t *parameter_states;
    int32_t state, iterations;
    double cost, reduced_cost;
    int64_t freedom;
    const char *problem;
    bool fitted; /* if not, the values are only the start */
    bool rank_deficient;
} fit_outcome;

fit_outcome outcome_of(const fit_results *results, int64_t fit);

/* NaN unless both parameters have a positive error. */
double correlation(const fit_outcome *outcome, int i, int j);

#endif
