/* The entry points that take everything by reference. */
#include "optgpu/minpack.h"

#include "core/error.h"
#include "minpack/problem.h"

#include <stddef.h>

static int call_lmder_fcn(void *user, int m, int n, const double *x, double *fvec, double *fjac, int ldfjac,
                          int iflag) {
    (*(optgpu_fortran_lmder_fn *)user)(&m, &n, x, fvec, fjac, &ldfjac, &iflag);
    return iflag;
}

static int call_lmdif_fcn(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (*(optgpu_fortran_lmdif_fn *)user)(&m, &n, x, fvec, &iflag);
    return iflag;
}

/* Fortran always passes these, but a caller in another language may not. */
static optgpu_status check_scalars(const int *m, const int *n, const int *ldfjac, const double *tol, int *info,
                                   const int *lwa) {
    REQUIRE_POINTER(info);
    *info = INFO_IMPROPER;
    REQUIRE_POINTER(m);
    REQUIRE_POINTER(n);
    REQUIRE_POINTER(ldfjac);
    REQUIRE_POINTER(tol);
    REQUIRE_POINTER(lwa);
    return OPTGPU_OK;
}

void optgpu_lmder1_(optgpu_fortran_lmder_fn fcn, const int *m, const int *n, double *x, double *fvec,
                    double *fjac, const int *ldfjac, const double *tol, int *info, int *ipvt, double *wa,
                    const int *lwa) {
    if (check_scalars(m, n, ldfjac, tol, info, lwa) == OPTGPU_OK)
        *info = optgpu_lmder1(fcn ? call_lmder_fcn : NULL, &fcn, *m, *n, x, fvec, fjac, *ldfjac, *tol, ipvt, wa,
                              *lwa);
}

void optgpu_lmdif1_(optgpu_fortran_lmdif_fn fcn, const int *m, const int *n, double *x, double *fvec,
                    const double *tol, int *info, int *iwa, double *wa, const int *lwa) {
    if (check_scalars(m, n, m, tol, info, lwa) == OPTGPU_OK)
        *info = optgpu_lmdif1(fcn ? call_lmdif_fcn : NULL, &fcn, *m, *n, x, fvec, *tol, iwa, wa, *lwa);
}
