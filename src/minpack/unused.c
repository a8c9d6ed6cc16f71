/* MINPACK codes often carry variables that fcn ignores. To the solver their zero columns look like a plateau,
 * such as that of a peak far from the data. But a plateau ends somewhere, and these probes look for its end. */
#include "core/sizes.h"
#include "minpack/problem.h"

static const double FAR_VALUES[] = {1, 1e-3, 1e3, 1e-6, 1e6, 1e-12, 1e12, -1, -1e3, -1e6};

static bool changes_nothing(minpack_problem *problem) {
    bool same = optgpu_minpack_probe(problem, problem->probe);
    for (int i = 0; same && i < problem->m; i++)
        same = problem->values[i] == problem->fvec[i];
    return same;
}

/* The suspects move together, since one may silence another, and unequally, since they may cancel. */
static bool stay_silent_at(minpack_problem *problem, double value) {
    for (int j = 0; j < problem->n; j++)
        problem->probe[j] = problem->unused[j] ? value * (1 + (double)j / problem->n) : problem->x[j];
    return changes_nothing(problem);
}

bool optgpu_minpack_confirm_unused(minpack_problem *problem) {
    bool silent = true;
    for (int k = 0; silent && k < COUNT_OF(FAR_VALUES); k++)
        silent = stay_silent_at(problem, FAR_VALUES[k]);
    return silent;
}

int optgpu_minpack_find_unused(minpack_problem *problem) {
    int count = 0;
    for (int j = 0; j < problem->n; j++) {
        copy_doubles(problem->n, problem->probe, problem->x);
        problem->probe[j] = problem->x[j] == 0 ? 1e-3 : 0.875 * problem->x[j];
        problem->unused[j] = changes_nothing(problem);
        count += problem->unused[j];
    }
    return count > 0 && count < problem->n && optgpu_minpack_confirm_unused(problem) ? count : 0;
}
