/* Runs a problem as a plan, and turns the plan's verdict into info. */
#include "core/error.h"
#include "core/traps.h"
#include "minpack/problem.h"

#include <math.h>

/* Below these values of m n^2, the serial fcn leaves threads little to do, and a fit ends before a GPU has
 * started. A serial code often shares its cores, where waiting for threads makes it ten times slower. */
#define LEAST_PRODUCTS_FOR_THREADS 0x1p26
#define LEAST_PRODUCTS_FOR_GPU 0x1p33

/* The plan's default, and limits that keep a careless tol from passing a saddle as a minimum. */
#define TIGHTEST_TOLERANCE 1e-22
#define LOOSEST_TOLERANCE 1e-10
#define LOOSEST_TOL 1e-4

/* A fit whose best point stays within tol for this many steps may be chasing noise. */
enum { STEPS_AT_REST = 12 };

typedef struct {
    minpack_problem *problem;
    optgpu_context *ctx;
    int steps_at_rest;
    int info; /* INFO_STALLED until something shows convergence */
} search;

typedef struct {
    optgpu_evaluate_fn evaluate;
    void *user;
    optgpu_option key;
    double tolerance;
    int most_steps;
    int32_t state, rank;
} descent;

static double products_of(const minpack_problem *problem) {
    return (double)problem->m * problem->n * problem->n;
}

static int threads_for(const minpack_problem *problem) {
    return products_of(problem) < LEAST_PRODUCTS_FOR_THREADS ? 1 : omp_get_max_threads();
}

static optgpu_status run_plan(const search *self, optgpu_fit *fit, descent *run, double *x) {
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, &run->state));
    TRY(optgpu_fit_set_output(fit, OPTGPU_OUT_RANK, &run->rank));
    TRY(optgpu_fit_set_int(fit, OPTGPU_MAX_ITERATIONS, run->most_steps));
    TRY(optgpu_fit_set_int(fit, OPTGPU_CPU_THREADS, threads_for(self->problem)));
    TRY(optgpu_fit_set_real(fit, run->key, run->tolerance));
    const optgpu_status status = optgpu_fit_run(fit, 1, self->problem->m, x);
    return status == OPTGPU_NOT_CONVERGED ? OPTGPU_OK : status;
}

/* Unless the run is cut short, its answer in x becomes the best point. */
static optgpu_status descend(const search *self, descent *run, double *x) {
    minpack_problem *problem = self->problem;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    TRY(optgpu_model_from_callback(&model, problem->n, run->evaluate, run->user,
                                   problem->with_jacobian ? OPTGPU_HAS_JACOBIAN : OPTGPU_MANY_FITS));
    optgpu_status status = optgpu_fit_create(&fit, self->ctx, model, OPTGPU_F64);
    if (status == OPTGPU_OK)
        status = run_plan(self, fit, run, x);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    TRY(status);
    return optgpu_minpack_move_to(problem, x) ? OPTGPU_OK : OPTGPU_CANCELLED;
}

static double usable_tol(const search *self) { return fmin(self->problem->tol, LOOSEST_TOL); }

/* Noise in fcn stops a fit short of the plan's tolerance, but perhaps within tol. This asks whether it is, at
 * the best point. Full rank rules out a plateau, and the one step a maximum. */
static optgpu_status assess(search *self) {
    minpack_problem *problem = self->problem;
    for (int info = INFO_COST; info <= INFO_STEP && self->info == INFO_STALLED; info++) {
        descent run = {optgpu_minpack_evaluate, problem,
                       info == INFO_COST ? OPTGPU_COST_TOLERANCE : OPTGPU_STEP_TOLERANCE, usable_tol(self),
                       .most_steps = 1};
        copy_doubles(problem->n, problem->probe, problem->x);
        TRY(descend(self, &run, problem->probe));
        if (run.state == OPTGPU_STATE_CONVERGED && run.rank == problem->n)
            self->info = info;
    }
    return OPTGPU_OK;
}

static bool has_just_come_to_rest(search *self) {
    minpack_problem *problem = self->problem;
    const double tol = usable_tol(self);
    bool has_moved = false;
    for (int j = 0; j < problem->n; j++)
        has_moved |= fabs(problem->x[j] - problem->rest[j]) > tol * fabs(problem->rest[j]);
    if (has_moved) {
        copy_doubles(problem->n, problem->rest, problem->x);
        self->steps_at_rest = 0;
    }
    return ++self->steps_at_rest == STEPS_AT_REST;
}

/* The solver would spend hundreds of calls on noise before it gave up. */
static int evaluate_until_at_rest(void *user, const optgpu_request *request, const void *parameters,
                                  void *values, void *jacobian) {
    search *self = user;
    if (optgpu_request_fit_count(request) == 1 && has_just_come_to_rest(self) && assess(self) == OPTGPU_OK &&
        self->info != INFO_STALLED)
        return -1;
    return optgpu_minpack_evaluate(self->problem, request, parameters, values, jacobian);
}

static optgpu_status find_info(search *self) {
    minpack_problem *problem = self->problem;
    TRY(optgpu_context_create(&self->ctx, products_of(problem) < LEAST_PRODUCTS_FOR_GPU ? "cpu" : NULL));
    /* MINPACK still takes the step that meets tol, which may square the error. */
    const double tolerance = fmin(fmax(problem->tol * problem->tol, TIGHTEST_TOLERANCE), LOOSEST_TOLERANCE);
    descent run = {evaluate_until_at_rest, self, OPTGPU_COST_TOLERANCE, tolerance, .most_steps = INT32_MAX};
    copy_doubles(problem->n, problem->answer, problem->start);
    copy_doubles(problem->n, problem->rest, problem->x);
    const optgpu_status status = descend(self, &run, problem->answer);
    if (self->info != INFO_STALLED)
        return OPTGPU_OK;
    TRY(status);
    if (run.state == OPTGPU_STATE_NOT_FINITE)
        return FAIL(OPTGPU_INVALID_DATA, "a function or a derivative is not finite at the start");
    if (run.state != OPTGPU_STATE_CONVERGED)
        return assess(self);
    self->info = INFO_COST;
    return OPTGPU_OK;
}

int optgpu_minpack_solve(minpack_problem *problem) {
    WITHOUT_TRAPS(threads_for(problem));
    const int64_t most_calls = problem->calls_left;
    search self = {.problem = problem, .info = INFO_STALLED};
    copy_doubles(problem->n, problem->start, problem->x);
    const optgpu_status status = find_info(&self);
    optgpu_context_destroy(self.ctx);
    if (problem->stop) {
        optgpu_set_error(-1, "fcn stopped the run with iflag %d", problem->stop);
        return problem->stop;
    }
    if (status == OPTGPU_CANCELLED) {
        optgpu_set_error(-1, "the fit has not converged after %" PRId64 " calls of fcn", most_calls);
        return INFO_CALL_LIMIT;
    }
    if (status != OPTGPU_OK) {
        copy_doubles(problem->n, problem->x, problem->start);
        return INFO_IMPROPER;
    }
    if (self.info == INFO_STALLED)
        optgpu_set_error(
            -1,
            "the fit stalled: no step lowers the sum of squares, yet nothing shows that x is a "
            "minimum; look for a plateau, a variable without effect, a wrong derivative or noise above tol");
    return self.info;
}
