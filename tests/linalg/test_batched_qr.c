#include "linalg/batched_calls.h"

/* Forms Q from all the reflectors or from fewer, with NaN wherever it must not look. */
static void check_q(const batch_case *c, const item_array *factors, const item_array *all_tau) {
    const int m = c->m, n = all_tau->rows, k = c->variant % 3 == 2 ? n / 2 : n;
    item_array q = new_items(c, REAL_MATRICES, m, n), tau = new_items(c, REAL_VECTORS, k, 1);
    for (int item = 0; item < c->count; item++) {
        double *values = item_values(factors, item);
        for (int at = 0; at < m * n; at++)
            values[at] = at % m > at / m && at / m < k ? values[at] : (double)NAN;
        /* An invalid item's tau is still NaN; in every other such item, a reflector is at fault instead. */
        const bool spoils_reflector = kind_of(item) == WITH_INFINITY && m > 1;
        values[m - 1] = spoils_reflector ? (double)INFINITY : values[m - 1];
        set_item(&q, item, values);
        set_item(&tau, item, item_values(all_tau, spoils_reflector ? 0 : item));
    }
    const item_array info = call_orgqr(c, &q, &tau);
    for (int item = 0; item < c->count; item++) {
        if (is_invalid(item) && k > 0) {
            CHECK_ITEM(c, item,
                       status_of(&info, item) == OPTGPU_ITEM_INVALID_DATA && item_is_unchanged(&q, item));
            continue;
        }
        const double *got = item_values(&q, item);
        double *wanted = new_values(m, n), error = 0;
        multiply_reflectors(m, n, k, item_values(factors, item), item_values(&tau, item), wanted);
        for (int at = 0; at < m * n; at++)
            error = worse(error, fabs(got[at] - wanted[at]));
        CHECK_ITEM(c, item, status_of(&info, item) == 0);
        CHECK_RATIO(c, item, error / (sqrt(m) * rounding_of(c)));
        CHECK_RATIO(c, item, orthogonality(m, n, got, rounding_of(c)));
    }
}

static void check_qr(const batch_case *c) {
    const int m = c->m, n = c->n, k = (int)smaller(m, n);
    const item_array a = mixed_matrices(c);
    item_array factors = mixed_matrices(c), tau = new_items(c, REAL_VECTORS, k, 1);
    const item_array info = call_geqrf(c, &factors, &tau);
    for (int item = 0; item < c->count; item++) {
        CHECK_ITEM(c, item, status_of(&info, item) == (is_invalid(item) ? OPTGPU_ITEM_INVALID_DATA : 0));
        if (is_invalid(item)) {
            CHECK_ITEM(c, item, item_is_unchanged(&factors, item) && item_is_unchanged(&tau, item));
            continue;
        }
        const double *got = item_values(&factors, item);
        double *q = new_values(m, k);
        multiply_reflectors(m, k, k, got, item_values(&tau, item), q);
        CHECK_RATIO(c, item, qr_residual(m, n, item_values(&a, item), q, got, rounding_of(c)));
        CHECK_RATIO(c, item, orthogonality(m, k, q, rounding_of(c)));
    }
    check_q(c, &factors, &tau);
}

static const case_shape SHAPES[] = {{1, 1, false},     {5, 3, true},     {2, 2, false},   {1, 6, false},
                                    {7, 1, false},     {8, 8, false},    {6, 19, false},  {21, 13, false},
                                    {32, 32, false},   {50, 50, false},  {500, 8, false}, {9, 150, false},
                                    {100, 100, false}, {200, 130, false}};

TEST(batched_qr_is_right_in_fp64) { check_shapes(OPTGPU_F64, SHAPES, COUNT_OF(SHAPES), check_qr); }
TEST(batched_qr_is_right_in_fp32) { check_shapes(OPTGPU_F32, SHAPES, COUNT_OF(SHAPES), check_qr); }

TEST(batched_qr_has_lapacks_signs) {
    const batch_case c = plain_case(OPTGPU_F32, 2, 1, 3);
    item_array a = given_items(&c, REAL_MATRICES, 2, 1, (const double[]){3, 4, -3, 4, 2, 0});
    item_array tau = new_items(&c, REAL_VECTORS, 1, 1);
    call_geqrf(&c, &a, &tau);
    static const double wanted[][3] = {{-5, 0.5, 1.6}, {5, -0.5, 1.6}, {2, 0, 0}};
    for (int item = 0; item < COUNT_OF(wanted); item++) {
        CHECK_CLOSE(item_values(&a, item)[0], wanted[item][0], 1e-6);
        CHECK_CLOSE(item_values(&a, item)[1], wanted[item][1], 1e-6);
        CHECK_CLOSE(item_values(&tau, item)[0], wanted[item][2], 1e-6);
    }
}
