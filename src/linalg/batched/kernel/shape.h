/* How the host describes a batch to the code that computes it. Each item is copied to a work area of reals,
 * column-major, and its results are copied back only if it succeeds. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_SHAPE_H
#define OPTGPU_LINALG_BATCHED_KERNEL_SHAPE_H

#include "gemm/kernel/arguments.h"

#ifndef INLINE
#define INLINE static inline
#endif

enum { GETRF, GETRS, POTRF, POTRS, GEQRF, ORGQR, GESVDJ };

/* ITEM_VECTOR is ipiv, tau or s. An SVD puts its left vectors in ITEM_U and its right ones in ITEM_B. */
enum { ITEM_A, ITEM_VECTOR, ITEM_B, ITEM_U, ITEM_INFO, ITEM_ARRAYS };

/* The work area ends with these flags, which are 0 or 1. */
enum { FLAG_INVALID, FLAG_OVERFLOW, FLAG_UNSETTLED, FLAG_KEPT, ITEM_FLAGS };

/* The values of optgpu_item_status. */
enum { INFO_INVALID = -1, INFO_UNSETTLED = -2, INFO_OVERFLOW = -3 };

typedef struct {
    int routine;
    int m, n;       /* of A in the work area; for an SVD m >= n */
    int k;          /* the columns of ITEM_B, or the reflectors that ORGQR applies */
    int transposed; /* a bit for each array that, taken as column-major, is the transpose of its copy */
    int is_adjoint; /* whether GETRS has the transposed factors */
    int pitch;      /* the room for a column of A in the work area */
    int b_pitch;
} item_shape;

/* The steps count elements. */
typedef struct {
    int64_t address, ld, stride;
} batch_view;

typedef struct {
    batch_view arrays[ITEM_ARRAYS];
    int64_t count;
    int64_t scratch; /* the address of the work areas, if they are in device memory */
    item_shape shape;
    int max_sweeps;
    float tolerance;
} batch_arguments;

/* One item of an array, as it is stored, and where it lies in the work area. */
typedef struct {
    int rows, columns, part;
    int start, row_step, column_step;
    bool is_read, is_written, holds_pivots;
} array_form;

INLINE int lesser(int a, int b) { return a < b ? a : b; }
INLINE int greater(int a, int b) { return a > b ? a : b; }
INLINE int whole_units(int value, int unit) { return (value + unit - 1) / unit; }

INLINE bool is_solve(item_shape s) { return s.routine == GETRS || s.routine == POTRS; }
INLINE bool is_cholesky(item_shape s) { return s.routine == POTRF || s.routine == POTRS; }
INLINE int b_columns(item_shape s) { return s.routine == ORGQR ? 0 : s.k; }
INLINE int vector_length(item_shape s) {
    return is_cholesky(s) ? 0 : s.routine == ORGQR ? s.k : lesser(s.m, s.n);
}

INLINE int b_start(item_shape s) { return s.pitch * s.n; }
INLINE int vector_start(item_shape s) { return b_start(s) + s.b_pitch * b_columns(s); }
INLINE int spare_start(item_shape s) { return vector_start(s) + vector_length(s); }
INLINE int flags_start(item_shape s) {
    return spare_start(s) + (is_solve(s) ? 2 * s.n : s.routine == GEQRF || s.routine == GESVDJ ? s.n : 0);
}
INLINE int work_length(item_shape s) { return flags_start(s) + ITEM_FLAGS; }

/* Member by member, because Intel's CPU runtime miscompiles a choice among whole structures. */
INLINE array_form form_of(item_shape s, int which) {
    const bool is_svd = s.routine == GESVDJ, is_vector = which == ITEM_VECTOR, is_b = which == ITEM_B;
    const bool is_input =
        which == ITEM_A ? is_solve(s) || is_svd : is_vector && (s.routine == GETRS || s.routine == ORGQR);
    array_form form;
    form.rows = which == ITEM_INFO ? 1 : is_vector ? vector_length(s) : is_b ? s.n : s.m;
    form.columns = which == ITEM_A ? s.n : is_b ? b_columns(s) : which == ITEM_U ? (is_svd ? s.k : 0) : 1;
    form.part = PART_WHOLE;
    form.start = is_vector ? vector_start(s) : is_b ? b_start(s) : 0;
    form.row_step = 1;
    form.column_step = is_b ? s.b_pitch : s.pitch;
    form.is_read = is_input || which == ITEM_A || (is_b && !is_svd);
    form.is_written = !is_input;
    form.holds_pivots = is_vector && (s.routine == GETRF || s.routine == GETRS);
    const bool is_transposed = s.transposed >> which & 1;
    if (is_transposed) {
        const int rows = form.rows;
        form.rows = form.columns;
        form.columns = rows;
        form.row_step = form.column_step;
        form.column_step = 1;
    }
    if (which == ITEM_A && is_cholesky(s))
        form.part = is_transposed ? PART_UPPER : PART_LOWER;
    return form;
}

#endif
