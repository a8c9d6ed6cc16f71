/* MINPACK's lmder1 and lmdif1 on optgpu's solver, so that an existing code moves over by renaming the call.
 *
 * Both minimise the sum of the squares of m functions in n variables. `x` holds the start, then the answer, and
 * `fvec` receives the functions there. All arrays are in host memory. `fcn` is called on the calling thread.
 * Nothing is kept between calls, so threads may make them at once and `fcn` may make one of its own.
 *
 * info  < 0  fcn stopped the run with this value. x is the best point so far.
 *         0  Improper input, a start at which x or fcn is not finite, or no memory. x is unchanged.
 *         1  Converged: the relative error in the sum of squares is at most tol, or rounding explains it.
 *         2  Converged: noise in fcn hides further progress, and the relative error in x is at most tol.
 *         5  The calls of fcn ran out. x is the best point so far.
 *         6  Stalled: no step lowers the sum of squares, yet nothing shows that x is a minimum.
 *
 * Unless info is 1 or 2, optgpu_last_error() says why. docs/moving.md lists the differences from MINPACK. */
#ifndef OPTGPU_MINPACK_H
#define OPTGPU_MINPACK_H

#ifdef __cplusplus
extern "C" {
#endif

/* With iflag 1 it fills fvec. With iflag 2 it fills the column-major Jacobian fjac; the previous call was then
 * at the same x, and fvec holds its values. A negative result stops the run. */
typedef int (*optgpu_lmder_fn)(void *user, int m, int n, const double *x, double *fvec, double *fjac,
                               int ldfjac, int iflag);

/* It always fills fvec. iflag 2 marks the calls for finite differences, though a lone one may have 1. */
typedef int (*optgpu_lmdif_fn)(void *user, int m, int n, const double *x, double *fvec, int iflag);

/* These have cminpack's arguments, and return info.
 *
 * The upper triangle of fjac (ldfjac x n) receives R, whose diagonal does not increase in magnitude, and ipvt
 * the n columns of P, counted from 1, such that P' J'J P = R'R at the returned x. lwa is at least 5n + m. */
int optgpu_lmder1(optgpu_lmder_fn fcn, void *user, int m, int n, double *x, double *fvec, double *fjac,
                  int ldfjac, double tol, int *ipvt, double *wa, int lwa);

/* iwa has n elements, and lwa is at least mn + 5n + m. Neither work array holds a result. */
int optgpu_lmdif1(optgpu_lmdif_fn fcn, void *user, int m, int n, double *x, double *fvec, double tol, int *iwa,
                  double *wa, int lwa);

/* The same callbacks with MINPACK's own arguments. They stop the run by making iflag negative. */
typedef void (*optgpu_fortran_lmder_fn)(const int *m, const int *n, const double *x, double *fvec, double *fjac,
                                        const int *ldfjac, int *iflag);
typedef void (*optgpu_fortran_lmdif_fn)(const int *m, const int *n, const double *x, double *fvec, int *iflag);

/* What Fortran calls as optgpu_lmder1, without any module. */
void optgpu_lmder1_(optgpu_fortran_lmder_fn fcn, const int *m, const int *n, double *x, double *fvec,
                    double *fjac, const int *ldfjac, const double *tol, int *info, int *ipvt, double *wa,
                    const int *lwa);

/* What it calls as optgpu_lmdif1. */
void optgpu_lmdif1_(optgpu_fortran_lmdif_fn fcn, const int *m, const int *n, double *x, double *fvec,
                    const double *tol, int *info, int *iwa, double *wa, const int *lwa);

#ifdef __cplusplus
}
#endif

#endif
