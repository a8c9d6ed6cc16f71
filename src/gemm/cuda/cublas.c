#include "gemm/cuda/cublas.h"

#include "core/error.h"
#include "gpu/cuda/driver.h"

#include <cublas_v2.h>

// clang-format off
#define CUBLAS_FUNCTIONS(X) \
    X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasSetMathMode) X(cublasGetStatusString) \
    X(cublasGemmEx_64) X(cublasGemmStridedBatchedEx_64) X(cublasGemmBatchedEx_64) \
    X(cublasDsyrk_64) X(cublasSsyrk_64) X(cublasDtrsm_64) X(cublasStrsm_64)
// clang-format on

typedef struct {
    CUBLAS_FUNCTIONS(DECLARE_FUNCTION)
} cublas_api;

/* Some of its kernels have failed on longer batches. A multiple of 16 keeps the items' alignment. */
enum { MOST_ITEMS = 65520 };

static cublas_api cublas;

static bool look_up(void *opened) { return !LOOK_UP(CUBLAS_FUNCTIONS, cublas, opened); }

bool optgpu_cublas_is_available(const gpu_session *gpu) {
    static optional_library library = {.variable = "OPTGPU_CUBLAS", .stem = "libcublas", .look_up = look_up};
    return optgpu_cuda_can_use(gpu->backend, &library);
}

static void close_handle(void *device, void *handle) {
    if (optgpu_cuda_enter(device) == OPTGPU_OK) {
        cublas.cublasDestroy(handle);
        optgpu_cuda_leave();
    }
}

static cudaDataType data_type(optgpu_type type) {
    static const cudaDataType types[TYPE_COUNT] = {CUDA_R_64F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF,
                                                   CUDA_R_32F, CUDA_R_8I,  CUDA_R_32I};
    return types[type];
}

/* Outside the pedantic mode, environment variables can make cuBLAS use tf32 or bf16 for fp32. */
static cublasComputeType_t compute_type(optgpu_type input) {
    static const cublasComputeType_t types[TYPE_COUNT] = {
        CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32F_PEDANTIC,  CUBLAS_COMPUTE_32F,
        CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32I};
    return types[input];
}

static cublasMath_t math_mode(optgpu_type input) {
    return (input == OPTGPU_F32 ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH) |
           CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
}

static cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

static cublasStatus_t call_syrk(cublasHandle_t handle, const product *p, const any_sum *alpha,
                                const any_sum *beta) {
    const operand *a = &p->operands[OPERAND_A], *c = &p->operands[OPERAND_C];
    const cublasFillMode_t fill = p->part == PART_UPPER ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    if (p->input == OPTGPU_F64)
        return cublas.cublasDsyrk_64(handle, fill, operation(p->transposes_a), p->n, p->k, &alpha->f64,
                                     (void *)a->base, a->ld, &beta->f64, (void *)c->base, c->ld);
    return cublas.cublasSsyrk_64(handle, fill, operation(p->transposes_a), p->n, p->k, &alpha->f32,
                                 (void *)a->base, a->ld, &beta->f32, (void *)c->base, c->ld);
}

static cublasStatus_t call_gemm(cublasHandle_t handle, const product *p, const any_sum *alpha,
                                const any_sum *beta) {
    const operand *a = &p->operands[OPERAND_A], *b = &p->operands[OPERAND_B], *c = &p->operands[OPERAND_C];
    const cublasOperation_t transa = operation(p->transposes_a), transb = operation(p->transposes_b);
    const cudaDataType input = data_type(p->input), output = data_type(p->output);
    const cublasComputeType_t compute = compute_type(p->input);
    if (c->is_table)
        return cublas.cublasGemmBatchedEx_64(handle, transa, transb, p->m, p->n, p->k, alpha, (void *)a->base,
                                             input, a->ld, (void *)b->base, input, b->ld, beta, (void *)c->base,
                                             output, c->ld, p->count, compute, CUBLAS_GEMM_DEFAULT);
    if (p->count > 1)
        return cublas.cublasGemmStridedBatchedEx_64(
            handle, transa, transb, p->m, p->n, p->k, alpha, a->base, input, a->ld, a->stride, b->base, input,
            b->ld, b->stride, beta, c->base, output, c->ld, c->stride, p->count, compute, CUBLAS_GEMM_DEFAULT);
    return cublas.cublasGemmEx_64(handle, transa, transb, p->m, p->n, p->k, alpha, a->base, input, a->ld,
                                  b->base, input, b->ld, beta, c->base, output, c->ld, compute,
                                  CUBLAS_GEMM_DEFAULT);
}

static cublasStatus_t prepare_handle(gpu_session *gpu, optgpu_type input) {
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    if (!gpu->blas.handle) {
        cublasHandle_t created = NULL;
        status = cublas.cublasCreate(&created);
        if (status != CUBLAS_STATUS_SUCCESS)
            return status;
        gpu->blas = (vendor_handle){created, close_handle};
    }
    status = cublas.cublasSetStream(gpu->blas.handle, gpu->stream);
    return status == CUBLAS_STATUS_SUCCESS ? cublas.cublasSetMathMode(gpu->blas.handle, math_mode(input))
                                           : status;
}

static cublasStatus_t multiply(gpu_session *gpu, const product *p, bool *done) {
    const any_sum alpha = as_sum(p->input, p->alpha), beta = as_sum(p->input, p->beta);
    cublasStatus_t status = prepare_handle(gpu, p->input);
    for (int64_t first = 0; first < p->count && status == CUBLAS_STATUS_SUCCESS; first += MOST_ITEMS) {
        const product part = optgpu_product_slice(p, AXIS_ITEMS, first, smaller(MOST_ITEMS, p->count - first));
        status = (p->is_symmetric ? call_syrk : call_gemm)(gpu->blas.handle, &part, &alpha, &beta);
        *done |= status == CUBLAS_STATUS_SUCCESS;
    }
    return status;
}

static optgpu_status status_of(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return OPTGPU_OK;
    return FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? OPTGPU_OUT_OF_MEMORY : OPTGPU_DEVICE_ERROR,
                "cuBLAS failed: %s (code %d)", cublas.cublasGetStatusString(status), (int)status);
}

optgpu_status optgpu_cublas_multiply(gpu_session *gpu, const product *p, bool *done) {
    TRY(optgpu_cuda_enter(gpu->device));
    const cublasStatus_t status = multiply(gpu, p, done);
    optgpu_cuda_leave();
    return status == CUBLAS_STATUS_NOT_SUPPORTED && !*done ? OPTGPU_OK : status_of(status);
}

#define CALL_TRSM(function, real) \
    cublas.function(gpu->blas.handle, system->on_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, \
                    system->is_upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, \
                    operation(system->transposes), system->has_ones ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, \
                    system->m, system->n, &(real){1}, (void *)system->t.base, system->t.ld, \
                    (void *)system->b.base, system->b.ld)

optgpu_status optgpu_cublas_solve(gpu_session *gpu, const triangular_system *system) {
    TRY(optgpu_cuda_enter(gpu->device));
    cublasStatus_t status = prepare_handle(gpu, system->type);
    if (status == CUBLAS_STATUS_SUCCESS)
        status =
            system->type == OPTGPU_F64 ? CALL_TRSM(cublasDtrsm_64, double) : CALL_TRSM(cublasStrsm_64, float);
    optgpu_cuda_leave();
    return status_of(status);
}
