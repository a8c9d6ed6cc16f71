/* Checked products of host arrays. */
#ifndef OPTGPU_GEMM_CPU_MULTIPLY_H
#define OPTGPU_GEMM_CPU_MULTIPLY_H

#include "gemm/product.h"

/* OpenBLAS starts no threads for this many multiplications, so such calls may come from a parallel loop. */
#define MOST_FOR_ONE_THREAD 200000.0

/* OpenBLAS has buffers for only so many callers at once. */
enum { MOST_BLAS_CALLERS = 32 };

optgpu_status optgpu_multiply_on_cpu(const product *p);

bool optgpu_is_for_one_thread(const product *p);

/* Single products, each of which is for one thread. */
optgpu_status optgpu_multiply_each_on_cpu(const product *products, int64_t count);

#endif
