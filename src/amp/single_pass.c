/* The calls that are one sweep. */
#include "optgpu/amp.h"

#include "amp/checks.h"
#include "core/error.h"

static optgpu_status check_input(optgpu_context *ctx, const char *type_argument, optgpu_type type,
                                 const void *x, amp_sweep *sweep) {
    return optgpu_amp_check_array(ctx, (argument_names){type_argument, "n", "x"}, type, sweep->n, x, &sweep->x);
}

static optgpu_status check_output(optgpu_context *ctx, optgpu_type to, void *y, amp_sweep *sweep) {
    TRY(optgpu_amp_check_array(ctx, (argument_names){"to", "n", "y"}, to, sweep->n, y, &sweep->y));
    const bool is_in_place = y == sweep->x.base && type_bytes(to) == type_bytes(sweep->x.type);
    if (!is_in_place && overlap(&sweep->x, sweep->n, &sweep->y, sweep->n))
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "y (%s) overlaps x (%s), which it may only do as the same array with elements of one size",
                    type_name(to), type_name(sweep->x.type));
    return OPTGPU_OK;
}

static optgpu_status sweep_and_report(optgpu_context *ctx, const amp_sweep *sweep, int *overflow,
                                      double *norm) {
    TRY(optgpu_amp_check_result(ctx, "overflow", overflow));
    TRY(optgpu_amp_check_result(ctx, "norm", norm));
    amp_findings found = {0};
    TRY(optgpu_amp_sweep(ctx, sweep, &found));
    const int has_overflow = found.overflow;
    const double root = found.overflow ? HUGE_VAL : (double)sqrtl(found.squares);
    if (overflow)
        TRY(optgpu_copy(ctx, overflow, &has_overflow, sizeof has_overflow));
    return norm ? optgpu_copy(ctx, norm, &root, sizeof root) : OPTGPU_OK;
}

optgpu_status optgpu_amp_check_overflow(optgpu_context *ctx, optgpu_type type, int64_t n, const void *x,
                                        int *overflow) {
    amp_sweep sweep = {.n = n, .y.type = type, .factor = 1, .goal = FIND_OVERFLOW};
    TRY(check_input(ctx, "type", type, x, &sweep));
    REQUIRE_POINTER(overflow);
    return sweep_and_report(ctx, &sweep, overflow, NULL);
}

optgpu_status optgpu_amp_unscale(optgpu_context *ctx, optgpu_type type, int64_t n, const void *x, double scale,
                                 void *y, int *overflow, double *norm) {
    amp_sweep sweep = {.n = n, .goal = overflow || norm ? FIND_NORM : FIND_NOTHING};
    TRY(check_input(ctx, "type", type, x, &sweep));
    TRY(check_output(ctx, sum_type(type), y, &sweep));
    const double smallest = smallest_normal(sum_type(type));
    if (!(scale >= smallest && scale <= 1 / smallest))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "scale is %g, but for %s must be from %g to %g", scale,
                    type_name(type), smallest, 1 / smallest);
    sweep.factor = (long double)(1 / scale);
    return sweep_and_report(ctx, &sweep, overflow, norm);
}

optgpu_status optgpu_amp_convert(optgpu_context *ctx, optgpu_type from, optgpu_type to, int64_t n,
                                 const void *x, void *y) {
    amp_sweep sweep = {.n = n, .factor = 1};
    TRY(check_input(ctx, "from", from, x, &sweep));
    TRY(check_output(ctx, to, y, &sweep));
    if (from == to)
        return x == y ? OPTGPU_OK : optgpu_copy(ctx, y, x, n * type_bytes(from));
    return optgpu_amp_sweep(ctx, &sweep, &(amp_findings){0});
}
