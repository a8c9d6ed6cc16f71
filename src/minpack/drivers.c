/* optgpu_lmder1 and optgpu_lmdif1: their arguments, their work arrays and the factors of the Jacobian. */
#include "core/error.h"
#include "core/traps.h"
#include "minpack/problem.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

/* Times n + 1: four times MINPACK's, since the solver spends calls on more digits and on its verdict. */
enum { LMDER_CALLS = 400, LMDIF_CALLS = 800 };

/* Pivoting reads the whole matrix for each column, so a tall one first becomes a triangle without it. */
enum { FEWEST_COLUMNS_TO_REDUCE = 32 };

static optgpu_status check_shared(int m, int n, const double *x, const double *fvec, double tol,
                                  const double *wa) {
    if (n < 1)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "n is %d, but must be positive", n);
    if (m < n)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "m is %d, but must be at least n (%d)", m, n);
    if (!isgreaterequal(tol, 0.0))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "tol is %g, but must be at least 0", tol);
    REQUIRE_POINTER(x);
    REQUIRE_POINTER(fvec);
    REQUIRE_POINTER(wa);
    return OPTGPU_OK;
}

static optgpu_status check_size(const char *name, int size, const char *rule, int64_t least) {
    if (size < least)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %d, but must be at least %s (%" PRId64 ")", name, size,
                    rule, least);
    return OPTGPU_OK;
}

static optgpu_status check_lmder1(optgpu_lmder_fn fcn, int m, int n, const double *fjac, int ldfjac,
                                  const int *ipvt, int lwa) {
    REQUIRE_POINTER(fcn);
    REQUIRE_POINTER(fjac);
    REQUIRE_POINTER(ipvt);
    TRY(check_size("ldfjac", ldfjac, "m", m));
    return check_size("lwa", lwa, "5*n + m", 5 * (int64_t)n + m);
}

static optgpu_status check_lmdif1(optgpu_lmdif_fn fcn, int m, int n, const int *iwa, int lwa) {
    REQUIRE_POINTER(fcn);
    REQUIRE_POINTER(iwa);
    return check_size("lwa", lwa, "m*n + 5*n + m", ((int64_t)m + 5) * n + m);
}

static minpack_problem lay_out(void *user, int m, int n, double *x, double *fvec, double tol, double *wa) {
    return (minpack_problem){.user = user,
                             .m = m,
                             .n = n,
                             .tol = tol,
                             .x = x,
                             .fvec = fvec,
                             .start = wa,
                             .answer = wa + n,
                             .probe = wa + 2 * n,
                             .argument = wa + 3 * n,
                             .rest = wa + 4 * n,
                             .values = wa + 5 * n};
}

/* The workspace is above LAPACK's least, so this cannot fail. */
static void factor_jacobian(const minpack_problem *problem, int *ipvt, double *wa, int lwa) {
    WITHOUT_TRAPS(1);
    const int m = problem->m, n = problem->n, ld = problem->ldfjac;
    const bool reduces_first = n >= FEWEST_COLUMNS_TO_REDUCE && m / 2 >= n;
    double *r = problem->fjac, *tau = wa, *work = wa + n;
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', m, n, problem->jacobian, m, r, ld);
    if (reduces_first) {
        LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, r, ld, tau, work, lwa - n);
        LAPACKE_dlaset_work(LAPACK_COL_MAJOR, 'L', n - 1, n - 1, 0, 0, r + 1, ld);
    }
    memset(ipvt, 0, (size_t)n * sizeof *ipvt);
    LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, reduces_first ? n : m, n, r, ld, ipvt, tau, work, lwa - n);
}

int optgpu_lmder1(optgpu_lmder_fn fcn, void *user, int m, int n, double *x, double *fvec, double *fjac,
                  int ldfjac, double tol, int *ipvt, double *wa, int lwa) {
    if (check_shared(m, n, x, fvec, tol, wa) != OPTGPU_OK ||
        check_lmder1(fcn, m, n, fjac, ldfjac, ipvt, lwa) != OPTGPU_OK)
        return INFO_IMPROPER;
    minpack_problem problem = lay_out(user, m, n, x, fvec, tol, wa);
    problem.with_jacobian = fcn;
    problem.fjac = fjac;
    problem.ldfjac = ldfjac;
    problem.calls_left = LMDER_CALLS * ((int64_t)n + 1);
    problem.jacobian = calloc((size_t)m * (size_t)n, sizeof(double));
    if (!problem.jacobian) {
        (void)FAIL_NO_MEMORY("a copy of the Jacobian");
        return INFO_IMPROPER;
    }
    const int info = optgpu_minpack_solve(&problem);
    if (info != INFO_IMPROPER)
        factor_jacobian(&problem, ipvt, wa, lwa);
    free(problem.jacobian);
    return info;
}

int optgpu_lmdif1(optgpu_lmdif_fn fcn, void *user, int m, int n, double *x, double *fvec, double tol, int *iwa,
                  double *wa, int lwa) {
    if (check_shared(m, n, x, fvec, tol, wa) != OPTGPU_OK || check_lmdif1(fcn, m, n, iwa, lwa) != OPTGPU_OK)
        return INFO_IMPROPER;
    minpack_problem problem = lay_out(user, m, n, x, fvec, tol, wa);
    problem.without_jacobian = fcn;
    problem.calls_left = LMDIF_CALLS * ((int64_t)n + 1);
    return optgpu_minpack_solve(&problem);
}
