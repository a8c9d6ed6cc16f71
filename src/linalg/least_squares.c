/* lstsq. QR reduces any shape to a triangle, whose SVD is needed only if its rank is in doubt. */
#include "linalg/condition.h"
#include "linalg/move.h"
#include "linalg/products.h"
#include "linalg/qr_factors.h"
#include "linalg/shortest.h"
#include "linalg/svd.h"
#include "optgpu/linalg.h"

#include <math.h>

/* How far the estimate of a norm may fall short. */
enum { ESTIMATE_MARGIN = 10 };

/* The lengths of columns are kept within this power of two of their middle. */
enum { WIDEST_EXPONENT = 480 };

/* Cholesky QR's error does not grow with the rows, since it solves for each by itself. */
enum { MOST_ROWS_IN_ERROR = 4096 };

/* Column j of the triangle is that of the problem times fractions[j] 2^exponents[j]. */
typedef struct {
    dense triangle;
    double *fractions;
    int *exponents;
    bool by_columns; /* or all alike */
    double rcond, noise;
    int64_t rank;
} scaled_core;

static void scale_core(linalg_work *work, scaled_core *core) {
    const dense t = core->triangle;
    double *factors = optgpu_survey(work, t, 1).largest;
    const double largest = optgpu_greatest(work, factors, t.columns);
    core->exponents = HOST_ARRAY(work, int, t.columns);
    for (int64_t j = 0; core->exponents && j < t.columns; j++) {
        factors[j] = optgpu_unit_factor(t.type, core->by_columns && factors[j] > 0 ? factors[j] : largest);
        core->exponents[j] = ilogb(factors[j]);
    }
    scale_columns(work, t, factors);
    core->fractions = optgpu_survey(work, t, 1).squares;
    const double longest = optgpu_greatest(work, core->fractions, t.columns);
    for (int64_t j = 0; j < t.columns && work->status == OPTGPU_OK; j++) {
        const double squares = core->by_columns ? core->fractions[j] : longest;
        core->fractions[j] = squares > 0 ? 1 / sqrt(squares) : 1;
    }
    scale_columns(work, t, core->fractions);
}

static double *lengths_of(linalg_work *work, const scaled_core *core) {
    const int64_t n = core->triangle.columns;
    double *lengths = HOST_ARRAY(work, double, n);
    int64_t lowest = INT32_MAX, highest = INT32_MIN;
    for (int64_t j = 0; lengths && j < n; j++) {
        lowest = smaller(lowest, core->exponents[j]);
        highest = larger(highest, core->exponents[j]);
    }
    for (int64_t j = 0; lengths && j < n; j++)
        lengths[j] = scalbln(1 / core->fractions[j], clamped((lowest + highest) / 2 - core->exponents[j],
                                                             -WIDEST_EXPONENT, WIDEST_EXPONENT));
    return lengths;
}

/* Finds the rank, and returns the solution unless that is full. */
static dense solve_by_svd(linalg_work *work, scaled_core *core, dense c) {
    const int64_t n = core->triangle.columns;
    const dense s = new_on_host(work, work->type, n, 1), u = new_on_host(work, OPTGPU_F64, n, n);
    const dense vt = new_on_host(work, OPTGPU_F64, n, n), x = new_on_host(work, OPTGPU_F64, n, c.columns);
    optgpu_direct_svd(work, LABEL("a"), core->triangle, s, u, vt);
    double *reciprocals = HOST_ARRAY(work, double, n);
    int64_t rank = 0;
    for (; reciprocals && rank < n && value_at(s, rank, 0) > core->rcond * value_at(s, 0, 0); rank++)
        reciprocals[rank] = 1 / value_at(s, rank, 0);
    core->rank = rank;
    const dense v = transposed(rows_of(vt, 0, rank)), along = optgpu_new_like(work, x, rank, c.columns);
    scale_columns(work, columns_of(u, 0, rank), reciprocals);
    optgpu_multiply(work, 1, transposed(columns_of(u, 0, rank)), c, 0, along);
    optgpu_multiply(work, 1, v, along, 0, x);
    const dense values = host_copy(work, OPTGPU_F64, s);
    if (core->by_columns && rank > 0 && rank < n && has_elements(x) &&
        isfinite(optgpu_largest_element(work, x)) && work->status == OPTGPU_OK)
        optgpu_shorten_solutions(
            work, (deficient_problem){v, cell(values, 0, 0), lengths_of(work, core), core->noise}, x);
    return x;
}

/* Returns the solution for the scaled triangle, in fp64 on the host. `c` is destroyed. */
static dense solve_core(linalg_work *work, scaled_core *core, dense c) {
    const dense t = core->triangle;
    core->rank = t.columns;
    /* With columns no longer than 1, the condition number is at most n times the 1-norm of the inverse. */
    const double bound = ESTIMATE_MARGIN * (double)t.columns * optgpu_inverse_norm(work, t, (dense){0});
    /* With a pivot of 0 the SVD would pass off its own rounding errors as the smallest values. */
    if (core->rcond < 0 || isinf(bound))
        core->rcond = fmax(core->rcond, core->noise);
    if (!(bound * core->rcond < 1)) {
        const dense x = solve_by_svd(work, core, c);
        if (core->rank < t.columns || !isfinite(bound))
            return x;
    }
    optgpu_solve_left(work, t, c);
    return host_copy(work, OPTGPU_F64, c);
}

static void unscale_solution(const linalg_work *work, const scaled_core *core, const double *b_factors,
                             dense x) {
    for (int64_t k = 0; k < x.columns && work->status == OPTGPU_OK; k++)
        for (int64_t j = 0; j < x.rows; j++)
            *cell(x, j, k) = ldexp(*cell(x, j, k) * core->fractions[j],
                                   core->exponents[j] - (b_factors ? ilogb(b_factors[k]) : 0));
}

/* A wide matrix is R'Q', so its solution is Q times that for R'. */
static dense solve(linalg_work *work, dense a, dense b, scaled_core *core) {
    const bool is_wide = a.rows < a.columns;
    const qr_factors f = optgpu_factor_qr(work, is_wide ? transposed(a) : a,
                                          (qr_request){.label = {"a", is_wide}, .keeps_input = true});
    const dense right_sides = working_copy(work, b), triangle = is_wide ? transposed(f.r) : f.r;
    const double *b_factors = optgpu_moderating_factors(work, LABEL("b"), right_sides, wide_limit(b.type));
    scale_columns(work, right_sides, b_factors);
    core->triangle = in_form(copy_like(work, triangle, triangle), triangle.form);
    core->by_columns = !is_wide;
    const int64_t rows = has_elements(f.tau) ? f.basis.rows : smaller(f.basis.rows, MOST_ROWS_IN_ERROR);
    core->noise = ((double)triangle.rows + 2 * sqrt((double)rows)) * epsilon_of(a.type);
    scale_core(work, core);
    const dense y =
        solve_core(work, core, is_wide ? right_sides : optgpu_q_transposed_times(work, &f, right_sides));
    unscale_solution(work, core, b_factors, y);
    if (!is_wide || !has_elements(y))
        return host_copy(work, work->type, y);
    const dense x = new_matrix(work, a.columns, b.columns), scaled = host_copy(work, OPTGPU_F64, y);
    const double *y_factors = optgpu_unit_factors(work, scaled);
    scale_columns(work, scaled, y_factors);
    optgpu_q_times(work, &f, scaled, x);
    optgpu_unscale_columns(work, x, y_factors);
    return x;
}

static optgpu_status lstsq(linalg_work *work, int64_t m, int64_t n, int64_t nrhs, const void *a_base,
                           int64_t lda, void *b_base, int64_t ldb, double rcond, int64_t *rank) {
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    REQUIRE_SIDE(nrhs);
    if (isnan(rcond))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "rcond is NaN; a negative one means the default");
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense b = optgpu_matrix_argument(work, "b", b_base, larger(m, n), nrhs, ldb);
    optgpu_integers_argument(work, "rank", rank, rank != NULL);
    TRY(optgpu_choose_device(work, a, shorter_side(a) + 2 * nrhs));
    scaled_core core = {.rcond = rcond};
    dense x = rows_of(b, 0, n);
    if (has_elements(a)) {
        x = solve(work, a, rows_of(b, 0, m), &core);
        optgpu_require_no_overflow(work, "the solution", x);
    } else {
        finite_at_hand(work, "b", rows_of(b, 0, m));
        x.form = AS_ZEROS;
    }
    move(work, rows_of(b, 0, n), x);
    if (rank)
        ATTEMPT(work, optgpu_copy(work->ctx, rank, &core.rank, sizeof *rank));
    return work->status;
}

#define DEFINE_CALL(letter, real, type) \
    optgpu_status optgpu_##letter##lstsq(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, \
                                         int64_t nrhs, const real *a, int64_t lda, real *b, int64_t ldb, \
                                         real rcond, int64_t *rank) { \
        RUN_WORK(type, lstsq, m, n, nrhs, a, lda, b, ldb, (double)rcond, rank); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALL)
