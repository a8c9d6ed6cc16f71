/* Mixed precision: a loss scaler, and the passes over arrays that go with it.
 *
 * A type is OPTGPU_F64, _F32, _F16 or _BF16. Arrays and results may be in host or device memory in any mix,
 * and need only the alignment of their elements. An empty array may be NULL. An output may be its input if
 * their elements have the same size, and must not overlap it otherwise. */
#ifndef OPTGPU_AMP_H
#define OPTGPU_AMP_H

#include "optgpu/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct optgpu_amp_scaler optgpu_amp_scaler;

/* The settings and the state of a scaler, with their defaults. Counts are whole numbers up to 2^53. */
typedef enum optgpu_amp_key {
    OPTGPU_AMP_SCALE = 6000,           /* 65536; within the next two */
    OPTGPU_AMP_MIN_SCALE = 6001,       /* 1; at least 2^-126. Setting a limit moves the scale inside it. */
    OPTGPU_AMP_MAX_SCALE = 6002,       /* 2^20; at most 2^126 */
    OPTGPU_AMP_GROWTH_FACTOR = 6003,   /* 2; at least 1 */
    OPTGPU_AMP_BACKOFF_FACTOR = 6004,  /* 0.5; above 0 and below 1 */
    OPTGPU_AMP_GROWTH_INTERVAL = 6005, /* 2000: the clean steps in a row after which the scale grows */
    OPTGPU_AMP_FLOOR_PATIENCE = 6006,  /* 10: the overflows in a row at the smallest scale that make an error */
    OPTGPU_AMP_CLEAN_STEPS = 6007,     /* 0: counts towards the interval */
    OPTGPU_AMP_FLOOR_OVERFLOWS = 6008  /* 0: counts towards the patience */
} optgpu_amp_key;

/* The keys of this version. */
#define OPTGPU_AMP_KEY_COUNT 9

/* A usual max_norm for clipping. */
#define OPTGPU_AMP_DEFAULT_MAX_NORM 1.0

/* A scaler with the defaults above. It lives on the host and needs no context. */
optgpu_status optgpu_amp_scaler_create(optgpu_amp_scaler **scaler);

/* Frees the scaler. NULL is ignored. */
void optgpu_amp_scaler_destroy(optgpu_amp_scaler *scaler);

/* Ends a step: an overflow lowers the scale, and an interval of clean steps raises it. Returns OPTGPU_OVERFLOW
 * once the patience is used up, and until a step is clean. */
optgpu_status optgpu_amp_scaler_update(optgpu_amp_scaler *scaler, int overflow);

/* The factor for this step's loss, which is OPTGPU_AMP_SCALE. NaN for NULL. */
double optgpu_amp_scaler_scale(const optgpu_amp_scaler *scaler);

/* Changes one key. A value outside its range is refused. */
optgpu_status optgpu_amp_scaler_set(optgpu_amp_scaler *scaler, optgpu_amp_key key, double value);

/* The present value of one key. */
optgpu_status optgpu_amp_scaler_get(const optgpu_amp_scaler *scaler, optgpu_amp_key key, double *value);

/* Copies the values of the first `count` keys to host memory, in the order above. OPTGPU_AMP_KEY_COUNT are the
 * whole scaler. */
optgpu_status optgpu_amp_scaler_save(const optgpu_amp_scaler *scaler, int64_t count, double *values);

/* Sets the first `count` keys from such a copy: all of them, or none if one is refused. */
optgpu_status optgpu_amp_scaler_restore(optgpu_amp_scaler *scaler, int64_t count, const double *values);

/* *overflow = 1 if x holds an infinity or a NaN, else 0. */
optgpu_status optgpu_amp_check_overflow(optgpu_context *ctx, optgpu_type type, int64_t n, const void *x,
                                        int *overflow);

/* y = x * (1 / scale), as doubles for OPTGPU_F64 and floats otherwise. In the same pass, *overflow is the check
 * of y and *norm its 2-norm, which is infinity after an overflow. Either may be NULL; if both are, a call with
 * only device arrays is queued. scale is from 2^-126 to 2^126, or for OPTGPU_F64 from 2^-1022 to 2^1022. */
optgpu_status optgpu_amp_unscale(optgpu_context *ctx, optgpu_type type, int64_t n, const void *x, double scale,
                                 void *y, int *overflow, double *norm);

/* Multiplies x by max_norm / its 2-norm, if that is below 1. *norm, unless NULL, is the norm before. An
 * infinity or a NaN in x gives OPTGPU_INVALID_DATA. max_norm is positive; with infinity x is only measured. */
optgpu_status optgpu_amp_clip_norm(optgpu_context *ctx, optgpu_type type, int64_t n, void *x, double max_norm,
                                   double *norm);

/* The same for `count` arrays that do not overlap, taken as one vector. */
optgpu_status optgpu_amp_clip_global_norm(optgpu_context *ctx, int64_t count, const optgpu_type *types,
                                          const int64_t *sizes, void *const *arrays, double max_norm,
                                          double *norm);

/* y = x, rounded once to nearest even. A call with only device arrays is queued. */
optgpu_status optgpu_amp_convert(optgpu_context *ctx, optgpu_type from, optgpu_type to, int64_t n,
                                 const void *x, void *y);

#ifdef __cplusplus
}
#endif

#endif
