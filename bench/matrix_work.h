/* Random device arrays and timing beside cuBLAS, for the benchmarks of the BLAS layer. */
#ifndef BENCH_MATRIX_WORK_H
#define BENCH_MATRIX_WORK_H

#include "check.h"
#include "timing.h"

#include <cublas_v2.h>

#define ARRAY_BYTES ((int64_t)1 << 31)

/* Both libraries queue their work on the context's stream. */
typedef struct {
    optgpu_context *ctx;
    cublasHandle_t cublas;
    void *a, *b, *c; /* of ARRAY_BYTES each */
    optgpu_type input, output;
    double copy_rate; /* bytes read and written in a second */

    /* The work being timed. */
    int64_t m, n, k, count;
    void *details;
} matrix_work;

/* Ends the program, successfully, if there is no CUDA device. */
matrix_work open_matrix_work(void);

/* Fills a and b with random values of the input type. */
void set_types(matrix_work *work, optgpu_type input, optgpu_type output);

int64_t bytes_of(optgpu_type type);
const char *name_of(optgpu_type type);
void check_cublas(cublasStatus_t status);

/* C = op(A) B for `count` packed items, as a user of cuBLAS would write it. */
void cublas_gemm(const matrix_work *work, cublasOperation_t transa, const void *b);

/* The median time of each action from its call until the device is idle. They take turns, so that a GPU that
 * slows down as it warms up treats them alike. */
void time_in_turns(matrix_work *work, int count, const action *actions, double *seconds);

#endif
