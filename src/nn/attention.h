/* The two ways of computing attention, on arrays that are in place. */
#ifndef OPTGPU_NN_ATTENTION_H
#define OPTGPU_NN_ATTENTION_H

#include "nn/layer.h"

#include "nn/kernel/arguments.h"

typedef struct {
    optgpu_type type;
    int64_t batch;
    attention_arguments args;
} attention;

/* From matrix products and a softmax kernel, for any device, type and size. */
optgpu_status optgpu_attend_by_blocks(gpu_session *gpu, const attention *work);

/* In one kernel, on CUDA's tensor cores. */
bool optgpu_can_fuse_attention(const gpu_session *gpu, const attention *work);
optgpu_status optgpu_queue_fused_attention(gpu_session *gpu, const attention *work);

#endif
