/* One evaluation of long fits, whose Jacobian is never stored. Each group leaves the system of its stretch for
 * the host to combine. It follows head.h and the model's generated functions; the host defines CAREFUL. */
#include "optim/kernel/passes.h"
#include "optim/kernel/stretch.h"

KERNEL(GROUP_THREADS) void run(const stretch_arguments arguments) {
    LOCAL_ARRAY real total[EVALUATION_SIZE(N)];
    const stretch rows = find_stretch(&arguments);
    fit_inputs inputs;
    open_stretch(&arguments, rows, &inputs);
    fit_progress fit;
    read_terms(&arguments, rows.item, &fit);
    UNROLL
    for (int j = 0; j < N; j++) {
        fit.trial[j] = PLAIN_POINTER(const real, arguments.requests.parameters)[rows.item * N + j];
        if (CONSTRAINED) {
            fit.lower[j] = PLAIN_POINTER(const real, arguments.requests.fixed)[rows.item * N + j];
            fit.upper[j] = 1;
        }
    }
    if (CAREFUL)
        evaluate_carefully(&fit, &inputs);
    else
        evaluate_quickly(&fit, &inputs);
    group_combine(&fit, CAREFUL, total);
    GLOBAL real *system = PLAIN_POINTER(real, arguments.results) + group_index() * EVALUATION_SIZE(N);
    for (int entry = team_lane(); entry < EVALUATION_SIZE(N); entry += TEAM)
        system[entry] = entry < TRIED_SIZE ? total[entry] : 0;
}
