/* A view of a matrix in host or device memory. Making one moves no data. */
#ifndef OPTGPU_LINALG_VIEW_H
#define OPTGPU_LINALG_VIEW_H

#include "core/types.h"
#include "linalg/kernel/arguments.h"

#include <float.h>
#include <stddef.h>

typedef struct {
    char *base;
    int64_t rows, columns, ld;
    optgpu_type type;
    int form;
    bool by_rows; /* whether ld separates rows, not columns */
    bool on_device;
} dense;

static inline double epsilon_of(optgpu_type type) {
    return type == OPTGPU_F64 ? DBL_EPSILON : (double)FLT_EPSILON;
}

static inline bool has_elements(dense a) { return a.rows > 0 && a.columns > 0; }
static inline int64_t shorter_side(dense a) { return smaller(a.rows, a.columns); }
static inline int64_t row_step(dense a) { return a.by_rows ? a.ld : 1; }
static inline int64_t column_step(dense a) { return a.by_rows ? 1 : a.ld; }

static inline dense in_form(dense a, int form) {
    a.form = form;
    return a;
}

static inline dense transposed(dense a) {
    const int kept = a.form & ~(HAS_ABOVE | HAS_BELOW);
    dense turned =
        in_form(a, kept | (a.form & HAS_ABOVE ? HAS_BELOW : 0) | (a.form & HAS_BELOW ? HAS_ABOVE : 0));
    turned.rows = a.columns;
    turned.columns = a.rows;
    turned.by_rows = !a.by_rows;
    return turned;
}

/* The column-major one of a matrix and its transpose. */
static inline dense as_stored(dense a) { return a.by_rows ? transposed(a) : a; }

static inline char *address_of(dense a, int64_t row, int64_t column) {
    return a.base + (row * row_step(a) + column * column_step(a)) * type_bytes(a.type);
}

/* Only a block that starts on the diagonal keeps the form. */
static inline dense block_of(dense a, int64_t row, int64_t column, int64_t rows, int64_t columns) {
    dense block = in_form(a, row == column ? a.form : AS_WHOLE);
    block.rows = rows;
    block.columns = columns;
    block.base = a.base && has_elements(block) ? address_of(a, row, column) : NULL;
    return block;
}

static inline dense rows_of(dense a, int64_t first, int64_t end) {
    return block_of(a, first, 0, end - first, a.columns);
}

static inline dense columns_of(dense a, int64_t first, int64_t end) {
    return block_of(a, 0, first, a.rows, end - first);
}

/* What lies below and to the right of a diagonal element, with it. */
static inline dense corner_of(dense a, int64_t first) {
    return block_of(a, first, first, a.rows - first, a.columns - first);
}

/* The caller's triangle of a symmetric matrix or its Cholesky factor, as a lower one. */
static inline dense as_lower(dense a, char uplo) { return in_form(uplo == 'U' ? transposed(a) : a, AS_LOWER); }

/* As a column. */
static inline dense diagonal_of(dense a) {
    return (dense){a.base, shorter_side(a), 1, a.ld + 1, a.type, AS_WHOLE, true, a.on_device};
}

/* A column of host memory. */
static inline dense column_at(double *values, int64_t count) {
    return (dense){(char *)values, count, 1, larger(count, 1), OPTGPU_F64, AS_WHOLE, false, false};
}

/* These three are for host memory, and ignore the form. The first is for fp64. */
static inline double *cell(dense a, int64_t row, int64_t column) { return (void *)address_of(a, row, column); }

static inline double value_at(dense a, int64_t row, int64_t column) {
    const void *address = address_of(a, row, column);
    return a.type == OPTGPU_F64 ? *(const double *)address : (double)*(const float *)address;
}

static inline void set_value(dense a, int64_t row, int64_t column, double value) {
    void *address = address_of(a, row, column);
    if (a.type == OPTGPU_F64)
        *(double *)address = value;
    else
        *(float *)address = (float)value;
}

#endif
