#include "batched_work.h"

#include "random.h"

enum { MOST_ITEMS = 200000, LONGEST_VECTOR = 32, PATTERN_ELEMENTS = 1 << 19 };

batched_work open_batched_work(void) {
    batched_work work = {.matrices = open_matrix_work()};
    work.cusolver = open_cusolver(&work.matrices);
    check_cusolver(cusolverDnCreateGesvdjInfo(&work.jacobi));
    void **const arrays[] = {&work.right_sides,  &work.solutions,      &work.vectors,     &work.info,
                             &work.factor_table, &work.solution_table, &work.vector_table};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        check(optgpu_malloc(work.matrices.ctx, MOST_ITEMS * LONGEST_VECTOR * sizeof(double), arrays[i]));
    work.v = (char *)work.matrices.b + ARRAY_BYTES / 2;
    return work;
}

static int64_t bytes_for(const batched_work *work, int64_t elements) {
    return elements * bytes_of(work->matrices.input);
}

/* Random items of n x columns, whose pattern repeats. A positive definite one is G'G + I. */
static void fill(const batched_work *work, char *array, int columns, bool is_definite) {
    static double random[PATTERN_ELEMENTS], gram[PATTERN_ELEMENTS];
    const int n = work->n, size = n * columns, elements = PATTERN_ELEMENTS / size * size;
    uint64_t seed = (uint64_t)columns;
    for (int i = 0; i < elements; i++)
        random[i] = random_between(&seed, -1, 1);
    for (int i = 0; i < elements && is_definite; i++) {
        const double *g = random + i / size * size;
        const int row = i % n, column = i % size / n;
        gram[i] = row == column;
        for (int k = 0; k < n; k++)
            gram[i] += g[row * n + k] * g[column * n + k];
    }
    check(optgpu_amp_convert(work->matrices.ctx, OPTGPU_F64, work->matrices.input, elements,
                             is_definite ? gram : random, array));
    const int64_t all = bytes_for(work, (int64_t)size * work->count);
    for (int64_t filled = bytes_for(work, elements); filled < all; filled *= 2)
        check(optgpu_copy(work->matrices.ctx, array + filled, array, all < 2 * filled ? all - filled : filled));
}

static void list_items(const batched_work *work, void *table, char *array, int elements) {
    static char *addresses[MOST_ITEMS];
    for (int item = 0; item < work->count; item++)
        addresses[item] = array + item * bytes_for(work, elements);
    check(optgpu_copy(work->matrices.ctx, table, addresses, work->count * (int64_t)sizeof *addresses));
}

void set_problem(batched_work *work, routine timed, optgpu_type type, int n, int count) {
    work->timed = timed;
    work->matrices.input = type;
    work->n = n;
    work->count = count;
    fill(work, work->matrices.a, n, timed == POTRF || timed == POTRS);
    fill(work, work->right_sides, 1, false);
    list_items(work, work->factor_table, work->matrices.c, n * n);
    list_items(work, work->solution_table, work->solutions, n);
    list_items(work, work->vector_table, work->vectors, n);
}

static optgpu_status run_ours(const batched_work *w, routine run) {
    const int64_t n = w->n, size = n * n;
    const bool by_rows = w->who == OURS_BY_ROWS;
    void *c = w->matrices.c;
#define CALL(name, ...) \
    optgpu_##name##_strided_batched(w->matrices.ctx, w->matrices.input, \
                                    by_rows ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR, __VA_ARGS__, w->info, \
                                    w->count)
    switch (run) {
    case GETRF:
        return CALL(getrf, n, c, n, size, w->vectors, n);
    case GETRS:
        return CALL(getrs, 'N', n, 1, c, n, size, w->vectors, n, w->solutions, by_rows ? 1 : n, n);
    case POTRF:
        return CALL(potrf, 'L', n, c, n, size);
    case POTRS:
        return CALL(potrs, 'L', n, 1, c, n, size, w->solutions, by_rows ? 1 : n, n);
    case GEQRF:
        return CALL(geqrf, n, n, c, n, size, w->vectors, n);
    case ORGQR:
        return CALL(orgqr, n, n, n, c, n, size, w->vectors, n);
    default:
        return CALL(gesvdj, 'V', n, n, c, n, size, w->vectors, n, w->matrices.b, n, size, w->v, n, size, 0, 0);
    }
}

#define TYPED(library, name, ...) \
    (w->matrices.input == OPTGPU_F64 ? library##D##name(__VA_ARGS__) : library##S##name(__VA_ARGS__))
#define CUBLAS(name, ...) check_cublas(TYPED(cublas, name, w->matrices.cublas, __VA_ARGS__, w->count))
#define CUSOLVER(name, ...) check_cusolver(TYPED(cusolverDn, name, w->cusolver, __VA_ARGS__, w->count))
#define SVD_ARGUMENTS \
    CUSOLVER_EIG_MODE_VECTOR, w->n, w->n, w->matrices.c, w->n, w->vectors, w->matrices.b, w->n, w->v, w->n

static void run_vendors(const batched_work *w, routine run) {
    const int n = w->n;
    int fault = 0;
    if (run == GETRF)
        CUBLAS(getrfBatched, n, w->factor_table, n, w->vectors, w->info);
    else if (run == GETRS)
        CUBLAS(getrsBatched, CUBLAS_OP_N, n, 1, w->factor_table, n, w->vectors, w->solution_table, n, &fault);
    else if (run == POTRF)
        CUSOLVER(potrfBatched, CUBLAS_FILL_MODE_LOWER, n, w->factor_table, n, w->info);
    else if (run == POTRS)
        CUSOLVER(potrsBatched, CUBLAS_FILL_MODE_LOWER, n, 1, w->factor_table, n, w->solution_table, n, w->info);
    else if (run == GEQRF)
        CUBLAS(geqrfBatched, n, n, w->factor_table, n, w->vector_table, &fault);
    else
        CUSOLVER(gesvdjBatched, SVD_ARGUMENTS, w->workspace, w->workspace_length, w->info, w->jacobi);
}

static void run_as(const batched_work *work, routine run) {
    if (work->who == VENDOR)
        run_vendors(work, run);
    else
        check(run_ours(work, run));
}

void run_routine(batched_work *work) { run_as(work, work->timed); }

static void copy_items(const batched_work *work, void *to, const void *from, int elements) {
    check(optgpu_copy(work->matrices.ctx, to, from, bytes_for(work, (int64_t)elements * work->count)));
}

void prepare_inputs(batched_work *w) {
    if (is_solve(w->timed) || w->timed == ORGQR) {
        copy_items(w, w->matrices.c, w->matrices.a, w->n * w->n);
        run_as(w, w->timed - 1);
        copy_items(w, w->matrices.b, w->matrices.c, w->n * w->n);
    } else if (w->timed == GESVDJ && w->who == VENDOR) {
        CUSOLVER(gesvdjBatched_bufferSize, SVD_ARGUMENTS, &w->workspace_length, w->jacobi);
        check(optgpu_free(w->matrices.ctx, w->workspace));
        check(optgpu_malloc(w->matrices.ctx, bytes_for(w, w->workspace_length), &w->workspace));
    }
}

void restore_inputs(void *user) {
    const batched_work *w = user;
    if (is_solve(w->timed))
        copy_items(w, w->solutions, w->right_sides, w->n);
    else
        copy_items(w, w->matrices.c, w->timed == ORGQR ? w->matrices.b : w->matrices.a, w->n * w->n);
    check(optgpu_synchronize(w->matrices.ctx));
}
