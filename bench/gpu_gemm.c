/* Large, strided and variable GEMM on device arrays, beside cuBLAS. */
#include "matrix_work.h"
#include "random.h"

enum { LARGE_SIDE = 8192, ITEMS = 20000, SHORTEST_SIDE = 4, LONGEST_SIDE = 64 };

/* cuBLAS is quickest with int8 if A is transposed. */
static int transposes_a(const matrix_work *work) { return work->input == OPTGPU_I8; }

static void our_gemm(void *user) {
    const matrix_work *w = user;
    check(optgpu_gemm_strided_batched(w->ctx, w->input, w->output, OPTGPU_COL_MAJOR,
                                      transposes_a(w) ? OPTGPU_TRANS : OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, w->n,
                                      w->n, w->n, 1, w->a, w->n, w->n * w->n, w->b, w->n, w->n * w->n, 0, w->c,
                                      w->n, w->n * w->n, w->count));
}

static void their_gemm(void *user) {
    const matrix_work *work = user;
    cublas_gemm(work, transposes_a(work) ? CUBLAS_OP_T : CUBLAS_OP_N, work->b);
}

static void time_squares(matrix_work *work, int64_t side, int64_t count, double *seconds) {
    work->m = work->n = work->k = side;
    work->count = count;
    time_in_turns(work, 2, (const action[]){our_gemm, their_gemm}, seconds);
}

static void compare_large(matrix_work *work) {
    static const optgpu_type types[][2] = {{OPTGPU_F64, OPTGPU_F64},   {OPTGPU_F32, OPTGPU_F32},
                                           {OPTGPU_TF32, OPTGPU_F32},  {OPTGPU_F16, OPTGPU_F32},
                                           {OPTGPU_F16, OPTGPU_F16},   {OPTGPU_BF16, OPTGPU_F32},
                                           {OPTGPU_BF16, OPTGPU_BF16}, {OPTGPU_I8, OPTGPU_I32}};
    printf("\nGEMM of side %d, in 10^12 operations a second\nin   out    optgpu  cuBLAS  ratio\n", LARGE_SIDE);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        const double operations = 2e-12 * LARGE_SIDE * LARGE_SIDE * LARGE_SIDE;
        double seconds[2];
        set_types(work, types[i][0], types[i][1]);
        time_squares(work, LARGE_SIDE, 1, seconds);
        printf("%s %-5s %7.1f %7.1f %6.3f\n", name_of(work->input), name_of(work->output),
               operations / seconds[0], operations / seconds[1], seconds[1] / seconds[0]);
    }
}

static void compare_strided(matrix_work *work, optgpu_type type) {
    static const int64_t sides[] = {2, 3, 4, 5, 8, 12, 16, 20, 24, 28, 32, 33, 40, 48, 64, 100, 128};
    printf("\nStrided batch, %s, as a share of copy bandwidth\n  n  optgpu  cuBLAS  ratio\n", name_of(type));
    set_types(work, type, type);
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        const int64_t item_bytes = sides[i] * sides[i] * bytes_of(type), count = ARRAY_BYTES / 4 / item_bytes;
        const double least = 3.0 * (double)(count * item_bytes) / work->copy_rate;
        double seconds[2];
        time_squares(work, sides[i], count, seconds);
        printf("%3d %6.0f%% %6.0f%% %6.2f\n", (int)sides[i], 100 * least / seconds[0], 100 * least / seconds[1],
               seconds[1] / seconds[0]);
    }
}

/* Each library gets the arrays in the types and the memory that it asks for. */
typedef struct {
    int64_t sides[3][ITEMS]; /* m, n and k */
    int int_sides[3][ITEMS], group_sizes[ITEMS];
    cublasOperation_t operations[ITEMS];
    double ones[ITEMS], zeros[ITEMS];
    void *matrices[3][ITEMS];
    void *(*device_matrices)[ITEMS];
} variable_batch;

static void our_variable_batch(void *user) {
    const matrix_work *work = user;
    const variable_batch *v = work->details;
    check(optgpu_gemm_variable_batched(
        work->ctx, OPTGPU_F64, OPTGPU_F64, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, v->sides[0],
        v->sides[1], v->sides[2], v->ones, (const void *const *)v->matrices[0], v->sides[0],
        (const void *const *)v->matrices[1], v->sides[2], v->zeros, v->matrices[2], v->sides[0], ITEMS));
}

static void their_variable_batch(void *user) {
    const matrix_work *work = user;
    const variable_batch *v = work->details;
    check_cublas(cublasDgemmGroupedBatched(
        work->cublas, v->operations, v->operations, v->int_sides[0], v->int_sides[1], v->int_sides[2], v->ones,
        (const double *const *)v->device_matrices[0], v->int_sides[0],
        (const double *const *)v->device_matrices[1], v->int_sides[2], v->zeros,
        (double *const *)v->device_matrices[2], v->int_sides[0], ITEMS, v->group_sizes));
}

/* Returns the bytes of all matrices. */
static double describe_variable_batch(const matrix_work *work, variable_batch *v) {
    double *next[] = {work->a, work->b, work->c}, bytes = 0;
    uint64_t seed = 3;
    for (int item = 0; item < ITEMS; item++) {
        for (int i = 0; i < 3; i++)
            v->sides[i][item] = v->int_sides[i][item] =
                (int)random_between(&seed, SHORTEST_SIDE, LONGEST_SIDE + 1);
        const int64_t m = v->sides[0][item], n = v->sides[1][item], k = v->sides[2][item],
                      sizes[] = {m * k, k * n, m * n};
        for (int i = 0; i < 3; i++) {
            v->matrices[i][item] = next[i];
            next[i] += sizes[i];
            bytes += (double)sizes[i] * sizeof(double);
        }
        v->ones[item] = v->group_sizes[item] = 1;
    }
    void *tables = NULL;
    check(optgpu_malloc(work->ctx, sizeof v->matrices, &tables));
    check(optgpu_copy(work->ctx, tables, v->matrices, sizeof v->matrices));
    v->device_matrices = tables;
    return bytes;
}

static void compare_variable(matrix_work *work) {
    static variable_batch batch;
    set_types(work, OPTGPU_F64, OPTGPU_F64);
    const double bytes = describe_variable_batch(work, &batch);
    double seconds[2];
    work->details = &batch;
    time_in_turns(work, 2, (const action[]){our_variable_batch, their_variable_batch}, seconds);
    printf("\nVariable batch, fp64, %d items with sides of %d to %d\n", ITEMS, SHORTEST_SIDE, LONGEST_SIDE);
    printf("optgpu %.3f ms, cuBLAS %.3f ms, ratio %.2f; its bytes need %.3f ms\n", 1e3 * seconds[0],
           1e3 * seconds[1], seconds[1] / seconds[0], 1e3 * bytes / work->copy_rate);
}

int main(void) {
    matrix_work work = open_matrix_work();
    compare_large(&work);
    compare_strided(&work, OPTGPU_F64);
    compare_strided(&work, OPTGPU_F32);
    compare_variable(&work);
    return 0;
}
