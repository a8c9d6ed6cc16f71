/* The arrays are x, fvec, fjac, ipvt and the work array. */
#include "faults/sweep.h"

enum { M = 8, N = 2, WORK = M * N + 5 * N + M };

static int with_jacobian(void *user, int m, int n, const double *x, double *fvec, double *fjac, int ldfjac,
                         int iflag) {
    (void)user, (void)n;
    for (int i = 0; i < m; i++) {
        const double t = (double)i / m, decay = exp(-x[1] * t);
        if (iflag == 1) {
            fvec[i] = x[0] * decay - 2 * exp(-t) + 0.01 * (i % 2);
        } else {
            fjac[i] = decay;
            fjac[i + ldfjac] = -t * x[0] * decay;
        }
    }
    return 0;
}

static int without_jacobian(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (void)iflag;
    return with_jacobian(user, m, n, x, fvec, NULL, 0, 1);
}

static optgpu_status status_of(int info) {
    return info == 1 ? OPTGPU_OK : info == 0 ? OPTGPU_OUT_OF_MEMORY : OPTGPU_NOT_CONVERGED;
}

static void run_driver(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    (void)ctx;
    if (s->variant)
        STEP(status_of(optgpu_lmder1(with_jacobian, NULL, M, N, x->a, x->b, x->c, M, 1e-10, x->d, x->e, WORK)));
    else
        STEP(status_of(optgpu_lmdif1(without_jacobian, NULL, M, N, x->a, x->b, 1e-10, x->d, x->e, WORK)));
}

TEST(minpacks_drivers_survive_each_fault) {
    const scenario list[] = {{"lmder1", run_driver, .m = WORK, .variant = 1, .needs_host_arrays = true},
                             {"lmdif1", run_driver, .m = WORK, .needs_host_arrays = true}};
    sweep_on_test_device(list, COUNT_OF(list));
}
