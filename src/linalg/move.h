/* Copies between matrices of one shape, in any memory, layout and precision. */
#ifndef OPTGPU_LINALG_MOVE_H
#define OPTGPU_LINALG_MOVE_H

#include "linalg/work.h"

/* The arrays are on the host, and may be NULL. */
typedef struct {
    const int64_t *row_order; /* row i comes from this row */
    const double *factors;    /* for each column */
    int64_t seed;             /* for HAS_NOISE */
} move_options;

/* Writes the stored elements of `to`. The two may be the same view, unless rows are reordered. */
void optgpu_move_with(linalg_work *work, dense to, dense from, move_options options);

static inline void move(linalg_work *work, dense to, dense from) {
    optgpu_move_with(work, to, from, (move_options){0});
}

static inline void fill(linalg_work *work, dense a, int form) { move(work, a, in_form(a, form)); }

static inline void scale_columns(linalg_work *work, dense a, const double *factors) {
    optgpu_move_with(work, a, a, (move_options){.factors = factors});
}

/* A whole column-major copy with the type and the kind of memory of `like`. */
static inline dense copy_like(linalg_work *work, dense like, dense a) {
    const dense copy = optgpu_new_like(work, like, a.rows, a.columns);
    move(work, copy, a);
    return copy;
}

static inline dense host_copy(linalg_work *work, optgpu_type type, dense a) {
    return copy_like(work, (dense){.type = type}, a);
}

static inline dense working_copy(linalg_work *work, dense a) {
    return copy_like(work, (dense){.type = work->type, .on_device = work->gpu != NULL}, a);
}

/* `a` itself if the work can compute on it there, else scratch for it in the same layout and form. */
dense optgpu_room_for(linalg_work *work, dense a);

/* The same, but always column-major. */
static inline dense column_major_room_for(linalg_work *work, dense a) {
    return a.by_rows ? in_form(new_matrix(work, a.rows, a.columns), a.form) : optgpu_room_for(work, a);
}

/* `a` itself, or a copy where the work computes. */
static inline dense at_hand(linalg_work *work, dense a) {
    const dense room = optgpu_room_for(work, a);
    move(work, room, a);
    return room;
}

/* `a` is at hand. */
static inline dense column_major(linalg_work *work, dense a) {
    return a.by_rows ? in_form(copy_like(work, a, a), a.form) : a;
}

/* A copy in the same layout, where the work computes. */
dense optgpu_duplicate(linalg_work *work, dense a);

static inline void store_number(linalg_work *work, dense to, double value) {
    move(work, to, column_at(&value, to.rows));
}

#endif
