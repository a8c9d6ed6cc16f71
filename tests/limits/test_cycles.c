/* Jobs that last for days create and destroy without end. */
#include "limits/own_process.h"
#include "support/batch.h"

#include <malloc.h>
#include <unistd.h>

enum { POINTS = 6, WARM_UP = 1000, CYCLES = 100000, PLANS = 100 };

static const double X[POINTS] = {0, 1, 2, 3, 4, 5}, Y[POINTS] = {1, 3, 5, 7, 9, 11};

static int64_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static int64_t resident_bytes(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file);
    const bool is_read = fgets(text, sizeof text, file);
    REQUIRE(fclose(file) == 0 && is_read);
    return strtol(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static int line(void *user, const optgpu_request *request, const void *parameters, void *values,
                void *jacobian) {
    (void)user, (void)request, (void)jacobian;
    const double *p = parameters;
    for (int i = 0; i < POINTS; i++)
        ((double *)values)[i] = p[0] * X[i] + p[1];
    return 0;
}

/* It asserts nothing, since CUnit takes memory. Without a formula the model is a callback. The context frees
 * the memory that was taken from it. */
static bool cycle(const char *device, const char *formula) {
    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    void *errors = NULL;
    double p[] = {1, 2}, residuals[POINTS];
    const bool ran = optgpu_context_create(&ctx, device) == OPTGPU_OK &&
                     (formula ? optgpu_model_parse(&model, formula, "a,b")
                              : optgpu_model_from_callback(&model, 2, line, NULL, 0)) == OPTGPU_OK &&
                     optgpu_fit_create(&fit, ctx, model, OPTGPU_F64) == OPTGPU_OK &&
                     optgpu_malloc(ctx, sizeof p, &errors) == OPTGPU_OK &&
                     (!formula || optgpu_fit_set_variable(fit, "x", X, 0) == OPTGPU_OK) &&
                     optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, Y, 0) == OPTGPU_OK &&
                     optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors) == OPTGPU_OK &&
                     optgpu_fit_set_output(fit, OPTGPU_OUT_RESIDUALS, residuals) == OPTGPU_OK &&
                     optgpu_fit_run(fit, 1, POINTS, p) == OPTGPU_OK;
    optgpu_context_destroy(ctx);
    optgpu_model_destroy(model);
    optgpu_fit_destroy(fit);
    return ran && fabs(p[0] - 2) < 1e-6;
}

/* No formula repeats, so that a cache without a bound would show. Some cycles end in a refusal. */
static int failures_in_cycles(int first, int count) {
    int failures = 0;
    for (int i = first; i < first + count; i++) {
        char formula[32];
        snprintf(formula, sizeof formula, "a*%s+b*1.%06d", i % 10 == 9 ? "z" : "x", i);
        failures += cycle("cpu", i % 10 == 8 ? NULL : formula) != (i % 10 != 9);
    }
    return failures;
}

/* The smallest leak in every tenth cycle would come to 320 kB. */
TEST(a_hundred_thousand_cycles_hold_memory_flat) {
    skip_with_sanitized_memory();
    CONTINUE_IN_OWN_PROCESS(ONE_THREAD);
    int failures = failures_in_cycles(0, WARM_UP);
    const int64_t resident = resident_bytes(), heap = heap_bytes();
    failures += failures_in_cycles(WARM_UP, CYCLES);
    CHECK_NEAR((double)(heap_bytes() - heap), 0, 64 * KIB);
    CHECK_NEAR((double)(resident_bytes() - resident), 0, 4 * MIB);
    CHECK_EQUAL(failures, 0);
}

static int64_t statistic(optgpu_statistic key) {
    int64_t value = -1;
    REQUIRE_OK(optgpu_context_get_statistic(test_context(), key, &value));
    return value;
}

TEST(plans_that_come_and_go_reuse_their_contexts_memory) {
    REQUIRE_OK(optgpu_trim(test_context()));
    const int64_t in_use = statistic(OPTGPU_STAT_BYTES_IN_USE);
    int64_t settled = 0;
    for (int i = 0; i < PLANS; i++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, 4, 30);
        b.device_arrays = i % 2 ? ALL_ON_DEVICE : 0;
        REQUIRE_OK(batch_run(&b));
        batch_close(&b);
        settled = i < 4 ? statistic(OPTGPU_STAT_BYTES_RESERVED) : settled;
    }
    CHECK_EQUAL(statistic(OPTGPU_STAT_BYTES_RESERVED), settled);
    CHECK_EQUAL(statistic(OPTGPU_STAT_BYTES_IN_USE), in_use);
}
