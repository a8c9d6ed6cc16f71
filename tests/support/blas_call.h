/* A call of any routine of optgpu/blas.h or optgpu/jacobian.h on seeded data, and its check. */
#ifndef TESTS_BLAS_CALL_H
#define TESTS_BLAS_CALL_H

#include "support/operand.h"

typedef enum { GEMM, STRIDED, POINTERS, VARIABLE, GEMV, SYRK, GRADIENT, NORMAL_EQUATIONS } blas_routine;

typedef struct {
    optgpu_type input, output;
} type_pair;

/* The items' arguments, in host memory. */
typedef struct {
    int64_t *m, *n, *k, *lda, *ldb, *ldc;
    double *alpha, *beta;
    void **a, **b, **c;
} blas_tables;

#define F32_PAIR ((type_pair){OPTGPU_F32, OPTGPU_F32})
#define EVERY_ARRAY (~0U)

typedef struct {
    blas_routine routine;
    optgpu_context *ctx; /* NULL is the test's own, which device arrays always come from */
    type_pair types;
    optgpu_layout layout;
    optgpu_transpose transa, transb;
    optgpu_triangle uplo;
    int64_t m, n, k;
    int64_t count;         /* with 1, the Jacobian routines are the single ones */
    int64_t largest_side;  /* unless 0, of one item of a VARIABLE batch, whose others are 0 to m, n and k */
    int64_t smallest_side; /* unless 0, it replaces that 0, and no alpha is 0 */
    double alpha, beta, loss_scale;
    spacing spacing;
    unsigned on_device; /* a bit for each array: a, b, c, gradient, cost, then the tables */
    bool scattered;     /* each matrix of a pointer table is on the host or the device by chance */
    uint64_t seed;

    /* a is op(A) or J'; b is op(B), x or r; c is C, y, J'J or the result of GRADIENT. Outputs are NaN if beta
     * is 0, and inputs if alpha is. */
    operand a, b, c, gradient, cost;

    blas_tables tables;
} blas_call;

#define FOR_EACH_ROUTINE(routine, last) for (blas_routine routine = GEMM; routine <= (last); routine++)

/* Loops over the type pairs that a routine takes and the device has. */
#define FOR_EACH_PAIR(pair, routine) for (type_pair pair = {OPTGPU_I32, OPTGPU_I32}; next_pair(routine, &pair);)
bool next_pair(blas_routine routine, type_pair *pair);

/* A call whose layout, transposes, scalars, spacing and placement are drawn from `seed`. */
blas_call drawn_call(blas_routine routine, type_pair types, int64_t m, int64_t n, int64_t k, int64_t count,
                     uint64_t *seed);

static inline blas_call all_on_device(blas_call call, spacing spaced) {
    call.spacing = spaced;
    call.on_device = EVERY_ARRAY;
    call.scattered = false;
    return call;
}

void call_prepare(blas_call *call);
optgpu_status call_submit(const blas_call *call);

/* Compares with a plain reference, sees that nothing else changed, and releases the arrays. Returns a hash of
 * the results. */
uint64_t call_verify(blas_call *call);

/* All three. */
uint64_t check_call(blas_call call);

/* Sees that no array changed, and releases them. */
void call_verify_untouched(blas_call *call);

static inline bool test_device_is_cuda(void) {
    return strncmp(optgpu_context_device(test_context()), "cuda", strlen("cuda")) == 0;
}

/* A device that compiles slowly meets most kernels in one type only. */
static inline bool is_spared(type_pair types) {
    return types.input != OPTGPU_F32 && test_device_compiles_slowly();
}

static inline bool is_jacobian(blas_routine routine) { return routine >= GRADIENT; }

/* Longer sums are made of QUARTERS, or the bound on their rounding would hide a missing term. */
static inline bool sums_exactly(optgpu_type input, int64_t terms) {
    return terms > 512 && input != OPTGPU_F64 && input != OPTGPU_I8;
}

#endif
