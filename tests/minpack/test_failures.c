/* Every way to an info that is not a success. */
#include "minpack/decay.h"

static int never_for_lmder(void *user, int m, int n, const double *x, double *fvec, double *fjac, int ldfjac,
                           int iflag) {
    (void)user, (void)m, (void)n, (void)x, (void)fvec, (void)fjac, (void)ldfjac, (void)iflag;
    return STOP;
}

static int never_for_lmdif(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    return never_for_lmder(user, m, n, x, fvec, NULL, 0, iflag);
}

static void check_refused(int info, const char *part) {
    CHECK_EQUAL(info, 0);
    CHECK_CONTAINS(optgpu_last_error(), part);
}

TEST(improper_input_gives_info_0_and_names_the_argument) {
    double x[] = {1, 2}, f[] = {3, 4, 5}, j[6] = {0}, wa[19];
    int p[] = {6, 7};
    const optgpu_lmder_fn der = never_for_lmder;
    const optgpu_lmdif_fn dif = never_for_lmdif;
    check_refused(optgpu_lmder1(der, NULL, 3, 0, x, f, j, 3, 0, p, wa, 13), "n is 0");
    check_refused(optgpu_lmder1(der, NULL, 1, 2, x, f, j, 3, 0, p, wa, 13), "m is 1");
    check_refused(optgpu_lmder1(der, NULL, 3, 2, x, f, j, 2, 0, p, wa, 13), "ldfjac is 2");
    check_refused(optgpu_lmder1(der, NULL, 3, 2, x, f, j, 3, -1, p, wa, 13), "tol is -1");
    check_refused(optgpu_lmder1(der, NULL, 3, 2, x, f, j, 3, 0, p, wa, 12), "lwa is 12");
    check_refused(optgpu_lmder1(NULL, NULL, 3, 2, x, f, j, 3, 0, p, wa, 13), "fcn is NULL");
    check_refused(optgpu_lmder1(der, NULL, 3, 2, x, f, NULL, 3, 0, p, wa, 13), "fjac is NULL");
    check_refused(optgpu_lmdif1(dif, NULL, 3, 2, x, f, (double)NAN, p, wa, 19), "tol is nan");
    check_refused(optgpu_lmdif1(dif, NULL, 3, 2, x, f, 0, p, wa, 18), "lwa is 18");
    check_refused(optgpu_lmdif1(dif, NULL, 1 << 16, 1 << 16, x, f, 0, p, wa, 1 << 20), "lwa is 1048576");
    check_refused(optgpu_lmdif1(dif, NULL, 3, 2, x, f, 0, NULL, wa, 19), "iwa is NULL");
    check_refused(optgpu_lmdif1(dif, NULL, 3, 2, (double[]){1, (double)NAN}, f, 0, p, wa, 19), "not finite");
    CHECK(x[0] == 1 && x[1] == 2 && f[0] == 3 && f[2] == 5 && j[0] == 0 && p[0] == 6);
    CHECK_EQUAL(optgpu_lmder1(der, NULL, 3, 2, x, f, j, 3, 0, p, wa, 13), STOP);
    CHECK_EQUAL(optgpu_lmdif1(dif, NULL, 3, 2, x, f, 0, p, wa, 19), STOP);
}

TEST(a_start_where_fcn_is_not_finite_gives_info_0) {
    decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    const task work = decay_task(&curve, (double[]){1, 1, 0});
    curve.slope_fault = (double)NAN;
    check_refused(solve_with_optgpu(LMDER1, work).info, "not finite at the start");
    curve.observed[3] = (double)NAN;
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        const outcome ours = solve_with_optgpu(which, work);
        check_refused(ours.info, "not finite at the start");
        CHECK(ours.x[0] == 1 && ours.x[1] == 1 && ours.x[2] == 0);
    }
}

/* The unused variable brings in the calls that follow a stall. */
TEST(a_negative_iflag_in_any_call_ends_the_run_at_the_best_point) {
    decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    curve.unused_count = 1;
    task work = decay_task(&curve, (double[]){1, 1, 0, 2});
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        work.stops_at = 0;
        const outcome whole = solve_with_optgpu(which, work);
        double earlier_cost = (double)INFINITY;
        for (work.stops_at = 1; work.stops_at <= whole.calls[0]; work.stops_at++) {
            const outcome ours = solve_with_optgpu(which, work);
            CHECK(ours.info == STOP && ours.calls[0] == work.stops_at &&
                  ours.cost <= earlier_cost * (1 + 1e-10));
            earlier_cost = ours.cost;
        }
        CHECK_CLOSE(earlier_cost, whole.cost, 1e-10);
        CHECK_CONTAINS(optgpu_last_error(), "iflag -7");
    }
}

/* Its minimum lies at the end of a valley that winds around the origin a thousand times. */
static void evaluate_spiral(const void *data, const double *x, double *values, double *jacobian) {
    (void)data;
    values[0] = 100 * (x[0] - cos(x[2]));
    values[1] = 100 * (x[1] - sin(x[2]));
    values[2] = 1e-3 * (x[2] - 6283);
    if (jacobian)
        memcpy(jacobian, (double[]){100, 0, 0, 0, 100, 0, 100 * sin(x[2]), -100 * cos(x[2]), 1e-3},
               9 * sizeof *x);
}

TEST(running_out_of_calls_gives_info_5) {
    const task work = {evaluate_spiral, NULL, 3, 3, (double[]){1, 0, 0}, USUAL_TOL, 0};
    const outcome with_jacobian = solve_with_optgpu(LMDER1, work), without = solve_with_optgpu(LMDIF1, work);
    CHECK(with_jacobian.info == 5 && without.info == 5 && with_jacobian.x[2] > 1 && without.x[2] > 1);
    CHECK_EQUAL(with_jacobian.calls[1], 1600);
    CHECK(without.calls[0] >= 3200 && without.calls[0] < 3200 + 2 * work.n);
    CHECK_CONTAINS(optgpu_last_error(), "after 3200 calls");
}

/* The decay is over before the first point, so a and b have no effect anywhere near. */
TEST(a_plateau_gives_info_6_where_minpack_claims_success) {
    const decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    const task work = decay_task(&curve, (double[]){1, 2000, 0});
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        CHECK(claims_success(solve_with_cminpack(which, work)));
        CHECK_EQUAL(solve_with_optgpu(which, work).info, 6);
        CHECK_CONTAINS(optgpu_last_error(), "stalled");
    }
}

TEST(a_zero_or_reversed_column_gives_info_6) {
    decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    const task work = decay_task(&curve, (double[]){1, 1, 0});
    curve.slope_fault = 1;
    const outcome held = solve_with_optgpu(LMDER1, work);
    CHECK(held.info == 6 && held.x[1] == 1);
    CHECK_CLOSE(held.cost, solve_with_cminpack(LMDER1, work).cost, 1e-10);
    curve.slope_fault = 2;
    CHECK_EQUAL(solve_with_optgpu(LMDER1, work).info, 6);
}

static void evaluate_line(const void *data, const double *x, double *values, double *jacobian) {
    (void)data;
    for (int i = 0; i < 60; i++) {
        const double distance = 631 + i - x[1], shape = exp(-distance * distance / 8);
        values[i] = x[0] * shape + x[2] - 10 * exp(-pow(631 + i - 656.3, 2) / 8) - 1;
        if (jacobian) {
            jacobian[i] = shape;
            jacobian[60 + i] = x[0] * shape * distance / 4;
            jacobian[120 + i] = 1;
        }
    }
}

/* No probe could tell the first from the second. */
TEST(a_peak_far_from_the_data_gives_info_6_and_so_do_unused_variables) {
    decay curve = make_decay(5, 0.3, 1, 0.01, 1);
    curve.unused_count = 2;
    for (driver which = 0; which < DRIVER_COUNT; which++) {
        const task far = {evaluate_line, NULL, 60, 3, (double[]){5, 486, 0}, USUAL_TOL, 0};
        CHECK_EQUAL(solve_with_optgpu(which, far).info, 6);
        const outcome ours = solve_with_optgpu(which, decay_task(&curve, (double[]){1, 1, 0, 0, 7}));
        CHECK(ours.info == 6 && ours.x[3] == 0 && ours.x[4] == 7);
        CHECK_NEAR(ours.x[1], 0.3, 0.01);
    }
}
