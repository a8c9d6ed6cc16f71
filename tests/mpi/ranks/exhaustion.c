/* Each host allocation of one rank fails in turn. All ranks must then end alike, and be able to go on. */
#include "faults/injector.h"
#include "problem.h"

#include <string.h>

/* Which idle blocks a GPU's pools keep depends on what failed. */
static int64_t blocks_in_use(const problem *share) {
    EXPECT_OK(optgpu_trim(share->ctx));
    return current_holdings().host;
}

static void check_each_allocation(int culprit, problem_kind kind) {
    problem *share = open_share(kind);
    /* The culprit then needs room for an output that only the others want. */
    if (rank == culprit)
        EXPECT_OK(optgpu_fit_set_output(share->fit, OPTGPU_OUT_COVARIANCE, NULL));
    double start[3], wanted[3];
    memcpy(start, share->results.parameters, sizeof start);
    EXPECT_OK(run_share(share));
    memcpy(wanted, share->results.parameters, sizeof wanted);
    int has_failed = 1, refusals = 0;
    for (int64_t point = 0; has_failed; point++) {
        const int64_t blocks = blocks_in_use(share);
        memcpy(share->results.parameters, start, sizeof start);
        plan_fault(point, false);
        arm_injector(rank == culprit);
        const optgpu_status status = run_share(share);
        arm_injector(false);
        has_failed = injected_fault() != NULL;
        MPI_Bcast(&has_failed, 1, MPI_INT, culprit, MPI_COMM_WORLD);
        EXPECT(is_same_on_all_ranks(&status, sizeof status));
        if (status == OPTGPU_OK)
            continue;
        refusals++;
        EXPECT(all_fail_with(status, OPTGPU_OUT_OF_MEMORY, "memory"));
        memcpy(share->results.parameters, start, sizeof start);
        EXPECT_OK(run_share(share));
        EXPECT(memcmp(share->results.parameters, (const char *)wanted, sizeof wanted) == 0);
        EXPECT(blocks_in_use(share) == blocks);
    }
    EXPECT(refusals > 10);
    optgpu_fit_destroy(share->fit);
}

void check_exhaustion(void) {
    check_each_allocation(0, (problem_kind){OPTGPU_F64, 3, 1, .points = 90});
    check_each_allocation(ranks - 1, (problem_kind){OPTGPU_F64, 3, 1, 90, .is_callback = true,
                                                    .callback_flags = OPTGPU_HAS_JACOBIAN});
}
