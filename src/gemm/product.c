#include "gemm/product.h"

matrix_shape optgpu_operand_shape(const product *p, int which) {
    switch (which) {
    case OPERAND_A:
        return p->transposes_a ? (matrix_shape){p->k, p->m} : (matrix_shape){p->m, p->k};
    case OPERAND_B:
        return p->is_symmetric   ? (matrix_shape){p->k, 1}
               : p->transposes_b ? (matrix_shape){p->n, p->k}
                                 : (matrix_shape){p->k, p->n};
    case OPERAND_C:
        return (matrix_shape){p->m, p->n};
    case OPERAND_GRADIENT:
        return (matrix_shape){p->n, 1};
    default:
        return (matrix_shape){1, 1};
    }
}

matrix_view optgpu_operand_view(const operand *viewed, bool transposed) {
    return (matrix_view){.address = integer_address(viewed->base),
                         .is_table = viewed->is_table && viewed->base,
                         .row_step = transposed ? viewed->ld : 1,
                         .column_step = transposed ? 1 : viewed->ld,
                         .item_step = viewed->stride};
}

matrix_view optgpu_left_factor(const product *p) {
    return optgpu_operand_view(&p->operands[OPERAND_A], p->transposes_a);
}

matrix_view optgpu_right_factor(const product *p) {
    return p->is_symmetric ? optgpu_operand_view(&p->operands[OPERAND_A], !p->transposes_a)
                           : optgpu_operand_view(&p->operands[OPERAND_B], p->transposes_b);
}

static void advance(product *p, int which, int64_t first, bool along_columns) {
    operand *moved = &p->operands[which];
    if (moved->base)
        moved->base += first * (along_columns ? moved->ld : 1) * element_bytes(p, which);
}

product optgpu_product_slice(const product *p, product_axis axis, int64_t first, int64_t length) {
    product slice = *p;
    if (axis == AXIS_ITEMS) {
        slice.count = length;
        for (int which = 0; which < OPERAND_COUNT; which++) {
            operand *moved = &slice.operands[which];
            if (moved->base)
                moved->base += first * (moved->is_table ? (int64_t)sizeof(void *)
                                                        : moved->stride * element_bytes(p, which));
        }
    } else if (axis == AXIS_M) {
        slice.m = length;
        advance(&slice, OPERAND_A, first, p->transposes_a);
        advance(&slice, OPERAND_C, first, false);
    } else if (axis == AXIS_N) {
        slice.n = length;
        advance(&slice, OPERAND_B, first, !p->transposes_b);
        advance(&slice, OPERAND_C, first, true);
    } else {
        slice.k = length;
        slice.beta = first == 0 ? p->beta : 1;
        advance(&slice, OPERAND_A, first, !p->transposes_a);
        advance(&slice, OPERAND_B, first, p->transposes_b && !p->is_symmetric);
    }
    return slice;
}

void optgpu_product_transpose(product *p) {
    if (p->is_symmetric) {
        p->transposes_a = !p->transposes_a;
        p->part = p->part == PART_WHOLE ? PART_WHOLE : PART_WHOLE - p->part;
        return;
    }
    const product before = *p;
    p->m = before.n;
    p->n = before.m;
    p->transposes_a = before.transposes_b;
    p->transposes_b = before.transposes_a;
    p->operands[OPERAND_A] = before.operands[OPERAND_B];
    p->operands[OPERAND_B] = before.operands[OPERAND_A];
}
