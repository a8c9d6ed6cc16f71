/* Which device does the work, and arrays that exceed its limits. */
#include "amp/arrays.h"
#include "gpu/context.h"

static optgpu_context *open_context(const char *device) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, device ? device : optgpu_context_device(test_context())));
    return ctx;
}

static bool is_on_cpu(const optgpu_context *ctx) { return strcmp(optgpu_context_device(ctx), "cpu") == 0; }

/* Multiples of 8 that fp16 holds exactly, with a prime period. */
static void check_long_unscaling(optgpu_context *ctx, int64_t n, bool x_on_device, bool y_on_device) {
    enum { PERIOD = 251 };
    const guarded_array x = array_open(OPTGPU_F16, n, x_on_device, 1),
                        y = array_open(OPTGPU_F32, n, y_on_device, 2);
    double squares = 0, norm = 0;
    for (int64_t i = 0; i < n; i++) {
        set_bits(&x, i, i < PERIOD ? encode(OPTGPU_F16, 8.0L * i) : bits_at(&x, i - PERIOD));
        squares += (double)(i % PERIOD * (i % PERIOD));
    }
    int overflow = -1, wrong = 0;
    REQUIRE_OK(optgpu_amp_unscale(ctx, OPTGPU_F16, n, array_send(&x), 8, array_send(&y), &overflow, &norm));
    CHECK_EQUAL(overflow, 0);
    CHECK_CLOSE(norm, sqrt(squares), 5e-7);
    set_value(&x, n / 2, HUGE_VALL);
    REQUIRE_OK(optgpu_amp_check_overflow(ctx, OPTGPU_F16, n, array_send(&x), &overflow));
    CHECK_EQUAL(overflow, 1);
    array_close(&x);
    array_close(&y);
    const float *results = (const float *)host_element(&y, 0);
    for (int64_t i = 0; i < n; i++)
        wrong += results[i] != (float)(i % PERIOD);
    CHECK_EQUAL(wrong, 0);
}

static void check_auto_and_cpu(void) {
    optgpu_context *automatic = open_context("auto"), *cpu = open_context("cpu");
    check_long_unscaling(automatic, 5000000, false, false);
    CHECK(is_on_cpu(automatic));
    check_long_unscaling(automatic, 5000000, true, true);
    CHECK(is_on_cpu(automatic) == !test_device_is_gpu());
    check_long_unscaling(cpu, 2500000, true, true);
    check_long_unscaling(cpu, 1000, false, true);
    CHECK(is_on_cpu(cpu));
    optgpu_context_destroy(automatic);
    optgpu_context_destroy(cpu);
}

static void check_small_allocations(void) {
    optgpu_context *ctx = open_context(NULL);
    gpu_session *gpu = optgpu_context_choose(ctx, true, OPTGPU_F32);
    gpu->description.largest_allocation = gpu->pool.largest_block = 100001;
    for (int mix = 0; mix < 3; mix++)
        check_long_unscaling(ctx, 300000, mix == 1, mix == 2);
    optgpu_context_destroy(ctx);
}

/* The test driver runs nothing until its own stream is waited for. */
static void check_queueing(void) {
    optgpu_context *ctx = open_context(NULL);
    const guarded_array x = array_open(OPTGPU_F16, 1, true, 0), y = array_open(OPTGPU_F32, 1, true, 0);
    set_value(&x, 0, 3);
    float *result = array_send(&y), early = 0;
    REQUIRE_OK(optgpu_amp_convert(ctx, OPTGPU_F16, OPTGPU_F32, 1, array_send(&x), result));
    REQUIRE_OK(optgpu_copy(test_context(), &early, result, sizeof early));
    REQUIRE_OK(optgpu_synchronize(ctx));
    array_close(&x);
    array_close(&y);
    CHECK(isnan(early) && value_at(&y, 0) == 3);
    optgpu_context_destroy(ctx);
}

static void check_without_fp64(void) {
    optgpu_context *ctx = open_context(NULL);
    optgpu_context_choose(ctx, true, OPTGPU_F32)->description.has_fp64 = false;
    double x[] = {1, HUGE_VAL};
    int overflow = 0;
    CHECK_FAILS(optgpu_amp_unscale(ctx, OPTGPU_F64, 2, x, 2, x, &overflow, NULL), OPTGPU_UNSUPPORTED,
                "has no fp64");
    REQUIRE_OK(optgpu_amp_check_overflow(ctx, OPTGPU_F64, 2, x, &overflow));
    CHECK(overflow == 1 && x[0] == 1);
    optgpu_context_destroy(ctx);
}

/* One test, because a test in a process of its own compiles its kernels again. */
TEST(work_goes_to_the_right_device_and_within_its_limits) {
    check_auto_and_cpu();
    if (!test_device_is_gpu())
        return;
    check_small_allocations();
    check_without_fp64();
    if (test_device_compiles_slowly())
        check_queueing();
}

static void check_huge_array(optgpu_context *ctx, int64_t n, uint16_t *x, float *y) {
    const uint16_t three = 0x4200, infinity = 0x7c00;
    REQUIRE_OK(optgpu_copy(ctx, x, &three, sizeof three));
    for (int64_t filled = 1; filled < n; filled *= 2)
        REQUIRE_OK(optgpu_copy(ctx, x + filled, x, smaller(filled, n - filled) * (int64_t)sizeof *x));
    int overflow = -1;
    double norm = 0;
    float last = 0;
    REQUIRE_OK(optgpu_amp_unscale(ctx, OPTGPU_F16, n, x, 10, y, &overflow, &norm));
    REQUIRE_OK(optgpu_copy(ctx, &last, y + n - 1, sizeof last));
    CHECK(overflow == 0 && last == 3 * 0.1F);
    CHECK_CLOSE(norm, 0.3 * sqrt((double)n), 2e-6);
    REQUIRE_OK(optgpu_copy(ctx, x + n - 20000, &infinity, sizeof infinity));
    for (int reaches = 0; reaches <= 1; reaches++) {
        REQUIRE_OK(optgpu_amp_check_overflow(ctx, OPTGPU_F16, reaches ? n : n - 20000, x, &overflow));
        CHECK_EQUAL(overflow, reaches);
    }
}

TEST(arrays_may_have_more_than_2_to_the_31_elements) {
    const int64_t n = (INT64_C(1) << 31) + 100003;
    optgpu_context *ctx = test_context();
    void *y = NULL;
    if (strncmp(optgpu_context_device(ctx), "cuda", 4) != 0 || optgpu_malloc(ctx, 6 * n, &y) != OPTGPU_OK)
        SKIP("it needs 13 GB on a CUDA device");
    check_huge_array(ctx, n, (uint16_t *)y + 2 * n, y);
    uint16_t *on_host = test_memory(2 * n);
    check_huge_array(ctx, n, on_host, y);
    optgpu_context *cpu = open_context("cpu");
    int overflow = 0;
    REQUIRE_OK(optgpu_amp_check_overflow(cpu, OPTGPU_F16, n, on_host, &overflow));
    CHECK_EQUAL(overflow, 1);
    optgpu_context_destroy(cpu);
    REQUIRE_OK(optgpu_free(ctx, y));
}
