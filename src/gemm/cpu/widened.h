/* What OpenBLAS cannot do as it stands: the narrow types, sizes beyond its int, k == 0, and the normal
 * equations in one read. Blocks are copied to doubles, in which int8 sums are exact. */
#ifndef OPTGPU_GEMM_CPU_WIDENED_H
#define OPTGPU_GEMM_CPU_WIDENED_H

#include "gemm/product.h"

/* For one item. Returns false, with nothing written, if memory ran out. */
bool optgpu_multiply_widened(const product *p, bool may_use_threads);

/* Stores alpha total + beta times the old value, if the product has that output. */
void optgpu_store_result(const product *p, int which, int64_t row, int64_t column, double total);

#endif
