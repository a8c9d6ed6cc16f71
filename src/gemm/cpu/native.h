/* One item of fp64 or fp32 that OpenBLAS can take as it is. It is included once for each, with `real`, NAMED
 * and BLAS defined. */

#define BASE(which) ((real *)(void *)p->operands[which].base)
#define LD(which) ((int)p->operands[which].ld)
#define TRANSPOSE(flag) ((flag) ? CblasTrans : CblasNoTrans)

/* BLAS wants the lowest address of a vector. */
#define VECTOR(which, length) BASE(which) + smaller(((length)-1) * LD(which), 0), LD(which)

static void NAMED(plain_loops)(const product *p, real alpha, real beta) {
    const matrix_view a = optgpu_left_factor(p), b = optgpu_right_factor(p);
    for (int64_t j = 0; j < p->n; j++) {
        for (int64_t i = 0; i < p->m; i++) {
            real total = 0, *to = BASE(OPERAND_C) + i + j * LD(OPERAND_C);
            for (int64_t k = 0; k < p->k; k++)
                total += BASE(OPERAND_A)[i * a.row_step + k * a.column_step] *
                         BASE(OPERAND_B)[k * b.row_step + j * b.column_step];
            *to = beta == 0 ? alpha * total : alpha * total + beta * *to;
        }
    }
}

/* Whether OpenBLAS's GEMV clears a NaN in y depends on its version, so y is cleared here. */
static void NAMED(call_gemv)(const product *p, real alpha, real beta) {
    const matrix_shape shape = optgpu_operand_shape(p, OPERAND_B);
    for (int64_t j = 0; beta == 0 && j < p->n; j++)
        BASE(OPERAND_C)[j * LD(OPERAND_C)] = 0;
    BLAS(gemv)
    (CblasColMajor, TRANSPOSE(!p->transposes_b), (int)shape.rows, (int)shape.columns, alpha, BASE(OPERAND_B),
     LD(OPERAND_B), VECTOR(OPERAND_A, p->k), beta == 0 ? 1 : beta, VECTOR(OPERAND_C, p->n));
}

/* GEMV starts threads for much less work than GEMM does. */
static void NAMED(multiply_native)(const product *p, bool may_use_threads) {
    const real alpha = (real)p->alpha, beta = (real)p->beta;
    if (p->is_symmetric)
        BLAS(syrk)
    (CblasColMajor, p->part == PART_UPPER ? CblasUpper : CblasLower, TRANSPOSE(p->transposes_a), (int)p->n,
     (int)p->k, alpha, BASE(OPERAND_A), LD(OPERAND_A), beta, BASE(OPERAND_C), LD(OPERAND_C));
    else if (multiplications_per_item(p) <= MOST_FOR_PLAIN_LOOPS) NAMED(plain_loops)(p, alpha, beta);
    else if (p->operands[OPERAND_A].is_vector && may_use_threads) NAMED(call_gemv)(p, alpha, beta);
    else BLAS(gemm)(CblasColMajor, TRANSPOSE(p->transposes_a), TRANSPOSE(p->transposes_b), (int)p->m, (int)p->n,
                    (int)p->k, alpha, BASE(OPERAND_A), LD(OPERAND_A), BASE(OPERAND_B), LD(OPERAND_B), beta,
                    BASE(OPERAND_C), LD(OPERAND_C));
}

#undef real
#undef NAMED
#undef BLAS
