/* Wide fits on the CPU, as formulas and as callbacks: y = tanh(A p) + noise, from a start of 0. */
#include "fit_timing.h"
#include "random.h"

#include <cblas.h>
#include <stdbool.h>
#include <string.h>

#define NOISE 0.01

typedef struct {
    int64_t fits, points, n;
    double *a; /* column-major, and shared by the fits */
} network;

static void write_sums(const network *net, const double *p, int64_t first, int64_t rows, double *sums) {
    memset(sums, 0, (size_t)rows * sizeof *sums);
    for (int64_t j = 0; j < net->n; j++)
        for (int64_t i = 0; i < rows; i++)
            sums[i] += net->a[j * net->points + first + i] * p[j];
}

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    const network *net = user;
    const int64_t first = optgpu_request_first_row(request), rows = optgpu_request_row_count(request);
    double *restrict y = values, *restrict slopes = jacobian;
    write_sums(net, parameters, first, rows, y);
    for (int64_t i = 0; i < rows; i++)
        y[i] = tanh(y[i]);
    for (int64_t j = 0; slopes && j < net->n; j++)
        for (int64_t i = 0; i < rows; i++)
            slopes[j * rows + i] = (1 - y[i] * y[i]) * net->a[j * net->points + first + i];
    return 0;
}

static optgpu_model *formula_of(const network *net) {
    char *formula = NULL, *names = NULL;
    size_t formula_bytes = 0, names_bytes = 0;
    FILE *terms = open_memstream(&formula, &formula_bytes), *list = open_memstream(&names, &names_bytes);
    if (!terms || !list)
        stop("out of memory");
    for (int j = 0; j < net->n; j++) {
        fprintf(terms, "%sp%d*a%d%s", j > 0 ? "+" : "tanh(", j, j, j + 1 < net->n ? "" : ")");
        fprintf(list, "%sp%d", j > 0 ? "," : "", j);
    }
    fclose(terms);
    fclose(list);
    optgpu_model *model = NULL;
    check(optgpu_model_parse(&model, formula, names));
    free(formula);
    free(names);
    return model;
}

static double *simulate(network *net) {
    uint64_t seed = 1;
    double *y = host_reals(net->fits * net->points), *truth = host_reals(net->n);
    net->a = host_reals(net->points * net->n);
    for (int64_t at = 0; at < net->points * net->n; at++)
        net->a[at] = random_normal(&seed) / sqrt((double)net->n);
    for (double *row = y; row < y + net->fits * net->points; row += net->points) {
        for (int64_t j = 0; j < net->n; j++)
            truth[j] = random_normal(&seed);
        write_sums(net, truth, 0, net->points, row);
        for (int64_t i = 0; i < net->points; i++)
            row[i] = tanh(row[i]) + NOISE * random_normal(&seed);
    }
    free(truth);
    return y;
}

static void measure(optgpu_context *ctx, network net, bool is_formula) {
    double *y = simulate(&net), *start = host_reals(2 * net.fits * net.n);
    int32_t *steps = calloc((size_t)net.fits, sizeof *steps);
    optgpu_model *model = is_formula ? formula_of(&net) : NULL;
    if (!is_formula)
        check(optgpu_model_from_callback(&model, net.n, evaluate, &net,
                                         OPTGPU_HAS_JACOBIAN | OPTGPU_ROW_BLOCKS | OPTGPU_THREAD_SAFE));
    timed_fit timed = {ctx, NULL, net.fits, net.points, net.n, start, start + net.fits * net.n};
    check(optgpu_fit_create(&timed.fit, ctx, model, OPTGPU_F64));
    for (int j = 0; is_formula && j < net.n; j++)
        check(optgpu_fit_set_variable(timed.fit, optgpu_model_variable_name(model, j), net.a + j * net.points,
                                      0));
    check(optgpu_fit_set_input(timed.fit, OPTGPU_IN_OBSERVED, y, net.points));
    check(optgpu_fit_set_output(timed.fit, OPTGPU_OUT_ITERATIONS, steps));
    const double milliseconds = milliseconds_of(&timed);
    double evaluations = 0;
    for (int64_t k = 0; steps && k < net.fits; k++)
        evaluations += steps[k] + 1;
    printf("%-8s %5lld %6lld %10lld %11.1f %8.1f %7.1f\n", is_formula ? "formula" : "callback",
           (long long)net.fits, (long long)net.points, (long long)net.n, evaluations / (double)net.fits,
           milliseconds, 1e-6 * evaluations * (double)(net.points * (net.n + 1) * (net.n + 2)) / milliseconds);
    optgpu_fit_destroy(timed.fit);
    optgpu_model_destroy(model);
    free(steps);
    free(start);
    free(net.a);
    free(y);
}

int main(void) {
    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, "cpu"));
    printf("Threads: %d, and %d for OpenBLAS. GFLOP/s sets the sums alone against the whole time.\n"
           "model     fits points parameters evaluations       ms GFLOP/s\n",
           omp_get_max_threads(), openblas_get_num_threads());
    for (int is_formula = 1; is_formula >= 0; is_formula--) {
        measure(ctx, (network){200, 500, .n = 50}, is_formula);
        measure(ctx, (network){1, 10000, .n = 300}, is_formula);
    }
    measure(ctx, (network){1, 8192, .n = 2000}, false);
    optgpu_context_destroy(ctx);
    return 0;
}
