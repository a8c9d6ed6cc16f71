/* The progress callback, and cancelling. */
#include "support/batch.h"

typedef struct {
    int cancelling_call; /* 0 for none */
    int calls;
    int64_t done, fits, iterations;
    double cost;
    bool in_order;
} listener;

static int listen_to(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    listener *heard = user;
    heard->in_order &=
        heard->calls == 0 || fits_done > heard->done ||
        (fits_done == heard->done &&
         (isnan(heard->cost) || (iterations > heard->iterations && cost <= 1.001 * heard->cost)));
    *heard = (listener){heard->cancelling_call, heard->calls + 1, fits_done, fits, iterations, cost,
                        heard->in_order};
    return heard->calls == heard->cancelling_call;
}

static optgpu_status run_heard(batch *b, listener *heard, int cancelling_call) {
    *heard = (listener){.cancelling_call = cancelling_call, .in_order = true};
    REQUIRE_OK(optgpu_fit_set_progress(b->fit, listen_to, heard));
    REQUIRE_OK(optgpu_fit_set_int(b->fit, OPTGPU_CPU_THREADS, 2));
    const optgpu_status status = batch_run(b);
    CHECK(heard->in_order && heard->fits == b->fits);
    return status;
}

TEST(a_long_fit_reports_each_iteration_and_can_stop_at_any) {
    batch whole = batch_of_decays(test_context(), OPTGPU_F64, 1, 5000);
    memcpy(whole.parameters, VALUES(1, 1, 0), 3 * sizeof(double));
    const batch fresh = batch_twin(&whole, whole.ctx, whole.type);
    listener heard;
    REQUIRE_OK(run_heard(&whole, &heard, 0));
    check_minimum(&whole, 0);
    CHECK(heard.done == 1 && heard.calls == whole.iterations[0] + 1 && heard.calls > 5);
    for (int call = 1; call <= 3; call++) {
        batch b = batch_twin(&fresh, fresh.ctx, fresh.type);
        CHECK_FAILS(run_heard(&b, &heard, call), OPTGPU_CANCELLED, "cancelled");
        CHECK(heard.calls == call && b.iterations[0] == call && b.costs[0] <= heard.cost);
        CHECK_CONTAINS(optgpu_fit_state_name(b.states[0]), "cancelled");
        CHECK_CLOSE(b.costs[0], batch_assess(&b, 0).cost, 1e-12);
        batch_close(&b);
    }
    batch last = fresh;
    REQUIRE_OK(run_heard(&last, &heard, whole.iterations[0] + 1));
    batch_close(&last);
    batch_close(&whole);
}

TEST(several_long_fits_report_in_order) {
    batch b = batch_of_decays(test_context(), OPTGPU_F64, 3, 360000);
    b.y[b.points] = (double)NAN;
    listener heard;
    CHECK_FAILS(run_heard(&b, &heard, 0), OPTGPU_NOT_CONVERGED, "1 of 3 fits");
    CHECK(heard.done == 3 && heard.calls > 4 && b.states[1] == OPTGPU_STATE_INVALID_DATA);
    check_minimum(&b, 2);
    batch_close(&b);
}

/* Enough for more chunks than a GPU has in flight. */
static int64_t many_fits(int64_t points) {
    int64_t units = 2;
    if (test_device_is_gpu())
        REQUIRE_OK(
            optgpu_device_get_int(optgpu_context_device(test_context()), OPTGPU_DEVICE_COMPUTE_UNITS, &units));
    return 6 * units * 16384 / points + 1;
}

TEST(cancelling_a_batch_keeps_what_is_done_and_marks_the_rest) {
    for (int on_device = 0; on_device < 2; on_device++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, many_fits(30), 30);
        b.device_arrays = on_device ? ALL_ON_DEVICE : 0;
        batch whole = batch_twin(&b, b.ctx, b.type);
        const double last_start = b.parameters[3 * b.fits - 1];
        listener heard;
        REQUIRE_OK(run_heard(&whole, &heard, 0));
        CHECK(heard.calls >= 6 && heard.done == b.fits && isnan(heard.cost));

        CHECK_FAILS(run_heard(&b, &heard, 2), OPTGPU_CANCELLED, "had begun");
        const int64_t begun = optgpu_last_error_index();
        REQUIRE(heard.calls == 2 && heard.done <= begun && begun < b.fits);
        CHECK(memcmp(b.parameters, whole.parameters, (size_t)(3 * begun) * sizeof(double)) == 0);
        for (int64_t index = 0; index < b.fits; index++) {
            const bool marked = b.states[index] == OPTGPU_STATE_NOT_BEGUN && isnan(b.costs[index]) &&
                                isnan(b.errors[3 * index + 2]) && isnan(b.covariances[9 * index + 8]) &&
                                b.parameter_states[3 * index + 2] == OPTGPU_PARAMETER_NOT_FITTED;
            REQUIRE(index < begun ? b.states[index] == OPTGPU_STATE_CONVERGED : marked);
        }
        CHECK_CLOSE(b.parameters[3 * b.fits - 1], last_start, 1e-7);
        batch_close(&b);
        batch_close(&whole);
    }
}
