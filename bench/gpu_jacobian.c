/* J'J and J'r of a column-major J of 2 GiB, beside cuBLAS's best pair of calls and one read of J and r. */
#include "matrix_work.h"

/* Below this width cuBLAS's SYRK takes many times as long as its GEMM. */
enum { NARROWEST_SYRK = 128 };

/* J is a, with k rows and n columns, and r is b. */
static void *gradient_of(const matrix_work *work) { return (char *)work->c + ARRAY_BYTES / 2; }

static void our_normal_equations(void *user) {
    const matrix_work *w = user;
    check(optgpu_normal_equations(w->ctx, w->input, OPTGPU_COL_MAJOR, w->k, w->n, w->a, w->k, w->b, 0, w->c,
                                  w->n, gradient_of(w), (char *)w->c + ARRAY_BYTES / 4));
}

static void our_gradient(void *user) {
    const matrix_work *w = user;
    check(optgpu_gradient(w->ctx, w->input, OPTGPU_COL_MAJOR, w->k, w->n, w->a, w->k, w->b, 1, 0,
                          gradient_of(w)));
}

static void their_gradient(void *user) {
    matrix_work w = *(const matrix_work *)user;
    const int rows = (int)w.k, columns = (int)w.n;
    w.c = gradient_of(&w);
    w.n = 1;
    if (w.input == OPTGPU_F64)
        check_cublas(cublasDgemv(w.cublas, CUBLAS_OP_T, rows, columns, &(double){1}, w.a, rows, w.b, 1,
                                 &(double){0}, w.c, 1));
    else if (w.input == OPTGPU_F32)
        check_cublas(cublasSgemv(w.cublas, CUBLAS_OP_T, rows, columns, &(float){1}, w.a, rows, w.b, 1,
                                 &(float){0}, w.c, 1));
    else
        cublas_gemm(&w, CUBLAS_OP_T, w.b);
}

static void their_gemm_pair(void *user) {
    const matrix_work *work = user;
    cublas_gemm(work, CUBLAS_OP_T, work->a);
    their_gradient(user);
}

static void their_syrk_pair(void *user) {
    const matrix_work *w = user;
    const int rows = (int)w->k, n = (int)w->n;
    if (w->input == OPTGPU_F64)
        check_cublas(cublasDsyrk(w->cublas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, n, rows, &(double){1}, w->a,
                                 rows, &(double){0}, w->c, n));
    else
        check_cublas(cublasSsyrk(w->cublas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, n, rows, &(float){1}, w->a,
                                 rows, &(float){0}, w->c, n));
    their_gradient(user);
}

static void compare_width(matrix_work *work, int64_t columns) {
    const int64_t bytes = bytes_of(work->input);
    work->m = work->n = columns;
    work->k = ARRAY_BYTES / bytes / columns;
    work->count = 1;
    const int has_syrk = columns >= NARROWEST_SYRK && bytes >= 4;
    double seconds[5];
    time_in_turns(
        work, 4 + has_syrk,
        (const action[]){our_normal_equations, our_gradient, their_gradient, their_gemm_pair, their_syrk_pair},
        seconds);
    const double read = (double)(work->k * (columns + 1) * bytes) / work->copy_rate;
    const double pair = has_syrk && seconds[4] < seconds[3] ? seconds[4] : seconds[3];
    printf("%7d %7.3f %7.3f %7.3f %7.2f %7.2f %9.3f %7.3f\n", (int)columns, 1e3 * read, 1e3 * seconds[0],
           1e3 * pair, seconds[0] / read, pair / seconds[0], 1e3 * seconds[1], 1e3 * seconds[2]);
}

int main(void) {
    static const int64_t widths[] = {1,  2,  3,  4,  7,   8,   13,  16,  24,   31,
                                     32, 48, 64, 65, 128, 256, 512, 768, 1024, 2048};
    static const optgpu_type types[] = {OPTGPU_F64, OPTGPU_F32, OPTGPU_F16};
    matrix_work work = open_matrix_work();
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        set_types(&work, types[t], types[t] == OPTGPU_F64 ? OPTGPU_F64 : OPTGPU_F32);
        printf("\n%s, ms             J'J and J'r                   J'r alone\n", name_of(types[t]));
        puts("columns  a read  optgpu  cuBLAS   reads   ratio    optgpu  cuBLAS");
        for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
            compare_width(&work, widths[i]);
    }
    return 0;
}
