/* What existing codes do around the call and inside fcn. */
#include "minpack/decay.h"

#include <fenv.h>
#include <omp.h>

/* Two readings of the logarithm of x, whose mean is at `user`. The first step from 100 leaves its domain. */
static int logarithm(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (void)m, (void)n, (void)iflag;
    fvec[0] = (x[0] > 0 ? log(x[0]) : (double)NAN) - *(double *)user - 0.1;
    fvec[1] = fvec[0] + 0.2;
    return 0;
}

static double fit_one_variable(optgpu_lmdif_fn fcn, void *user, double x) {
    double fvec[2], wa[9];
    int iwa = 0;
    return optgpu_lmdif1(fcn, user, 2, 1, &x, fvec, USUAL_TOL, &iwa, wa, 9) == 1 ? x : (double)NAN;
}

static int nested(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (void)user, (void)m, (void)n, (void)iflag;
    fvec[0] = fit_one_variable(logarithm, &(double){x[0]}, 1) - 2;
    fvec[1] = x[0] - log(2);
    return 0;
}

TEST(fcn_may_run_a_fit_of_its_own) { CHECK_CLOSE(fit_one_variable(nested, NULL, 1), log(2), 1e-7); }

TEST(threads_may_fit_at_once) {
    double found[64];
#pragma omp parallel for num_threads(4)
    for (int k = 0; k < COUNT_OF(found); k++)
        found[k] = fit_one_variable(logarithm, &(double){k / 16.0}, 100);
    for (int k = 0; k < COUNT_OF(found); k++)
        CHECK_EQUAL(found[k], fit_one_variable(logarithm, &(double){k / 16.0}, 100));
}

static int long_line(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (void)n, (void)iflag;
    *(bool *)user |= omp_get_level() > 0;
    for (int i = 0; i < m; i++)
        fvec[i] = x[0] + x[1] * i - (3 + 2 * i + i % 2);
    return 0;
}

TEST(fcn_is_never_called_from_a_parallel_region) {
    const int m = 400000, lwa = 3 * m + 10;
    double x[] = {1, 1};
    bool was_parallel = false;
    CHECK_EQUAL(optgpu_lmdif1(long_line, &was_parallel, m, 2, x, TEST_ARRAY(double, m), USUAL_TOL,
                              TEST_ARRAY(int, 2), TEST_ARRAY(double, lwa), lwa),
                1);
    CHECK(!was_parallel);
    CHECK_CLOSE(x[1], 2.0, 1e-9);
}

TEST(a_small_fit_opens_no_device) {
    const char *chosen = getenv("OPTGPU_DEVICE");
    if (chosen && strcmp(chosen, "cuda:99") == 0)
        CHECK_CLOSE(fit_one_variable(logarithm, &(double){0}, 2), 1.0, 1e-8);
    else
        CHECK_CONTAINS(run_built_program("tests/run", "minpack/a_small_fit_opens_no_device",
                                         (char *[]){"OPTGPU_DEVICE=cuda:99", NULL}, 0),
                       "1 passed");
}

static int sees_traps(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    *(int *)user |= fegetexcept();
    return logarithm(&(double){0}, m, n, x, fvec, iflag);
}

TEST(floating_point_traps_are_off_until_the_call_returns) {
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    int seen = 0;
    feclearexcept(traps);
    if (feenableexcept(traps) < 0 || fegetexcept() != traps)
        SKIP("this processor has no traps");
    const double x = fit_one_variable(sees_traps, &seen, 100);
    CHECK_EQUAL(fedisableexcept(traps), traps);
    CHECK_EQUAL(seen, 0);
    CHECK_CLOSE(x, 1.0, 1e-8);
}

TEST(lmdif1_marks_differences_with_iflag_2) {
    const decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    const task work = decay_task(&curve, (double[]){4, 0.4, 1});
    const outcome ours = solve_with_optgpu(LMDIF1, work);
    CHECK(ours.calls[1] > 3 && ours.calls[2] >= 2 * ours.calls[1] && ours.calls[2] % work.n == 0);
}

/* As Fortran may, it keeps x positive by writing to it. */
static void by_reference(const int *m, const int *n, const double *x, double *fvec, double *fjac,
                         const int *ldfjac, int *iflag) {
    *(double *)x = fabs(*x);
    if (*m != 2 || *n != 1 || *ldfjac != 2 || *x > 100) {
        *iflag = STOP;
    } else if (*iflag == 1 || !fjac) {
        fvec[0] = *x * *x - 3;
        fvec[1] = *x * *x - 5;
    } else {
        fjac[0] = fjac[1] = 2 * *x;
    }
}

static void by_reference_without_jacobian(const int *m, const int *n, const double *x, double *fvec,
                                          int *iflag) {
    by_reference(m, n, x, fvec, NULL, m, iflag);
}

TEST(the_fortran_symbols_take_everything_by_reference) {
    const int m = 2, n = 1, lwa = 9;
    const double tol = USUAL_TOL;
    double x = 5, fvec[2], fjac[2], wa[9];
    int info = 0, ipvt = 0;
    optgpu_lmder1_(by_reference, &m, &n, &x, fvec, fjac, &m, &tol, &info, &ipvt, wa, &lwa);
    CHECK(info == 1 && ipvt == 1);
    CHECK_CLOSE(x, 2.0, 1e-8);
    CHECK_CLOSE(fabs(fjac[0]), sqrt(32), 1e-8);
    x = -5;
    optgpu_lmdif1_(by_reference_without_jacobian, &m, &n, &x, fvec, &tol, &info, &ipvt, wa, &lwa);
    CHECK_EQUAL(info, 1);
    CHECK_CLOSE(x, 2.0, 1e-8);
    x = 200;
    optgpu_lmder1_(by_reference, &m, &n, &x, fvec, fjac, &m, &tol, &info, &ipvt, wa, &lwa);
    CHECK_EQUAL(info, STOP);
    info = 0;
    optgpu_lmdif1_(by_reference_without_jacobian, &m, &n, &x, fvec, &tol, &info, &ipvt, wa, &lwa);
    CHECK_EQUAL(info, STOP);
}
