/* How a kernel is specialised for a job. kernel/head.h explains the fields. */
#ifndef OPTGPU_OPTIM_GPU_SHAPE_H
#define OPTGPU_OPTIM_GPU_SHAPE_H

#include "gpu/backend.h"
#include "optim/iteration/packing.h"
#include "optim/job.h"

/* A thread holds several systems, whose size grows with the square of the parameter count. */
enum { MOST_KERNEL_PARAMETERS = 64, MOST_THREADS_PER_FIT = 256 };

enum {
    /* A compute unit needs about this many threads to hide their latencies. */
    THREADS_TO_FILL_A_UNIT = 256,
    /* A staged kernel is compiled for one number of points, which only a large batch repays. */
    FEWEST_STAGED_VALUES = 1 << 18
};

/* Each is a file in kernel/. */
typedef enum {
    /* These hold the model, */
    ROLE_FIT,
    ROLE_VALUES,
    ROLE_FUSED_SUMS,
    ROLE_FUSED_TRIANGLES,
    ROLE_HOIST,
    ROLE_STORE_ROWS,
    /* these only read the data, */
    ROLE_SURVEY,
    ROLE_RESIDUALS,
    /* and these depend on the type alone. */
    ROLE_WEIGH_COLUMNS,
    ROLE_PREPARE_SUMS,
    ROLE_PACK_SYSTEM,
    ROLE_DELIVER,
    ROLE_STACK_DAMPING,
    ROLE_NARROW_COLUMNS,
    ROLE_WIDEN_PRODUCT,
    ROLE_COUNT
} kernel_role;

typedef struct {
    int role;
    int inputs;
    int ragged;
    int group_threads;

    int team; /* The kernel that only writes values has none of these. */
    int loss;
    int constrained;
    int skips_missing;
    int wants_errors;
    int stepwise;
    int only_plain_steps;
    int point_run;
    int run_unroll;
    int resident_groups;
    int staged_points;
    int staged_pitch;
    int staged_shared_pitch;
    int staged_reals;
    int shared_inputs;
    int packed_inputs;
} kernel_shape;

static inline int point_instructions(const fit_job *job) {
    return job->quick->count - job->quick->hoisted_count + SYSTEM_SIZE(job->model->parameter_count);
}

kernel_shape optgpu_choose_shape(const fit_job *job, int64_t fits_per_launch, bool only_plain_steps,
                                 const device_description *device);
kernel_shape optgpu_values_shape(const fit_job *job, const device_description *device);

/* The kernels of large fits, in which a team is a whole group of this many threads. */
int optgpu_large_group_threads(const device_description *device);
kernel_shape optgpu_large_shape(const fit_job *job, kernel_role role, const device_description *device);

#endif
