/* The loss scaler and the passes over arrays. */
#include "limits/probe.h"

#define SCALER POINTER(scaler, given.scaler)
#define AMP_KEY KEY(key, optgpu_amp_key, OPTGPU_AMP_SCALE)
#define X CTX, TYPE(type), SIDE(n), ARRAY(x, s_values)
#define CLIPPING (double)NUMBER(max_norm, 0.5F), OPTIONAL(norm, d_values)

static float gradient[] = {3, 4};
static const optgpu_type types[] = {OPTGPU_F32};
static const int64_t sizes[] = {2};
static void *const arrays[] = {gradient};

CALL(optgpu_amp_scaler_create, POINTER(scaler, &created.scaler))
CALL(optgpu_amp_scaler_update, SCALER, FREE(overflow, 0))
CALL(optgpu_amp_scaler_set, SCALER, AMP_KEY, FREE(value, 2))
CALL(optgpu_amp_scaler_get, SCALER, AMP_KEY, RESULT(value, double))
CALL(optgpu_amp_scaler_save, SCALER, SIZE(count, 1), RESULT(values, double))
CALL(optgpu_amp_scaler_restore, SCALER, SIZE(count, 1), POINTER(values, d_values))
CALL(optgpu_amp_check_overflow, X, ARRAY(overflow, pivots))
CALL(optgpu_amp_unscale, X, (double)NUMBER(scale, 2), ARRAY(y, s_values), OPTIONAL(overflow, pivots),
     OPTIONAL(norm, d_values))
CALL(optgpu_amp_clip_norm, X, CLIPPING)
CALL(optgpu_amp_clip_global_norm, CTX, SIZE(count, 1), ARRAY(types, types), ARRAY(sizes, sizes),
     ARRAY(arrays, arrays), CLIPPING)
CALL(optgpu_amp_convert, CTX, TYPE(from), KEY(to, optgpu_type, OPTGPU_F16), SIDE(n), ARRAY(x, s_values),
     ARRAY(y, s_values))
