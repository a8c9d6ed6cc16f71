/* The kernels that only CUDA has. This needs NVRTC, but no GPU. */
#include "gemm/sparse/gpu.h"
#include "gpu/nvrtc_session.h"
#include "nn/attention.h"

TEST(the_tensor_core_kernels_compile_with_nvrtc) {
    gpu_session *gpu = open_nvrtc_session(80);
    const attention work = {OPTGPU_BF16, 1, {.heads = 1, .queries = 9, .keys = 9, .head_size = 8, .scale = 1}};
    REQUIRE(optgpu_can_fuse_attention(gpu, &work));
    REQUIRE_OK(optgpu_queue_fused_attention(gpu, &work));
    for (int i = 0; i < 2; i++) {
        const optgpu_type input = i ? OPTGPU_I8 : OPTGPU_F16;
        const product p = {input, sum_type(input), 16, 8, 64, 1, .operands = {[OPERAND_B] = {.ld = 64}}};
        REQUIRE_OK(optgpu_queue_sparse(gpu, p, false));
    }
    CHECK_EQUAL(mock.compilations, 3);
    optgpu_session_close(gpu);
}
