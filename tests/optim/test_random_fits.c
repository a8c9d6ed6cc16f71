/* Verdicts on the random fits of bench/trust/. */
#include "support/harness.h"
#include "trust/batch.h"

enum { FITS = 400 };

static void check_verdicts(const random_model *model, optgpu_type type, bool has_bounds, int count,
                           uint64_t seed) {
    random_batch fits = draw_batch(model, type, has_bounds, count, seed);
    fit_batch(test_context(), &fits);
    int converged = 0;
    for (int fit = 0; fit < count; fit++) {
        const trust_problem problem = problem_of(&fits, fit);
        const assessment found = assess(&problem, fits.answer + fit * model->n, epsilon_of(type));
        const bool claims = fits.states[fit] == OPTGPU_STATE_CONVERGED;
        const verdict_faults faults = judge_claim(&found, type, claims, fits.ranks[fit] == model->n);
        CHECK_THAT(!faults.is_false && !faults.hides_plateau,
                   "%s, type %d, fit %d has a cosine of %g at rank %d", model->name, (int)type, fit,
                   found.cosine, fits.ranks[fit]);
        converged += claims;
    }
    CHECK_THAT(converged > count / 2, "%s converges only %d times", model->name, converged);
    free_batch(&fits);
}

/* Each case has a kernel of its own, so a GPU gets the two models with the most plateaus. */
TEST(poor_starts_at_any_scale_get_honest_verdicts) {
    skip_without_fp64();
    for (int i = 0; i < random_model_count; i++) {
        const char *name = random_models[i].name;
        if (!test_device_is_gpu() || strcmp(name, "logistic") == 0 || strcmp(name, "lorentzian") == 0)
            for (int choice = 0; choice < 4; choice++)
                check_verdicts(&random_models[i], choice / 2 ? OPTGPU_F32 : OPTGPU_F64, choice % 2, FITS,
                               (uint64_t)i + 1);
    }
}

static const random_model *model_named(const char *name) {
    const random_model *model = random_models;
    while (strcmp(model->name, name) != 0)
        model++;
    return model;
}

/* About one fit in a million does either, and the last of each batch is such a one. */
TEST(a_fit_that_wanders_to_a_huge_phase_or_along_a_plateau_is_not_converged) {
    skip_without_fp64();
    if (test_device_compiles_slowly())
        SKIP("the device compiles slowly");
    check_verdicts(model_named("ringing"), OPTGPU_F64, true, 1724, 10);
    check_verdicts(model_named("logistic"), OPTGPU_F64, false, 399, 608);
}

/* In the last fit of each batch fp32 overflows at most points, and a huge amplitude fits the rest. */
TEST(an_amplitude_that_grows_without_leaving_its_plateau_is_not_converged) {
    skip_without_fp64();
    check_verdicts(model_named("logistic"), OPTGPU_F32, false, 400, 108);
    check_verdicts(model_named("logistic"), OPTGPU_F32, true, 4096, 508);
}
