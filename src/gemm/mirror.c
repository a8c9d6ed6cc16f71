#include "gemm/mirror.h"

#include "core/error.h"
#include "gemm/cpu/multiply.h"
#include "gemm/run.h"

#include <stdlib.h>

optgpu_status optgpu_open_mirror(optgpu_context *ctx, operand *moved, matrix_shape shape, int64_t bytes_each,
                                 int64_t count, bool is_read, char **mirror) {
    const int64_t last_column = (shape.columns - 1) * moved->ld, lowest = smaller(last_column, 0) * bytes_each;
    const int64_t bytes = ((count - 1) * moved->stride + labs(last_column) + shape.rows) * bytes_each;
    *mirror = malloc((size_t)bytes);
    if (!*mirror)
        return FAIL_NO_MEMORY("a copy of a device array");
    if (is_read)
        TRY(optgpu_copy(ctx, *mirror, moved->base + lowest, bytes));
    moved->base = *mirror - lowest;
    moved->on_device = false;
    return OPTGPU_OK;
}

optgpu_status optgpu_return_mirror(optgpu_context *ctx, const host_matrices *host, char *device) {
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
            TRY(optgpu_open_mirror(ctx, &mirrored.operands[which], optgpu_operand_shape(p, which),
                                   element_bytes(p, which), p->count, which < OPERAND_C || p->beta != 0,
                                   &mirrors[which]));
    TRY(optgpu_multiply_on_cpu(&mirrored));
    for (int which = OPERAND_C; which < OPERAND_COUNT; which++) {
        const host_matrices host = optgpu_host_matrices(&mirrored, which);
        if (mirrors[which])
            TRY(optgpu_return_mirror(ctx, &host, p->operands[which].base));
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
