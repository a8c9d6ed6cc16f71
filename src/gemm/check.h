/* The checks of a call's arguments, whose messages use the caller's names. */
#ifndef OPTGPU_GEMM_CHECK_H
#define OPTGPU_GEMM_CHECK_H

#include "gemm/product.h"

optgpu_status optgpu_check_layout(optgpu_layout layout);
optgpu_status optgpu_check_triangle(optgpu_triangle uplo);
optgpu_status optgpu_check_transpose(const char *name, optgpu_transpose transpose);
optgpu_status optgpu_check_sizes(int64_t m, int64_t n, int64_t k);

/* For any array, and then for one of `count` items that is not empty and is accessed. Shapes are as stored, and
 * `bytes` is the size of an element. */
optgpu_status optgpu_check_spacing(const operand *checked, matrix_shape shape);
optgpu_status optgpu_check_memory(const operand *checked, matrix_shape shape, int64_t bytes, int64_t count,
                                  bool is_output);

/* Checks what all forms of GEMM have, and starts their product with it, in the caller's layout. */
optgpu_status optgpu_start_gemm(product *p, optgpu_type input, optgpu_type output, optgpu_layout layout,
                                optgpu_transpose transa, optgpu_transpose transb);

/* Checks the scalars and operands of a column-major product whose sizes are not negative. Then rounds the
 * scalars and drops the operands that BLAS does not access; if the inputs go, k and alpha become 0. */
optgpu_status optgpu_check_product(product *p);

/* Refuses a checked product in which an output or an input begins with a column that meets the other. Blocks of
 * one matrix may interleave. Only the first item is tried. */
optgpu_status optgpu_check_apart(const product *p);

/* Where a matrix lies, in bytes. */
typedef struct {
    int64_t start, length, step, columns;
} footprint;

/* Matrices with gaps may interleave, as blocks of one matrix do. With unequal distances between their columns
 * only the first of each is tried. */
bool optgpu_footprints_meet(footprint a, footprint b);

#endif
