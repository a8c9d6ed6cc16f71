#include "minpack/trial.h"

#include <cminpack.h>

enum { SPARE_ROWS = 3, GUARD = 12345 };

typedef struct {
    task work;
    outcome result;
    double *latest_x, *values, *jacobian, *fjac;
    int latest_iflag;
} watch;

static bool are_same(int count, const double *a, const double *b) {
    bool same = true;
    for (int i = 0; i < count; i++)
        same &= a[i] == b[i] || (isnan(a[i]) && isnan(b[i]));
    return same;
}

static int count_call(watch *seen, const double *x, int iflag) {
    REQUIRE(iflag == 1 || iflag == 2);
    memcpy(seen->latest_x, x, (size_t)seen->work.n * sizeof *x);
    seen->latest_iflag = iflag;
    seen->result.calls[iflag]++;
    return ++seen->result.calls[0] == seen->work.stops_at ? STOP : 0;
}

static int lmdif_fcn(void *user, int m, int n, const double *x, double *fvec, int iflag) {
    watch *seen = user;
    REQUIRE(m == seen->work.m && n == seen->work.n);
    seen->work.evaluate(seen->work.data, x, fvec, NULL);
    return count_call(seen, x, iflag);
}

static int lmder_fcn(void *user, int m, int n, const double *x, double *fvec, double *fjac, int ldfjac,
                     int iflag) {
    watch *seen = user;
    if (iflag == 1)
        return lmdif_fcn(user, m, n, x, fvec, iflag);
    seen->work.evaluate(seen->work.data, x, seen->values, seen->jacobian);
    REQUIRE(seen->latest_iflag == 1 && are_same(n, x, seen->latest_x) && are_same(m, fvec, seen->values));
    REQUIRE(fjac == seen->fjac && ldfjac == m + SPARE_ROWS);
    for (int j = 0; j < n; j++)
        memcpy(fjac + j * ldfjac, seen->jacobian + j * m, (size_t)m * sizeof *fjac);
    return count_call(seen, x, iflag);
}

/* One more follows them. */
static double *guarded(int count) {
    double *array = TEST_ARRAY(double, count + 1);
    for (int i = 0; i <= count; i++)
        array[i] = GUARD;
    return array;
}

static double cosine_between(int count, const double *a, double a_length, const double *b, double b_length) {
    double sum = 0;
    for (int i = 0; i < count && a_length > 0 && b_length > 0; i++)
        sum += a[i] / a_length * (b[i] / b_length);
    return sum;
}

static void check_factors(const watch *seen, const int *ipvt) {
    const int m = seen->work.m, n = seen->work.n, ld = m + SPARE_ROWS;
    const double *r = seen->fjac;
    bool *is_taken = TEST_ARRAY(bool, n);
    for (int j = 0; j < n; j++) {
        REQUIRE(ipvt[j] >= 1 && ipvt[j] <= n && !is_taken[ipvt[j] - 1]);
        is_taken[ipvt[j] - 1] = true;
        CHECK(r[j * ld + m] == GUARD && r[j * ld + ld - 1] == GUARD);
        CHECK(j == 0 || fabs(r[j * ld + j]) <= (1 + 1e-7) * fabs(r[(j - 1) * (ld + 1)]) + 1e-15 * fabs(r[0]));
        const double *column = seen->jacobian + (ipvt[j] - 1) * m, length = enorm(m, column);
        double worst = 0;
        for (int i = 0; i <= j; i++) {
            const double *other = seen->jacobian + (ipvt[i] - 1) * m, other_length = enorm(m, other);
            worst += fabs(cosine_between(i + 1, r + i * ld, other_length, r + j * ld, length) -
                          cosine_between(m, other, other_length, column, length));
        }
        CHECK_THAT(worst < 1e-12 || length < 1e-290, "R'R is off by %g in column %d", worst, j);
    }
}

static outcome solve(driver which, task work, bool is_ours) {
    const int m = work.m, n = work.n, ld = m + SPARE_ROWS, lwa = 5 * n + m + (which == LMDIF1 ? m * n : 0);
    double *x = guarded(n), *fvec = guarded(m), *wa = guarded(lwa);
    int *ipvt = TEST_ARRAY(int, n + 1);
    watch seen = {work, {.x = x}, guarded(n), guarded(m), guarded(m * n), guarded(ld * n), 0};
    memcpy(x, work.start, (size_t)n * sizeof *x);
    const int info =
        which == LMDER1
            ? (is_ours ? optgpu_lmder1 : lmder1)(lmder_fcn, &seen, m, n, x, fvec, seen.fjac, ld, work.tol, ipvt,
                                                 wa, lwa)
            : (is_ours ? optgpu_lmdif1 : lmdif1)(lmdif_fcn, &seen, m, n, x, fvec, work.tol, ipvt, wa, lwa);
    seen.result.info = info;
    seen.result.cost = pow(enorm(m, fvec), 2);
    CHECK(x[n] == GUARD && fvec[m] == GUARD && wa[lwa] == GUARD && ipvt[n] == 0);
    if (!is_ours || info == 0 || work.stops_at == 1)
        return seen.result;
    work.evaluate(work.data, x, seen.values, seen.jacobian);
    CHECK_THAT(are_same(m, fvec, seen.values), "fvec is not at x, with info %d", info);
    /* A stop leaves no Jacobian at x, unless it came in a call for values. */
    if (which == LMDER1 && (info > 0 || seen.latest_iflag == 1))
        check_factors(&seen, ipvt);
    return seen.result;
}

outcome solve_with_optgpu(driver which, task work) { return solve(which, work, true); }

outcome solve_with_cminpack(driver which, task work) { return solve(which, work, false); }
