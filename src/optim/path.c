#include "optim/path.h"

#include "core/error.h"
#include "optim/gpu/shape.h"
#include "optim/large/budget.h"

/* Under "auto", host work goes to the GPU from these sizes on. A CPU finishes less in the time that starting a
 * GPU and compiling take. */
enum { FEWEST_FITS_FOR_GPU = 64, FEWEST_POINTS_FOR_GPU = 1 << 22, FEWEST_PARAMETERS_TO_UPLOAD = 512 };
#define LEAST_PRODUCTS_FOR_GPU 0x1p33

/* Where each path is overtaken on an H100. */
enum { FEWEST_POINTS_TO_SPREAD = 32768, FEWEST_POINTS_TO_FUSE = 1024, MOST_SMALL_PARAMETERS = 20 };
#define MOST_FUSED_PARAMETERS(type) ((type) == OPTGPU_F64 ? 15 : 20)

/* One evaluation of host arrays takes less time than moving them. */
bool optgpu_evaluation_suits_gpu(const fit_job *job) {
    return job_has_device_array(job) || (job->model->flags & OPTGPU_DEVICE_ARRAYS) != 0;
}

bool optgpu_fit_suits_gpu(const fit_job *job) {
    const double side = job->model->parameter_count + 1;
    const bool has_many_products =
        (double)job->fits * (double)job_mean_points(job) * side * side >= LEAST_PRODUCTS_FOR_GPU;
    if (optgpu_evaluation_suits_gpu(job))
        return true;
    if (job_has_callback(job))
        return has_many_products && job->model->parameter_count >= FEWEST_PARAMETERS_TO_UPLOAD;
    return has_many_products ||
           (job->fits >= FEWEST_FITS_FOR_GPU && job_mean_points(job) >= FEWEST_POINTS_FOR_GPU / job->fits);
}

static bool needs_host_iteration(const fit_job *job) {
    return job_has_callback(job) || job->exchange || job->settings.step_solver != SOLVER_AUTO;
}

/* Why the job cannot take a path, or NULL. */
static const char *obstacle_to(optgpu_path path, const fit_job *job, const device_description *device) {
    if (path == OPTGPU_PATH_BLOCKS)
        return NULL;
    if (job_has_callback(job))
        return "takes no callback";
    if (job->model->parameter_count > MOST_KERNEL_PARAMETERS)
        return "takes at most 64 parameters";
    if (path == OPTGPU_PATH_FUSED)
        return NULL;
    if (needs_host_iteration(job))
        return job->exchange ? "cannot share a fit among processes" : "takes no OPTGPU_STEP_SOLVER";
    return job->points > most_points_in_pipeline(job, device) ? "needs more device memory for one fit's data"
                                                              : NULL;
}

/* A small fit occupies one compute unit at most, so a long one would end well after the rest. */
static bool is_long(const fit_job *job, const device_description *device) {
    return job->points >= FEWEST_POINTS_TO_SPREAD &&
           job_points_before(job, job->fits) / job->points <= device->compute_units / 2;
}

static optgpu_path fastest_path(const fit_job *job, const device_description *device) {
    const int n = job->model->parameter_count;
    const bool is_small = job->threads_per_fit > 0 || (n <= MOST_SMALL_PARAMETERS && !is_long(job, device));
    if (is_small && !obstacle_to(OPTGPU_PATH_SMALL, job, device))
        return OPTGPU_PATH_SMALL;
    const bool has_many_short_fits = job->fits > device->compute_units && job->points < FEWEST_POINTS_TO_FUSE;
    return n <= MOST_FUSED_PARAMETERS(job->type) && !job_has_callback(job) && !has_many_short_fits
               ? OPTGPU_PATH_FUSED
               : OPTGPU_PATH_BLOCKS;
}

optgpu_status optgpu_choose_path(const fit_job *job, const gpu_session *gpu, optgpu_path *path) {
    if (!gpu) {
        *path = needs_host_iteration(job) ? OPTGPU_PATH_BLOCKS : OPTGPU_PATH_SMALL;
        return OPTGPU_OK;
    }
    TRY(optgpu_session_check_type(gpu, job->type));
    *path = job->path == OPTGPU_PATH_AUTO ? fastest_path(job, &gpu->description) : job->path;
    const char *obstacle = obstacle_to(*path, job, &gpu->description);
    if (obstacle)
        return FAIL(OPTGPU_UNSUPPORTED, "%s %s; leave OPTGPU_PATH at auto",
                    *path == OPTGPU_PATH_SMALL ? "OPTGPU_PATH_SMALL" : "OPTGPU_PATH_FUSED", obstacle);
    return OPTGPU_OK;
}
