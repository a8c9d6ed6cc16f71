/* Fits NIST's 27 reference problems from both starts, at default settings. Usage: nist FOLDER
 * The folder holds the .dat files of https://www.itl.nist.gov/div898/strd/nls/nls_main.shtml. */
#include "check.h"
#include "nist_problem.h"

#include <string.h>

typedef struct {
    int accurate;
    int false_successes;
} score;

static void fit_from(optgpu_fit *fit, const nist_problem *problem, int start, score *total) {
    double values[NIST_MOST_PARAMETERS], errors[NIST_MOST_PARAMETERS], cost = 0;
    int32_t state = 0, iterations = 0;
    memcpy(values, problem->start[start], sizeof values);
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, &state));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_ITERATIONS, &iterations));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_COST, &cost));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    check(optgpu_fit_run(fit, 1, problem->points, values));

    const double digits = nist_digits(problem->parameter_count, values, problem->certified);
    printf("%-9s %5d  %-15s %5d  %16.10e  %6.1f  %12.1f\n", problem->name, start + 1,
           optgpu_fit_state_name(state), iterations, cost, digits,
           nist_digits(problem->parameter_count, errors, problem->certified_errors));
    total->accurate += state == OPTGPU_STATE_CONVERGED && digits >= 8;
    total->false_successes += state == OPTGPU_STATE_CONVERGED && digits < 4;
}

int main(int argc, char **argv) {
    if (argc != 2)
        stop("usage: nist FOLDER, where the folder holds NIST's .dat files");
    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, NULL));
    score total = {0, 0};
    printf("problem   start  state           steps    sum of squares  digits  error digits\n");
    for (int index = 0; index < NIST_PROBLEMS; index++) {
        nist_problem problem;
        if (!nist_read(argv[1], index, &problem))
            stop("could not read a problem");
        optgpu_fit *fit = NULL;
        check(nist_plan(ctx, &problem, &fit));
        for (int start = 0; start < NIST_STARTS; start++)
            fit_from(fit, &problem, start, &total);
        optgpu_fit_destroy(fit);
    }
    printf("%d of %d runs reach 8 digits on %s; %d false successes\n", total.accurate,
           NIST_PROBLEMS * NIST_STARTS, optgpu_context_device(ctx), total.false_successes);
    optgpu_context_destroy(ctx);
    return total.accurate == NIST_PROBLEMS * NIST_STARTS ? 0 : 1;
}
