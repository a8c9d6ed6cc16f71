/* Spot fits on an NVIDIA GPU, beside Gpufit. Usage: gpu_spots [GPUFIT_F32.so [GPUFIT_F64.so]] */
#include "check.h"
#include "gpufit_peer.h"
#include "spot_work.h"
#include "timing.h"

typedef struct {
    optgpu_type type;
    int side;
    int64_t count;
} workload;

static int64_t kernels_compiled(const optgpu_context *ctx) {
    int64_t count = 0;
    check(optgpu_context_get_statistic(ctx, OPTGPU_STAT_KERNELS_COMPILED, &count));
    return count;
}

static void compare(optgpu_context *ctx, const spot_data *spots, bool on_device, void *gpufit) {
    spot_work work;
    spot_work_open(&work, ctx, spots, on_device);
    work.peer = gpufit;
    spot_result peer = {0};
    if (gpufit) {
        peer = spot_work_measure(&work, gpufit_run);
        spot_work_print(&work, "Gpufit 1e-4", peer, NULL, NULL);
    }
    spot_work_plan(&work, LOOSE_TOLERANCE);
    const int64_t compiled_before = kernels_compiled(ctx);
    const double first_seconds = seconds_once(spot_work_reset, spot_work_run_optgpu, &work);
    spot_work_print(&work, "optgpu 1e-4", spot_work_measure(&work, spot_work_run_optgpu), "Gpufit",
                    gpufit ? &peer : NULL);
    spot_work_plan(&work, 0);
    spot_work_print(&work, "optgpu default", spot_work_measure(&work, spot_work_run_optgpu), "Gpufit",
                    gpufit ? &peer : NULL);
    if (kernels_compiled(ctx) > compiled_before)
        printf("         the first call, which compiled, took %.2f s\n", first_seconds);
    spot_work_close(&work);
}

int main(int argc, char **argv) {
    static const workload workloads[] = {{OPTGPU_F32, 5, 10000000},
                                         {OPTGPU_F32, 13, 1000000},
                                         {OPTGPU_F64, 5, 4000000},
                                         {OPTGPU_F64, 13, 1000000},
                                         {OPTGPU_F32, 5, 1000}};
    /* Every first call must really compile. No folder can be made below a device file, and NVRTC has a cache
     * of its own. */
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    optgpu_context *ctx = open_cuda();
    if (!ctx)
        return 0;
    void *gpufit[] = {[OPTGPU_F32] = gpufit_open(argc > 1 ? argv[1] : ""),
                      [OPTGPU_F64] = gpufit_open(argc > 2 ? argv[2] : "")};
    char name[OPTGPU_DEVICE_TEXT_BYTES], driver[OPTGPU_DEVICE_TEXT_BYTES];
    check(optgpu_device_get_text("cuda", OPTGPU_DEVICE_NAME, name, sizeof name));
    check(optgpu_device_get_text("cuda", OPTGPU_DEVICE_DRIVER, driver, sizeof driver));
    printf("%s, %s, %d host threads\n", name, driver, omp_get_max_threads());

    for (const workload *w = workloads; w < workloads + sizeof workloads / sizeof *workloads; w++) {
        spot_data spots;
        if (!spot_data_simulate(&spots, w->type, w->side, w->count))
            stop("out of memory");
        printf("%dx%d, %s, %lld fits\n", w->side, w->side, w->type == OPTGPU_F64 ? "fp64" : "fp32",
               (long long)w->count);
        compare(ctx, &spots, true, gpufit[w->type]);
        compare(ctx, &spots, false, gpufit[w->type]);
        spot_data_release(&spots);
    }
    optgpu_context_destroy(ctx);
    return 0;
}
