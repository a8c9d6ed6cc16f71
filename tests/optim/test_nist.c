#include "nist_problem.h"
#include "random.h"
#include "support/batch.h"

#include <float.h>

#define NO_NIST "set NIST_DIR to the folder of NIST's .dat files"

static const char *nist_folder(void) {
    const char *folder = getenv("NIST_DIR");
    return folder && *folder ? folder : NULL;
}

static void check_certified_values(optgpu_fit *fit, const nist_problem *problem, int start) {
    double values[NIST_MOST_PARAMETERS], errors[NIST_MOST_PARAMETERS], cost = 0;
    memcpy(values, problem->start[start], sizeof values);
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_COST, &cost));
    const optgpu_status status = optgpu_fit_run(fit, 1, problem->points, values);
    const double digits = nist_digits(problem->parameter_count, values, problem->certified);
    CHECK_THAT(status == OPTGPU_OK && digits >= 8, "%s from start %d: status %d, %.1f digits", problem->name,
               start + 1, (int)status, digits);
    /* Lanczos1's residuals are at the level of rounding. */
    const bool is_exact = strcmp(problem->name, "Lanczos1") == 0;
    CHECK_NEAR(cost, problem->certified_cost, 1e-8 * problem->certified_cost + (is_exact ? 1e-26 : 0));
    CHECK_THAT(nist_digits(problem->parameter_count, errors, problem->certified_errors) >= (is_exact ? 2 : 6),
               "%s's errors", problem->name);
}

TEST(all_54_nist_runs_reach_8_digits) {
    if (!nist_folder())
        SKIP(NO_NIST);
    skip_without_fp64();
    for (int index = 0; index < NIST_PROBLEMS; index++) {
        nist_problem problem;
        optgpu_fit *fit = NULL;
        REQUIRE(nist_read(nist_folder(), index, &problem));
        REQUIRE_OK(nist_plan(test_context(), &problem, &fit));
        for (int start = 0; start < NIST_STARTS; start++)
            check_certified_values(fit, &problem, start);
        optgpu_fit_destroy(fit);
    }
}

typedef struct {
    int converged;
    int reached; /* of those, the certified minimum */
} tally;

/* Each start is up to 10% from one of NIST's. */
static tally fit_perturbed(const nist_problem *problem, optgpu_type type, int starts, uint64_t *seed) {
    batch b = batch_open(test_context(), type, problem->formula, problem->parameters, starts, problem->points);
    for (int64_t index = 0; index < b.fits; index++) {
        memcpy(b.x + index * b.points, problem->predictors[0], (size_t)b.points * sizeof *b.x);
        memcpy(b.y + index * b.points, problem->response, (size_t)b.points * sizeof *b.y);
        for (int j = 0; j < b.n; j++)
            b.parameters[index * b.n + j] =
                problem->start[index % NIST_STARTS][j] * random_between(seed, 0.9, 1.1);
    }
    REQUIRE(batch_run(&b) <= OPTGPU_NOT_CONVERGED);
    tally count = {0};
    for (int64_t index = 0; index < b.fits; index++) {
        const assessment found = batch_assess(&b, index);
        const double rounding = BY_TYPE(type, 1e-24, 1e-11) * found.data_squared;
        if (b.states[index] != OPTGPU_STATE_CONVERGED)
            continue;
        /* Next to a pole, as in Thurber's model, a parameter's last place changes the slope by far more. */
        const double last_places =
            pow(BY_TYPE(type, DBL_EPSILON, (double)FLT_EPSILON), 2) * found.parameters_squared;
        CHECK_THAT(found.cosine * found.cosine * found.cost <=
                       BY_TYPE(type, 1e-10, 1e-4) * found.cost + rounding + last_places,
                   "%s converged at a cosine of %g", problem->name, found.cosine);
        count.converged++;
        count.reached += found.cost <= problem->certified_cost * BY_TYPE(type, 1 + 1e-6, 1.01) + rounding;
    }
    batch_close(&b);
    return count;
}

static int count_perturbed_successes(optgpu_type type) {
    uint64_t seed = 11;
    int reached = 0;
    for (int index = 0; index < NIST_PROBLEMS; index++) {
        nist_problem problem;
        REQUIRE(nist_read(nist_folder(), index, &problem));
        /* A batch of the tests has one variable. */
        if (!strstr(problem.formula, "x2"))
            reached += fit_perturbed(&problem, type, 40, &seed).reached;
    }
    return reached;
}

TEST(perturbed_nist_starts_converge_truly_or_say_so_in_fp64) {
    if (!nist_folder())
        SKIP(NO_NIST);
    const int reached = count_perturbed_successes(OPTGPU_F64);
    CHECK_THAT(reached >= 995, "only %d of 1040 reach the certified minimum", reached);
}

TEST(perturbed_nist_starts_converge_truly_or_say_so_in_fp32) {
    if (!nist_folder())
        SKIP(NO_NIST);
    if (test_device_compiles_slowly())
        SKIP("its 26 kernels take too long to compile for this device");
    const int reached = count_perturbed_successes(OPTGPU_F32);
    CHECK_THAT(reached >= 930, "only %d of 1040 reach the certified minimum", reached);
}

/* Both have one minimum, and a valley so narrow that its floor looks level in fp32. */
TEST(the_floor_of_a_narrow_valley_is_not_called_a_minimum) {
    if (!nist_folder())
        SKIP(NO_NIST);
    uint64_t seed = 12;
    for (int index = 0; index < NIST_PROBLEMS; index++) {
        nist_problem problem;
        REQUIRE(nist_read(nist_folder(), index, &problem));
        if (strcmp(problem.name, "Bennett5") != 0 && strcmp(problem.name, "Eckerle4") != 0)
            continue;
        const tally count = fit_perturbed(&problem, OPTGPU_F32, 400, &seed);
        CHECK_THAT(count.converged == count.reached && count.reached >= 200,
                   "%s: %d converged, %d at the minimum", problem.name, count.converged, count.reached);
    }
}
