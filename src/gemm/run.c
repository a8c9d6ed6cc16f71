#include "gemm/run.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/cpu/multiply.h"
#include "gemm/gpu/stage.h"
#include "gpu/context.h"

#include <stdlib.h>

optgpu_status optgpu_choose_multiplier(optgpu_context *ctx, optgpu_type input, bool has_device_array,
                                       double gain, gpu_session **gpu) {
    *gpu = optgpu_context_choose(ctx, has_device_array || gain >= LEAST_GAIN_FOR_GPU, input);
    return *gpu ? optgpu_session_check_type(*gpu, input) : optgpu_synchronize(ctx);
}

/* A host copy of everything from an operand's lowest address to its highest. */
typedef struct {
    char *original, *copy;
    int64_t bytes;
} mirror;

static optgpu_status open_mirror(optgpu_context *ctx, product *p, int which, mirror *opened) {
    operand *moved = &p->operands[which];
    const matrix_shape shape = optgpu_operand_shape(p, which);
    const int64_t last_column = (shape.columns - 1) * moved->ld, bytes = element_bytes(p, which);
    const int64_t lowest = smaller(last_column, 0) * bytes;
    opened->original = moved->base + lowest;
    opened->bytes = ((p->count - 1) * moved->stride + labs(last_column) + shape.rows) * bytes;
    opened->copy = malloc((size_t)opened->bytes);
    if (!opened->copy)
        return FAIL_NO_MEMORY("a copy of a device array");
    moved->base = opened->copy - lowest;
    return optgpu_copy(ctx, opened->copy, opened->original, opened->bytes);
}

static optgpu_status run_on_mirrors(optgpu_context *ctx, product p, mirror *mirrors) {
    for (int which = 0; which < OPERAND_COUNT; which++)
        if (p.operands[which].on_device)
            TRY(open_mirror(ctx, &p, which, &mirrors[which]));
    TRY(optgpu_multiply_on_cpu(&p));
    for (int which = OPERAND_C; which < OPERAND_COUNT; which++)
        TRY(optgpu_copy(ctx, mirrors[which].original, mirrors[which].copy, mirrors[which].bytes));
    return OPTGPU_OK;
}

optgpu_status optgpu_run_on_cpu(optgpu_context *ctx, const product *p) {
    mirror mirrors[OPERAND_COUNT] = {{0}};
    const optgpu_status status = run_on_mirrors(ctx, *p, mirrors);
    for (int which = 0; which < OPERAND_COUNT; which++)
        free(mirrors[which].copy);
    return status;
}

optgpu_status optgpu_run_product(optgpu_context *ctx, product *p) {
    TRY(optgpu_check_product(p));
    if (is_empty(p))
        return OPTGPU_OK;
    for (operand *found = p->operands; found < p->operands + OPERAND_COUNT; found++) {
        /* BLAS gives a vector that runs backwards by its last element. */
        if (found->base && found->ld < 0) {
            const int which = (int)(found - p->operands);
            found->base -= (optgpu_operand_shape(p, which).columns - 1) * found->ld * element_bytes(p, which);
        }
        TRY(optgpu_context_locate(ctx, found->name, found->base, &found->on_device));
    }
    gpu_session *gpu = NULL;
    TRY(optgpu_choose_multiplier(ctx, p->input, has_device_operand(p), gain_from_gpu(p), &gpu));
    return gpu ? optgpu_run_on_gpu(gpu, p) : optgpu_run_on_cpu(ctx, p);
}
