/* What each feature of a plan costs on an NVIDIA GPU, beside the plain fit of the same spots. */
#include "check.h"
#include "spot_work.h"

enum { SIDE = 13, COUNT = 1000000 };

static void add_output(spot_work *work, optgpu_output which, int64_t reals_per_fit) {
    check(optgpu_fit_set_output(work->fit, which,
                                spot_work_add(work, NULL, COUNT * reals_per_fit * (int64_t)sizeof(float))));
}

static void add_errors(spot_work *work) { add_output(work, OPTGPU_OUT_STDERR, SPOT_PARAMETERS); }
static void add_covariance(spot_work *work) {
    add_output(work, OPTGPU_OUT_COVARIANCE, SPOT_PARAMETERS * SPOT_PARAMETERS);
}
static void add_residuals(spot_work *work) { add_output(work, OPTGPU_OUT_RESIDUALS, SIDE * SIDE); }
static void skip_missing(spot_work *work) { check(optgpu_fit_set_int(work->fit, OPTGPU_SKIP_MISSING, 1)); }

static void add_bounds(spot_work *work) {
    static const float zeros[SPOT_PARAMETERS] = {0};
    check(optgpu_fit_set_input(work->fit, OPTGPU_IN_LOWER, spot_work_add(work, zeros, sizeof zeros), 0));
}

static void add_huber(spot_work *work) {
    check(optgpu_fit_set_int(work->fit, OPTGPU_LOSS, OPTGPU_LOSS_HUBER));
    check(optgpu_fit_set_real(work->fit, OPTGPU_ROBUST_SCALE, 1.345 * SPOT_NOISE));
}

static void add_offsets(spot_work *work) {
    static int64_t offsets[COUNT + 1];
    for (int64_t i = 0; i <= COUNT; i++)
        offsets[i] = i * SIDE * SIDE;
    check(optgpu_fit_set_input(work->fit, OPTGPU_IN_OFFSETS, spot_work_add(work, offsets, sizeof offsets), 0));
}

static int never_cancel(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    (void)user, (void)fits_done, (void)fits, (void)iterations, (void)cost;
    return 0;
}

static void add_progress(spot_work *work) { check(optgpu_fit_set_progress(work->fit, never_cancel, NULL)); }

static spot_result measure(optgpu_context *ctx, const spot_data *spots, const char *name,
                           void (*add)(spot_work *work), const spot_result *plain) {
    spot_work work;
    spot_work_open(&work, ctx, spots, true);
    spot_work_plan(&work, 0);
    if (add)
        add(&work);
    const spot_result result = spot_work_measure(&work, spot_work_run_optgpu);
    spot_work_print(&work, name, result, "plain", plain);
    spot_work_close(&work);
    return result;
}

int main(void) {
    static const struct {
        const char *name;
        void (*add)(spot_work *work);
    } features[] = {{"errors", add_errors},   {"covariance", add_covariance}, {"residuals", add_residuals},
                    {"bounds", add_bounds},   {"Huber loss", add_huber},      {"skip missing", skip_missing},
                    {"offsets", add_offsets}, {"progress", add_progress}};
    optgpu_context *ctx = open_cuda();
    if (!ctx)
        return 0;
    spot_data spots;
    if (!spot_data_simulate(&spots, OPTGPU_F32, SIDE, COUNT))
        stop("out of memory");
    printf("%dx%d, fp32, %d fits at the default tolerance\n", SIDE, SIDE, COUNT);
    const spot_result plain = measure(ctx, &spots, "plain", NULL, NULL);
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        measure(ctx, &spots, features[i].name, features[i].add, &plain);
    spot_data_release(&spots);
    optgpu_context_destroy(ctx);
    return 0;
}
