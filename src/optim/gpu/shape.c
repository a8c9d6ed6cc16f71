#include "optim/gpu/shape.h"

#include "optim/pacing.h"

enum {
    /* Without staging, it takes this many neighbouring threads to read whole cache lines. */
    COALESCED_TEAM = 32,
    /* Each thread repeats its fit's solve, which costs about as much as this many points. */
    FEWEST_POINTS_PER_THREAD = 4,
    /* More local memory for each thread would leave a compute unit with too few of them. */
    STAGED_BYTES_PER_THREAD = 688,
    MOST_LOCAL_BYTES = 48 * 1024,
    MOST_STAGED_INPUTS = 16,
    /* Staging gives every fit the room of the longest, which may be this many times the mean. */
    MOST_STAGED_UNEVENNESS = 4,
    USUAL_GROUP = 64,
    VALUES_GROUP = 256,
    LARGE_GROUP = 128,
    /* Without subgroups, threads add their sums one after another. */
    SERIAL_GROUP = 8,
    SURVEYED_IN_FLIGHT = 16,
    UNROLLED_INSTRUCTIONS = 200,
    UNROLLED_FOR_PLAIN_STEPS = 480,
    WHOLLY_UNROLLED_INSTRUCTIONS = 1000,
    WIDEST_LOAD_BYTES = 16,
    /* An H100's. They only guide the compiler. */
    REGISTERS_IN_A_UNIT = 65536,
    LOCAL_BYTES_IN_A_UNIT = 216 * 1024,
    MOST_RESIDENT_GROUPS = 10
};

static int64_t per_fit_input_count(const fit_job *job) {
    int64_t count = 0;
    for (int k = 0; k < job->input_count; k++)
        count += job->inputs[k].stride != 0;
    return count;
}

/* Ragged batches of about the same longest fit share a kernel. */
static int64_t points_to_stage(const fit_job *job) {
    int64_t step = 4;
    while (16 * step < job->points)
        step *= 2;
    return job->offsets ? round_up(job->points, step) : job->points;
}

/* Whether the longest fit of a ragged batch would end with the others. */
static bool is_balanced(const fit_job *job, int64_t fits, const device_description *device, int team) {
    const int64_t work = fits * (job_mean_points(job) + (int64_t)team * FEWEST_POINTS_PER_THREAD);
    return job->points / team <= work / (device->compute_units * THREADS_TO_FILL_A_UNIT);
}

/* The fewest threads that have room for the fit's data and fill the device, since each repeats the solve. */
static int choose_team(const fit_job *job, int64_t fits, const device_description *device, bool stages) {
    const int64_t fit_bytes = per_fit_input_count(job) * points_to_stage(job) * type_bytes(job->type);
    int team = 1;
    while (2 * team <= smaller(MOST_THREADS_PER_FIT, device->largest_group) &&
           job->points >= (int64_t)2 * team * FEWEST_POINTS_PER_THREAD) {
        const bool fills_device = fits * team >= device->compute_units * THREADS_TO_FILL_A_UNIT;
        const bool reads_well =
            stages
                ? fit_bytes <= (int64_t)team * STAGED_BYTES_PER_THREAD
                : team >= COALESCED_TEAM || job_mean_points(job) < (int64_t)2 * team * FEWEST_POINTS_PER_THREAD;
        if (fills_device && reads_well && is_balanced(job, fits, device, team))
            break;
        team *= 2;
    }
    /* Without subgroups every team is a group of its own, which only a large one repays. */
    return device->subgroup_size == 1 && team < USUAL_GROUP ? 1 : team;
}

static int point_unroll(const fit_job *job, const device_description *device) {
    return (int)clamped(UNROLLED_INSTRUCTIONS / point_instructions(job), 1, device->subgroup_size > 1 ? 5 : 1);
}

/* Left to itself the compiler takes registers that would hold another subgroup. This estimates the need of a
 * short formula under plain squares, and leaves the others alone. */
static int resident_groups(const fit_job *job, const kernel_shape *shape, const device_description *device) {
    if (!shape->staged_points || shape->group_threads != USUAL_GROUP || shape->constrained || shape->stepwise ||
        shape->loss != LOSS_SQUARES || point_unroll(job, device) == 1)
        return 1;
    const int64_t n = job->model->parameter_count, system = SYSTEM_SIZE(n), bytes = type_bytes(job->type);
    const int64_t systems = shape->only_plain_steps ? system * (1 + shape->wants_errors) : system * 5 / 2;
    const int64_t registers = (systems + 6 * n + 20) * bytes / 4 + 25;
    /* Two groups give each of a unit's four schedulers one subgroup. */
    const int64_t groups =
        smaller(REGISTERS_IN_A_UNIT / (registers * 2 * USUAL_GROUP) * 2, MOST_RESIDENT_GROUPS);
    return groups > 0 && groups * shape->staged_reals * bytes <= LOCAL_BYTES_IN_A_UNIT ? (int)groups : 1;
}

static kernel_shape unstaged_shape(const fit_job *job, const device_description *device, int team,
                                   bool only_plain_steps) {
    return (kernel_shape){
        .inputs = job->input_count,
        .ragged = job->offsets != NULL,
        .team = team,
        .loss = job->loss,
        .constrained = job_is_constrained(job),
        .skips_missing = job->skips_missing,
        .wants_errors = job_wants_errors(job),
        .stepwise = optgpu_reports_iterations(job),
        .group_threads = team > device->subgroup_size ? team : (int)smaller(USUAL_GROUP, device->largest_group),
        .point_run = 1,
        .only_plain_steps = only_plain_steps,
        .run_unroll = point_unroll(job, device)};
}

/* A kernel for plain steps is short, so in fp32, where the loop's own instructions count, it is unrolled
 * further. */
static void choose_runs(const fit_job *job, int64_t points, const device_description *device,
                        kernel_shape *shape) {
    const int64_t own_points = points / shape->team, instructions = point_instructions(job);
    if (shape->only_plain_steps && job->type == OPTGPU_F32 && device->subgroup_size > 1)
        shape->run_unroll = (int)(own_points * instructions <= WHOLLY_UNROLLED_INSTRUCTIONS
                                      ? own_points
                                      : UNROLLED_FOR_PLAIN_STEPS / instructions);
    shape->run_unroll = (int)larger(shape->run_unroll, 1);
    while (2 * shape->point_run * type_bytes(job->type) <= WIDEST_LOAD_BYTES && shape->run_unroll > 1 &&
           (int64_t)4 * shape->point_run <= own_points) {
        shape->point_run *= 2;
        shape->run_unroll /= 2;
    }
}

/* Returns false if the data do not fit in local memory. */
static bool stage(const fit_job *job, const device_description *device, kernel_shape *shape) {
    const int64_t points = points_to_stage(job);
    choose_runs(job, points, device, shape);
    /* An odd multiple of what a team reads at once spreads neighbouring fits over all banks. */
    const int64_t read_at_once = (int64_t)shape->team * shape->point_run;
    const int64_t pitch = (divide_up(points, read_at_once) | 1) * read_at_once;
    const int64_t shared_pitch = round_up(points, 4);
    int64_t reals = 0;
    for (int k = 0; k < job->input_count; k++) {
        const job_array *input = &job->inputs[k];
        reals += input->stride == 0 ? shared_pitch : pitch * (shape->group_threads / shape->team);
        shape->shared_inputs |= (input->stride == 0) << k;
        shape->packed_inputs |=
            (input->stride != 0 && !job->offsets && (input->stride == job->points || !input->on_device)) << k;
    }
    shape->staged_points = (int)points;
    shape->staged_pitch = (int)pitch;
    shape->staged_shared_pitch = (int)shared_pitch;
    shape->staged_reals = (int)reals;
    /* The team's scratch and the alignment of each array need room too. */
    const int n = job->model->parameter_count;
    const int scratch = shape->team > device->subgroup_size ? SYSTEM_SIZE(n) : 0;
    return (reals + scratch + 16) * type_bytes(job->type) <=
           smaller(MOST_LOCAL_BYTES, device->local_memory_bytes);
}

static kernel_shape choose_layout(const fit_job *job, int64_t fits_per_launch, bool only_plain_steps,
                                  const device_description *device) {
    const bool may_stage = job->input_count <= MOST_STAGED_INPUTS && job->points > 0 &&
                           job->points <= MOST_LOCAL_BYTES &&
                           job->points <= MOST_STAGED_UNEVENNESS * job_mean_points(job) &&
                           job->fits >= FEWEST_STAGED_VALUES / job->points;
    const int forced = job->threads_per_fit;
    const int smallest = forced ? forced : choose_team(job, fits_per_launch, device, true);
    /* Shared inputs take room too, which a larger team may leave. */
    for (int team = smallest; may_stage && team <= (forced ? forced : larger(smallest, device->subgroup_size));
         team *= 2) {
        kernel_shape shape = unstaged_shape(job, device, team, only_plain_steps);
        if (stage(job, device, &shape))
            return shape;
    }
    return unstaged_shape(job, device, forced ? forced : choose_team(job, fits_per_launch, device, false),
                          only_plain_steps);
}

kernel_shape optgpu_choose_shape(const fit_job *job, int64_t fits_per_launch, bool only_plain_steps,
                                 const device_description *device) {
    kernel_shape shape = choose_layout(job, fits_per_launch, only_plain_steps, device);
    shape.resident_groups = resident_groups(job, &shape, device);
    return shape;
}

kernel_shape optgpu_values_shape(const fit_job *job, const device_description *device) {
    return (kernel_shape){.role = ROLE_VALUES,
                          .inputs = job->input_count,
                          .ragged = job->offsets != NULL,
                          .group_threads = (int)smaller(VALUES_GROUP, device->largest_group)};
}

int optgpu_large_group_threads(const device_description *device) {
    return (int)smaller(device->subgroup_size > 1 ? LARGE_GROUP : SERIAL_GROUP, device->largest_group);
}

kernel_shape optgpu_large_shape(const fit_job *job, kernel_role role, const device_description *device) {
    const int threads = optgpu_large_group_threads(device);
    kernel_shape shape = {
        .role = (int)role, .group_threads = threads, .team = threads, .point_run = 1, .run_unroll = 1};
    if (role >= ROLE_WEIGH_COLUMNS)
        return shape;
    shape.inputs = job->input_count;
    if (role == ROLE_HOIST || role == ROLE_STORE_ROWS)
        return shape;
    shape.loss = role == ROLE_SURVEY && job->loss != LOSS_POISSON ? LOSS_SQUARES : job->loss;
    shape.skips_missing = job->skips_missing;
    shape.constrained = role == ROLE_FUSED_TRIANGLES && job_is_constrained(job);
    if (role == ROLE_FUSED_SUMS)
        shape.run_unroll = point_unroll(job, device);
    if (role == ROLE_SURVEY && device->subgroup_size > 1)
        shape.run_unroll = (int)larger(SURVEYED_IN_FLIGHT / job->input_count, 1);
    return shape;
}
