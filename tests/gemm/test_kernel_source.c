/* The matrix kernels compile for old and new NVIDIA GPUs. This needs NVRTC, but no GPU. */
#include "support/harness.h"

#ifdef HAVE_CUDA
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/route.h"
#include "gpu/cuda/compiler.h"
#include "gpu/mock_device.h"

#include <cuda.h>

static int architecture;
static int compilations;

static optgpu_status find_nvrtc(void *device, const char **identity) {
    static char found[COMPILER_IDENTITY_BYTES];
    (void)device;
    *identity = found;
    return optgpu_nvrtc_find(CUDA_VERSION / 1000, architecture, found);
}

static optgpu_status compile_with_nvrtc(void *device, const char *source, kernel_binary *binary) {
    (void)device;
    compilations++;
    return optgpu_nvrtc_compile(architecture, source, binary);
}

static optgpu_status check_launch(void *device, void *stream, const kernel_launch *request) {
    (void)device, (void)stream;
    CHECK(request->groups > 0 && request->threads % 32 == 0);
    return OPTGPU_OK;
}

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
    const char *identity = NULL;
    architecture = targets[0].architecture;
    if (find_nvrtc(NULL, &identity) != OPTGPU_OK)
        SKIP("it needs NVRTC");
    if (test_device_is_gpu())
        SKIP("the other tests compile and run them");
    for (int i = 0; i < COUNT_OF(targets); i++) {
        static gpu_backend backend;
        gpu_session *gpu = open_mock_session();
        backend = *gpu->backend;
        backend.find_compiler = find_nvrtc;
        backend.compile = compile_with_nvrtc;
        backend.launch = check_launch;
        architecture = targets[i].architecture;
        compilations = 0;
        gpu->backend = &backend;
        gpu->description = (device_description){.compute_units = 100,
                                                .local_memory_bytes = 48 * KIB,
                                                .largest_group = 1024,
                                                .subgroup_size = 32,
                                                .has_fast_fp64_tensor_cores = architecture >= 80};
        gpu->description.matrix_tiles[OPTGPU_BF16].k = architecture >= 80 ? 16 : 0;
        queue_each_kind(gpu, targets[i].wide, targets[i].narrow);
        CHECK_EQUAL(compilations, 6);
        optgpu_session_close(gpu);
    }
}
#else
TEST(matrix_kernels_compile_with_nvrtc) { SKIP("this build has no CUDA"); }
#endif
