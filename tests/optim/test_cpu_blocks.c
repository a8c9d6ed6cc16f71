/* How the CPU divides large fits among blocks and threads. The model is linear with seeded entries, so its
 * normal equations are known, and a wrong J'J shows as extra steps. */
#include "random.h"
#include "spot_data.h"
#include "support/batch.h"

#include <cblas.h>
#include <malloc.h>

enum { PERIOD = 4099, BLOCKS = OPTGPU_HAS_JACOBIAN | OPTGPU_ROW_BLOCKS };

typedef struct {
    optgpu_type type;
    int n;
    int64_t fits, points;
    int flags, threads;
    bool weighted;
    optgpu_step_solver solver;

    double entries[PERIOD];
    int64_t most_rows, most_fits; /* that a call has asked for */
    int64_t undefined_row;        /* at which the second evaluation is undefined; 0 for none */
    int evaluations;
    size_t most_allocated;
} linear_fit;

static double entry_of(const linear_fit *f, int64_t row, int j) {
    return f->entries[(row * (j + 1) + (row / PERIOD + 7) * j) % PERIOD];
}

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    linear_fit *f = user;
    const int64_t first = optgpu_request_first_row(request), rows = optgpu_request_row_count(request);
    f->most_rows = larger(f->most_rows, rows);
    f->most_fits = larger(f->most_fits, optgpu_request_fit_count(request));
    f->evaluations += first == 0;
    for (int64_t k = 0; k < optgpu_request_fit_count(request); k++) {
        for (int64_t i = 0; i < rows; i++) {
            double value = 0;
            for (int j = 0; j < f->n; j++) {
                value += entry_of(f, first + i, j) * real_at(f->type, parameters, k * f->n + j);
                if (jacobian)
                    set_real_at(f->type, jacobian, (k * f->n + j) * rows + i, entry_of(f, first + i, j));
            }
            set_real_at(f->type, values, k * rows + i, value);
        }
    }
    return f->undefined_row > 0 && f->evaluations == 2 && first <= f->undefined_row &&
           f->undefined_row < first + rows;
}

static size_t allocated_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static int note_memory(void *most, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    (void)fits_done, (void)fits, (void)iterations, (void)cost;
    *(size_t *)most = (size_t)larger((int64_t) * (size_t *)most, (int64_t)allocated_bytes());
    return 0;
}

static optgpu_fit *plan_of(optgpu_model *model, optgpu_type type, int threads) {
    optgpu_context *ctx = open_cpu();
    optgpu_fit *fit = NULL;
    REQUIRE_OK(optgpu_fit_create(&fit, ctx, model, type));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_CPU_THREADS, threads));
    optgpu_context_destroy(ctx);
    optgpu_model_destroy(model);
    return fit;
}

static double sigma_of(const linear_fit *f, int64_t row) { return f->weighted ? 1 + (double)(row % 3) : 1; }

/* The residual must be orthogonal to each column. */
static bool check_solves_normal_equations(const linear_fit *f, const void *p, const void *y, double cost) {
    double *slopes = TEST_ARRAY(double, f->n), squares = 0;
    for (int64_t i = 0; i < f->points; i++) {
        double residual = -real_at(f->type, y, i);
        for (int j = 0; j < f->n; j++)
            residual += entry_of(f, i, j) * real_at(f->type, p, j);
        residual /= sigma_of(f, i);
        squares += residual * residual;
        for (int j = 0; j < f->n; j++)
            slopes[j] += entry_of(f, i, j) / sigma_of(f, i) * residual;
    }
    bool right = CHECK_CLOSE(cost, squares, BY_TYPE(f->type, 1e-11, 1e-4));
    for (int j = 0; right && j < f->n; j++)
        right = CHECK_NEAR(slopes[j], 0, BY_TYPE(f->type, 1e-10, 1e-4) * sqrt(squares * (double)f->points));
    return right;
}

/* The start is near enough for the first step to be the whole way. */
static void simulate(linear_fit *f, void *p, void *y, void *sigma) {
    uint64_t seed = 3;
    for (int at = 0; at < PERIOD; at++)
        f->entries[at] = (double)(float)random_between(&seed, -1, 1);
    for (int64_t at = 0; at < f->fits * f->n; at++)
        set_real_at(f->type, p, at, 1.25);
    for (int64_t i = 0; i < f->points; i++) {
        double value = 0;
        for (int j = 0; j < f->n; j++)
            value += entry_of(f, i, j);
        for (int64_t fit = 0; fit < f->fits; fit++)
            set_real_at(f->type, y, fit * f->points + i, value + random_between(&seed, -1, 1));
        set_real_at(f->type, sigma, i, sigma_of(f, i));
    }
}

static void check_linear_fit(linear_fit *f) {
    const int64_t bytes = type_bytes(f->type);
    char *p = test_memory(f->fits * f->n * bytes), *y = test_memory(f->fits * f->points * bytes);
    void *sigma = test_memory(f->points * bytes), *costs = test_memory(f->fits * bytes);
    int32_t *steps = TEST_ARRAY(int32_t, f->fits);
    simulate(f, p, y, sigma);
    optgpu_model *model = NULL;
    REQUIRE_OK(optgpu_model_from_callback(&model, f->n, evaluate, f, f->flags));
    optgpu_fit *fit = plan_of(model, f->type, f->threads);
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, f->points));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, f->weighted ? sigma : NULL, 0));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_COST, costs));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_ITERATIONS, steps));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_STEP_SOLVER, f->solver));
    REQUIRE_OK(optgpu_fit_set_real(fit, OPTGPU_COST_TOLERANCE, BY_TYPE(f->type, 1e-20, 1e-8)));
    /* LAPACK and BLAS are used only while their threads are within the plan's. */
    const int usual_threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
    const optgpu_status status = optgpu_fit_run(fit, f->fits, f->points, p);
    openblas_set_num_threads(usual_threads);
    optgpu_fit_destroy(fit);
    bool right = CHECK_EQUAL(status, OPTGPU_OK);
    for (int64_t k = 0; right && k < f->fits; k++)
        right = CHECK(f->undefined_row > 0 ? steps[k] > 1 : steps[k] == 1) &&
                check_solves_normal_equations(f, p + k * f->n * bytes, y + k * f->points * bytes,
                                              real_at(f->type, costs, k));
    CHECK_THAT(right, "%d parameters, %lld points, type %d", f->n, (long long)f->points, (int)f->type);
}

TEST(every_width_and_remainder_of_points_sums_correctly) {
    for (int n = 1; n <= 140; n += n < 14 ? 1 : 63)
        for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++)
            check_linear_fit(&(linear_fit){type, n, 1, 507 + 5 * n, BLOCKS, 1 + n % 2, .weighted = n % 3 == 0});
}

TEST(a_long_callback_is_asked_for_blocks_only_if_it_allows_them) {
    for (int threads = 1; threads <= 3; threads += 2) {
        linear_fit f = {OPTGPU_F64, 7, 2, 140001, BLOCKS, threads, .weighted = threads > 1};
        f.solver = threads > 1 ? OPTGPU_SOLVER_QR : OPTGPU_SOLVER_AUTO;
        check_linear_fit(&f);
        CHECK(f.most_rows < f.points / 2);
    }
    linear_fit whole = {OPTGPU_F64, 7, 1, 140001, OPTGPU_HAS_JACOBIAN, .threads = 2};
    check_linear_fit(&whole);
    CHECK_EQUAL(whole.most_rows, whole.points);
}

TEST(a_model_that_is_undefined_in_a_late_block_rejects_the_step) {
    check_linear_fit(&(linear_fit){OPTGPU_F64, 7, 1, 140001, BLOCKS, 2, .undefined_row = 100000});
}

TEST(small_fits_of_a_callback_share_a_block) {
    linear_fit f = {OPTGPU_F64, 5, 700, 45, BLOCKS | OPTGPU_MANY_FITS, .threads = 2};
    check_linear_fit(&f);
    CHECK(f.most_fits > 100);
}

TEST(the_widest_fits_go_through_blas_in_panels) {
    check_linear_fit(&(linear_fit){OPTGPU_F32, 768, 1, 8500, BLOCKS, .threads = 1});
    check_linear_fit(&(linear_fit){OPTGPU_F64, 100, 1, 2500, BLOCKS, 2, .solver = OPTGPU_SOLVER_QR});
}

/* What the library has allocated while it iterates. */
static double bytes_to_fit(bool by_callback, optgpu_loss loss, int64_t points) {
    linear_fit *f = TEST_ARRAY(linear_fit, 1);
    *f = (linear_fit){OPTGPU_F64, 3, 1, .points = points};
    double p[3], errors[3], *x = TEST_ARRAY(double, points), *y = TEST_ARRAY(double, points);
    simulate(f, p, y, x);
    for (int64_t i = 0; i < points; i++)
        x[i] = entry_of(f, i, 0);
    optgpu_model *model = NULL;
    REQUIRE_OK(by_callback ? optgpu_model_from_callback(&model, f->n, evaluate, f, BLOCKS)
                           : optgpu_model_parse(&model, "a+b*x+c*x^2", "a,b,c"));
    optgpu_fit *fit = plan_of(model, f->type, 1);
    if (!by_callback)
        REQUIRE_OK(optgpu_fit_set_variable(fit, "x", x, 0));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_LOSS, loss));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_MAX_ITERATIONS, 1));
    REQUIRE_OK(optgpu_fit_set_progress(fit, note_memory, &f->most_allocated));
    const size_t before = allocated_bytes();
    optgpu_fit_run(fit, 1, points, p);
    optgpu_fit_destroy(fit);
    return (double)f->most_allocated - (double)before;
}

TEST(memory_on_the_cpu_does_not_grow_with_the_points) {
    enum { FEW = 300000, MANY = 4 * FEW };
    if (allocated_bytes() == 0)
        SKIP("this allocator keeps no statistics");
    for (int by_callback = 0; by_callback < 2; by_callback++) {
        const optgpu_loss loss = by_callback ? OPTGPU_LOSS_SQUARES : OPTGPU_LOSS_HUBER;
        const double few = bytes_to_fit(by_callback, loss, FEW), many = bytes_to_fit(by_callback, loss, MANY);
        CHECK(few > 0 && few < (double)(2 * MIB));
        CHECK_NEAR(many, few, (double)(16 * KIB));
    }
}

TEST(the_far_tails_of_a_peak_are_exactly_zero) {
    const double x[] = {-(double)INFINITY, -1e30, -746.5, -745, -709, -104.5, -103, -88, 0, 1, (double)NAN};
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
        optgpu_fit *fit = plan_of(parse_or_abandon("a*exp(x)", "a"), type, 1);
        void *arguments = test_memory(sizeof x), *values = test_memory(sizeof x), *one = test_memory(sizeof *x);
        set_real_at(type, one, 0, 1);
        for (int i = 0; i < COUNT_OF(x); i++)
            set_real_at(type, arguments, i, x[i]);
        REQUIRE_OK(optgpu_fit_set_variable(fit, "x", arguments, 0));
        REQUIRE_OK(optgpu_fit_evaluate(fit, 1, COUNT_OF(x), one, values));
        for (int i = 0; i + 1 < COUNT_OF(x); i++)
            CHECK_CLOSE(real_at(type, values, i), BY_TYPE(type, exp(x[i]), (double)expf((float)x[i])), 1e-6);
        CHECK(isnan(real_at(type, values, COUNT_OF(x) - 1)));
        optgpu_fit_destroy(fit);
    }
}
