#include "optim/path.h"

#include "core/error.h"
#include "optim/gpu/shape.h"

/* Under "auto", host work goes to the GPU from these sizes on. A CPU finishes less in the time that
 * starting a GPU and compiling take, and a fit occupies at most one of a GPU's compute units. */
enum { FEWEST_FITS_FOR_GPU = 64, FEWEST_POINTS_FOR_GPU = 1 << 22 };

bool optgpu_evaluation_suits_gpu(const fit_job *job) {
    return job_has_device_array(job) || (job->model->flags & OPTGPU_DEVICE_ARRAYS) != 0;
}

bool optgpu_fit_suits_gpu(const fit_job *job) {
    const bool large =
        job->fits >= FEWEST_FITS_FOR_GPU && job_mean_points(job) >= FEWEST_POINTS_FOR_GPU / job->fits;
    return ((large && !job_has_callback(job)) || optgpu_evaluation_suits_gpu(job)) &&
           job->model->parameter_count <= MOST_KERNEL_PARAMETERS;
}

optgpu_status optgpu_choose_path(const fit_job *job, const gpu_session *gpu, optgpu_path *path) {
    const bool needs_driver =
        job_has_callback(job) || job->exchange || job->settings.step_solver != SOLVER_AUTO;
    *path = gpu && job->path != OPTGPU_PATH_AUTO ? job->path
            : needs_driver                       ? OPTGPU_PATH_BLOCKS
                                                 : OPTGPU_PATH_SMALL;
    return OPTGPU_OK;
}
