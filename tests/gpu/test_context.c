#include "gpu/context.h"
#include "random.h"
#include "support/batch.h"

static optgpu_context *open_own_context(void) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    return ctx;
}

static int64_t statistic(const optgpu_context *ctx, optgpu_statistic key) {
    int64_t value = -1;
    REQUIRE_OK(optgpu_context_get_statistic(ctx, key, &value));
    return value;
}

TEST(every_listed_device_describes_itself) {
    int64_t count = 0, value = 0;
    char id[OPTGPU_DEVICE_TEXT_BYTES], text[OPTGPU_DEVICE_TEXT_BYTES];
    REQUIRE_OK(optgpu_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        REQUIRE_OK(optgpu_device_id(index, id, sizeof id));
        CHECK((strcmp(id, "cpu") == 0) == (index == 0));
        REQUIRE_OK(optgpu_device_get_text(id, OPTGPU_DEVICE_NAME, text, sizeof text));
        REQUIRE_OK(optgpu_device_get_int(id, OPTGPU_DEVICE_MEMORY_BYTES, &value));
        CHECK(text[0] != '\0' && value > MIB);
    }
    CHECK_FAILS(optgpu_device_id(count, id, sizeof id), OPTGPU_INVALID_ARGUMENT, "the last device");
    CHECK_FAILS(optgpu_device_id(0, id, 3), OPTGPU_INVALID_ARGUMENT, "needs 4 bytes");
    CHECK_FAILS(optgpu_device_get_int("cpu", OPTGPU_DEVICE_NAME, &value), OPTGPU_INVALID_ARGUMENT, "key");
}

TEST(a_device_that_does_not_exist_is_refused) {
    const char *const malformed[] = {"", "gpu", "CPU", "cuda:", "cuda:-1", "cuda:0x", "cuda0"};
    optgpu_context *ctx = NULL;
    for (int i = 0; i < COUNT_OF(malformed); i++)
        CHECK_FAILS(optgpu_context_create(&ctx, malformed[i]), OPTGPU_INVALID_ARGUMENT, "must be cpu, cuda");
    CHECK_FAILS(optgpu_context_create(&ctx, "cuda:99999999999999999999"), OPTGPU_DEVICE_UNAVAILABLE, "driver");
    CHECK(ctx == NULL);
}

TEST(the_pool_reuses_and_counts) {
    optgpu_context *ctx = open_own_context();
    void *first = NULL, *second = NULL;
    REQUIRE_OK(optgpu_malloc(ctx, MIB, &first));
    REQUIRE_OK(optgpu_free(ctx, first));
    CHECK_FAILS(optgpu_free(ctx, first), OPTGPU_INVALID_ARGUMENT, "already free");
    CHECK(statistic(ctx, OPTGPU_STAT_BYTES_IN_USE) == 0 && statistic(ctx, OPTGPU_STAT_BYTES_RESERVED) == MIB);
    REQUIRE_OK(optgpu_malloc(ctx, KIB, &second));
    CHECK(second != first);
    REQUIRE_OK(optgpu_malloc(ctx, MIB - 1000, &second));
    CHECK(second == first);
    CHECK(statistic(ctx, OPTGPU_STAT_ALLOCATIONS) == 2 && statistic(ctx, OPTGPU_STAT_REUSES) == 1);
    REQUIRE_OK(optgpu_free(ctx, second));
    REQUIRE_OK(optgpu_trim(ctx));
    CHECK(statistic(ctx, OPTGPU_STAT_BYTES_RESERVED) == KIB &&
          statistic(ctx, OPTGPU_STAT_PEAK_BYTES) == MIB + KIB);
    CHECK_FAILS(optgpu_malloc(ctx, INT64_MAX, &first), OPTGPU_OUT_OF_MEMORY, "bytes");
    CHECK_FAILS(optgpu_malloc(ctx, MIB * MIB * KIB, &first), OPTGPU_OUT_OF_MEMORY, "bytes");
    CHECK_FAILS(optgpu_malloc(ctx, -1, &first), OPTGPU_INVALID_ARGUMENT, "bytes is -1");
    optgpu_context_destroy(ctx);
}

TEST(live_blocks_never_overlap) {
    enum { BLOCKS = 20, LARGEST = 5000 };
    optgpu_context *ctx = open_own_context();
    void *blocks[BLOCKS] = {0};
    int64_t sizes[BLOCKS] = {0};
    unsigned char written[LARGEST], read[LARGEST];
    uint64_t seed = 14;
    for (int turn = 0; turn < 500; turn++) {
        const int i = (int)(random_bits(&seed) % BLOCKS);
        memset(written, i, sizeof written);
        REQUIRE_OK(optgpu_copy(ctx, read, blocks[i], sizes[i]));
        CHECK(memcmp(read, written, (size_t)sizes[i]) == 0);
        REQUIRE_OK(optgpu_free(ctx, blocks[i]));
        sizes[i] = (int64_t)(random_bits(&seed) % LARGEST);
        REQUIRE_OK(optgpu_malloc(ctx, sizes[i], &blocks[i]));
        REQUIRE_OK(optgpu_copy(ctx, blocks[i], written, sizes[i]));
    }
    optgpu_context_destroy(ctx);
}

TEST(a_fit_waits_for_work_on_the_callers_stream) {
    optgpu_context *ctx = open_own_context(), *owner = open_own_context();
    void *stream = NULL, *current = NULL;
    REQUIRE_OK(optgpu_context_get_stream(owner, &stream));
    if (!test_device_is_gpu()) {
        CHECK(stream == NULL);
        CHECK_FAILS(optgpu_context_set_stream(ctx, &stream), OPTGPU_UNSUPPORTED, "no GPU");
    }
    REQUIRE_OK(optgpu_context_set_stream(ctx, stream));
    REQUIRE_OK(optgpu_context_get_stream(ctx, &current));
    CHECK(current == stream);

    /* The data arrive behind long copies, which the owner only queues. */
    const int64_t bytes = test_device_is_gpu() ? 64 * MIB : KIB;
    void *source = NULL, *target = NULL, *data = NULL;
    double mean = 0;
    REQUIRE_OK(optgpu_malloc(owner, bytes, &source));
    REQUIRE_OK(optgpu_malloc(owner, bytes, &target));
    REQUIRE_OK(optgpu_malloc(owner, 2 * sizeof mean, &data));
    REQUIRE_OK(optgpu_copy(owner, source, (const double[]){3, 5}, 2 * sizeof mean));
    REQUIRE_OK(optgpu_copy(owner, data, (const double[]){1, 2}, 2 * sizeof mean));
    REQUIRE_OK(optgpu_curve_fit(ctx, "m", "m", 2, NULL, data, NULL, &mean, NULL));
    for (int i = 0; i < 50; i++)
        REQUIRE_OK(optgpu_copy(owner, target, source, bytes));
    REQUIRE_OK(optgpu_copy(owner, data, target, 2 * sizeof mean));
    REQUIRE_OK(optgpu_curve_fit(ctx, "m", "m", 2, NULL, data, NULL, &mean, NULL));
    CHECK_CLOSE(mean, 4.0, 1e-14);

    REQUIRE_OK(optgpu_context_set_stream(ctx, NULL));
    REQUIRE_OK(optgpu_context_get_stream(ctx, &current));
    CHECK(!stream || current != stream);
    optgpu_context_destroy(ctx);
    optgpu_context_destroy(owner);
}

TEST(a_second_context_does_not_compile_again) {
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    for (int turn = 0; turn < 2; turn++) {
        optgpu_context *ctx = open_own_context();
        double value = 1;
        REQUIRE_OK(
            optgpu_curve_fit(ctx, "m*1.2345", "m", 1, NULL, (const double[]){2.469}, NULL, &value, NULL));
        CHECK_CLOSE(value, 2.0, 1e-14);
        CHECK_EQUAL(statistic(ctx, OPTGPU_STAT_KERNELS_COMPILED), turn == 0);
        optgpu_context_destroy(ctx);
    }
}
