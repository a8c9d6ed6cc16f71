#include "faults/sweep.h"

#include "core/types.h"
#include "support/blas_call.h"

#define PLAIN OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS

enum { MOST_ITEMS = 4 };

/* Narrow floats keep their type, so that the whole scenario has one. */
static optgpu_type output_of(const scenario *s) { return s->type == OPTGPU_I8 ? OPTGPU_I32 : s->type; }

static void run_gemm(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    if (s->type == OPTGPU_F64)
        STEP(optgpu_dgemm(ctx, PLAIN, s->m, s->n, s->k, 2, x->a, s->m, x->b, s->k, 1, x->c, s->m));
    else if (s->type == OPTGPU_F32)
        STEP(optgpu_sgemm(ctx, PLAIN, s->m, s->n, s->k, 2, x->a, s->m, x->b, s->k, 1, x->c, s->m));
    else
        STEP(optgpu_gemm(ctx, s->type, output_of(s), PLAIN, s->m, s->n, s->k, 2, x->a, s->m, x->b, s->k, 1,
                         x->c, s->m));
}

static void run_gemv(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    if (s->type == OPTGPU_F64)
        STEP(
            optgpu_dgemv(ctx, OPTGPU_COL_MAJOR, OPTGPU_TRANS, s->m, s->n, 2, x->a, s->m, x->b, 1, 1, x->c, -1));
    else
        STEP(optgpu_sgemv(ctx, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, s->m, s->n, 2, x->a, s->m, x->b, 1, 1, x->c,
                          1));
}

static void run_syrk(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    if (s->type == OPTGPU_F64)
        STEP(optgpu_dsyrk(ctx, OPTGPU_COL_MAJOR, OPTGPU_LOWER, OPTGPU_TRANS, s->n, s->k, 2, x->a, s->k, 1, x->c,
                          s->m));
    else
        STEP(optgpu_ssyrk(ctx, OPTGPU_COL_MAJOR, OPTGPU_UPPER, OPTGPU_TRANS, s->n, s->k, 2, x->a, s->k, 1, x->c,
                          s->m));
}

static void run_strided(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_gemm_strided_batched(ctx, s->type, output_of(s), PLAIN, s->m, s->n, s->k, 2, x->a, s->m,
                                     s->m * s->k, x->b, s->k, s->k * s->n, 1, x->c, s->m, s->m * s->n,
                                     s->count));
}

enum { OWN_SIZES = 1, TABLES_ON_DEVICE = 2 };

typedef struct {
    const void *a[MOST_ITEMS], *b[MOST_ITEMS];
    void *c[MOST_ITEMS];
    int64_t m[MOST_ITEMS], n[MOST_ITEMS], k[MOST_ITEMS];
    double scalars[MOST_ITEMS];
} item_tables;

static void run_listed(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    item_tables on_host = {0};
    const int64_t bytes = type_bytes(s->type);
    for (int64_t i = 0; i < s->count; i++) {
        on_host.a[i] = (char *)x->a + i * s->m * s->k * bytes;
        on_host.b[i] = (char *)x->b + i * s->k * s->n * bytes;
        on_host.c[i] = (char *)x->c + i * s->m * s->n * bytes;
        on_host.m[i] = s->m - i;
        on_host.n[i] = s->n;
        on_host.k[i] = s->k;
        on_host.scalars[i] = 1;
    }
    void *placed = NULL;
    if (s->variant & TABLES_ON_DEVICE) {
        REQUIRE_OK(optgpu_malloc(test_context(), sizeof on_host, &placed));
        REQUIRE_OK(optgpu_copy(test_context(), placed, &on_host, sizeof on_host));
    }
    const item_tables *t = placed ? placed : &on_host;
    if (s->variant & OWN_SIZES)
        STEP(optgpu_gemm_variable_batched(ctx, s->type, s->type, PLAIN, t->m, t->n, t->k, t->scalars, t->a,
                                          t->m, t->b, t->k, t->scalars, t->c, t->m, s->count));
    else
        STEP(optgpu_gemm_batched(ctx, s->type, s->type, PLAIN, s->m, s->n, s->k, 2, t->a, s->m, t->b, s->k, 1,
                                 t->c, s->m, s->count));
    REQUIRE_OK(optgpu_synchronize(ctx));
    REQUIRE_OK(optgpu_free(test_context(), placed));
    REQUIRE_OK(optgpu_trim(test_context()));
}

static void run_gradient(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    if (s->count > 1)
        STEP(optgpu_gradient_strided_batched(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->n, x->a, s->m,
                                             s->m * s->n, x->b, s->m, 1, 0, x->c, s->n, s->count));
    else
        STEP(optgpu_gradient(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->n, x->a, s->m, x->b, 1, 0, x->c));
}

static void run_normal_equations(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    if (s->count > 1)
        STEP(optgpu_normal_equations_strided_batched(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->n, x->a, s->m,
                                                     s->m * s->n, x->b, s->m, 0, x->c, s->n, s->n * s->n, x->d,
                                                     s->n, x->e, s->count));
    else
        STEP(optgpu_normal_equations(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->n, x->a, s->m, x->b, 0, x->c,
                                     s->n, x->d, x->e));
}

static const scenario small_products[] = {
    {"dgemm", run_gemm, .m = 9, .n = 7, .k = 5},
    {"a strided batch", run_strided, .m = 9, .n = 7, .k = 5, .count = 3},
};
SWEEP_TESTS(small_products, small_products)

static const scenario products[] = {
    {"a deep sgemm", run_gemm, .type = OPTGPU_F32, .m = 4, .n = 4, .k = 3000},
    {"gemm in fp16", run_gemm, .type = OPTGPU_F16, .m = 33, .n = 17, .k = 19},
    {"gemm in int8", run_gemm, .type = OPTGPU_I8, .m = 33, .n = 17, .k = 19},
    {"dgemv", run_gemv, .m = 3000, .n = 3},
    {"sgemv", run_gemv, .type = OPTGPU_F32, .m = 3, .n = 3000},
    {"dsyrk", run_syrk, .m = 70, .n = 70, .k = 9},
    {"ssyrk", run_syrk, .type = OPTGPU_F32, .m = 5, .n = 5, .k = 90},
    {"many small products", run_strided, .type = OPTGPU_F16, .m = 2, .n = 2, .k = 2, .count = 2048},
    {"a list", run_listed, .m = 9, .n = 7, .k = 5, .count = 3},
    {"a list on the device", run_listed, .m = 9, .n = 7, .k = 5, .count = 3, .variant = TABLES_ON_DEVICE},
    {"a variable list", run_listed, .m = 9, .n = 7, .k = 5, .count = 3, .variant = OWN_SIZES},
    {"a variable list on the device", run_listed, .m = 9, .n = 7, .k = 5, .count = 3,
     .variant = OWN_SIZES | TABLES_ON_DEVICE},
    {"a gradient", run_gradient, .m = 90, .n = 3},
    {"gradients", run_gradient, .m = 90, .n = 3, .count = 3},
    {"narrow normal equations", run_normal_equations, .type = OPTGPU_F16, .m = 2000, .n = 3},
    {"wide normal equations", run_normal_equations, .m = 70, .n = 66},
    {"a batch of normal equations", run_normal_equations, .m = 90, .n = 3, .count = 3},
};
SWEEP_TESTS(products, products)

TEST(repacking_for_cublas_survives_each_fault) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    sweep_on_test_device(&(scenario){"odd sides", run_gemm, .type = OPTGPU_I8, .m = 513, .n = 513, .k = 513},
                         1);
}

static void run_packed(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_gemm_packed(ctx, (optgpu_type)s->variant, PLAIN, s->m, s->n, s->k, 1, x->a, s->m, x->b, s->k, 0,
                            x->c, s->m));
}

static void run_prune(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_sparse_prune(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->k, x->a, s->m));
}

static void empty_odd_columns(const scenario_arrays *x, const scenario *s) {
    const int64_t bytes = s->m * type_bytes(s->type);
    for (int64_t column = 1; column < s->k; column += 2)
        memset((char *)x->a + column * bytes, 0, (size_t)bytes);
}

static void check_dense_matrix(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(expecting(OPTGPU_INVALID_DATA,
                   optgpu_sparse_check(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->k, x->a, s->m)));
}

static void run_sparse(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    optgpu_sparse *sparse = NULL;
    STEP(optgpu_sparse_check(ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->k, x->a, s->m));
    STEP(optgpu_sparse_compress(&sparse, ctx, s->type, OPTGPU_COL_MAJOR, s->m, s->k, x->a, s->m));
    STEP(optgpu_gemm_sparse(ctx, s->type, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, s->n, 2, sparse, x->b, s->k, 1,
                            x->c, s->m));
    optgpu_sparse_destroy(sparse);
}

static const scenario compact_products[] = {
    {"int4", run_packed, .type = OPTGPU_I8, .m = 16, .n = 7, .k = 24, .variant = OPTGPU_I4},
    {"pruning", run_prune, .type = OPTGPU_F16, .m = 16, .k = 24},
    {"a dense matrix", check_dense_matrix, .type = OPTGPU_F16, .m = 16, .k = 24},
    {"a sparse product", run_sparse, empty_odd_columns, OPTGPU_F16, .m = 33, .n = 17, .k = 24},
    {"a sparse product in fp32", run_sparse, empty_odd_columns, OPTGPU_F32, .m = 9, .n = 3, .k = 24},
};
SWEEP_TESTS(packed_and_sparse_products, compact_products)
