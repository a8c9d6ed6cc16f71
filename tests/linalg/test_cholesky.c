/* potrf and potrs. */
#include "linalg/call.h"

static void check_triangle(trial *t, dense a, char uplo) {
    /* NaN shows a read of the other triangle, and a number shows an update of it. */
    const double unused = draw_below(t, 2) ? (double)NAN : 7;
    const linalg_outcome got = perform_call(t, REQUEST(POTRF, {uplo}, {triangle_of(a, uplo, unused)}));
    if (got.status != OPTGPU_OK)
        return;
    EXPECT(t, same_entries(got.out[0], triangle_of(got.out[0], uplo, unused)), "the other triangle changed");
    const dense factor = triangle_of(got.out[0], uplo, 0), l = uplo == 'L' ? factor : transposed(factor);
    for (int64_t i = 0; i < t->n; i++)
        EXPECT(t, AT(l, i, i) > 0, "pivot %d is %g", (int)i, AT(l, i, i));
    EXPECT_RATIO(t, "A - L L'", factor_error_of(a, l, transposed(l)).whole, t->n);
    const dense b = right_hand_sides(t, a), x = perform_call(t, REQUEST(POTRS, {uplo}, {got.out[0], b})).out[1];
    EXPECT_RATIO(t, "B - A X", solution_error(a, x, b), sqrt((double)t->n) / 4);
}

static void check_cholesky(trial *t) {
    const dense a = trial_matrix(t, DEFINITE);
    check_triangle(t, a, 'L');
    check_triangle(t, a, 'U');
}

#define DEFINITE_KINDS \
    (ONLY(UNIFORM) | KNOWN_SPECTRA | SCALED_KINDS | ONLY(LOW_RANK) | ONLY(ALL_ONES) | ONLY(GRADED_BOTH) | \
     ONLY(HILBERT) | ONLY(DIAGONAL))

TEST(cholesky_solves_small_systems) { run_trials(small_shapes, SQUARE_ONLY, DEFINITE_KINDS, check_cholesky); }
TEST(cholesky_solves_systems_of_several_blocks) {
    run_trials(block_shapes, SQUARE_ONLY, DEFINITE_KINDS, check_cholesky);
}
TEST(cholesky_solves_large_systems) { run_trials(cuda_shapes, SQUARE_ONLY, DEFINITE_KINDS, check_cholesky); }
