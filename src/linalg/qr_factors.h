/* A = Q R by the method that suits the shape and the device, and what can then be done with Q. */
#ifndef OPTGPU_LINALG_QR_FACTORS_H
#define OPTGPU_LINALG_QR_FACTORS_H

#include "linalg/survey.h"

/* Q is the reflectors in `basis` and `tau`, or, if tau is empty, basis times the inverse of the triangle
 * `last`. R is the upper triangle of `r`, which may lie in `basis`. */
typedef struct {
    dense basis, tau, last, r;
} qr_factors;

typedef struct {
    array_label label;
    bool keeps_input, for_reflectors;
} qr_request;

/* `a` may be anywhere, and is not empty. NaN or infinity in it is refused before it changes. */
qr_factors optgpu_factor_qr(linalg_work *work, dense a, qr_request request);

/* Leaves R and the reflectors in `basis`, in LAPACK's format. */
void optgpu_make_reflectors(linalg_work *work, qr_factors *f);

/* Leaves the thin Q in `basis`. This destroys an R that lies there. */
void optgpu_make_q(linalg_work *work, qr_factors *f);

/* to = Q C with the thin Q. If Q is reflectors, any further columns of `to` get the rest of the square Q. */
void optgpu_q_times(linalg_work *work, const qr_factors *f, dense c, dense to);

/* Returns Q'B with the thin Q. B is column-major scratch, and is destroyed. */
dense optgpu_q_transposed_times(linalg_work *work, const qr_factors *f, dense b);

#endif
