#include "mgh_runs.h"
#include "support/batch.h"

static void compare_with_cminpack(bool has_jacobian) {
    optgpu_context *cpu = open_cpu();
    mgh_tally ours = {0}, theirs = {0};
    for (const mgh_problem *problem = mgh_problems; problem < mgh_problems + mgh_problem_count; problem++) {
        for (int start = 0; start < MGH_STARTS; start++) {
            const mgh_result result = mgh_run_optgpu(cpu, problem, start, has_jacobian);
            CHECK_THAT(!result.is_false, "%s with %d parameters, from start %d, converged at a cost of %g",
                       problem->name, problem->n, start, result.cost);
            mgh_count(&ours, result);
            mgh_count(&theirs, mgh_run_cminpack(problem, start, has_jacobian));
        }
    }
    CHECK_THAT(ours.solved >= theirs.solved && ours.reached >= theirs.reached &&
                   3 * theirs.solved > 2 * theirs.runs,
               "solved %d and reached %d, against %d and %d", ours.solved, ours.reached, theirs.solved,
               theirs.reached);
    optgpu_context_destroy(cpu);
}

TEST(as_many_mgh_problems_are_solved_as_by_lmder) { compare_with_cminpack(true); }

TEST(as_many_mgh_problems_are_solved_as_by_lmdif) { compare_with_cminpack(false); }

/* This would catch a slip in a definition. */
TEST(each_mgh_problem_has_its_published_minimum) {
    for (const mgh_problem *problem = mgh_problems; problem < mgh_problems + mgh_problem_count; problem++)
        if (problem->minimum > 0)
            CHECK_CLOSE(mgh_run_cminpack(problem, 0, true).cost, problem->minimum, 1e-5);
}
