/* The fast methods for tall QR and large SVD, and what stands behind them. */
#include "gpu/nvrtc_session.h"
#include "linalg/matrices.h"
#include "linalg/methods.h"

static bool needed_reflectors(trial *t, dense a) {
    const dense q = copy_of(a), r = filled(t->n, t->n, 0);
    const bool needed = qr_needs_reflectors(t->type, t->m, t->n, q.at, r.at);
    EXPECT_RATIO(t, "a column of A - Q R", factor_error_of(a, q, r).by_column, THIN_SIZE);
    expect_orthonormal(t, q, t->m);
    return needed;
}

/* Narrow peaks beside the data reach only its last rows, so each pass reveals just a few of their columns. */
static void check_peaks(trial *t) {
    const dense a = filled(t->m, t->n, 0);
    FOR_EACH_ENTRY (i, j, a) {
        const double centre = 1 + by_type(t, 0.7, 0.2) * (double)(t->n - j) / (double)t->n;
        AT(a, i, j) = exp(-1000 * pow((double)i / (double)(t->m - 1) - centre, 2));
    }
    EXPECT(t, needed_reflectors(t, rounded_to_type(t, a)), "it did not fall back");
}

TEST(reflectors_finish_what_cholesky_qr_leaves) {
    run_trials(SHAPES({256, 64}, {300, 60}), NOT_WIDE, ONLY(UNIFORM), check_peaks);
}

static void check_no_fallback(trial *t) {
    EXPECT(t, !needed_reflectors(t, trial_matrix(t, GENERAL)), "it fell back");
}

TEST(cholesky_qr_finishes_even_dependent_columns) {
    run_trials(SHAPES({300, 7}, {700, 24}), NOT_WIDE, EVERY_KIND, check_no_fallback);
}

static void check_polar_svd(trial *t) {
    const dense given = trial_matrix(t, GENERAL), a = times_power_of_two(given, -exponent_of(given));
    const dense s = filled(t->n, 1, 0), u = filled(t->m, draw_below(t, 2) ? t->m : t->n, 0),
                vt = filled(t->n, t->n, 0);
    if (!svd_by_polar_method(t->type, t->m, t->n, a.at, s.at, u.at, u.columns, vt.at)) {
        /* Without pivoting it can lose a few digits on structured matrices, and must then say so. */
        EXPECT(t, !(ONLY(t->kind) & (ONLY(UNIFORM) | KNOWN_SPECTRA | ONLY(LOW_RANK))), "it gave up");
        return;
    }
    for (int64_t i = 0; i < t->n; i++)
        EXPECT(t, s.at[i] >= (i + 1 < t->n ? s.at[i + 1] : 0), "s[%d] is %g, out of order", (int)i, s.at[i]);
    expect_orthonormal(t, u, 2 * t->m);
    expect_orthonormal(t, transposed(vt), 2 * t->n);
    EXPECT_RATIO(t, "A - U S V'", factor_error_of(a, times_diagonal(block_of(u, t->m, t->n), s), vt).whole,
                 THIN_SIZE);
}

TEST(the_polar_svd_is_right_whenever_it_says_so) {
    run_trials(SHAPES({20, 20}, {33, 33}, {40, 29}, {64, 64}), NOT_WIDE, EVERY_KIND, check_polar_svd);
}

TEST(factorization_kernels_compile_with_nvrtc) {
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
        gpu_session *gpu = open_nvrtc_session(type == OPTGPU_F64 ? 90 : 75);
        launch_each_kernel(gpu, type);
        CHECK_EQUAL(mock.compilations, 4);
        optgpu_session_close(gpu);
    }
}
