/* Answers beside cminpack's. */
#include "mgh_problems.h"
#include "minpack/decay.h"

static void evaluate_mgh(const void *data, const double *x, double *values, double *jacobian) {
    mgh_evaluate(data, x, values, jacobian);
}

static bool solves(const mgh_problem *problem, outcome result) {
    return claims_success(result) && result.cost <= problem->minimum * (1 + 1e-5) + 1e-14;
}

static void check_is_minimum(task work, outcome ours, double rounding) {
    work.start = ours.x;
    work.tol = 0;
    const double lowest = solve_with_cminpack(LMDER1, work).cost;
    CHECK_THAT(ours.cost <= lowest * (1 + 1e-7) + rounding, "info %d at %.12g, but %.12g is in reach",
               ours.info, ours.cost, lowest);
}

static void compare_on_mgh(driver which, int most_lost) {
    int solved = 0, solved_by_cminpack = 0, lost = 0;
    for (const mgh_problem *problem = mgh_problems; problem < mgh_problems + mgh_problem_count; problem++) {
        for (int power = 0; power < 3; power++) {
            double start[MGH_MOST_PARAMETERS];
            mgh_start(problem, pow(10, power), start);
            const task work = {evaluate_mgh, problem, problem->m, problem->n, start, USUAL_TOL, 0};
            const outcome theirs = solve_with_cminpack(which, work);
            /* These only run into the limit on calls, which takes long. */
            if (power > 0 && strcmp(problem->name, "Chebyquad") == 0)
                continue;
            const outcome ours = solve_with_optgpu(which, work);
            if (claims_success(ours))
                check_is_minimum(work, ours, 1e-18);
            if (strcmp(problem->name, "Linear, zero columns") == 0) {
                CHECK(ours.info == 6 && ours.cost <= problem->minimum * (1 + 1e-10));
                continue;
            }
            solved += solves(problem, ours);
            solved_by_cminpack += solves(problem, theirs);
            lost += solves(problem, theirs) && !solves(problem, ours);
        }
    }
    CHECK_THAT(solved >= solved_by_cminpack && solved_by_cminpack > 70 && lost <= most_lost,
               "solved %d against %d, and lost %d", solved, solved_by_cminpack, lost);
}

/* Without fused multiply-adds, rounding decides whether Brown's function of 40 variables stalls on its plateau.
 */
TEST(nearly_all_mgh_problems_that_lmder1_solves_are_solved) { compare_on_mgh(LMDER1, 1); }

/* Differences stall at some minima where J is singular. */
TEST(nearly_all_mgh_problems_that_lmdif1_solves_are_solved) { compare_on_mgh(LMDIF1, 2); }

typedef struct {
    const mgh_problem *problem;
    double scale;
} scaled_problem;

static void evaluate_scaled(const void *data, const double *x, double *values, double *jacobian) {
    const scaled_problem *scaled = data;
    mgh_evaluate(scaled->problem, x, values, jacobian);
    for (int i = 0; values && i < scaled->problem->m; i++)
        values[i] *= scaled->scale;
    for (int i = 0; jacobian && i < scaled->problem->m * scaled->problem->n; i++)
        jacobian[i] *= scaled->scale;
}

/* Each scale rounds differently. Returns how many of 100 find the minimum of 0; the others must not claim to.
 */
static int solved_at_many_scales(const char *name, double start_factor) {
    scaled_problem scaled = {mgh_problems, 1};
    while (strcmp(scaled.problem->name, name) != 0)
        scaled.problem++;
    const mgh_problem *problem = scaled.problem;
    double start[MGH_MOST_PARAMETERS];
    mgh_start(problem, start_factor, start);
    int solved = 0;
    for (int trial = 0; trial < 100; trial++) {
        scaled.scale = 1 + 1e-12 * trial;
        const task work = {evaluate_scaled, &scaled, problem->m, problem->n, start, USUAL_TOL, 0};
        const outcome ours = solve_with_optgpu(LMDER1, work);
        CHECK_THAT(!claims_success(ours) || ours.cost < 1e-14, "info %d at %g", ours.info, ours.cost);
        solved += claims_success(ours);
    }
    return solved;
}

/* Two of its decays start alike, and some roundings keep them so. */
TEST(a_symmetric_start_does_not_converge_on_its_saddle) { CHECK(solved_at_many_scales("Biggs EXP6", 1) >= 90); }

TEST(an_exact_fit_at_a_singular_point_does_not_use_up_its_calls) {
    CHECK_EQUAL(solved_at_many_scales("Powell singular", 100), 100);
    CHECK_EQUAL(solved_at_many_scales("Extended Powell", 1), 100);
}

TEST(a_careless_tol_does_not_stop_at_woods_saddle) {
    const mgh_problem *wood = mgh_problems;
    while (strcmp(wood->name, "Wood") != 0)
        wood++;
    const task work = {evaluate_mgh, wood, wood->m, wood->n, wood->start, 1e-2, 0};
    for (driver which = 0; which < DRIVER_COUNT; which++)
        CHECK(solves(wood, solve_with_optgpu(which, work)));
}

TEST(random_decays_end_as_close_to_the_minimum_as_with_cminpack) {
    const double tols[] = {0, 1e-14, USUAL_TOL, 1e-5, 1e-3};
    uint64_t seed = 8;
    for (int round = 0; round < 400; round++) {
        const double a = pow(10, random_between(&seed, -8, 8)), b = random_between(&seed, 0.1, 0.5),
                     noise = round % 3 == 0 ? 0 : a * pow(10, random_between(&seed, -8, -2));
        const decay curve = make_decay(a, b, a * random_between(&seed, -1, 1), noise, random_bits(&seed));
        const double start[] = {a * random_between(&seed, 0.5, 2), b * random_between(&seed, 0.5, 2), 0};
        task work = decay_task(&curve, start);
        work.tol = tols[round % COUNT_OF(tols)];
        const outcome ours = solve_with_optgpu((driver)(round % 2), work),
                      theirs = solve_with_cminpack((driver)(round % 2), work);
        const double rounding = 1e-14 * a,
                     margin = work.tol * work.tol * theirs.cost + rounding * (sqrt(theirs.cost) + rounding);
        CHECK_THAT(ours.info == 1 && ours.cost <= theirs.cost + margin,
                   "round %d: info %d at %.17g, against %.17g", round, ours.info, ours.cost, theirs.cost);
    }
}

TEST(a_looser_tol_takes_fewer_calls) {
    const decay curve = make_decay(5, 0.3, 1, 0.3, 1);
    task work = decay_task(&curve, (double[]){1, 1, 0});
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        work.tol = 0;
        const outcome tight = solve_with_optgpu(which, work);
        work.tol = 10;
        const outcome loose = solve_with_optgpu(which, work);
        CHECK(tight.info == 1 && loose.info == 1 && loose.calls[0] < tight.calls[0]);
        CHECK_CLOSE(loose.cost, tight.cost, 1e-5);
    }
}

enum { WIDE_ROWS = 100, WIDE_COLUMNS = 40 };

/* The data are a matrix, with the observations as its last column. */
static void evaluate_linear(const void *data, const double *x, double *values, double *jacobian) {
    const double *a = data;
    for (int i = 0; i < WIDE_ROWS; i++) {
        values[i] = -a[WIDE_COLUMNS * WIDE_ROWS + i];
        for (int j = 0; j < WIDE_COLUMNS; j++)
            values[i] += a[j * WIDE_ROWS + i] * x[j];
    }
    if (jacobian)
        memcpy(jacobian, a, sizeof *a * WIDE_ROWS * WIDE_COLUMNS);
}

TEST(a_tall_jacobian_of_many_columns_is_factored_with_pivots) {
    double *a = TEST_ARRAY(double, WIDE_ROWS *(WIDE_COLUMNS + 1));
    uint64_t seed = 3;
    for (int at = 0; at < WIDE_ROWS * (WIDE_COLUMNS + 1); at++)
        a[at] = random_normal(&seed) * pow(10, at / WIDE_ROWS % 7);
    const task work = {evaluate_linear, a, WIDE_ROWS, WIDE_COLUMNS, TEST_ARRAY(double, WIDE_COLUMNS),
                       USUAL_TOL,       0};
    const outcome ours = solve_with_optgpu(LMDER1, work);
    CHECK_EQUAL(ours.info, 1);
    check_is_minimum(work, ours, 0);
}

static void evaluate_product(const void *data, const double *x, double *values, double *jacobian) {
    const double *observed = data;
    for (int i = 0; i < 4; i++) {
        values[i] = x[0] * x[1] * i - observed[i];
        if (jacobian) {
            jacobian[i] = x[1] * i;
            jacobian[4 + i] = x[0] * i;
        }
    }
}

TEST(redundant_variables_converge) {
    const double observed[] = {0.1, 2.1, 3.9, 6};
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        const outcome ours =
            solve_with_optgpu(which, (task){evaluate_product, observed, 4, 2, (double[]){1, 1}, USUAL_TOL, 0});
        CHECK_EQUAL(ours.info, 1);
        CHECK_CLOSE(ours.x[0] * ours.x[1], 27.9 / 14, 1e-7);
    }
}

TEST(a_start_of_zeros_converges) {
    const decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        const outcome ours = solve_with_optgpu(which, decay_task(&curve, (double[]){0, 0, 0}));
        CHECK_EQUAL(ours.info, 1);
        CHECK_NEAR(ours.x[1], 0.3, 0.01);
    }
}

TEST(a_start_at_the_answer_converges_again) {
    for (int round = 0; round < 2 * DRIVER_COUNT; round++) {
        const decay curve = make_decay(5, 0.3, 1, round < DRIVER_COUNT ? 0 : 0.01, 1);
        const driver which = (driver)(round % DRIVER_COUNT);
        const outcome first = solve_with_optgpu(which, decay_task(&curve, (double[]){1, 1, 0})),
                      second = solve_with_optgpu(which, decay_task(&curve, first.x));
        CHECK(first.info == 1 && second.info == 1);
        CHECK_CLOSE(second.x[1], first.x[1], 1e-9);
    }
}

static void evaluate_guarded(const void *data, const double *x, double *values, double *jacobian) {
    (void)data, (void)jacobian;
    for (int i = 0; i < 30; i++)
        values[i] = x[1] < 0 ? 1e10 : x[0] * exp(-x[1] * i) + x[2] - 5 * exp(-0.2 * i) - 1;
}

TEST(lmdif1_leaves_a_start_of_zero_below_which_fcn_has_a_penalty) {
    const outcome ours =
        solve_with_optgpu(LMDIF1, (task){evaluate_guarded, NULL, 30, 3, (double[]){1, 0, 0.5}, USUAL_TOL, 0});
    CHECK_EQUAL(ours.info, 1);
    CHECK_CLOSE(ours.x[1], 0.2, 1e-8);
}

TEST(noise_in_fcn_is_excused_only_up_to_tol) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        decay curve = make_decay(5, 0.3, 1, seed % 2 ? 0.1 : 0, seed);
        curve.blur = 1e-6;
        task work = decay_task(&curve, (double[]){1, 1, 0});
        work.tol = 1e-4;
        const outcome excused = solve_with_optgpu(LMDER1, work);
        CHECK_THAT(excused.info == 1 || (excused.info == 2 && seed % 2 == 0), "info is %d", excused.info);
        CHECK_NEAR(excused.x[1], 0.3, seed % 2 ? 0.1 : 1e-5);
        CHECK(excused.calls[1] < 100);
        curve.blur = 1e-3;
        work.tol = 1e-12;
        CHECK(solve_with_optgpu(LMDER1, work).info >= 5);
    }
}
