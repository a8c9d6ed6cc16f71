/* Verdicts on the random fits of bench/trust/. */
#include "support/harness.h"
#include "trust/batch.h"

enum { FITS = 400 };

static void check_verdicts(int index, optgpu_type type, bool has_bounds) {
    const random_model *model = &random_models[index];
    random_batch fits = draw_batch(model, type, has_bounds, FITS, (uint64_t)index + 1);
    fit_batch(test_context(), &fits);
    int converged = 0;
    for (int fit = 0; fit < FITS; fit++) {
        const trust_problem problem = problem_of(&fits, fit);
        const assessment found = assess(&problem, fits.answer + fit * model->n, epsilon_of(type));
        const bool claims = fits.states[fit] == OPTGPU_STATE_CONVERGED;
        const verdict_faults faults = judge_claim(&found, type, claims, fits.ranks[fit] == model->n);
        CHECK_THAT(!faults.is_false && !faults.hides_plateau,
                   "%s, type %d, fit %d has a cosine of %g at rank %d", model->name, (int)type, fit,
                   found.cosine, fits.ranks[fit]);
        converged += claims;
    }
    CHECK_THAT(converged > FITS / 2, "%s converges only %d times", model->name, converged);
    free_batch(&fits);
}

/* Each case has a kernel of its own, so a GPU gets the two models with the most plateaus. */
TEST(poor_starts_at_any_scale_get_honest_verdicts) {
    skip_without_fp64();
    for (int i = 0; i < random_model_count; i++) {
        const char *name = random_models[i].name;
        if (!test_device_is_gpu() || strcmp(name, "logistic") == 0 || strcmp(name, "lorentzian") == 0)
            for (int choice = 0; choice < 4; choice++)
                check_verdicts(i, choice / 2 ? OPTGPU_F32 : OPTGPU_F64, choice % 2);
    }
}
