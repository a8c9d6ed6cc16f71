#include "core/error.h"
#include "gemm/check.h"
#include "gemm/composed/call.h"
#include "gemm/run.h"

optgpu_status optgpu_compose_product(optgpu_context *ctx, optgpu_layout layout, product *p,
                                     composed_call *call) {
    if (layout == OPTGPU_ROW_MAJOR)
        optgpu_product_transpose(p);
    TRY(optgpu_check_product(p));
    if (is_empty(p))
        return OPTGPU_OK;
    if (p->k == 0)
        return optgpu_run_product(ctx, p);
    for (int which = 0; which <= OPERAND_C; which++) {
        const bool is_present = p->operands[which].base != NULL;
        call->arrays[which] = (call_array){.at = p->operands[which],
                                           .shape = optgpu_operand_shape(p, which),
                                           .element_bytes = element_bytes(p, which),
                                           .is_read = is_present && (which != OPERAND_C || p->beta != 0),
                                           .is_written = is_present && which == OPERAND_C};
    }
    call->items = 1;
    call->suits_gpu |= gain_from_gpu(p) >= LEAST_GAIN_FOR_GPU;
    return OPTGPU_OK;
}
