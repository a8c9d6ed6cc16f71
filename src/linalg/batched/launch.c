/* Queues a batch of device arrays. */
#include "core/error.h"
#include "gpu/builtin.h"
#include "linalg/batched/teams.h"

/* Some devices count a launch's threads in 32 bits. */
enum { MOST_GROUPS = 1 << 21, SHARE_OF_MEMORY = 16 };

#define MOST_SCRATCH_BYTES (512 * MIB)

static bool is_packed(const matrix_batch *batch) {
    bool has_gaps = false;
    for (int which = 0; which < ITEM_INFO; which++) {
        const operand *array = &batch->arrays[which];
        const matrix_shape shape = stored_shape(batch, which);
        has_gaps |= array->base && ((array->ld != shape.rows && shape.columns > 1) ||
                                    array->stride != shape.rows * shape.columns);
    }
    return !has_gaps;
}

static builtin_kernel kernel_for(const matrix_batch *batch, const team_plan *plan) {
    builtin_kernel kernel = {.file = plan->is_shaped ? "linalg/batched/kernel/shaped.h"
                                                     : "linalg/batched/kernel/general.h",
                             .entry = "factor"};
    const struct {
        const char *name;
        int64_t value;
        bool is_of_shape;
    } definitions[] = {{"REAL_BITS", 8 * type_bytes(batch->type), false},
                       {"ROUTINE", plan->shape.routine, false},
                       {"LANES", plan->lanes, false},
                       {"SQUADS", plan->squads, false},
                       {"THREADS", plan->threads, false},
                       {"RESIDENT_GROUPS", plan->resident_groups, false},
                       {"M", plan->shape.m, true},
                       {"N", plan->shape.n, true},
                       {"K", plan->shape.k, true},
                       {"TRANSPOSED", plan->shape.transposed, true},
                       {"IS_ADJOINT", plan->shape.is_adjoint, true},
                       {"PITCH", plan->shape.pitch, true},
                       {"B_PITCH", plan->shape.b_pitch, true},
                       {"ITEM_PITCH", plan->item_pitch, true},
                       {"IS_PACKED", is_packed(batch), true},
                       {"IN_REGISTERS", plan->is_in_registers, true}};
    for (int i = 0; i < COUNT_OF(definitions); i++)
        if (plan->is_shaped || !definitions[i].is_of_shape)
            optgpu_builtin_define(&kernel, definitions[i].name, definitions[i].value);
    return kernel;
}

static optgpu_status launch_slices(gpu_session *gpu, const matrix_batch *batch, const team_plan *plan,
                                   int64_t most_groups, const void *scratch) {
    const builtin_kernel kernel = kernel_for(batch, plan);
    const int64_t each = most_groups * items_per_group(plan);
    for (int64_t first = 0; first < batch->count; first += each) {
        const matrix_batch slice = optgpu_batch_slice(batch, first, smaller(each, batch->count - first));
        batch_arguments args = optgpu_batch_arguments(&slice);
        args.shape = plan->shape;
        args.scratch = integer_address(scratch);
        TRY(optgpu_builtin_launch(gpu, gpu->stream, &kernel,
                                  (kernel_launch){.groups = divide_up(slice.count, items_per_group(plan)),
                                                  .threads = plan->threads,
                                                  .argument = &args,
                                                  .argument_bytes = sizeof args}));
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_queue_batch(gpu_session *gpu, const matrix_batch *batch) {
    const team_plan plan = optgpu_plan_teams(&gpu->description, batch);
    if (plan.is_shaped)
        return launch_slices(gpu, batch, &plan, MOST_GROUPS, NULL);
    const int64_t room = smaller(MOST_SCRATCH_BYTES, memory_share(&gpu->description, SHARE_OF_MEMORY));
    const int64_t area_bytes = plan.item_pitch * type_bytes(batch->type);
    const int64_t groups = clamped(room / area_bytes, 1, smaller(batch->count, MOST_GROUPS));
    void *scratch = NULL;
    TRY(optgpu_pool_take(&gpu->pool, groups * area_bytes, &scratch));
    const optgpu_status status = launch_slices(gpu, batch, &plan, groups, scratch);
    optgpu_pool_give_back(&gpu->pool, scratch);
    return status;
}
