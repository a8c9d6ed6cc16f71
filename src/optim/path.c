#include "optim/path.h"

#include "optim/gpu/shape.h"

/* Under "auto", host work goes to the GPU from these sizes on. A CPU finishes less in the time that
 * starting a GPU and compiling take, and a fit occupies at most one of a GPU's compute units. */
enum { FEWEST_FITS_FOR_GPU = 64, FEWEST_POINTS_FOR_GPU = 1 << 22 };

bool optgpu_fit_suits_gpu(const fit_job *job) {
    const bool large =
        job->fits >= FEWEST_FITS_FOR_GPU && job_mean_points(job) >= FEWEST_POINTS_FOR_GPU / job->fits;
    return (large || job_has_device_array(job)) && job->model->parameter_count <= MOST_KERNEL_PARAMETERS;
}
