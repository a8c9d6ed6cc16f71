#include "support/blas_call.h"

#include "random.h"

enum { OPERAND_COUNT = 5 };

bool next_pair(blas_routine routine, type_pair *pair) {
    static const type_pair pairs[] = {{OPTGPU_F64, OPTGPU_F64},   {OPTGPU_F32, OPTGPU_F32},
                                      {OPTGPU_F16, OPTGPU_F32},   {OPTGPU_BF16, OPTGPU_F32},
                                      {OPTGPU_TF32, OPTGPU_F32},  {OPTGPU_F16, OPTGPU_F16},
                                      {OPTGPU_BF16, OPTGPU_BF16}, {OPTGPU_I8, OPTGPU_I32}};
    const int count = routine <= VARIABLE ? COUNT_OF(pairs) : is_jacobian(routine) ? 5 : 2;
    int next = test_device_has_fp64() ? 0 : 1;
    for (int i = 0; i < count; i++)
        if (pairs[i].input == pair->input && pairs[i].output == pair->output)
            next = i + 1;
    if (next < count)
        *pair = pairs[next];
    return next < count;
}

static int64_t below(uint64_t *seed, int64_t limit) { return (int64_t)(random_bits(seed) % (uint64_t)limit); }

static double drawn_scalar(optgpu_type input, uint64_t *seed) {
    const double scalars[] = {1, -2.7, 3.3}, drawn = scalars[below(seed, COUNT_OF(scalars))];
    return input == OPTGPU_I8 ? trunc(drawn) : drawn;
}

blas_call drawn_call(blas_routine routine, type_pair types, int64_t m, int64_t n, int64_t k, int64_t count,
                     uint64_t *seed) {
    static const int64_t increments[] = {1, 1, 3, -1, -2};
    blas_call call = {.routine = routine, .types = types, .m = m, .n = n, .k = k, .loss_scale = 1};
    call.count = routine == GEMM || routine == GEMV || routine == SYRK ? 1 : count;
    call.layout = below(seed, 2) ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR;
    call.transa = below(seed, 2) ? OPTGPU_TRANS : OPTGPU_NO_TRANS;
    call.transb = below(seed, 2) ? OPTGPU_TRANS : OPTGPU_NO_TRANS;
    call.uplo = below(seed, 2) ? OPTGPU_UPPER : OPTGPU_LOWER;
    call.alpha = is_jacobian(routine) ? 1 : drawn_scalar(types.input, seed);
    call.beta = below(seed, 3) ? drawn_scalar(types.input, seed) : 0;
    call.spacing = (spacing)below(seed, SPACING_COUNT);
    call.scattered = below(seed, 4) == 0;
    call.on_device = below(seed, 3) ? (unsigned)random_bits(seed) : EVERY_ARRAY;
    if (routine == GEMV) {
        call.b.ld = increments[below(seed, COUNT_OF(increments))];
        call.c.ld = increments[below(seed, COUNT_OF(increments))];
    }
    call.seed = random_bits(seed);
    return call;
}

/* The rows, columns and terms of each item's product go into the tables for every routine. */
static void draw_items(blas_call *call, int64_t count) {
    int64_t *sizes = host_array(6 * count * (int64_t)sizeof(int64_t));
    double *scalars = host_array(2 * count * (int64_t)sizeof(double));
    void **pointers = host_array(3 * count * (int64_t)sizeof(void *));
    call->tables = (blas_tables){
        sizes,   sizes + count,   sizes + 2 * count, sizes + 3 * count, sizes + 4 * count,   sizes + 5 * count,
        scalars, scalars + count, pointers,          pointers + count,  pointers + 2 * count};
    const blas_routine routine = call->routine;
    const bool flipped = is_jacobian(routine) || (routine == GEMV && call->transa != OPTGPU_NO_TRANS);
    const int64_t rows = flipped || routine == SYRK ? call->n : call->m;
    const int64_t columns = routine == GEMV || routine == GRADIENT ? 1 : call->n;
    const int64_t terms = flipped ? call->m : routine == GEMV ? call->n : call->k;
    const int64_t shape[] = {rows, columns, terms};
    for (int64_t i = 0; i < count; i++) {
        const bool drawn = routine == VARIABLE && i != count / 2;
        for (int side = 0; side < COUNT_OF(shape); side++)
            sizes[side * count + i] = drawn ? larger(below(&call->seed, shape[side] + 1), call->smallest_side)
                                      : call->largest_side ? call->largest_side - side
                                                           : shape[side];
        call->tables.alpha[i] = call->alpha / call->loss_scale *
                                (double)(drawn ? below(&call->seed, 6) + (call->smallest_side ? 1 : -2) : 1);
        call->tables.beta[i] = call->beta * (double)(drawn ? below(&call->seed, 3) - 1 : 1);
    }
}

/* NULL stands for a size of 1. With one column, the operand is a vector. */
static void create(blas_call *call, operand *x, int bit, const int64_t *rows, const int64_t *columns,
                   bool transposed) {
    x->is_output = x != &call->a && x != &call->b;
    x->type = x->is_output ? call->types.output : call->types.input;
    x->by_rows = !columns || (call->layout == OPTGPU_ROW_MAJOR) != transposed;
    x->ld = x->ld || columns ? x->ld : 1;
    x->count = larger(call->count, 1);
    x->items = host_array(x->count * (int64_t)sizeof(matrix));
    const bool scattered = call->scattered && (call->routine == POINTERS || call->routine == VARIABLE);
    for (int64_t i = 0; i < x->count; i++) {
        const bool unread = (x->is_output ? call->tables.beta : call->tables.alpha)[i] == 0;
        const bool coarse = !x->is_output && sums_exactly(x->type, call->tables.k[i]);
        x->items[i] = (matrix){.rows = rows ? rows[i] : 1,
                               .columns = columns ? columns[i] : 1,
                               .contents = unread   ? ALL_NAN
                                           : coarse ? QUARTERS
                                                    : RANDOM_VALUES,
                               .on_device = scattered ? below(&call->seed, 2) : call->on_device >> bit & 1};
    }
    operand_create(x, call->spacing, &call->seed);
}

static void tabulate(const operand *x, void **pointers, int64_t *leading_dimensions) {
    for (int64_t i = 0; i < x->count; i++) {
        pointers[i] = x->items[i].rows * x->items[i].columns == 0 && i % 2 ? NULL : operand_pointer(x, i);
        leading_dimensions[i] = x->items[i].ld;
    }
}

void call_prepare(blas_call *call) {
    release_arrays(); /* An abandoned test leaves some. */
    call->ctx = call->ctx ? call->ctx : test_context();
    draw_items(call, larger(call->count, 1));
    const blas_routine routine = call->routine;
    const blas_tables *t = &call->tables;
    create(call, &call->a, 0, t->m, t->k, is_jacobian(routine) || call->transa != OPTGPU_NO_TRANS);
    if (routine != SYRK)
        create(call, &call->b, 1, t->k, routine <= VARIABLE ? t->n : NULL, call->transb != OPTGPU_NO_TRANS);
    create(call, &call->c, 2, t->m, routine == GEMV || routine == GRADIENT ? NULL : t->n, false);
    if (routine == NORMAL_EQUATIONS) {
        call->cost.stride = 1;
        create(call, &call->gradient, 3, t->m, NULL, false);
        create(call, &call->cost, 4, NULL, NULL, false);
    }
    tabulate(&call->a, t->a, t->lda);
    tabulate(&call->b, t->b, t->ldb);
    tabulate(&call->c, t->c, t->ldc);
}

/* Every table has elements of 8 bytes. */
static const void *placed(const blas_call *call, const void *table, int bit) {
    const bool on_device = call->on_device >> (OPERAND_COUNT + bit) & 1;
    return table && on_device ? placed_copy(table, call->a.count * 8, true) : table;
}

static optgpu_status submit_gemm(const blas_call *c) {
    const operand *a = &c->a, *b = &c->b, *out = &c->c;
    const blas_tables *t = &c->tables;
    const optgpu_type input = c->types.input, output = c->types.output;
    const bool by_own_name = c->routine == GEMM && input == output && c->seed % 2;
    if (by_own_name && input == OPTGPU_F64)
        return optgpu_dgemm(c->ctx, c->layout, c->transa, c->transb, c->m, c->n, c->k, c->alpha, a->first,
                            a->ld, b->first, b->ld, c->beta, out->first, out->ld);
    if (by_own_name && input == OPTGPU_F32)
        return optgpu_sgemm(c->ctx, c->layout, c->transa, c->transb, c->m, c->n, c->k, (float)c->alpha,
                            a->first, a->ld, b->first, b->ld, (float)c->beta, out->first, out->ld);
    if (c->routine == GEMM)
        return optgpu_gemm(c->ctx, input, output, c->layout, c->transa, c->transb, c->m, c->n, c->k, c->alpha,
                           a->first, a->ld, b->first, b->ld, c->beta, out->first, out->ld);
    if (c->routine == STRIDED)
        return optgpu_gemm_strided_batched(c->ctx, input, output, c->layout, c->transa, c->transb, c->m, c->n,
                                           c->k, c->alpha, a->first, a->ld, a->stride, b->first, b->ld,
                                           b->stride, c->beta, out->first, out->ld, out->stride, c->count);
    if (c->routine == POINTERS)
        return optgpu_gemm_batched(c->ctx, input, output, c->layout, c->transa, c->transb, c->m, c->n, c->k,
                                   c->alpha, placed(c, t->a, 0), a->ld, placed(c, t->b, 1), b->ld, c->beta,
                                   placed(c, t->c, 2), out->ld, c->count);
    return optgpu_gemm_variable_batched(c->ctx, input, output, c->layout, c->transa, c->transb,
                                        placed(c, t->m, 3), placed(c, t->n, 4), placed(c, t->k, 5),
                                        placed(c, t->alpha, 6), placed(c, t->a, 0), placed(c, t->lda, 7),
                                        placed(c, t->b, 1), placed(c, t->ldb, 8), placed(c, t->beta, 9),
                                        placed(c, t->c, 2), placed(c, t->ldc, 10), c->count);
}

static optgpu_status submit_jacobian(const blas_call *c) {
    const operand *j = &c->a, *r = &c->b, *out = &c->c;
    const optgpu_type type = c->types.input;
    if (c->routine == GRADIENT && c->count == 1)
        return optgpu_gradient(c->ctx, type, c->layout, c->m, c->n, j->first, j->ld, r->first, c->loss_scale,
                               c->beta, out->first);
    if (c->routine == GRADIENT)
        return optgpu_gradient_strided_batched(c->ctx, type, c->layout, c->m, c->n, j->first, j->ld, j->stride,
                                               r->first, r->stride, c->loss_scale, c->beta, out->first,
                                               out->stride, c->count);
    if (c->count == 1)
        return optgpu_normal_equations(c->ctx, type, c->layout, c->m, c->n, j->first, j->ld, r->first, c->beta,
                                       out->first, out->ld, c->gradient.first, c->cost.first);
    return optgpu_normal_equations_strided_batched(
        c->ctx, type, c->layout, c->m, c->n, j->first, j->ld, j->stride, r->first, r->stride, c->beta,
        out->first, out->ld, out->stride, c->gradient.first, c->gradient.stride, c->cost.first, c->count);
}

optgpu_status call_submit(const blas_call *c) {
    const operand *a = &c->a, *x = &c->b, *out = &c->c;
    const bool is_f64 = c->types.input == OPTGPU_F64;
    if (c->routine == GEMV)
        return is_f64 ? optgpu_dgemv(c->ctx, c->layout, c->transa, c->m, c->n, c->alpha, a->first, a->ld,
                                     x->first, x->ld, c->beta, out->first, out->ld)
                      : optgpu_sgemv(c->ctx, c->layout, c->transa, c->m, c->n, (float)c->alpha, a->first, a->ld,
                                     x->first, x->ld, (float)c->beta, out->first, out->ld);
    if (c->routine == SYRK)
        return is_f64 ? optgpu_dsyrk(c->ctx, c->layout, c->uplo, c->transa, c->n, c->k, c->alpha, a->first,
                                     a->ld, c->beta, out->first, out->ld)
                      : optgpu_ssyrk(c->ctx, c->layout, c->uplo, c->transa, c->n, c->k, (float)c->alpha,
                                     a->first, a->ld, (float)c->beta, out->first, out->ld);
    return is_jacobian(c->routine) ? submit_jacobian(c) : submit_gemm(c);
}
