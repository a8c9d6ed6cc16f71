/* The capability query. It follows the operations' own rules, but links none of them. */
#include "optgpu/support.h"

#include "core/keys.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/xmx.h"
#include "gemm/run.h"
#include "gemm/sparse/gpu.h"
#include "gemm/sparse/matrix.h"
#include "nn/layer.h"

static bool takes(optgpu_operation operation, optgpu_type type) {
    switch (operation) {
    case OPTGPU_OP_GEMM:
        return is_type(type) && type != OPTGPU_I32;
    case OPTGPU_OP_GEMM_PACKED:
        return is_packed_type(type);
    case OPTGPU_OP_GEMM_SPARSE:
        return is_sparse_type(type);
    default:
        return is_layer_type(type);
    }
}

static bool uses_matrix_units(const gpu_session *gpu, optgpu_operation operation, optgpu_type input) {
    const bool has_gemm_there = optgpu_xmx_takes(&gpu->description, input) ||
                                (gpu->description.matrix_tiles[input].k > 0 && optgpu_cublas_is_available(gpu));
    switch (operation) {
    case OPTGPU_OP_LAYER_NORM:
        return false;
    case OPTGPU_OP_GEMM_SPARSE:
        return has_sparse_tensor_cores(gpu, input);
    case OPTGPU_OP_ATTENTION:
        return has_gemm_there || (has_fragment_kernels(gpu) && type_bytes(input) == 2);
    default:
        return has_gemm_there;
    }
}

optgpu_status optgpu_device_get_support(const char *device, optgpu_operation operation, optgpu_type type,
                                        optgpu_support *support) {
    REQUIRE_POINTER(support);
    REQUIRE_KEY(operation, KEYS_OF_OPERATIONS);
    if (!is_type(type) && !is_packed_type(type))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %d, and no optgpu_type has that value", (int)type);
    const optgpu_type input = is_packed_type(type) ? OPTGPU_I8 : type;
    gpu_session gpu = {0};
    TRY(optgpu_find_multiplier(device, input, &gpu));
    *support = !takes(operation, type) || (gpu.backend && !session_computes_in(&gpu, input))
                   ? OPTGPU_SUPPORT_NONE
               : gpu.backend && uses_matrix_units(&gpu, operation, input) ? OPTGPU_SUPPORT_MATRIX_UNITS
                                                                          : OPTGPU_SUPPORT_ORDINARY_UNITS;
    return OPTGPU_OK;
}
