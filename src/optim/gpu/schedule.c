#include "optim/gpu/schedule.h"

/* Roughly, in machine instructions: judging an evaluation or beginning a fit, and loading a point. */
enum { STEP_INSTRUCTIONS = 400, LOADING_INSTRUCTIONS = 4 };

/* How often the subgroups of a few deferred fits may fill the device. */
enum { MOST_WAVES_OF_WIDE_TEAMS = 4 };

/* Taking new fits holds up a whole subgroup. It pays once its threads have idled 2.5 times that long. */
int64_t optgpu_patience(const fit_job *job, int team, const device_description *device) {
    const int64_t points = divide_up(job_mean_points(job), team);
    const int64_t refill = STEP_INSTRUCTIONS + points * LOADING_INSTRUCTIONS,
                  turn = STEP_INSTRUCTIONS + points * point_instructions(job);
    return smaller(device->subgroup_size * 5 * refill / (2 * turn), device->subgroup_size - 1);
}

bool optgpu_refills_teams(const kernel_shape *shape, int64_t fits, const device_description *device) {
    return shape->team <= device->subgroup_size &&
           fits * shape->team >= device->compute_units * THREADS_TO_FILL_A_UNIT;
}

/* The two launches share the arrays that they write, and moving data from the host takes longer than either. */
bool optgpu_tries_plain_steps(const fit_job *job, const kernel_shape *shape, const device_description *device) {
    bool stays_on_device = true;
    for (const job_array *array = job->inputs; array < job->inputs + job_array_count(job); array++)
        stays_on_device &= !array->values || array->on_device || array == &job->limits[LIMIT_OFFSETS] ||
                           (array->stride == 0 && !array->is_written);
    return stays_on_device && !job->progress && job_points_before(job, job->fits) >= FEWEST_STAGED_VALUES &&
           optgpu_refills_teams(shape, job->fits, device);
}

/* A few fits end sooner with a subgroup each. Teams in between would gain less than their compilation takes. */
kernel_shape optgpu_shape_for_deferred(const fit_job *job, int64_t deferred, const device_description *device) {
    const int64_t fits_to_fill = device->compute_units * THREADS_TO_FILL_A_UNIT / device->subgroup_size;
    const bool are_few = deferred <= MOST_WAVES_OF_WIDE_TEAMS * fits_to_fill;
    return optgpu_choose_shape(job, are_few ? smaller(fits_to_fill, job->fits) : job->fits, false, device);
}
