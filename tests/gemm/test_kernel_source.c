/* The matrix kernels compile for old and new NVIDIA GPUs. This needs NVRTC, but no GPU. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/route.h"
#include "gpu/nvrtc_session.h"

static product packed_product(optgpu_type input, int64_t m, int64_t n, int64_t k, int64_t count) {
    void *aligned = test_memory(1);
    return (product){.input = input,
                     .output = sum_type(input),
                     .m = m,
                     .n = n,
                     .k = k,
                     .count = count,
                     .alpha = 1,
                     .operands = {matrix_operand("a", aligned, m, m * k),
                                  matrix_operand("b", aligned, k, k * n),
                                  matrix_operand("c", aligned, m, m * n)}};
}

static void queue(gpu_session *gpu, product p) { REQUIRE_OK(optgpu_queue_product(gpu, &p)); }

static void queue_gram(gpu_session *gpu, optgpu_type input, int64_t rows, int64_t columns) {
    product p = packed_product(input, columns, columns, rows, 1);
    p.is_symmetric = p.transposes_a = true;
    p.operands[OPERAND_A].ld = rows;
    queue(gpu, p);
}

static void queue_each_kind(gpu_session *gpu, optgpu_type wide, optgpu_type narrow) {
    const product listed = packed_product(wide, 0, 0, 0, 1);
    queue(gpu, packed_product(narrow, 20, 20, 5000, 1));
    queue(gpu, packed_product(narrow, 5, 3, 7, 5000));
    queue(gpu, packed_product(narrow, 1, 70, 400, 1));
    queue_gram(gpu, narrow == OPTGPU_BF16 ? narrow : wide, 400, 3);
    REQUIRE_OK(optgpu_queue_tile_list(gpu, &listed, gpu, 1));
}

TEST(matrix_kernels_compile_with_nvrtc) {
    static const struct {
        int architecture;
        optgpu_type wide, narrow;
    } targets[] = {{75, OPTGPU_F32, OPTGPU_I8}, {80, OPTGPU_F32, OPTGPU_BF16}, {90, OPTGPU_F64, OPTGPU_F16}};
    for (int i = 0; i < COUNT_OF(targets); i++) {
        gpu_session *gpu = open_nvrtc_session(targets[i].architecture);
        queue_each_kind(gpu, targets[i].wide, targets[i].narrow);
        CHECK_EQUAL(mock.compilations, 6);
        optgpu_session_close(gpu);
    }
}
