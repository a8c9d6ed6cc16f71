/* The Moré-Garbow-Hillstrom problems through callbacks, beside cminpack's lmder and lmdif. */
#include "check.h"
#include "mgh_runs.h"

enum { SOLVERS = 4 };

static const char *const solver_names[SOLVERS] = {"optgpu, Jacobian", "lmder", "optgpu, differences", "lmdif"};

static const char *verdict_of(mgh_result result) {
    if (result.is_reached)
        return result.claims_success ? "solved" : "unsure";
    return result.is_false ? "FALSE" : result.claims_success ? "local" : "failed";
}

int main(void) {
    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, "cpu"));
    mgh_tally tallies[SOLVERS] = {0};
    long calls[SOLVERS] = {0};
    int solved_by_all = 0;
    printf("%-32s", "problem, n, start");
    for (int k = 0; k < SOLVERS; k++)
        printf(" | %-24s", solver_names[k]);
    for (const mgh_problem *problem = mgh_problems; problem < mgh_problems + mgh_problem_count; problem++) {
        for (int start = 0, factor = 1; start < MGH_STARTS; start++, factor *= 10) {
            const mgh_result results[SOLVERS] = {
                mgh_run_optgpu(ctx, problem, start, true), mgh_run_cminpack(problem, start, true),
                mgh_run_optgpu(ctx, problem, start, false), mgh_run_cminpack(problem, start, false)};
            bool all_solved = true;
            printf("\n%-22s %2d %3d x0", problem->name, problem->n, factor);
            for (int k = 0; k < SOLVERS; k++) {
                printf(" | %-6s %11.5g %5d", verdict_of(results[k]), results[k].cost, results[k].calls);
                mgh_count(&tallies[k], results[k]);
                all_solved &= results[k].is_reached && results[k].claims_success;
            }
            for (int k = 0; all_solved && k < SOLVERS; k++)
                calls[k] += results[k].calls;
            solved_by_all += all_solved;
        }
    }
    printf("\n\n");
    for (int k = 0; k < SOLVERS; k++)
        printf("%-20s solved %d of %d, reached %d, false successes %d, calls on the %d that all solved %ld\n",
               solver_names[k], tallies[k].solved, tallies[k].runs, tallies[k].reached,
               tallies[k].false_successes, solved_by_all, calls[k]);
    optgpu_context_destroy(ctx);
    return 0;
}
