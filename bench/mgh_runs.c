#include "mgh_runs.h"

#include "check.h"

#include <cminpack.h>
#include <float.h>
#include <math.h>

/* optgpu's default. */
enum { MOST_STEPS = 1000 };

/* Published minima have six digits. */
#define COST_SHARE 1e-5
#define ZERO_COST 1e-14
#define LEVEL_COSINE 1e-3

typedef struct {
    const mgh_problem *problem;
    int calls;
} counted_problem;

static int for_optgpu(void *user, const optgpu_request *request, const void *x, void *values, void *jacobian) {
    (void)request;
    counted_problem *counted = user;
    counted->calls++;
    mgh_evaluate(counted->problem, x, values, jacobian);
    return 0;
}

static int for_lmdif(void *user, int m, int n, const double *x, double *values, int task) {
    (void)m, (void)n, (void)task;
    return for_optgpu(user, NULL, x, values, NULL);
}

static int for_lmder(void *user, int m, int n, const double *x, double *values, double *jacobian, int pitch,
                     int task) {
    (void)pitch;
    if (task != 2)
        return for_lmdif(user, m, n, x, values, task);
    mgh_evaluate(((counted_problem *)user)->problem, x, NULL, jacobian);
    return 0;
}

/* With the settings of lmder1 and lmdif1, but as many steps as optgpu may take. Returns whether it converged.
 */
static bool descend(counted_problem *counted, double *x, bool has_jacobian, double tolerance) {
    const int n = counted->problem->n, m = counted->problem->m;
    double values[MGH_MOST_RESIDUALS], jacobian[MGH_MOST_RESIDUALS * MGH_MOST_PARAMETERS],
        work[6][MGH_MOST_RESIDUALS];
    int order[MGH_MOST_PARAMETERS], calls = 0, jacobians = 0;
    const int info = has_jacobian ? lmder(for_lmder, counted, m, n, x, values, jacobian, m, tolerance,
                                          tolerance, 0, MOST_STEPS, work[0], 1, 100, 0, &calls, &jacobians,
                                          order, work[1], work[2], work[3], work[4], work[5])
                                  : lmdif(for_lmdif, counted, m, n, x, values, tolerance, tolerance, 0,
                                          MOST_STEPS * (n + 1), 0, work[0], 1, 100, 0, &calls, jacobian, m,
                                          order, work[1], work[2], work[3], work[4], work[5]);
    return (info >= 1 && info <= 4) || info == 8;
}

static double cost_at(const mgh_problem *problem, const double *x) {
    double values[MGH_MOST_RESIDUALS];
    mgh_evaluate(problem, x, values, NULL);
    const double length = enorm(problem->m, values);
    return length * length;
}

static bool is_level(const mgh_problem *problem, const double *x) {
    double values[MGH_MOST_RESIDUALS], jacobian[MGH_MOST_RESIDUALS * MGH_MOST_PARAMETERS];
    mgh_evaluate(problem, x, values, jacobian);
    const int m = problem->m;
    bool level = true;
    for (int j = 0; j < problem->n; j++) {
        double slope = 0;
        for (int i = 0; i < m; i++)
            slope += jacobian[j * m + i] * values[i];
        level &= fabs(slope) <= LEVEL_COSINE * enorm(m, &jacobian[j * m]) * enorm(m, values);
    }
    return level;
}

/* It changes x. */
static mgh_result judge(const counted_problem *counted, double *x, bool claims_success) {
    const mgh_problem *problem = counted->problem;
    mgh_result result = {cost_at(problem, x), counted->calls, .claims_success = claims_success};
    result.is_reached = result.cost <= problem->minimum * (1 + COST_SHARE) + ZERO_COST ||
                        fabs(result.cost - problem->local_minimum) <= COST_SHARE * problem->local_minimum;
    if (claims_success && !result.is_reached) {
        result.is_false = !is_level(problem, x);
        descend(&(counted_problem){problem, 0}, x, true, 0);
        result.is_false |= !(cost_at(problem, x) >= (1 - COST_SHARE) * result.cost);
    }
    return result;
}

mgh_result mgh_run_optgpu(optgpu_context *ctx, const mgh_problem *problem, int start, bool has_jacobian) {
    counted_problem counted = {problem, 0};
    double x[MGH_MOST_PARAMETERS];
    mgh_start(problem, pow(10, start), x);
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    check(optgpu_model_from_callback(&model, problem->n, for_optgpu, &counted,
                                     has_jacobian ? OPTGPU_HAS_JACOBIAN : 0));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    const optgpu_status status = optgpu_fit_run(fit, 1, problem->m, x);
    check(status);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    return judge(&counted, x, status == OPTGPU_OK);
}

mgh_result mgh_run_cminpack(const mgh_problem *problem, int start, bool has_jacobian) {
    counted_problem counted = {problem, 0};
    double x[MGH_MOST_PARAMETERS];
    mgh_start(problem, pow(10, start), x);
    const bool converged = descend(&counted, x, has_jacobian, sqrt(DBL_EPSILON));
    return judge(&counted, x, converged);
}

void mgh_count(mgh_tally *tally, mgh_result result) {
    tally->runs++;
    tally->solved += result.is_reached && result.claims_success;
    tally->reached += result.is_reached;
    tally->false_successes += result.is_false;
}
