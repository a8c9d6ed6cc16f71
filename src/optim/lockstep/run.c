#include "optim/lockstep/run.h"

#include "core/error.h"
#include "optim/callback/source.h"
#include "optim/cpu/solve.h"
#include "optim/gpu/evaluators.h"
#include "optim/lockstep/exchange.h"
#include "optim/mirror.h"

typedef struct {
    optgpu_context *ctx;
    gpu_session *gpu;
    optgpu_path path;
} route;

static optgpu_status open_evaluator(evaluator **model, const route *way, const fit_job *job, row_source *rows) {
    if (!way->gpu)
        return optgpu_open_cpu_evaluator(model, job, rows);
    return way->path == OPTGPU_PATH_FUSED ? optgpu_open_fused_evaluator(model, way->gpu, job)
                                          : optgpu_open_block_evaluator(model, way->ctx, way->gpu, job, rows);
}

static optgpu_status drive(void *user, const fit_job *job, job_outcome *outcome) {
#define DRIVERS(isa) {optgpu_drive_f64_##isa, optgpu_drive_f32_##isa},
    static lockstep_driver *const drivers[CPU_ISA_COUNT][2] = { CPU_ISAS(DRIVERS) };
    const route *way = user;
    lockstep_driver *driver = drivers[optgpu_best_isa()][job->type];
    fit_exchange *exchange = job->exchange;
    if (exchange && job->points == 0)
        return exchange->drive(exchange, driver, job, NULL, outcome);
    row_source *rows = NULL;
    if (job_has_callback(job))
        TRY(optgpu_open_callback_rows(&rows, way->ctx, way->gpu, job));
    evaluator *model = NULL;
    optgpu_status status = open_evaluator(&model, way, job, rows);
    if (status == OPTGPU_OK)
        status =
            exchange ? exchange->drive(exchange, driver, job, model, outcome) : driver(job, model, outcome);
    if (model)
        model->close(model);
    if (rows)
        rows->close(rows);
    return status;
}

optgpu_status optgpu_fit_in_lockstep(optgpu_context *ctx, gpu_session *gpu, const fit_job *job,
                                     optgpu_path path, job_outcome *outcome) {
    return optgpu_work_on_mirror(ctx, job, !gpu, drive, &(route){ctx, gpu, path}, outcome);
}
