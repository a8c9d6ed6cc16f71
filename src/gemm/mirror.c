/* Lets the CPU compute on device arrays. */
#include "core/error.h"
#include "gemm/cpu/multiply.h"
#include "gemm/gpu/packing.h"
#include "gemm/run.h"

#include <stdlib.h>

/* Points the operand to a host copy of everything from its lowest address to its highest. */
static optgpu_status open_mirror(optgpu_context *ctx, product *p, int which, char **mirror) {
    operand *moved = &p->operands[which];
    const matrix_shape shape = optgpu_operand_shape(p, which);
    const int64_t last_column = (shape.columns - 1) * moved->ld,
                  lowest = smaller(last_column, 0) * element_bytes(p, which);
    const int64_t bytes =
        ((p->count - 1) * moved->stride + labs(last_column) + shape.rows) * element_bytes(p, which);
    *mirror = malloc((size_t)bytes);
    if (!*mirror)
        return FAIL_NO_MEMORY("a copy of a device array");
    if (which < OPERAND_C || p->beta != 0)
        TRY(optgpu_copy(ctx, *mirror, moved->base + lowest, bytes));
    moved->base = *mirror - lowest;
    moved->on_device = false;
    return OPTGPU_OK;
}

/* The gaps may hold other results, so only the output's own elements go back. */
static optgpu_status return_output(optgpu_context *ctx, const host_matrices *host, char *device) {
    for (int64_t item = 0; item < host->items; item++) {
        for (int64_t column = 0; column < host->columns; column++) {
            const byte_range own = owned_bytes(host, column);
            const int64_t offset = item * host->item_step + column * host->column_step + own.begin;
            TRY(optgpu_copy(ctx, device + offset, host->base + offset, own.end - own.begin));
        }
    }
    return OPTGPU_OK;
}

static optgpu_status run_on_mirrors(optgpu_context *ctx, const product *p, char **mirrors) {
    product mirrored = *p;
    for (int which = 0; which < OPERAND_COUNT; which++)
        if (p->operands[which].on_device)
            TRY(open_mirror(ctx, &mirrored, which, &mirrors[which]));
    TRY(optgpu_multiply_on_cpu(&mirrored));
    for (int which = OPERAND_C; which < OPERAND_COUNT; which++) {
        const host_matrices host = optgpu_host_matrices(&mirrored, which);
        if (mirrors[which])
            TRY(return_output(ctx, &host, p->operands[which].base));
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_run_on_cpu(optgpu_context *ctx, const product *p) {
    char *mirrors[OPERAND_COUNT] = {NULL};
    const optgpu_status status = run_on_mirrors(ctx, p, mirrors);
    for (int which = 0; which < OPERAND_COUNT; which++)
        free(mirrors[which]);
    return status;
}
