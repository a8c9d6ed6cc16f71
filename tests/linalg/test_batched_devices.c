/* Where a batch is computed, and how its arrays get there. */
#include "gpu/context.h"
#include "gpu/nvrtc_session.h"
#include "linalg/batched_calls.h"

static void check_cholesky_with(optgpu_context *ctx, const batch_case *c) {
    const item_array a = mixed_gram_matrices(c);
    item_array factors = mixed_gram_matrices(c), info = new_statuses(c);
    REQUIRE_OK(optgpu_potrf_strided_batched(ctx, c->type, c->layout, 'L', c->n, place_items(&factors),
                                            factors.ld, factors.stride, place_items(&info), c->count));
    fetch_items(&factors);
    fetch_items(&info);
    for (int item = 0; item < c->count; item++) {
        CHECK_ITEM(c, item, entry_is_unchanged(&factors, item, 0, 1));
        if (is_invalid(item))
            CHECK_ITEM(c, item,
                       status_of(&info, item) == OPTGPU_ITEM_INVALID_DATA && item_is_unchanged(&factors, item));
        else if (kind_of(item) < FIRST_DOUBTFUL)
            CHECK_RATIO(
                c, item,
                cholesky_residual(c->n, item_values(&a, item), item_values(&factors, item), rounding_of(c)));
    }
    release_batch_arrays();
}

static void check_stays_on_cpu(const char *device, placement placed) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, device));
    check_cholesky_with(ctx, &(batch_case){OPTGPU_F64, OPTGPU_ROW_MAJOR, 6, 6, MANY_ITEMS, true, placed, 0});
    CHECK(strcmp(optgpu_context_device(ctx), "cpu") == 0);
    optgpu_context_destroy(ctx);
}

TEST(auto_keeps_a_light_batch_of_host_arrays_on_the_cpu) { check_stays_on_cpu("auto", ALL_ON_HOST); }
TEST(the_cpu_factors_a_batch_of_device_arrays) { check_stays_on_cpu("cpu", ALL_ON_DEVICE); }

/* The work areas of the general kernel are limited in the same way. */
TEST(a_batch_may_exceed_the_largest_allocation) {
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    gpu_session *gpu = optgpu_context_choose(test_context(), true, OPTGPU_F32);
    const int64_t largest = gpu->description.largest_allocation;
    gpu->description.largest_allocation = 2000;
    for (placement placed = ALL_ON_HOST; placed < PLACEMENT_COUNT; placed++)
        check_cholesky_with(test_context(),
                            &(batch_case){OPTGPU_F32, OPTGPU_COL_MAJOR, 9, 9, 23, true, placed, 0});
    gpu->description.largest_allocation = largest;
}

static void check_compiles(int architecture, optgpu_type type, const item_shape *shapes, int count) {
    gpu_session *gpu = open_nvrtc_session(architecture);
    for (int i = 0; i < count; i++)
        REQUIRE_OK(
            optgpu_queue_batch(gpu, &(matrix_batch){.type = type, .shape = shapes[i], .count = MANY_ITEMS}));
    CHECK_EQUAL(mock.compilations, count);
    optgpu_session_close(gpu);
}

/* Each kernel file, in registers, local memory and device memory. */
TEST(batched_kernels_compile_with_nvrtc) {
    static const item_shape for_old[] = {{.routine = GETRF, .m = 6, .n = 6},
                                         {.routine = POTRS, .m = 5, .n = 5, .k = 2},
                                         {.routine = ORGQR, .m = 4, .n = 3, .k = 2},
                                         {.routine = POTRF, .m = 200, .n = 200}};
    static const item_shape for_new[] = {{.routine = POTRF, .m = 5, .n = 5},
                                         {.routine = GEQRF, .m = 4, .n = 3},
                                         {.routine = GESVDJ, .m = 9, .n = 4, .k = 4},
                                         {.routine = GETRS, .m = 200, .n = 200, .k = 1}};
    check_compiles(75, OPTGPU_F32, for_old, COUNT_OF(for_old));
    check_compiles(90, OPTGPU_F64, for_new, COUNT_OF(for_new));
}
