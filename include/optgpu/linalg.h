/* Factorizations of one dense matrix, with LAPACKE's arguments after the context and no workspace.
 *
 * Any array, and any single result, may be in host or device memory, and an empty or unused one may be NULL.
 * Outputs must not overlap other arrays. Elements between the columns or rows of a matrix are never written. A
 * side is at most 2^31 - 1. Each call returns when it is done. Letters may be in either case; for `trans` and
 * `uplo`, the enums of optgpu/blas.h are refused.
 *
 * NaN or infinity in what a factorization or solver reads is OPTGPU_INVALID_DATA, with its row as the error
 * index, and no output changes. A result too large for its type is OPTGPU_OVERFLOW, and an iteration that fails
 * is OPTGPU_NOT_CONVERGED; then the outputs are undefined, except that solvers leave b unchanged. */
#ifndef OPTGPU_LINALG_H
#define OPTGPU_LINALG_H

#include "optgpu/blas.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A = P L U with partial pivoting. Row i was exchanged with row ipiv[i] - 1. If a pivot is exactly 0 the
 * factors are still complete, the status is OPTGPU_SINGULAR, and the error index is the first such pivot. */
optgpu_status optgpu_dgetrf(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, double *a,
                            int64_t lda, int64_t *ipiv);
optgpu_status optgpu_sgetrf(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, float *a,
                            int64_t lda, int64_t *ipiv);

/* Solves A X = B (trans 'N') or A' X = B ('T' or 'C') from getrf's results; X replaces B. A pivot of 0 is
 * OPTGPU_SINGULAR. An ipiv outside 1..n is OPTGPU_INVALID_ARGUMENT. */
optgpu_status optgpu_dgetrs(optgpu_context *ctx, optgpu_layout layout, char trans, int64_t n, int64_t nrhs,
                            const double *a, int64_t lda, const int64_t *ipiv, double *b, int64_t ldb);
optgpu_status optgpu_sgetrs(optgpu_context *ctx, optgpu_layout layout, char trans, int64_t n, int64_t nrhs,
                            const float *a, int64_t lda, const int64_t *ipiv, float *b, int64_t ldb);

/* getrf, then getrs. After OPTGPU_SINGULAR or OPTGPU_OVERFLOW, a, ipiv and b are unchanged. */
optgpu_status optgpu_dgesv(optgpu_context *ctx, optgpu_layout layout, int64_t n, int64_t nrhs, double *a,
                           int64_t lda, int64_t *ipiv, double *b, int64_t ldb);
optgpu_status optgpu_sgesv(optgpu_context *ctx, optgpu_layout layout, int64_t n, int64_t nrhs, float *a,
                           int64_t lda, int64_t *ipiv, float *b, int64_t ldb);

/* Replaces getrf's factors by the inverse of A. After OPTGPU_SINGULAR or OPTGPU_OVERFLOW they are unchanged. */
optgpu_status optgpu_dgetri(optgpu_context *ctx, optgpu_layout layout, int64_t n, double *a, int64_t lda,
                            const int64_t *ipiv);
optgpu_status optgpu_sgetri(optgpu_context *ctx, optgpu_layout layout, int64_t n, float *a, int64_t lda,
                            const int64_t *ipiv);

/* The determinant from getrf's results, and the same as sign * exp(log_abs), which holds it even where `det`
 * has become 0 or infinite. A singular matrix has sign 0 and log_abs -infinity. Each output may be NULL. */
optgpu_status optgpu_dgedet(optgpu_context *ctx, optgpu_layout layout, int64_t n, const double *a, int64_t lda,
                            const int64_t *ipiv, double *det, double *sign, double *log_abs);
optgpu_status optgpu_sgedet(optgpu_context *ctx, optgpu_layout layout, int64_t n, const float *a, int64_t lda,
                            const int64_t *ipiv, float *det, float *sign, float *log_abs);

/* Estimates 1 / (|A| |inverse of A|) from getrf's factors and anorm, the norm of A itself. `norm` is '1', 'O'
 * or 'I'. It is 0 for a singular matrix and 1 for an empty one. */
optgpu_status optgpu_dgecon(optgpu_context *ctx, optgpu_layout layout, char norm, int64_t n, const double *a,
                            int64_t lda, double anorm, double *rcond);
optgpu_status optgpu_sgecon(optgpu_context *ctx, optgpu_layout layout, char norm, int64_t n, const float *a,
                            int64_t lda, float anorm, float *rcond);

/* The largest magnitude (norm 'M'), column sum ('1' or 'O') or row sum ('I'), or the Frobenius norm ('F' or
 * 'E'). NaN or infinity in A passes into the value, which is also infinite if it overflows. */
optgpu_status optgpu_dlange(optgpu_context *ctx, optgpu_layout layout, char norm, int64_t m, int64_t n,
                            const double *a, int64_t lda, double *value);
optgpu_status optgpu_slange(optgpu_context *ctx, optgpu_layout layout, char norm, int64_t m, int64_t n,
                            const float *a, int64_t lda, float *value);

/* B (n x m) = A' (A is m x n), whatever the values. b may be a. With only device arrays it is only queued. */
optgpu_status optgpu_dtranspose(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n,
                                const double *a, int64_t lda, double *b, int64_t ldb);
optgpu_status optgpu_stranspose(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, const float *a,
                                int64_t lda, float *b, int64_t ldb);

/* A = L L' (uplo 'L') or U' U ('U'), in that triangle; the other is never touched. If a pivot is not positive
 * the status is OPTGPU_NOT_POSITIVE_DEFINITE, the error index is that pivot, and a is unchanged. */
optgpu_status optgpu_dpotrf(optgpu_context *ctx, optgpu_layout layout, char uplo, int64_t n, double *a,
                            int64_t lda);
optgpu_status optgpu_spotrf(optgpu_context *ctx, optgpu_layout layout, char uplo, int64_t n, float *a,
                            int64_t lda);

/* Solves A X = B from potrf's factor; X replaces B. A 0 on the diagonal is OPTGPU_SINGULAR. */
optgpu_status optgpu_dpotrs(optgpu_context *ctx, optgpu_layout layout, char uplo, int64_t n, int64_t nrhs,
                            const double *a, int64_t lda, double *b, int64_t ldb);
optgpu_status optgpu_spotrs(optgpu_context *ctx, optgpu_layout layout, char uplo, int64_t n, int64_t nrhs,
                            const float *a, int64_t lda, float *b, int64_t ldb);

/* A = Q R as in LAPACK: R on and above the diagonal, and Q as min(m, n) reflectors below it and in tau. */
optgpu_status optgpu_dgeqrf(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, double *a,
                            int64_t lda, double *tau);
optgpu_status optgpu_sgeqrf(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, float *a,
                            int64_t lda, float *tau);

/* The first n columns of the product of k such reflectors, m >= n >= k. Of a, only they are read. */
optgpu_status optgpu_dorgqr(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, int64_t k,
                            double *a, int64_t lda, const double *tau);
optgpu_status optgpu_sorgqr(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, int64_t k,
                            float *a, int64_t lda, const float *tau);

/* Thin QR, m >= n: a becomes Q, and r (n x n) receives R, with zeros below a diagonal that is not negative. Q
 * is orthonormal whatever the rank. */
optgpu_status optgpu_dqr(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, double *a,
                         int64_t lda, double *r, int64_t ldr);
optgpu_status optgpu_sqr(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, float *a, int64_t lda,
                         float *r, int64_t ldr);

/* For each column of B (m x nrhs), the shortest x that minimises |A x - b|. As in LAPACK's gelsd, b has room
 * for max(m, n) rows and X (n x nrhs) replaces its first n; any others, and a, are unchanged.
 *
 * The rank counts the singular values above rcond times the largest. If m >= n they are those of A with its
 * columns scaled to length 1, so units do not change it. A negative rcond means a few roundings. The manual
 * gives that value, and says when x is only the shortest in the scaled units. rank may be NULL. */
optgpu_status optgpu_dlstsq(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, int64_t nrhs,
                            const double *a, int64_t lda, double *b, int64_t ldb, double rcond, int64_t *rank);
optgpu_status optgpu_slstsq(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, int64_t nrhs,
                            const float *a, int64_t lda, float *b, int64_t ldb, float rcond, int64_t *rank);

/* A = U diag(s) V', with the min(m, n) values s descending. A job is 'A' (all vectors), 'S' (the first
 * min(m, n)), 'O' (those, written over a; not both jobs) or 'N' (none). Unless a job is 'O', a is left
 * undefined. */
optgpu_status optgpu_dgesvd(optgpu_context *ctx, optgpu_layout layout, char jobu, char jobvt, int64_t m,
                            int64_t n, double *a, int64_t lda, double *s, double *u, int64_t ldu, double *vt,
                            int64_t ldvt);
optgpu_status optgpu_sgesvd(optgpu_context *ctx, optgpu_layout layout, char jobu, char jobvt, int64_t m,
                            int64_t n, float *a, int64_t lda, float *s, float *u, int64_t ldu, float *vt,
                            int64_t ldvt);

/* The eigenvalues w, ascending, of the symmetric matrix in the triangle `uplo`. With jobz 'V' the columns of a
 * become orthonormal eigenvectors; with 'N', a is unchanged. */
optgpu_status optgpu_dsyev(optgpu_context *ctx, optgpu_layout layout, char jobz, char uplo, int64_t n,
                           double *a, int64_t lda, double *w);
optgpu_status optgpu_ssyev(optgpu_context *ctx, optgpu_layout layout, char jobz, char uplo, int64_t n, float *a,
                           int64_t lda, float *w);

/* The eigenvalues wr + i wi of any square matrix, which is unchanged. Conjugates are neighbours, the one with
 * wi > 0 first. A job of 'V', not 'N', also gives the left or right eigenvectors, of length 1, as columns; a
 * pair of columns holds the real and imaginary parts of the first of a pair. */
optgpu_status optgpu_dgeev(optgpu_context *ctx, optgpu_layout layout, char jobvl, char jobvr, int64_t n,
                           const double *a, int64_t lda, double *wr, double *wi, double *vl, int64_t ldvl,
                           double *vr, int64_t ldvr);
optgpu_status optgpu_sgeev(optgpu_context *ctx, optgpu_layout layout, char jobvl, char jobvr, int64_t n,
                           const float *a, int64_t lda, float *wr, float *wi, float *vl, int64_t ldvl,
                           float *vr, int64_t ldvr);

#ifdef __cplusplus
}
#endif

#endif
