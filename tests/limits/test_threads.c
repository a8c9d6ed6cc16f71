/* Eight threads with their own contexts. `make test-threads` runs this file under ThreadSanitizer. */
#include "core/error.h"
#include "gpu/session.h"
#include "random.h"
#include "support/harness.h"

#include <pthread.h>

enum { THREADS = 8, SIDE = 24, FITS = 256, POINTS = 64, VALUES = FITS * POINTS, KERNELS = 160 };

#define DECAY "a*exp(-b*x)"

/* CUnit serves one thread, so the workers only record. */
typedef struct {
    int index;
    const char *device;
    const optgpu_model *shared_model;
    pthread_barrier_t *start, *end; /* Using one twice would hide races from the sanitizer. */
    optgpu_context *ctx;
    uint64_t seed;
    float x[VALUES], y[VALUES];
    char failure[MESSAGE_BYTES];
    struct {
        float batch[2 * FITS], long_fit[2], callback[2 * FITS], product[SIDE * SIDE], values[SIDE];
        float factors[VALUES], normalized[VALUES], scaled[VALUES];
        double norm, root;
    } results;
} worker;

static int evaluate_decay(void *user, const optgpu_request *request, const void *parameters, void *values,
                          void *jacobian) {
    (void)jacobian;
    const float *x = ((const worker *)user)->x, *p = parameters;
    for (int i = 0; i < optgpu_request_row_count(request); i++)
        ((float *)values)[i] = p[0] * expf(-p[1] * x[i]);
    return 0;
}

static optgpu_status run_plan(const worker *self, optgpu_fit *fit, bool has_x, int64_t fits, int64_t points,
                              float *parameters) {
    for (int64_t i = 0; i < 2 * fits; i++)
        parameters[i] = 1.5F;
    if (has_x)
        TRY(optgpu_fit_set_variable(fit, "x", self->x, points));
    TRY(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, self->y, points));
    return optgpu_fit_run(fit, fits, points, parameters);
}

static optgpu_status fit_model(const worker *self, const optgpu_model *model, int64_t fits, int64_t points,
                               float *parameters) {
    optgpu_fit *fit = NULL;
    TRY(optgpu_fit_create(&fit, self->ctx, model, OPTGPU_F32));
    const optgpu_status status =
        run_plan(self, fit, optgpu_model_variable_count(model) > 0, fits, points, parameters);
    optgpu_fit_destroy(fit);
    return status;
}

static optgpu_status fit_shared_model(worker *self) {
    return fit_model(self, self->shared_model, FITS, POINTS, self->results.batch);
}

static optgpu_status fit_own_model(worker *self) {
    optgpu_model *model = NULL;
    TRY(optgpu_model_parse(&model, DECAY, "a,b"));
    const optgpu_status status = fit_model(self, model, 1, VALUES, self->results.long_fit);
    optgpu_model_destroy(model);
    return status;
}

static optgpu_status fit_callback(worker *self) {
    optgpu_model *model = NULL;
    TRY(optgpu_model_from_callback(&model, 2, evaluate_decay, self, OPTGPU_THREAD_SAFE));
    const optgpu_status status = fit_model(self, model, FITS / 8, POINTS, self->results.callback);
    optgpu_model_destroy(model);
    return status;
}

static int distance_from_root(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    (void)m, (void)n, (void)iflag;
    *fvec = *x * *x - 2 - ((const worker *)user)->index;
    return 0;
}

static optgpu_status call_minpack(worker *self) {
    double residual = 0, work[7];
    self->results.root = 1;
    const int info = optgpu_lmdif1(distance_from_root, self, 1, 1, &self->results.root, &residual, 1e-10,
                                   (int[1]){0}, work, COUNT_OF(work));
    return info == 1 || info == 2 ? OPTGPU_OK : OPTGPU_NOT_CONVERGED;
}

static optgpu_status multiply_and_factor(worker *self) {
    float *product = self->results.product;
    int32_t info[VALUES / 16];
    int64_t pivots[VALUES / 4];
    TRY(optgpu_sgemm(self->ctx, OPTGPU_COL_MAJOR, OPTGPU_TRANS, OPTGPU_NO_TRANS, SIDE, SIDE, SIDE, 1, self->y,
                     SIDE, self->y, SIDE, 0, product, SIDE));
    TRY(optgpu_ssyev(self->ctx, OPTGPU_COL_MAJOR, 'V', 'L', SIDE, product, SIDE, self->results.values));
    TRY(optgpu_copy(self->ctx, self->results.factors, self->y, sizeof self->y));
    return optgpu_getrf_strided_batched(self->ctx, OPTGPU_F32, OPTGPU_COL_MAJOR, 4, self->results.factors, 4,
                                        16, pivots, 4, info, COUNT_OF(info));
}

static optgpu_status sweep_own_memory(worker *self) {
    void *copy = NULL;
    TRY(optgpu_malloc(self->ctx, sizeof self->y, &copy));
    TRY(optgpu_copy(self->ctx, copy, self->y, sizeof self->y));
    TRY(optgpu_amp_unscale(self->ctx, OPTGPU_F32, VALUES, copy, 8, self->results.scaled, NULL,
                           &self->results.norm));
    TRY(optgpu_layer_norm(self->ctx, OPTGPU_F32, FITS, POINTS, copy, POINTS, NULL, NULL, 1e-5,
                          self->results.normalized, POINTS));
    return optgpu_free(self->ctx, copy);
}

static optgpu_status ask_about_devices(worker *self) {
    int64_t count = 0;
    int hints = 0;
    TRY(optgpu_device_count(&count));
    return optgpu_gemm_hints(self->device, OPTGPU_F16, 512, 512, 512, count, &hints, NULL);
}

static optgpu_status (*const tasks[])(worker *) = {fit_shared_model, fit_own_model,       fit_callback,
                                                   call_minpack,     multiply_and_factor, sweep_own_memory,
                                                   ask_about_devices};

/* Half of the threads begin with the same task, so that they meet at whatever is set up on first use. */
static optgpu_status run_tasks(worker *self) {
    uint64_t seed = self->seed;
    for (int i = 0; i < VALUES; i++) {
        self->x[i] = (float)(i % POINTS) / POINTS;
        self->y[i] = 2 * expf(-self->x[i]) + (float)random_between(&seed, -0.01, 0.01);
    }
    TRY(optgpu_context_create(&self->ctx, self->device));
    for (int i = 0; i < COUNT_OF(tasks); i++)
        TRY(tasks[(i + self->index % 2 * self->index) % COUNT_OF(tasks)](self));
    return OPTGPU_OK;
}

static void *work(void *argument) {
    worker *self = argument;
    if (self->start)
        pthread_barrier_wait(self->start);
    if (run_tasks(self) != OPTGPU_OK)
        snprintf(self->failure, sizeof self->failure, "failed: %s", optgpu_last_error());
    optgpu_context_destroy(self->ctx);

    optgpu_set_last_error("its own", self->index);
    if (self->end)
        pthread_barrier_wait(self->end);
    if (optgpu_last_error_index() != self->index)
        snprintf(self->failure, sizeof self->failure, "has another thread's error");
    return NULL;
}

static void run_threads(void *(*run)(void *), void *arguments, size_t bytes_each) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run, (char *)arguments + (size_t)i * bytes_each) != 0)
            abort(); /* The others would wait for ever. */
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

TEST(eight_threads_with_their_own_contexts_get_the_bits_of_one) {
    if (is_on_test_driver())
        SKIP("the Level Zero test driver serves one thread");
    const char *device = optgpu_context_device(test_context());
    worker *together = TEST_ARRAY(worker, THREADS), *alone = TEST_ARRAY(worker, THREADS);
    optgpu_model *model = NULL;
    pthread_barrier_t start, end;
    REQUIRE_OK(optgpu_model_parse(&model, DECAY, "a,b"));
    REQUIRE(pthread_barrier_init(&start, NULL, THREADS) == 0 && pthread_barrier_init(&end, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++) {
        alone[i].index = i;
        alone[i].seed = (uint64_t)i + 1;
        alone[i].device = test_format("%s", device);
        alone[i].shared_model = model;
        together[i] = alone[i];
        together[i].start = &start;
        together[i].end = &end;
    }
    run_threads(work, together, sizeof *together);
    for (int i = 0; i < THREADS; i++) {
        work(&alone[i]);
        CHECK_THAT(!*together[i].failure, "thread %d %s", i, together[i].failure);
        CHECK_CLOSE((double)together[i].results.long_fit[0], 2.0, 1e-3);
        CHECK(memcmp((const char *)&together[i].results, (const char *)&alone[i].results,
                     sizeof alone->results) == 0);
    }
    pthread_barrier_destroy(&start);
    pthread_barrier_destroy(&end);
    optgpu_model_destroy(model);
}

/* A compiler without state, whose kernel is a copy of its source. */
static optgpu_status find_compiler(void *device, const char **identity) {
    (void)device;
    *identity = "threads";
    return OPTGPU_OK;
}

static optgpu_status compile(void *device, const char *source, kernel_binary *binary) {
    (void)device;
    *binary = (kernel_binary){strdup(source), strlen(source) + 1};
    return OPTGPU_OK;
}

static optgpu_status load(void *device, const kernel_binary *binary, const char *entry, void **kernel) {
    (void)device, (void)entry;
    *kernel = strndup(binary->bytes, binary->size);
    return OPTGPU_OK;
}

static void unload(void *device, void *kernel) {
    (void)device;
    free(kernel);
}

/* There are more kernels than the process keeps, so some leave it while others are read. */
static void *fetch_kernels(void *right_count) {
    static const gpu_backend backend = {
        .name = "threads", .find_compiler = find_compiler, .compile = compile, .load = load, .unload = unload};
    gpu_session session = {.backend = &backend};
    for (int i = 0; i < 2 * KERNELS; i++) {
        char source[32];
        void *kernel = NULL;
        snprintf(source, sizeof source, "kernel %d", i % KERNELS);
        *(int *)right_count += optgpu_session_kernel(&session, source, "entry", &kernel) == OPTGPU_OK &&
                               strcmp(kernel, source) == 0;
    }
    optgpu_session_unload_kernels(&session, 0);
    return NULL;
}

TEST(eight_threads_share_the_kernel_caches) {
    int right_counts[THREADS] = {0};
    run_threads(fetch_kernels, right_counts, sizeof *right_counts);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(right_counts[i], 2 * KERNELS);
}
