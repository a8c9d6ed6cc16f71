/* lange. */
#include "linalg/call.h"

static double norm_of(trial *t, char norm, dense a) {
    return perform_call(t, REQUEST(LANGE, {norm}, {a})).out[1].at[0];
}

static void check_norms(trial *t) {
    const dense a = trial_matrix(t, GENERAL);
    EXPECT(t, norm_of(t, 'M', a) == largest_entry(a), "it is not the largest magnitude");
    const char norms[] = {"1O"[draw_below(t, 2)], 'I', "FE"[draw_below(t, 2)]};
    const double wanted[] = {one_norm(a), one_norm(transposed(a)), frobenius_norm(a)};
    for (int i = 0; i < COUNT_OF(norms); i++)
        EXPECT_RATIO(t, "the norm's error", relative_to(fabs(norm_of(t, norms[i], a) - wanted[i]), wanted[i]),
                     sqrt((double)larger(t->m, t->n)));
}

TEST(norms_are_right_at_any_scale) {
    const unsigned kinds = ONLY(UNIFORM) | ONLY(ALL_ZERO) | ONLY(GRADED_BOTH) | ONLY(HILBERT) | SCALED_KINDS;
    run_trials(SHAPES({0, 0}, {3, 0}, {1, 1}, {9, 1}, {17, 16}, {129, 65}, {400, 300}, {100000, 3}), BOTH_WAYS,
               kinds, check_norms);
}

TEST(norms_of_large_matrices_are_right) { run_trials(cuda_shapes, BOTH_WAYS, EVERY_KIND, check_norms); }

static void check_not_finite(trial *t) {
    const int64_t count = t->m * t->n, places[] = {0, count / 2, count - 1};
    const dense sound = trial_matrix(t, GENERAL);
    for (int choice = 0; choice < 3 * COUNT_OF(places); choice++) {
        const dense a = copy_of(sound);
        const bool infinite = choice % 3 == 0;
        /* NaN outranks infinity, and two infinities do not make NaN. */
        if (choice % 3 < 2)
            a.at[draw_below(t, count)] = (double)INFINITY;
        a.at[places[choice / 3]] = infinite ? -(double)INFINITY : (double)NAN;
        for (const char *norm = "M1IF"; *norm; norm++) {
            const double value = norm_of(t, *norm, a);
            EXPECT(t, infinite ? value == (double)INFINITY : isnan(value), "it is %g with %g at element %d",
                   value, a.at[places[choice / 3]], (int)places[choice / 3]);
        }
    }
}

TEST(nan_and_infinity_pass_into_a_norm) {
    run_trials(SHAPES({1, 1}, {5, 3}, {70, 70}, {5000, 3}), BOTH_WAYS, ONLY(UNIFORM), check_not_finite);
}
