/* Contexts, their memory, and the questions about devices. */
#include "limits/probe.h"

#define CAPACITY COUNT(capacity, OPTGPU_HINTS_TEXT_BYTES)
#define PRODUCT TYPE(input), COUNT(m, 4), COUNT(n, 4), COUNT(k, 4), COUNT(count, 1)

CALL(optgpu_context_create, POINTER(ctx, &created.ctx), DEVICE)
CALL(optgpu_context_set_stream, CTX, FREE(stream, NULL))
CALL(optgpu_context_get_stream, CTX, RESULT(stream, void *))
CALL(optgpu_context_get_statistic, CTX, KEY(key, optgpu_statistic, OPTGPU_STAT_REUSES), RESULT(value, int64_t))
CALL(optgpu_malloc, CTX, COUNT(bytes, 0), RESULT(memory, void *))
CALL(optgpu_free, CTX, FREE(memory, NULL))
CALL(optgpu_trim, CTX)
CALL(optgpu_copy, CTX, ARRAY(to, s_values), ARRAY(from, d_values), SIZE(bytes, 8))
CALL(optgpu_synchronize, CTX)

CALL(optgpu_device_count, RESULT(count, int64_t))
CALL(optgpu_device_id, SIZE(index, 0), RESULT(id, char), CAPACITY)
CALL(optgpu_device_get_text, DEVICE, KEY(key, optgpu_device_property, OPTGPU_DEVICE_NAME), RESULT(text, char),
     CAPACITY)
CALL(optgpu_device_get_int, DEVICE, KEY(key, optgpu_device_property, OPTGPU_DEVICE_HAS_FP16),
     RESULT(value, int64_t))
CALL(optgpu_device_get_matrix_tile, DEVICE, TYPE(type), RESULT(m, int64_t), RESULT(n, int64_t),
     RESULT(k, int64_t))
CALL(optgpu_device_recommend_precision, DEVICE, RESULT(type, optgpu_type))
CALL(optgpu_device_get_support, DEVICE, KEY(operation, optgpu_operation, OPTGPU_OP_GEMM), TYPE(type),
     RESULT(support, optgpu_support))
CALL(optgpu_gemm_hints, DEVICE, PRODUCT, RESULT(hints, int), FREE(padded, NULL))
CALL(optgpu_gemm_hints_text, DEVICE, PRODUCT, RESULT(text, char), CAPACITY)
