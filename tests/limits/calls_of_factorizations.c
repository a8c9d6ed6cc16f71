/* Factorizations of one matrix and of many. */
#include "limits/probe.h"

#define IPIV ARRAY(ipiv, pivots)
#define UPLO LETTER(uplo, 'L')

#define SINGLE_CALLS(p, real, values) \
    CALL(optgpu_##p##getrf, CTX, LAYOUT, SIDE(m), SIDE(n), MATRIX(a, values), IPIV) \
    CALL(optgpu_##p##getrs, CTX, LAYOUT, LETTER(trans, 'N'), SIDE(n), SIDE(nrhs), MATRIX(a, values), IPIV, \
         MATRIX(b, values)) \
    CALL(optgpu_##p##gesv, CTX, LAYOUT, SIDE(n), SIDE(nrhs), MATRIX(a, values), IPIV, MATRIX(b, values)) \
    CALL(optgpu_##p##getri, CTX, LAYOUT, SIDE(n), MATRIX(a, values), IPIV) \
    CALL(optgpu_##p##gedet, CTX, LAYOUT, SIDE(n), MATRIX(a, values), IPIV, OPTIONAL(det, values), \
         OPTIONAL(sign, values), OPTIONAL(log_abs, values)) \
    CALL(optgpu_##p##gecon, CTX, LAYOUT, LETTER(norm, '1'), SIDE(n), MATRIX(a, values), \
         (real)NUMBER(anorm, 1), ARRAY(rcond, values)) \
    CALL(optgpu_##p##lange, CTX, LAYOUT, LETTER(norm, 'F'), SIDE(m), SIDE(n), MATRIX(a, values), \
         ARRAY(value, values)) \
    CALL(optgpu_##p##transpose, CTX, LAYOUT, SIDE(m), SIDE(n), MATRIX(a, values), MATRIX(b, values)) \
    CALL(optgpu_##p##potrf, CTX, LAYOUT, UPLO, SIDE(n), MATRIX(a, values)) \
    CALL(optgpu_##p##potrs, CTX, LAYOUT, UPLO, SIDE(n), SIDE(nrhs), MATRIX(a, values), MATRIX(b, values)) \
    CALL(optgpu_##p##geqrf, CTX, LAYOUT, SIDE(m), SIDE(n), MATRIX(a, values), ARRAY(tau, values)) \
    CALL(optgpu_##p##orgqr, CTX, LAYOUT, SIDE(m), SIDE(n), SIDE(k), MATRIX(a, values), ARRAY(tau, values)) \
    CALL(optgpu_##p##qr, CTX, LAYOUT, SIDE(m), SIDE(n), MATRIX(a, values), MATRIX(r, values)) \
    CALL(optgpu_##p##lstsq, CTX, LAYOUT, SIDE(m), SIDE(n), SIDE(nrhs), MATRIX(a, values), MATRIX(b, values), \
         (real)NUMBER(rcond, -1), OPTIONAL(rank, pivots)) \
    CALL(optgpu_##p##gesvd, CTX, LAYOUT, LETTER(jobu, 'A'), LETTER(jobvt, 'A'), SIDE(m), SIDE(n), \
         MATRIX(a, values), ARRAY(s, values), MATRIX(u, values), MATRIX(vt, values)) \
    CALL(optgpu_##p##syev, CTX, LAYOUT, LETTER(jobz, 'V'), UPLO, SIDE(n), MATRIX(a, values), ARRAY(w, values)) \
    CALL(optgpu_##p##geev, CTX, LAYOUT, LETTER(jobvl, 'V'), LETTER(jobvr, 'V'), SIDE(n), MATRIX(a, values), \
         ARRAY(wr, values), ARRAY(wi, values), MATRIX(vl, values), MATRIX(vr, values))

SINGLE_CALLS(d, double, d_values)
SINGLE_CALLS(s, float, s_values)

#define BATCH CTX, TYPE(type), LAYOUT
#define OUTCOMES ARRAY(info, pivots), SIZE(count, 2)

CALL(optgpu_getrf_strided_batched, BATCH, SIDE(n), ITEMS(a), VECTORS(ipiv, pivots), OUTCOMES)
CALL(optgpu_getrs_strided_batched, BATCH, LETTER(trans, 'N'), SIDE(n), SIDE(nrhs), ITEMS(a),
     VECTORS(ipiv, pivots), ITEMS(b), OUTCOMES)
CALL(optgpu_potrf_strided_batched, BATCH, UPLO, SIDE(n), ITEMS(a), OUTCOMES)
CALL(optgpu_potrs_strided_batched, BATCH, UPLO, SIDE(n), SIDE(nrhs), ITEMS(a), ITEMS(b), OUTCOMES)
CALL(optgpu_geqrf_strided_batched, BATCH, SIDE(m), SIDE(n), ITEMS(a), VECTORS(tau, s_values), OUTCOMES)
CALL(optgpu_orgqr_strided_batched, BATCH, SIDE(m), SIDE(n), SIDE(k), ITEMS(a), VECTORS(tau, s_values), OUTCOMES)
CALL(optgpu_gesvdj_strided_batched, BATCH, LETTER(jobz, 'V'), SIDE(m), SIDE(n), ITEMS(a), VECTORS(s, s_values),
     ITEMS(u), ITEMS(vt), (double)NUMBER(tolerance, 0), COUNT(max_sweeps, 0), OUTCOMES)

STEPS(batch_of_empty_items) {
    return optgpu_potrf_strided_batched(given.ctx, OPTGPU_F32, OPTGPU_COL_MAJOR, 'L', 0, NULL, 1, 0, OUTCOMES);
}
