#include "optim/lockstep/run.h"

#include "core/error.h"
#include "optim/lockstep/driver.h"
#include "optim/mirror.h"

typedef struct {
    optgpu_context *ctx;
    gpu_session *gpu;
    optgpu_path path;
} route;

static optgpu_status open_evaluator(evaluator **model, const route *way, const fit_job *job) {
    (void)model;
    (void)job;
    return FAIL(OPTGPU_UNSUPPORTED, "this device has no path %d", (int)way->path);
}

static optgpu_status drive(void *user, const fit_job *job, job_outcome *outcome) {
#define DRIVERS(isa) {optgpu_drive_f64_##isa, optgpu_drive_f32_##isa},
    static lockstep_driver *const drivers[CPU_ISA_COUNT][2] = { CPU_ISAS(DRIVERS) };
    evaluator *model = NULL;
    TRY(open_evaluator(&model, user, job));
    const optgpu_status status = drivers[optgpu_best_isa()][job->type](job, model, outcome);
    model->close(model);
    return status;
}

optgpu_status optgpu_fit_in_lockstep(optgpu_context *ctx, gpu_session *gpu, const fit_job *job,
                                     optgpu_path path, job_outcome *outcome) {
    return optgpu_work_on_mirror(ctx, job, !gpu, drive, &(route){ctx, gpu, path}, outcome);
}
