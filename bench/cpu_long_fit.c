/* One fit of NIST's Gauss1 formula on one CPU thread: its memory at 10^7 points, and its time at 10^6 beside
 * cminpack and GSL. Their tolerances mean different things, so each solver gets the loosest power of ten that
 * brings it as near to the minimum as the table says. */
#include "fit_timing.h"
#include "gauss1.h"
#include "gauss1_peers.h"
#include "random.h"

#include <cblas.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define DEFAULT_TOLERANCE 0.0

enum { N = GAUSS1_PARAMETERS, TIMED_POINTS = 1000000, MEMORY_POINTS = 10000000, REPEATS = 5, MOST_DIGITS = 24 };

typedef struct {
    const char *name;
    void (*run)(gauss1_fit *fit);
} solver;

typedef struct {
    double parameters[N], errors[N];
} minimum;

static optgpu_fit *plan_for(const double *x) {
    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *plan = NULL;
    check(optgpu_context_create(&ctx, "cpu"));
    check(optgpu_model_parse(&model, FORMULA, "b1,b2,b3,b4,b5,b6,b7,b8"));
    check(optgpu_fit_create(&plan, ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_int(plan, OPTGPU_CPU_THREADS, 1));
    check(optgpu_fit_set_variable(plan, "x", x, 0));
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    return plan;
}

static void fit_with_errors(gauss1_fit *fit, double *errors) {
    optgpu_fit *plan = plan_for(fit->x);
    int32_t steps = 0;
    check(optgpu_fit_set_input(plan, OPTGPU_IN_OBSERVED, fit->y, 0));
    check(optgpu_fit_set_output(plan, OPTGPU_OUT_ITERATIONS, &steps));
    check(optgpu_fit_set_output(plan, OPTGPU_OUT_STDERR, errors));
    if (fit->tolerance != DEFAULT_TOLERANCE)
        check(optgpu_fit_set_real(plan, OPTGPU_COST_TOLERANCE, fit->tolerance));
    run_to_convergence(&(timed_fit){.fit = plan, .fits = 1, fit->points, .parameters = fit->parameters});
    fit->jacobians = steps + 1;
    optgpu_fit_destroy(plan);
}

static void fit_by_optgpu(gauss1_fit *fit) { fit_with_errors(fit, NULL); }

/* The caller frees x, which y follows. */
static gauss1_fit simulate(int64_t points) {
    double *x = host_reals(2 * points), *y = x + points;
    for (int64_t i = 0; i < points; i++)
        x[i] = 1 + 249 * (double)i / (double)(points - 1);
    optgpu_fit *plan = plan_for(x);
    check(optgpu_fit_evaluate(plan, 1, points, TRUTH, y));
    optgpu_fit_destroy(plan);
    uint64_t seed = 1;
    for (int64_t i = 0; i < points; i++)
        y[i] += NOISE * random_normal(&seed);
    gauss1_fit fit = {points, x, .y = y};
    memcpy(fit.parameters, START, sizeof START);
    return fit;
}

static double milliseconds_by(const solver *by, gauss1_fit *fit) {
    memcpy(fit->parameters, START, sizeof START);
    fit->jacobians = 0;
    struct timespec begin, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    by->run(fit);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return 1e3 * (double)(end.tv_sec - begin.tv_sec) + 1e-6 * (double)(end.tv_nsec - begin.tv_nsec);
}

/* The largest of any parameter, in standard errors. */
static double distance_to(const minimum *goal, const gauss1_fit *fit) {
    double distance = 0;
    for (int j = 0; j < N; j++)
        distance = fmax(distance, fabs(fit->parameters[j] - goal->parameters[j]) / goal->errors[j]);
    return distance;
}

static double print_row(const solver *by, gauss1_fit *fit, const minimum *goal) {
    double best = (double)INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++)
        best = fmin(best, milliseconds_by(by, fit));
    if (fit->tolerance == DEFAULT_TOLERANCE)
        printf("  %-24s %9s", by->name, "default");
    else
        printf("  %-24s %9.0e", by->name, fit->tolerance);
    printf(" %9d %9.1e %8.1f\n", fit->jacobians, distance_to(goal, fit), best);
    return best;
}

/* A solver that never gets that near keeps the tolerance that took it nearest. */
static double time_to_reach(const solver *by, gauss1_fit *fit, const minimum *goal, double wanted) {
    double nearest = (double)INFINITY, chosen = 0;
    for (int digits = 1; digits <= MOST_DIGITS && nearest > wanted; digits++) {
        fit->tolerance = pow(10, -digits);
        milliseconds_by(by, fit);
        if (distance_to(goal, fit) < nearest) {
            nearest = distance_to(goal, fit);
            chosen = fit->tolerance;
        }
    }
    fit->tolerance = chosen;
    return print_row(by, fit, goal);
}

static void compare_at(gauss1_fit *fit, const minimum *goal, double distance) {
    static const solver ours = {"optgpu", fit_by_optgpu},
                        peers[] = {{"cminpack lmder1", fit_by_lmder},
                                   {"GSL multifit, QR", fit_by_gsl_qr},
                                   {"GSL multifit, Cholesky", fit_by_gsl_cholesky},
                                   {"GSL multilarge, Cholesky", fit_by_gsl_multilarge}};
    printf("Within %.0e standard errors\n  %-24s tolerance Jacobians  distance       ms\n", distance, "solver");
    double fastest_peer = (double)INFINITY;
    for (size_t k = 0; k < sizeof peers / sizeof *peers; k++)
        fastest_peer = fmin(fastest_peer, time_to_reach(&peers[k], fit, goal, distance));
    const double matched = time_to_reach(&ours, fit, goal, distance);
    fit->tolerance = DEFAULT_TOLERANCE;
    const double by_default = print_row(&ours, fit, goal);
    printf("  optgpu is %.1f times as fast as the fastest peer, and %.1f times at its default tolerance\n",
           fastest_peer / matched, fastest_peer / by_default);
}

/* It runs first, while the process has held nothing else. */
static void measure_memory(void) {
    gauss1_fit fit = simulate(MEMORY_POINTS);
    const double milliseconds = milliseconds_by(&(solver){.run = fit_by_optgpu}, &fit);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const double data = 2.0 * MEMORY_POINTS * sizeof *fit.x, peak = 1024 * (double)usage.ru_maxrss;
    printf("%.0e points: %.0f ms; the process peaks at %.1f MB, which is %.1f MB more than the data\n",
           (double)MEMORY_POINTS, milliseconds, 1e-6 * peak, 1e-6 * (peak - data));
    free((double *)fit.x);
}

int main(void) {
    openblas_set_num_threads(1);
    measure_memory();
    gauss1_fit fit = simulate(TIMED_POINTS);
    minimum goal;
    fit.tolerance = 1e-30;
    fit_with_errors(&fit, goal.errors);
    memcpy(goal.parameters, fit.parameters, sizeof goal.parameters);
    printf("%.0e points, least CPU time of %d runs\n", (double)TIMED_POINTS, REPEATS);
    compare_at(&fit, &goal, 1e-2);
    compare_at(&fit, &goal, 1e-5);
    free((double *)fit.x);
    return 0;
}
