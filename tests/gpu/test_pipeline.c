#include "gpu/mock_device.h"
#include "gpu/pipeline.h"
#include "random.h"
#include "support/harness.h"

enum { ROWS, SHARED, TOTALS, LAST, ARRAYS };

/* Adds each row's dot product with the shared row to its total, and stores the row's last value. */
static void dot_rows(char *const *addresses, const int64_t *numbers) {
    const int64_t count = numbers[0], length = numbers[1];
    const int64_t *shared = (const void *)addresses[SHARED];
    int64_t *totals = (void *)addresses[TOTALS], *last = (void *)addresses[LAST],
            *control = (void *)addresses[ARRAYS];
    for (int64_t item = 0; item < count; item++) {
        const int64_t *row = (const void *)(addresses[ROWS] + item * numbers[2]);
        for (int64_t i = 0; i < length; i++)
            totals[item] += row[i] * shared[i];
        last[item] = row[length - 1];
    }
    *control += count;
}

static char *address_of(const pipeline_chunk *chunk, int array) {
    return (char *)(intptr_t)optgpu_chunk_address(chunk, array); // NOLINT(performance-no-int-to-ptr)
}

static void prepare(void *user, const pipeline_chunk *chunk, void *control) {
    (void)user;
    *(int64_t *)control = chunk->first;
}

static optgpu_status launch(void *user, const pipeline_chunk *chunk, void *device_control) {
    (void)user;
    const pipeline_array *rows = &chunk->owner->arrays[ROWS];
    mock_command command = {dot_rows,
                            {[ARRAYS] = device_control},
                            {chunk->count, rows->item_bytes / 8, optgpu_device_stride_bytes(rows)}};
    for (int k = 0; k < ARRAYS; k++)
        command.addresses[k] = address_of(chunk, k);
    return chunk->owner->session->backend->launch(&mock, chunk->stream, &(kernel_launch){.argument = &command});
}

static bool collect(void *done, const pipeline_chunk *chunk, const void *control) {
    CHECK_EQUAL(chunk->first, *(int64_t *)done);
    *(int64_t *)done = *(const int64_t *)control;
    return true;
}

static optgpu_status run_and_check(gpu_session *session, int64_t items, int64_t length, int64_t stride,
                                   int64_t chunk_items, uint64_t *seed) {
    int64_t *rows = TEST_ARRAY(int64_t, items * stride + length), *shared = TEST_ARRAY(int64_t, length);
    int64_t *totals = TEST_ARRAY(int64_t, items), *last = TEST_ARRAY(int64_t, items), done = 0;
    for (int64_t i = 0; i < items * stride + length; i++)
        rows[i] = (int64_t)(random_bits(seed) % 1000);
    for (int64_t i = 0; i < length; i++)
        shared[i] = i + 1;
    for (int64_t item = 0; item < items; item++)
        totals[item] = item;
    const uint64_t on_device = items > 100000 ? 0 : random_bits(seed);
    pipeline_array arrays[ARRAYS] = {
        {(char *)rows, 8 * length, 8 * stride, FLOW_IN, .on_device = on_device & 1},
        {(char *)shared, 8 * length, 0, FLOW_IN, .on_device = on_device & 2},
        {(char *)totals, 8, 8, FLOW_BOTH, .on_device = on_device & 4},
        {(char *)last, 8, 8, FLOW_OUT, .on_device = on_device & 8}};
    pipeline p = {.session = session,
                  .items = items,
                  .array_count = ARRAYS,
                  .arrays = arrays,
                  .host_threads = 3,
                  .most_items_per_chunk = chunk_items,
                  .control_bytes = 8,
                  .user = &done,
                  .prepare = prepare,
                  .launch = launch,
                  .collect = collect};
    optgpu_pipeline_plan(&p);
    const optgpu_status status = optgpu_pipeline_run(&p);
    CHECK_EQUAL(session->pool.bytes_in_use, 0);
    bool right = done == items;
    for (int64_t item = 0; item < items; item++) {
        int64_t wanted = item;
        for (int64_t i = 0; i < length; i++)
            wanted += rows[item * stride + i] * (i + 1);
        right &= totals[item] == wanted && last[item] == rows[item * stride + length - 1];
    }
    CHECK_THAT(status != OPTGPU_OK || right, "%lld items of %lld at stride %lld", (long long)items,
               (long long)length, (long long)stride);
    return status;
}

TEST(chunks_cover_any_batch_at_any_stride) {
    gpu_session *session = open_mock_session();
    uint64_t seed = 15;
    for (int trial = 0; trial < 300; trial++) {
        int64_t sizes[4];
        for (int k = 0; k < 4; k++)
            sizes[k] = 1 + (int64_t)(random_bits(&seed) % 50);
        REQUIRE_OK(
            run_and_check(session, sizes[0], sizes[1], trial % 2 ? sizes[1] : sizes[2] - 1, sizes[3], &seed));
    }
    optgpu_session_close(session);
    CHECK_EQUAL(mock.live_blocks, 0);
}

enum { ELEMENTS, OFFSETS, COPIES };

static void copy_items(char *const *addresses, const int64_t *numbers) {
    const int64_t *offsets = (const void *)addresses[OFFSETS];
    memcpy(addresses[COPIES] + offsets[0], addresses[ELEMENTS] + offsets[0],
           (size_t)(offsets[numbers[0]] - offsets[0]));
}

static optgpu_status launch_copy(void *user, const pipeline_chunk *chunk, void *device_control) {
    (void)user, (void)device_control;
    mock_command command = {copy_items, .numbers = {chunk->count}};
    for (int k = 0; k <= COPIES; k++)
        command.addresses[k] = address_of(chunk, k);
    return chunk->owner->session->backend->launch(&mock, chunk->stream, &(kernel_launch){.argument = &command});
}

TEST(ragged_chunks_cover_items_of_any_lengths) {
    gpu_session *session = open_mock_session();
    uint64_t seed = 19;
    for (int trial = 0; trial < 300; trial++) {
        const int64_t items = 1 + (int64_t)(random_bits(&seed) % 60);
        int64_t *offsets = TEST_ARRAY(int64_t, items + 1);
        offsets[0] = trial % 3;
        for (int64_t item = 0; item < items; item++)
            offsets[item + 1] = offsets[item] + (int64_t)(random_bits(&seed) % (item % 16 == 9 ? 5000 : 4));
        char *elements = test_memory(offsets[items] + 1), *copies = test_memory(offsets[items] + 1);
        for (int64_t i = offsets[0]; i < offsets[items]; i++)
            elements[i] = (char)(1 + random_bits(&seed) % 100);
        const uint64_t on_device = random_bits(&seed);
        pipeline_array arrays[] = {{elements, 1, 1, FLOW_IN, on_device & 1, .ragged = true},
                                   {(char *)offsets, 8, 8, FLOW_IN, on_device & 2, .extra_bytes = 8},
                                   {copies, 1, 1, FLOW_OUT, on_device & 4, .ragged = true}};
        pipeline p = {.session = session,
                      .items = items,
                      .offsets = offsets,
                      .array_count = COUNT_OF(arrays),
                      .arrays = arrays,
                      .host_threads = 2,
                      .most_items_per_chunk = 1 + trial % 20,
                      .control_bytes = 8,
                      .prepare = prepare,
                      .launch = launch_copy};
        optgpu_pipeline_plan(&p);
        REQUIRE_OK(optgpu_pipeline_run(&p));
        REQUIRE(memcmp(elements, copies, (size_t)offsets[items] + 1) == 0);
    }
    optgpu_session_close(session);
}

TEST(device_memory_does_not_grow_with_the_batch) {
    gpu_session *session = open_mock_session();
    uint64_t seed = 16;
    REQUIRE_OK(run_and_check(session, 700001, 37, 38, INT32_MAX, &seed));
    CHECK(session->pool.peak_bytes <= 50 * MIB);
    optgpu_session_close(session);
}

TEST(chunks_respect_the_largest_allocation) {
    gpu_session *session = open_mock_session();
    uint64_t seed = 18;
    session->description.largest_allocation = session->pool.largest_block = 10000;
    REQUIRE_OK(run_and_check(session, 100001, 5, 5, INT32_MAX, &seed));
    CHECK(session->slots[0].pinned_bytes <= 10000);
    void *memory = NULL;
    CHECK_FAILS(optgpu_pool_take(&session->pool, 10001, &memory), OPTGPU_OUT_OF_MEMORY, "in one allocation");
    optgpu_session_close(session);
}

TEST(a_failure_at_any_call_leaves_the_session_usable) {
    uint64_t seed = 17;
    for (int failing_call = 1; failing_call <= 21; failing_call++) {
        gpu_session *session = open_mock_session();
        mock.calls_until_failure = failing_call;
        CHECK_FAILS(run_and_check(session, 50, 4, 4, 10, &seed), OPTGPU_DEVICE_ERROR, "the mock failed");
        REQUIRE_OK(run_and_check(session, 50, 4, 4, 10, &seed));
        optgpu_session_close(session);
        CHECK_EQUAL(mock.live_blocks, 0);
    }
}
