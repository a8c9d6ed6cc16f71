/* Fits y = tanh(A p) through a callback on device arrays, in fp64 and with each narrow type. */
#include "fit_timing.h"
#include "random.h"

#include <cublas_v2.h>

#define NOISE 0.01

enum { ROWS = 1 << 18, PARAMETERS = 4096, COLUMNS_AT_ONCE = 128 };

/* A second context on the same stream applies the two formulas to A p. */
typedef struct {
    cublasHandle_t cublas;
    optgpu_fit *value, *slope;
    double *a, *sums, *slopes;
} network;

static int compute(const network *net, int64_t first, int rows, const double *p, double *values,
                   double *jacobian) {
    const double one = 1, zero = 0, *a = net->a + first;
    if (cublasDgemv(net->cublas, CUBLAS_OP_N, rows, PARAMETERS, &one, a, ROWS, p, 1, &zero, net->sums, 1) !=
        CUBLAS_STATUS_SUCCESS)
        return -1;
    check(optgpu_fit_evaluate(net->value, 1, rows, NULL, values));
    if (!jacobian)
        return 0;
    check(optgpu_fit_evaluate(net->slope, 1, rows, NULL, net->slopes));
    return cublasDdgmm(net->cublas, CUBLAS_SIDE_LEFT, rows, PARAMETERS, a, ROWS, net->slopes, 1, jacobian,
                       rows) == CUBLAS_STATUS_SUCCESS
               ? 0
               : -1;
}

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    return compute(user, optgpu_request_first_row(request), (int)optgpu_request_row_count(request), parameters,
                   values, jacobian);
}

static optgpu_fit *formula_of_sums(optgpu_context *ctx, const char *formula, const double *sums) {
    optgpu_model *model = NULL;
    optgpu_fit *plan = NULL;
    check(optgpu_model_parse(&model, formula, ""));
    check(optgpu_fit_create(&plan, ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_variable(plan, "z", sums, 0));
    optgpu_model_destroy(model);
    return plan;
}

static void fill_normal(double *reals, int64_t count, int64_t first_seed, double deviation) {
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        reals[i] = deviation * random_normal(&(uint64_t){(uint64_t)(first_seed + i)});
}

static network open_network(optgpu_context *ctx) {
    network net = {0};
    void *stream = NULL, *memory = NULL;
    optgpu_context *second = open_gpu_or_skip("cuda");
    check(optgpu_context_get_stream(ctx, &stream));
    check(optgpu_context_set_stream(second, stream));
    if (cublasCreate(&net.cublas) != CUBLAS_STATUS_SUCCESS ||
        cublasSetStream(net.cublas, stream) != CUBLAS_STATUS_SUCCESS)
        stop("cuBLAS did not start");
    const int64_t entries = (int64_t)ROWS * PARAMETERS, at_once = (int64_t)ROWS * COLUMNS_AT_ONCE;
    check(optgpu_malloc(ctx, (entries + ROWS + ROWS) * (int64_t)sizeof(double), &memory));
    net.a = memory;
    net.sums = net.a + entries;
    net.slopes = net.sums + ROWS;
    double *columns = host_reals(at_once);
    for (int64_t first = 0; first < entries; first += at_once) {
        fill_normal(columns, at_once, first, 1 / sqrt(PARAMETERS));
        check(optgpu_copy(ctx, net.a + first, columns, at_once * (int64_t)sizeof *columns));
    }
    free(columns);
    net.value = formula_of_sums(second, "tanh(z)", net.sums);
    net.slope = formula_of_sums(second, "1-tanh(z)^2", net.sums);
    optgpu_context_destroy(second);
    return net;
}

static double *simulate(optgpu_context *ctx, const network *net) {
    static double truth[PARAMETERS], y[ROWS], noise[ROWS];
    fill_normal(truth, PARAMETERS, -PARAMETERS, 1);
    fill_normal(noise, ROWS, -PARAMETERS - ROWS, NOISE);
    if (compute(net, 0, ROWS, copy_to_device(ctx, truth, PARAMETERS), y, NULL) != 0)
        stop("cuBLAS failed");
    for (int i = 0; i < ROWS; i++)
        y[i] += noise[i];
    return copy_to_device(ctx, y, ROWS);
}

static double relative_distance(const double *got, const double *wanted) {
    double distance = 0, length = 0;
    for (int j = 0; j < PARAMETERS; j++) {
        distance = hypot(distance, got[j] - wanted[j]);
        length = hypot(length, wanted[j]);
    }
    return distance / length;
}

static int statistic_of(const timed_fit *timed, optgpu_fit_statistic which) {
    int64_t value = 0;
    check(optgpu_fit_get_statistic(timed->fit, which, &value));
    return (int)value;
}

int main(void) {
    static double start[PARAMETERS], full[PARAMETERS], mixed[PARAMETERS];
    timed_fit timed = {open_gpu_or_skip("cuda"), .fits = 1, ROWS, PARAMETERS, start};
    network net = open_network(timed.ctx);
    optgpu_model *model = NULL;
    int32_t iterations = 0;
    check(optgpu_model_from_callback(&model, PARAMETERS, evaluate, &net,
                                     OPTGPU_HAS_JACOBIAN | OPTGPU_ROW_BLOCKS | OPTGPU_DEVICE_ARRAYS));
    check(optgpu_fit_create(&timed.fit, timed.ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_input(timed.fit, OPTGPU_IN_OBSERVED, simulate(timed.ctx, &net), 0));
    check(optgpu_fit_set_output(timed.fit, OPTGPU_OUT_ITERATIONS, &iterations));
    const struct {
        const char *name;
        optgpu_type type;
    } types[] = {{"fp64", OPTGPU_F64}, {"fp16", OPTGPU_F16}, {"bf16", OPTGPU_BF16}, {"tf32", OPTGPU_TF32}};
    printf("J'J in        ms  ratio steps narrow overflows promotions distance\n");
    double full_time = 0;
    for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
        check(optgpu_fit_set_int(timed.fit, OPTGPU_MIXED_PRECISION, types[k].type));
        timed.parameters = k == 0 ? full : mixed;
        const double time = milliseconds_of(&timed);
        full_time = k == 0 ? time : full_time;
        printf("%-6s %9.1f %6.2f %5d %6d %9d %10d %8.1e\n", types[k].name, time, full_time / time, iterations,
               statistic_of(&timed, OPTGPU_FIT_MIXED_EVALUATIONS), statistic_of(&timed, OPTGPU_FIT_OVERFLOWS),
               statistic_of(&timed, OPTGPU_FIT_PROMOTIONS), relative_distance(timed.parameters, full));
    }
    optgpu_fit_destroy(timed.fit);
    optgpu_fit_destroy(net.value);
    optgpu_fit_destroy(net.slope);
    optgpu_model_destroy(model);
    cublasDestroy(net.cublas);
    optgpu_context_destroy(timed.ctx);
    return 0;
}
