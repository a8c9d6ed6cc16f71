/* A list of items of one shape is a product whose operands are tables of addresses. */
#ifndef OPTGPU_GEMM_GPU_TABLES_H
#define OPTGPU_GEMM_GPU_TABLES_H

#include "gemm/item_list.h"

/* Computes such a list if its matrices are in device memory, and says so in *done; else it changes nothing. Its
 * tables may be anywhere. Unless the host has found every item valid and on the device, the GPU checks them,
 * and accepts only those that lie in one allocation for each operand. */
optgpu_status optgpu_try_tables(gpu_session *gpu, const item_list *list, bool is_checked, bool *done);

#endif
