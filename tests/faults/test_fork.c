#include "faults/injector.h"
#include "support/harness.h"

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FITS = 2000, POINTS = 16, SIDE = 256, SECONDS_UNTIL_HUNG = 60 };

typedef struct {
    double fits[FITS][2], product[SIDE * SIDE];
    float converted[FITS * SIDE];
} results;

/* It is large enough for OpenMP's threads, both named and by default, and for OpenBLAS's. */
static optgpu_status do_threaded_work(optgpu_context *ctx, results *to) {
    static double x[POINTS], y[POINTS], inputs[FITS * SIDE];
    for (int i = 0; i < POINTS; i++) {
        x[i] = (double)i / POINTS;
        y[i] = 2 * exp(-x[i]) + 0.01 * (i % 2);
    }
    for (int i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = i % 7;
    for (int i = 0; i < FITS; i++)
        to->fits[i][0] = to->fits[i][1] = 1 + (double)i / FITS;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    optgpu_model_parse(&model, "a*exp(-b*x)", "a,b");
    optgpu_fit_create(&fit, ctx, model, OPTGPU_F64);
    optgpu_fit_set_variable(fit, "x", x, 0);
    optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0);
    optgpu_fit_set_int(fit, OPTGPU_CPU_THREADS, 3);
    optgpu_status status = optgpu_fit_run(fit, FITS, POINTS, to->fits);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    if (status == OPTGPU_OK)
        status = optgpu_amp_convert(ctx, OPTGPU_F64, OPTGPU_F32, COUNT_OF(inputs), inputs, to->converted);
    return status != OPTGPU_OK ? status
                               : optgpu_dgemm(ctx, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, SIDE,
                                              SIDE, SIDE, 1, inputs, SIDE, inputs, SIDE, 0, to->product, SIDE);
}

/* The child returns the line of its first false expectation, or 0. */
#define EXPECT(condition) \
    do { \
        if (!(condition)) \
            return __LINE__; \
    } while (0)

static void check_in_child(int (*child_part)(optgpu_context *, void *), optgpu_context *ctx, void *argument) {
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(SECONDS_UNTIL_HUNG);
        _exit(child_part(ctx, argument));
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK_THAT(status == 0, "the child ended at line %d, or by signal %d", WEXITSTATUS(status),
               WTERMSIG(status));
}

static int repeat_work(optgpu_context *ctx, void *wanted) {
    static results found;
    EXPECT(do_threaded_work(ctx, &found) == OPTGPU_OK);
    EXPECT(memcmp((const char *)&found, wanted, sizeof found) == 0);
    return 0;
}

TEST(a_child_forked_after_threaded_work_gives_the_same_answers) {
    optgpu_context *ctx = NULL;
    results *wanted = TEST_ARRAY(results, 1);
    const int threads = omp_get_max_threads(), levels = omp_get_max_active_levels();
    omp_set_num_threads(2);
    REQUIRE_OK(optgpu_context_create(&ctx, "cpu"));
    REQUIRE_OK(do_threaded_work(ctx, wanted));
    check_in_child(repeat_work, ctx, wanted);
    CHECK_EQUAL(omp_get_max_active_levels(), levels);
    omp_set_num_threads(threads);
    optgpu_context_destroy(ctx);
}

static bool blames_fork(optgpu_status status) {
    return status == OPTGPU_DEVICE_UNAVAILABLE && strstr(optgpu_last_error(), "before this process was forked");
}

static int try_inherited_gpu(optgpu_context *ctx, void *memory) {
    static results found;
    optgpu_context *other = NULL;
    void *pointer = NULL;
    double x[4] = {0};
    int64_t number = 0;
    EXPECT(blames_fork(do_threaded_work(ctx, &found)));
    EXPECT(blames_fork(optgpu_dpotrf(ctx, OPTGPU_COL_MAJOR, 'L', 2, memory, 2)));
    EXPECT(blames_fork(optgpu_amp_convert(ctx, OPTGPU_F64, OPTGPU_F32, 2, x, memory)));
    EXPECT(blames_fork(optgpu_copy(ctx, x, memory, sizeof x)));
    EXPECT(blames_fork(optgpu_malloc(ctx, 8, &pointer)) &&
           blames_fork(optgpu_context_get_stream(ctx, &pointer)));
    EXPECT(blames_fork(optgpu_synchronize(ctx)) && blames_fork(optgpu_trim(ctx)));
    EXPECT(blames_fork(optgpu_context_create(&other, optgpu_context_device(ctx))));
    EXPECT(optgpu_device_count(&number) == OPTGPU_OK);
    EXPECT(optgpu_context_create(&other, "auto") == OPTGPU_OK &&
           optgpu_malloc(other, 8, &pointer) == OPTGPU_OK);
    EXPECT(do_threaded_work(other, &found) == OPTGPU_OK && strcmp(optgpu_context_device(other), "cpu") == 0);

    const int64_t objects = current_holdings().driver;
    EXPECT(optgpu_free(ctx, memory) == OPTGPU_OK);
    optgpu_context_destroy(ctx);
    EXPECT(current_holdings().driver == objects);
    return 0;
}

TEST(a_child_is_refused_its_parents_gpu_and_leaves_it_unharmed) {
    skip_without_gpu();
    optgpu_context *ctx = NULL;
    void *memory = NULL;
    const double wanted[4] = {4, 1, 1, 3};
    double found[4] = {0};
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    REQUIRE_OK(optgpu_malloc(ctx, sizeof wanted, &memory));
    REQUIRE_OK(optgpu_copy(ctx, memory, wanted, sizeof wanted));
    check_in_child(try_inherited_gpu, ctx, memory);
    REQUIRE_OK(optgpu_copy(ctx, found, memory, sizeof found));
    CHECK(found[0] == wanted[0] && found[3] == wanted[3]);
    optgpu_context_destroy(ctx);
}
