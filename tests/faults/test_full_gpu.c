/* A GPU whose memory really is used up, so that its driver and libraries run out too. */
#include "support/harness.h"

enum { N = 8, MOST_BLOCKS = 16384 };

typedef struct {
    double a[N * N], b[N], x[N], parameters[2];
    int64_t pivots[N];
} work;

static optgpu_status do_work(optgpu_context *ctx, int which, work *w) {
    *w = (work){.parameters = {1, 1}};
    for (int i = 0; i < N; i++) {
        w->a[i * (N + 1)] = w->a[i] = 2;
        w->x[i] = (double)i / N;
        w->b[i] = 2 * exp(-w->x[i]) + 0.01 * (i % 2);
    }
    if (which == 0)
        return optgpu_curve_fit(ctx, "a*exp(-b*x)", "a,b", N, w->x, w->b, NULL, w->parameters, NULL);
    if (which == 1)
        return optgpu_dgemm(ctx, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, 2, 2, 2, 1, w->a, N, w->x,
                            2, 1, w->b, 2);
    return optgpu_dgesv(ctx, OPTGPU_COL_MAJOR, N, 1, w->a, N, w->pivots, w->b, N);
}

static void take_all_memory(optgpu_context *ctx) {
    int blocks = 0;
    for (int64_t bytes = (int64_t)1 << 40; bytes >= 256;) {
        void *memory = NULL;
        if (optgpu_malloc(ctx, bytes, &memory) == OPTGPU_OK)
            REQUIRE(++blocks < MOST_BLOCKS);
        else
            bytes /= 2;
    }
}

TEST(work_on_a_full_gpu_fails_until_there_is_room) {
    skip_without_gpu();
    skip_without_fp64();
    const bool is_emulated = is_on_test_driver() && strstr(optgpu_context_device(test_context()), "level-zero");
    if (!is_emulated && !getenv("TEST_FILL_GPU"))
        SKIP("it would starve the GPU's other users; set TEST_FILL_GPU=1");
    optgpu_context *ctx = NULL, *hog = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    REQUIRE_OK(optgpu_context_create(&hog, optgpu_context_device(test_context())));
    setenv("ZE_TEST_MEMORY_LIMIT", "1000000", 1);
    take_all_memory(hog);
    work found, wanted;
    for (int which = 0; which < 3; which++)
        CHECK_FAILS(do_work(ctx, which, &found), OPTGPU_OUT_OF_MEMORY, "memory");
    optgpu_context_destroy(hog);
    unsetenv("ZE_TEST_MEMORY_LIMIT");

    optgpu_context *cpu = NULL;
    REQUIRE_OK(optgpu_context_create(&cpu, "cpu"));
    for (int which = 0; which < (test_device_compiles_slowly() ? 2 : 3); which++) {
        REQUIRE_OK(do_work(ctx, which, &found));
        REQUIRE_OK(do_work(cpu, which, &wanted));
        CHECK_CLOSE(found.parameters[1], wanted.parameters[1], 1e-8);
        CHECK_CLOSE(found.b[1], wanted.b[1], 1e-12);
    }
    optgpu_context_destroy(cpu);
    optgpu_context_destroy(ctx);
}
