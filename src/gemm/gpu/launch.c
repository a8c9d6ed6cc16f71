#include "gemm/gpu/launch.h"

#include "core/error.h"

enum { PARTIALS_PER_THREAD = 8, MOST_THREADS_PER_ENTRY = 64 };

void optgpu_start_launch(matrix_launch *launch, const char *file, const product *p, int threads) {
    launch->kernel = (builtin_kernel){.file = file, .entry = "multiply"};
    launch->threads = threads;
    launch->resident_groups = 1;
    launch->args = (product_arguments){.m = p->m,
                                       .n = p->n,
                                       .k = p->k,
                                       .count = p->count,
                                       .a = optgpu_left_factor(p),
                                       .b = optgpu_right_factor(p),
                                       .c = optgpu_operand_view(&p->operands[OPERAND_C], false),
                                       .alpha = as_sum(p->input, p->alpha),
                                       .beta = as_sum(p->input, p->beta),
                                       .splits = 1,
                                       .k_per_split = p->k,
                                       .is_symmetric = p->is_symmetric,
                                       .part = p->is_symmetric ? p->part : PART_WHOLE,
                                       .residuals = optgpu_operand_view(&p->operands[OPERAND_B], false),
                                       .gradient = optgpu_operand_view(&p->operands[OPERAND_GRADIENT], false),
                                       .cost = optgpu_operand_view(&p->operands[OPERAND_COST], false)};
    optgpu_builtin_define(&launch->kernel, "REAL_BITS", p->input == OPTGPU_F64 ? 64 : 32);
    optgpu_builtin_define(&launch->kernel, "THREADS", threads);
    optgpu_builtin_define_type(&launch->kernel, "INPUT", p->input);
    optgpu_builtin_define_type(&launch->kernel, "SUM", sum_type(p->input));
}

void optgpu_split_k(matrix_launch *launch, int64_t wanted, int64_t unit) {
    launch->args.k_per_split = round_up(divide_up(launch->args.k, larger(wanted, 1)), unit);
    launch->args.splits = divide_up(launch->args.k, launch->args.k_per_split);
}

optgpu_status optgpu_launch(gpu_session *gpu, matrix_launch *launch, optgpu_type output, int64_t groups) {
    optgpu_builtin_define_type(&launch->kernel, "OUTPUT", output);
    optgpu_builtin_define(&launch->kernel, "RESIDENT_GROUPS", launch->resident_groups);
    return optgpu_builtin_launch(gpu, gpu->stream, &launch->kernel,
                                 (kernel_launch){.groups = groups,
                                                 .threads = launch->threads,
                                                 .argument = &launch->args,
                                                 .argument_bytes = sizeof launch->args});
}

static int64_t entry_count(const product *p) {
    const int64_t extra = p->operands[OPERAND_GRADIENT].base || p->operands[OPERAND_COST].base;
    return p->count * (p->m + extra) * (p->n + extra);
}

optgpu_status optgpu_queue_finish(gpu_session *gpu, const product *p, const void *partials, int64_t splits) {
    const product sums = of_sums(p);
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/finish.h", &sums, USUAL_THREADS);
    launch.args.partials = integer_address(partials);
    launch.args.splits = splits;
    launch.resident_groups = 4;
    launch.args.k_lanes = power_of_two_for(splits / PARTIALS_PER_THREAD, MOST_THREADS_PER_ENTRY);
    return optgpu_launch(gpu, &launch, p->output,
                         divide_up(entry_count(p), USUAL_THREADS / launch.args.k_lanes));
}

optgpu_status optgpu_launch_in_parts(gpu_session *gpu, matrix_launch *launch, const product *p,
                                     int64_t groups) {
    const optgpu_type type = sum_type(p->input);
    void *partials = NULL;
    TRY(optgpu_pool_take(&gpu->pool, entry_count(p) * launch->args.splits * type_bytes(type), &partials));
    launch->args.partials = integer_address(partials);
    optgpu_status status = optgpu_launch(gpu, launch, type, groups);
    if (status == OPTGPU_OK)
        status = optgpu_queue_finish(gpu, p, partials, launch->args.splits);
    optgpu_pool_give_back(&gpu->pool, partials);
    return status;
}
