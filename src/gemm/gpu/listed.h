/* Computes the items of a list that has passed its checks. Nothing may be queued on the session's stream. */
#ifndef OPTGPU_GEMM_GPU_LISTED_H
#define OPTGPU_GEMM_GPU_LISTED_H

#include "gemm/item_list.h"

optgpu_status optgpu_run_list_on_gpu(gpu_session *gpu, item_list *list);

#endif
