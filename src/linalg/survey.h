/* The sizes of a matrix's elements: refusing what is not finite, and scaling what is extreme. */
#ifndef OPTGPU_LINALG_SURVEY_H
#define OPTGPU_LINALG_SURVEY_H

#include "linalg/move.h"

/* For each column, in scratch. `largest` is NaN if any element is. */
typedef struct {
    double *largest, *sums, *squares;
} column_survey;

/* The sums are of the magnitudes times `scale`. The matrix is at hand, as are all below. */
column_survey optgpu_survey(linalg_work *work, dense a, double scale);

/* NaN if any is. */
double optgpu_greatest(const linalg_work *work, const double *values, int64_t count);
double optgpu_largest_element(linalg_work *work, dense a);

double optgpu_one_norm(linalg_work *work, dense a);
double optgpu_frobenius_norm(linalg_work *work, dense a);

/* How a message names the caller's array, of which a view may be the transpose. */
typedef struct {
    const char *name;
    bool is_transposed;
} array_label;

#define LABEL(name) ((array_label){name, false})

/* Refuses NaN and infinity. Returns the largest magnitude. */
double optgpu_require_finite(linalg_work *work, array_label label, dense a);

/* `a` may be anywhere. */
static inline dense finite_at_hand(linalg_work *work, const char *name, dense a) {
    const dense near = at_hand(work, a);
    optgpu_require_finite(work, LABEL(name), near);
    return near;
}

/* `what` is the subject of the message. */
void optgpu_require_no_overflow(linalg_work *work, const char *what, dense result);

/* Numbers from the reciprocal of this up to it are moderate: they can be squared and summed, with room to
 * spare. */
static inline double moderate_limit(optgpu_type type) { return type == OPTGPU_F64 ? 0x1p300 : 0x1p30; }

/* And these can still be multiplied by a moderate one. */
static inline double wide_limit(optgpu_type type) { return moderate_limit(type) * moderate_limit(type); }

/* The power of two that takes `size` near 1. */
double optgpu_unit_factor(optgpu_type type, double size);

/* Refuses NaN and infinity. Returns a power of two for each column, or NULL if none needs one. It takes a tiny
 * column up to 1, but a large one only down to `ceiling`, since its small elements could underflow. */
double *optgpu_moderating_factors(linalg_work *work, array_label label, dense a, double ceiling);

/* A unit factor for each column. */
double *optgpu_unit_factors(linalg_work *work, dense a);

/* The same for a whole matrix that is about to be iterated on, which it scales. Returns the factor. */
double optgpu_moderate(linalg_work *work, array_label label, dense a);

/* Undoes scale_columns, which NULL also leaves alone. */
void optgpu_unscale_columns(linalg_work *work, dense a, const double *factors);

/* 1 or -1 for each element of the diagonal. */
double *optgpu_diagonal_signs(linalg_work *work, dense a);

/* to = factor from. */
void optgpu_move_scaled(linalg_work *work, dense to, dense from, double factor);

#endif
