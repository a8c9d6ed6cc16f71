/* The one form to which every call of the BLAS layer is reduced: a batch of column-major products. */
#ifndef OPTGPU_GEMM_PRODUCT_H
#define OPTGPU_GEMM_PRODUCT_H

#include "core/types.h"
#include "gemm/kernel/arguments.h"
#include "optgpu/blas.h"

/* The outputs begin at OPERAND_C. */
enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_GRADIENT, OPERAND_COST, OPERAND_COUNT };

typedef struct {
    const char *name; /* the caller's; NULL if the product has no such operand */
    char *base;       /* NULL if it is not accessed */
    int64_t ld;       /* For a vector, which is one row or column, its increment; that may be negative. */
    int64_t stride;
    bool is_vector;
    bool on_device;
    bool is_table; /* base lists the items' addresses, and all of it is in device memory */
} operand;

/* C (m x n) = alpha op(A) op(B) + beta C. In a symmetric product op(B) is op(A)', and OPERAND_B is the k
 * residuals, if any. */
typedef struct {
    optgpu_type input, output;
    int64_t m, n, k, count;
    double alpha, beta;
    operand operands[OPERAND_COUNT];
    int part; /* of a symmetric C that is written */
    bool is_symmetric, transposes_a, transposes_b;
} product;

typedef struct {
    int64_t rows, columns;
} matrix_shape;

typedef enum { AXIS_ITEMS, AXIS_M, AXIS_N, AXIS_K, AXIS_COUNT } product_axis;

/* As it is stored. */
matrix_shape optgpu_operand_shape(const product *p, int which);

/* op(A) and op(B), as kernels see them. */
matrix_view optgpu_left_factor(const product *p);
matrix_view optgpu_right_factor(const product *p);

matrix_view optgpu_operand_view(const operand *viewed, bool transposed);

/* The part from `first` on along one axis. Later parts along k add to what the earlier ones left. A symmetric
 * product is not cut along m or n. */
product optgpu_product_slice(const product *p, product_axis axis, int64_t first, int64_t length);

/* The product for C', which is the same memory if C is row-major. */
void optgpu_product_transpose(product *p);

static inline operand matrix_operand(const char *name, const void *base, int64_t ld, int64_t stride) {
    return (operand){.name = name, .base = (char *)base, .ld = ld, .stride = stride};
}

static inline operand vector_operand(const char *name, const void *base, int64_t increment, int64_t stride) {
    return (operand){.name = name, .base = (char *)base, .ld = increment, .stride = stride, .is_vector = true};
}

static inline int64_t element_bytes(const product *p, int which) {
    return type_bytes(which < OPERAND_C ? p->input : p->output);
}

static inline any_sum as_sum(optgpu_type input, double value) {
    any_sum converted = {0};
    if (input == OPTGPU_F64)
        converted.f64 = value;
    else if (sum_type(input) == OPTGPU_I32)
        converted.i32 = (int)value;
    else
        converted.f32 = (float)value;
    return converted;
}

static inline int64_t axis_length(const product *p, product_axis axis) {
    return axis == AXIS_ITEMS ? p->count : axis == AXIS_M ? p->m : axis == AXIS_N ? p->n : p->k;
}

static inline double multiplications_per_item(const product *p) {
    return (double)p->m * (double)p->n * (double)p->k;
}

static inline bool has_device_operand(const product *p) {
    bool found = false;
    for (int which = 0; which < OPERAND_COUNT; which++)
        found |= p->operands[which].on_device;
    return found;
}

/* Whether there is nothing to write. A cost is still due of a Jacobian without columns. */
static inline bool is_empty(const product *p) {
    return !p->operands[OPERAND_C].base && !p->operands[OPERAND_COST].base;
}

#endif
