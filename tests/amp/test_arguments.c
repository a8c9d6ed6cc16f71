#include "support/harness.h"

#define REFUSED(call, part) CHECK_FAILS(optgpu_amp_##call, OPTGPU_INVALID_ARGUMENT, part)

TEST(bad_arguments_are_named_and_change_nothing) {
    optgpu_context *ctx = test_context();
    float x[] = {3, 4, 5, 6}, y[] = {7, 7, 7, 7};
    int overflow = 7;
    double norm = 7;
    REFUSED(check_overflow(NULL, OPTGPU_F32, 4, x, &overflow), "ctx is NULL");
    REFUSED(check_overflow(ctx, OPTGPU_I8, 4, x, &overflow), "type is OPTGPU_I8");
    REFUSED(check_overflow(ctx, OPTGPU_F32, -1, x, &overflow), "n is -1");
    REFUSED(check_overflow(ctx, OPTGPU_F32, INT64_MAX, x, &overflow), "more than any memory holds");
    REFUSED(check_overflow(ctx, OPTGPU_F32, 4, NULL, &overflow), "x is NULL");
    REFUSED(check_overflow(ctx, OPTGPU_F32, 1, (char *)x + 2, &overflow), "x is not aligned");
    REFUSED(check_overflow(ctx, OPTGPU_F32, 4, x, NULL), "overflow is NULL");

    const double scales[] = {0, -1, 1e-39, 1e39, HUGE_VAL, (double)NAN};
    for (int i = 0; i < COUNT_OF(scales); i++)
        REFUSED(unscale(ctx, OPTGPU_F32, 4, x, scales[i], y, &overflow, &norm), "scale is");
    REFUSED(unscale(ctx, OPTGPU_F32, 4, x, 2, NULL, &overflow, &norm), "y is NULL");
    REFUSED(unscale(ctx, OPTGPU_F16, 4, x, 2, x, &overflow, &norm), "y (OPTGPU_F32) overlaps x (OPTGPU_F16)");
    REFUSED(unscale(ctx, OPTGPU_F32, 3, x + 1, 2, x, &overflow, &norm), "overlaps");

    REFUSED(convert(ctx, (optgpu_type)-1, OPTGPU_F16, 4, x, y), "from is no optgpu_type");
    REFUSED(convert(ctx, OPTGPU_F32, OPTGPU_TF32, 4, x, y), "to is OPTGPU_TF32");
    REFUSED(convert(ctx, OPTGPU_F32, OPTGPU_F16, 4, x, x + 3), "overlaps");

    REFUSED(clip_norm(ctx, OPTGPU_F32, 4, x, 0, &norm), "max_norm is 0");
    REFUSED(clip_norm(ctx, OPTGPU_F32, 4, x, (double)NAN, &norm), "max_norm is");
    const optgpu_type types[] = {OPTGPU_F32, OPTGPU_F32, OPTGPU_F32};
    void *const arrays[] = {x + 1, y, x};
    REFUSED(clip_global_norm(ctx, -1, types, NULL, arrays, 1, &norm), "count is -1");
    REFUSED(clip_global_norm(ctx, 3, types, NULL, arrays, 1, &norm), "sizes is NULL");
    REFUSED(clip_global_norm(ctx, 3, types, (const int64_t[]){1, -2, 1}, arrays, 1, &norm),
            "arrays[1]: its size is -2");
    CHECK_EQUAL(optgpu_last_error_index(), 1);
    REFUSED(clip_global_norm(ctx, 3, types, (const int64_t[]){1, 4, 2}, arrays, 1, &norm),
            "arrays[2] overlaps arrays[0]");

    CHECK(overflow == 7 && norm == 7);
    for (int i = 0; i < COUNT_OF(x); i++)
        CHECK(x[i] == (float)(3 + i) && y[i] == 7);
}

TEST(empty_arrays_may_be_null) {
    int overflow = 7;
    double norm = 7;
    REQUIRE_OK(optgpu_amp_unscale(test_context(), OPTGPU_F16, 0, NULL, 2, NULL, &overflow, &norm));
    CHECK(overflow == 0 && norm == 0);
    REQUIRE_OK(optgpu_amp_convert(test_context(), OPTGPU_F16, OPTGPU_F32, 0, NULL, NULL));
    REQUIRE_OK(optgpu_amp_clip_global_norm(test_context(), 0, NULL, NULL, NULL, 1, NULL));
}
