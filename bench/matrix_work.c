#include "matrix_work.h"

#include "random.h"

enum { PATTERN_ELEMENTS = 1 << 22, MOST_ACTIONS = 8, FEWEST_TURNS = 7 };

#define SECONDS_PER_COMPARISON 0.3

int64_t bytes_of(optgpu_type type) { return (const int64_t[]){8, 4, 2, 2, 4, 1, 4}[type]; }

const char *name_of(optgpu_type type) {
    return (const char *const[]){"fp64", "fp32", "fp16", "bf16", "tf32", "int8", "int32"}[type];
}

void check_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
        exit(1);
    }
}

void time_in_turns(matrix_work *work, int count, const action *actions, double *seconds) {
    static double times[MOST_ACTIONS][MOST_REPEATS];
    int turns = -1; /* the warm-up */
    for (double total = 0; turns < FEWEST_TURNS || (total < SECONDS_PER_COMPARISON && turns < MOST_REPEATS);
         turns++) {
        for (int step = 0; step < count; step++) {
            const int i = turns % 2 ? step : count - 1 - step;
            const double begin = omp_get_wtime();
            actions[i](work);
            check(optgpu_synchronize(work->ctx));
            if (turns >= 0)
                total += times[i][turns] = omp_get_wtime() - begin;
        }
    }
    for (int i = 0; i < count; i++) {
        qsort(times[i], (size_t)turns, sizeof(double), compare_seconds);
        seconds[i] = times[i][turns / 2];
    }
}

static void copy_array(void *user) {
    const matrix_work *work = user;
    check(optgpu_copy(work->ctx, work->c, work->a, ARRAY_BYTES));
}

matrix_work open_matrix_work(void) {
    matrix_work work = {0};
    if (optgpu_context_create(&work.ctx, "cuda") != OPTGPU_OK) {
        printf("skipped: %s\n", optgpu_last_error());
        exit(0);
    }
    void *stream = NULL;
    check(optgpu_context_get_stream(work.ctx, &stream));
    check_cublas(cublasCreate(&work.cublas));
    check_cublas(cublasSetStream(work.cublas, stream));
    check(optgpu_malloc(work.ctx, ARRAY_BYTES, &work.a));
    check(optgpu_malloc(work.ctx, ARRAY_BYTES, &work.b));
    check(optgpu_malloc(work.ctx, ARRAY_BYTES, &work.c));
    set_types(&work, OPTGPU_F64, OPTGPU_F64);
    double seconds = 0;
    time_in_turns(&work, 1, (const action[]){copy_array}, &seconds);
    work.copy_rate = 2.0 * (double)ARRAY_BYTES / seconds;
    char name[OPTGPU_DEVICE_TEXT_BYTES];
    check(optgpu_device_get_text("cuda", OPTGPU_DEVICE_NAME, name, sizeof name));
    printf("%s, copy bandwidth %.0f GB/s\n", name, work.copy_rate / 1e9);
    return work;
}

static void fill_randomly(const matrix_work *work, char *array, uint64_t seed) {
    static double pattern[PATTERN_ELEMENTS];
    const optgpu_type stored = work->input == OPTGPU_TF32 ? OPTGPU_F32
                               : work->input == OPTGPU_I8 ? OPTGPU_F64
                                                          : work->input;
    for (int i = 0; i < PATTERN_ELEMENTS; i++)
        pattern[i] = random_between(&seed, -1, 1);
    /* The bytes of random doubles serve as int8. */
    check(optgpu_amp_convert(work->ctx, OPTGPU_F64, stored, PATTERN_ELEMENTS, pattern, array));
    for (int64_t filled = PATTERN_ELEMENTS * bytes_of(stored); filled < ARRAY_BYTES; filled *= 2)
        check(optgpu_copy(work->ctx, array + filled, array, filled));
}

void set_types(matrix_work *work, optgpu_type input, optgpu_type output) {
    work->input = input;
    work->output = output;
    fill_randomly(work, work->a, 1);
    fill_randomly(work, work->b, 2);
}

void cublas_gemm(const matrix_work *work, cublasOperation_t transa, const void *b) {
    static const cudaDataType types[] = {CUDA_R_64F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF,
                                         CUDA_R_32F, CUDA_R_8I,  CUDA_R_32I};
    static const double one_f64 = 1, zero = 0;
    static const float one_f32 = 1;
    static const int one_i32 = 1;
    const optgpu_type type = work->input;
    const void *one = type == OPTGPU_F64  ? (const void *)&one_f64
                      : type == OPTGPU_I8 ? (const void *)&one_i32
                                          : &one_f32;
    const cublasComputeType_t compute = type == OPTGPU_F64    ? CUBLAS_COMPUTE_64F
                                        : type == OPTGPU_I8   ? CUBLAS_COMPUTE_32I
                                        : type == OPTGPU_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                              : CUBLAS_COMPUTE_32F;
    const int m = (int)work->m, n = (int)work->n, k = (int)work->k, lda = transa == CUBLAS_OP_N ? m : k;
    if (work->count == 1)
        check_cublas(cublasGemmEx(work->cublas, transa, CUBLAS_OP_N, m, n, k, one, work->a, types[type], lda, b,
                                  types[type], k, &zero, work->c, types[work->output], m, compute,
                                  CUBLAS_GEMM_DEFAULT));
    else
        check_cublas(cublasGemmStridedBatchedEx(work->cublas, transa, CUBLAS_OP_N, m, n, k, one, work->a,
                                                types[type], lda, work->m * k, b, types[type], k, work->k * n,
                                                &zero, work->c, types[work->output], m, work->m * n,
                                                (int)work->count, compute, CUBLAS_GEMM_DEFAULT));
}
