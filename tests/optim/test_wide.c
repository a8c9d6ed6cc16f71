/* Fits on the CPU, on both sides of the width from which LAPACK does their factorizations.
 *
 * Term k of the model is p (c_k + overlap_k c_(k-1)), where c_k = cos((k + 1) pi x). The cosines are orthogonal
 * over the points and the noise is one that the model lacks, so the answer and its covariance are known. */
#include "support/batch.h"

#include <cblas.h>

enum { NARROW = 47, WIDE = 48, WIDER = 70, POINTS = 600, NOISE_FREQUENCY = 400 };

/* The term that may overlap steeply, and the parameter whose column may be the sum of two earlier ones. */
enum { STEEP = 20, REDUNDANT = 30, FIRST_PART = 3, SECOND_PART = 25 };

#define NOISE 0.1

typedef struct {
    optgpu_type type;
    int n;
    bool is_steep;
    bool is_redundant;
    bool has_extreme_scales;
    int fits, points, threads; /* 0 for one fit of POINTS on one thread */
} series;

static int term_of(series s, int j) { return j - (s.is_redundant && j > REDUNDANT); }
static int term_count(series s) { return s.n - s.is_redundant; }

static double overlap_of(series s, int k) {
    return k == 0 ? 0 : s.is_steep && k == STEEP ? BY_TYPE(s.type, 1e5, 50) : 0.5;
}

static double scale_of(series s, int j) {
    return s.has_extreme_scales ? pow(BY_TYPE(s.type, 1e150, 1e17), j % 3 - 1) : 1;
}

static double truth_of(series s, int j) { return (1.5 + 0.5 * sin(j)) / scale_of(s, j); }

static const char *term_text(series s, int k) {
    return test_format("cos(%d*pi*x)+%g*cos(%d*pi*x)", k + 1, overlap_of(s, k), k);
}

/* The start is so far below the answer that the first steps are damped. */
static batch open_series(series s) {
    const char *formula = "0", *names = "";
    double truth[WIDER], start[WIDER];
    for (int j = 0; j < s.n; j++) {
        const char *column = s.is_redundant && j == REDUNDANT
                                 ? test_format("%s+%s", term_text(s, FIRST_PART), term_text(s, SECOND_PART))
                                 : term_text(s, term_of(s, j));
        formula = test_format("%s+p%d*(%g*(%s))", formula, j, scale_of(s, j), column);
        names = test_format("%s%sp%d", names, j > 0 ? "," : "", j);
        truth[j] = truth_of(s, j);
        start[j] = 0.1 / scale_of(s, j);
    }
    const int points = s.points ? s.points : POINTS;
    batch b = batch_open(open_cpu(), s.type, formula, names, larger(s.fits, 1), points);
    optgpu_context_destroy(b.ctx); /* The plan keeps it alive. */
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_CPU_THREADS, larger(s.threads, 1)));
    batch_spread_x(&b, 0.5 / points, 1 - 0.5 / points);
    uint64_t seed = 1;
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, truth, 0, start, &seed);
    for (int64_t i = 0; i < b.fits * points; i++)
        b.y[i] += NOISE * cos(NOISE_FREQUENCY * M_PI * b.x[i]);
    return b;
}

/* At these widths LAPACK is used only while OpenBLAS has one thread. */
static void run_series(batch *b, optgpu_status wanted) {
    const int usual_threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
    const optgpu_status status = batch_run(b);
    openblas_set_num_threads(usual_threads);
    REQUIRE(status == wanted);
}

/* Without the columns' scales. R is bidiagonal, so the entries of its inverse are products of overlaps. */
static double known_covariance(series s, int64_t points, int i, int j) {
    const int first = term_of(s, (int)smaller(i, j)), last = term_of(s, (int)larger(i, j));
    double product = 1, sum = 0;
    for (int k = first + 1; k <= last; k++)
        product *= -overlap_of(s, k);
    for (int k = last; k < term_count(s); k++) {
        sum += product;
        product *= pow(overlap_of(s, k + 1), 2);
    }
    return sum * NOISE * NOISE / (double)(points - term_count(s));
}

static bool is_determined(series s, int j) {
    return !s.is_redundant || (j != REDUNDANT && j != FIRST_PART && j != SECOND_PART);
}

static bool check_parameter(series s, const batch *b, int64_t index, int j) {
    const int64_t at = index * s.n + j;
    const double share = BY_TYPE(s.type, 1e-6, 1e-2), error = sqrt(known_covariance(s, b->points, j, j));
    bool right = is_determined(s, j)
                     ? CHECK_NEAR(b->parameters[at], truth_of(s, j), 10 * share * error / scale_of(s, j)) &&
                           CHECK_CLOSE(b->errors[at], error / scale_of(s, j), share)
                     : CHECK_EQUAL(b->parameter_states[at], OPTGPU_PARAMETER_UNDETERMINED);
    for (int i = 0; right && i < s.n; i++) {
        const double got = b->covariances[at * s.n + i] * scale_of(s, i) * scale_of(s, j);
        const double size = error * sqrt(known_covariance(s, b->points, i, i));
        right = is_determined(s, i) && is_determined(s, j)
                    ? CHECK_NEAR(got, known_covariance(s, b->points, i, j), share * size)
                    : CHECK(isnan(got));
    }
    return CHECK_THAT(right, "parameter %d of %d, type %d", j, s.n, (int)s.type);
}

static void check_series(series s) {
    batch b = open_series(s);
    run_series(&b, OPTGPU_OK);
    for (int64_t index = 0; index < b.fits; index++) {
        bool right = CHECK_EQUAL(b.ranks[index], term_count(s));
        for (int j = 0; right && j < s.n; j++)
            right = check_parameter(s, &b, index, j);
    }
    batch_close(&b);
}

static void check_every_width(series s) {
    const int widths[] = {NARROW, WIDE, WIDER};
    for (s.type = OPTGPU_F64; s.type <= OPTGPU_F32; s.type++) {
        for (int i = 0; i < COUNT_OF(widths); i++) {
            s.n = widths[i];
            check_series(s);
        }
    }
}

TEST(wide_fits_give_the_known_answer_and_covariance) { check_every_width((series){.is_steep = false}); }

TEST(ill_conditioned_wide_fits_keep_their_digits) { check_every_width((series){.is_steep = true}); }

TEST(wide_fits_name_their_redundant_parameters) { check_every_width((series){.is_redundant = true}); }

TEST(wide_fits_take_columns_of_extreme_scales) {
    check_every_width((series){.has_extreme_scales = true});
    check_every_width((series){.has_extreme_scales = true, .is_redundant = true});
}

TEST(threads_share_a_wide_fit_or_a_batch_of_them) {
    check_series((series){OPTGPU_F64, WIDE, .is_redundant = true, .points = 1100, .threads = 2});
    check_series((series){OPTGPU_F32, WIDE, .is_steep = true, .points = 1100, .threads = 2});
    check_series((series){OPTGPU_F64, WIDE, .is_steep = true, .fits = 3, .threads = 2});
}

/* A wrong damped step would only delay the answer. Threads that share out a batch take theirs without LAPACK.
 */
TEST(lapack_takes_the_same_damped_steps) {
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
        batch runs[2];
        for (int i = 0; i < 2; i++) {
            runs[i] = open_series((series){type, WIDER, .is_redundant = true, .fits = 2, .threads = i + 1});
            REQUIRE_OK(optgpu_fit_set_int(runs[i].fit, OPTGPU_MAX_ITERATIONS, 2));
            run_series(&runs[i], OPTGPU_NOT_CONVERGED);
        }
        CHECK(runs[0].parameters[1] > 0.2 && runs[0].parameters[1] < 1);
        for (int j = 0; j < WIDER; j++)
            CHECK_CLOSE(runs[0].parameters[j], runs[1].parameters[j], BY_TYPE(type, 1e-12, 1e-4));
        batch_close(&runs[0]);
        batch_close(&runs[1]);
    }
}

static void check_bounded_series(series s) {
    batch b = open_series(s);
    batch_add_box(&b);
    for (int j = 1; j + 1 < s.n; j += 9) {
        b.upper[j] = 0.5;
        b.fixed[j + 1] = j % 2;
    }
    batch again = batch_twin(&b, open_cpu(), s.type);
    optgpu_context_destroy(again.ctx);
    REQUIRE_OK(optgpu_fit_set_int(again.fit, OPTGPU_CPU_THREADS, 1));
    run_series(&b, OPTGPU_OK);
    check_minimum(&b, 0);
    for (int j = 1; j + 1 < s.n; j += 9) {
        CHECK(b.parameters[j] == 0.5 && b.parameter_states[j] == OPTGPU_PARAMETER_AT_BOUND);
        CHECK(isnan(b.covariances[j]) && (!b.fixed[j + 1] || b.covariances[j + 1] == 0));
    }
    run_series(&again, OPTGPU_OK);
    for (int j = 0; j < s.n; j++)
        CHECK_EQUAL(again.parameters[j], b.parameters[j]);
    batch_close(&again);
    batch_close(&b);
}

TEST(wide_fits_keep_to_their_bounds_and_repeat_exactly) {
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++)
        for (int n = NARROW; n <= WIDE; n++)
            for (int is_steep = 0; is_steep < 2; is_steep++)
                check_bounded_series((series){type, n, .is_steep = is_steep});
}
