/* A plan's options. */
#include "core/error.h"
#include "optim/plan.h"

#include <math.h>

enum { MOST_CPU_THREADS = 4096 };

/* Beyond this no verdict would mean much. */
#define WORST_MODEL_PRECISION 1e-4

static optgpu_status set_up_to(int *option, const char *name, int64_t value, int most) {
    if (value < 0 || value > most)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s must be from 0 to %d, not %" PRId64, name, most, value);
    *option = (int)value;
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_int(optgpu_fit *fit, optgpu_option key, int64_t value) {
    REQUIRE_POINTER(fit);
    REQUIRE_KEY(key, KEYS_OF_OPTIONS);
    switch (key) {
    case OPTGPU_METHOD:
        return set_up_to(&fit->settings.gauss_newton, "OPTGPU_METHOD", value, OPTGPU_GAUSS_NEWTON);
    case OPTGPU_MAX_ITERATIONS:
        return set_up_to(&fit->settings.max_iterations, "OPTGPU_MAX_ITERATIONS", value, INT32_MAX);
    case OPTGPU_THREADS_PER_FIT:
        if (value > 0 && (value & (value - 1)) != 0)
            return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_THREADS_PER_FIT must be a power of two, not %" PRId64,
                        value);
        return set_up_to(&fit->threads_per_fit, "OPTGPU_THREADS_PER_FIT", value, MOST_THREADS_PER_FIT);
    case OPTGPU_CPU_THREADS:
        return set_up_to(&fit->cpu_threads, "OPTGPU_CPU_THREADS", value, MOST_CPU_THREADS);
    case OPTGPU_LOSS:
        return set_up_to(&fit->loss, "OPTGPU_LOSS", value, OPTGPU_LOSS_POISSON);
    case OPTGPU_SKIP_MISSING:
        return set_up_to(&fit->skips_missing, "OPTGPU_SKIP_MISSING", value, 1);
    case OPTGPU_STEP_SOLVER:
        return set_up_to(&fit->settings.step_solver, "OPTGPU_STEP_SOLVER", value, OPTGPU_SOLVER_SVD);
    case OPTGPU_DIFFERENCES:
        return set_up_to(&fit->differences, "OPTGPU_DIFFERENCES", value, OPTGPU_CENTRAL_DIFFERENCES);
    case OPTGPU_PATH:
        return set_up_to(&fit->path, "OPTGPU_PATH", value, OPTGPU_PATH_BLOCKS);
    case OPTGPU_DEVICE_MEMORY_LIMIT:
        if (value < 0)
            return FAIL(OPTGPU_INVALID_ARGUMENT,
                        "OPTGPU_DEVICE_MEMORY_LIMIT must not be negative, but is %" PRId64, value);
        fit->device_memory_limit = value;
        return OPTGPU_OK;
    case OPTGPU_MIXED_PRECISION:
        if (value != fit->type && value != OPTGPU_F16 && value != OPTGPU_BF16 && value != OPTGPU_TF32)
            return FAIL(
                OPTGPU_INVALID_ARGUMENT,
                "OPTGPU_MIXED_PRECISION must be OPTGPU_F16, _BF16, _TF32 or the plan's type, not %" PRId64,
                value);
        fit->mixed_type = (optgpu_type)value;
        return OPTGPU_OK;
    default:
        return FAIL(OPTGPU_INVALID_ARGUMENT, "key is %d, which is a real option; use optgpu_fit_set_real",
                    (int)key);
    }
}

static optgpu_status set_tolerance(float *option, const char *name, double value) {
    if (!(value >= 0 && value < 1))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s must be at least 0 and below 1, not %g", name, value);
    *option = (float)value;
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_set_real(optgpu_fit *fit, optgpu_option key, double value) {
    REQUIRE_POINTER(fit);
    REQUIRE_KEY(key, KEYS_OF_OPTIONS);
    switch (key) {
    case OPTGPU_COST_TOLERANCE:
        return set_tolerance(&fit->settings.cost_tolerance, "OPTGPU_COST_TOLERANCE", value);
    case OPTGPU_STEP_TOLERANCE:
        return set_tolerance(&fit->settings.step_tolerance, "OPTGPU_STEP_TOLERANCE", value);
    case OPTGPU_MODEL_PRECISION:
        if (!(value >= 0 && value <= WORST_MODEL_PRECISION))
            return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_MODEL_PRECISION must be from 0 to %g, not %g",
                        WORST_MODEL_PRECISION, value);
        fit->model_precision = value;
        return OPTGPU_OK;
    case OPTGPU_ROBUST_SCALE:
        if (!(isnormal(value) && value > 0) || (fit->type == OPTGPU_F32 && is_outside_fp32(value)))
            return FAIL(OPTGPU_INVALID_ARGUMENT,
                        "OPTGPU_ROBUST_SCALE must be positive and within the range of the plan's type, not %g",
                        value);
        fit->loss_scale = value;
        return OPTGPU_OK;
    default:
        return FAIL(OPTGPU_INVALID_ARGUMENT, "key is %d, which is an integer option; use optgpu_fit_set_int",
                    (int)key);
    }
}
