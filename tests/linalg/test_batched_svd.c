#include "linalg/batched_calls.h"

static double *v_of(const batch_case *c, const svd_results *r, int item) {
    return transpose_of(r->s.rows, c->n, item_values(&r->vt, item));
}

static double residual_of(const batch_case *c, const item_array *a, const svd_results *r, int item) {
    return svd_residual(c->m, c->n, item_values(a, item), item_values(&r->u, item), item_values(&r->s, item),
                        v_of(c, r, item), rounding_of(c));
}

static double skew_of_u(const batch_case *c, const svd_results *r, int item) {
    return orthogonality(c->m, r->s.rows, item_values(&r->u, item), rounding_of(c));
}

static void check_item(const batch_case *c, const item_array *a, const svd_results *r, int item) {
    CHECK_ITEM(c, item, status_of(&r->info, item) == (is_invalid(item) ? OPTGPU_ITEM_INVALID_DATA : 0));
    if (is_invalid(item)) {
        CHECK_ITEM(c, item,
                   item_is_unchanged(&r->s, item) && item_is_unchanged(&r->u, item) &&
                       item_is_unchanged(&r->vt, item));
        return;
    }
    const int k = r->s.rows;
    const double *s = item_values(&r->s, item);
    bool descends = s[k - 1] >= 0;
    for (int i = 1; i < k; i++)
        descends &= s[i - 1] >= s[i];
    CHECK_ITEM(c, item, descends);
    CHECK_RATIO(c, item, residual_of(c, a, r, item));
    CHECK_RATIO(c, item, skew_of_u(c, r, item));
    CHECK_RATIO(c, item, orthogonality(c->n, k, v_of(c, r, item), rounding_of(c)));
}

static void check_svd(const batch_case *c) {
    item_array a = mixed_matrices(c);
    const svd_results r = call_gesvdj(c, 'V', &a, 0, 0);
    for (int item = 0; item < c->count; item++)
        check_item(c, &a, &r, item);
    if (c->variant % 3 != 0 || (c->count == MANY_ITEMS && test_device_compiles_slowly()))
        return;
    const svd_results values = call_gesvdj(c, 'N', &a, 0, 0);
    for (int item = 0; item < c->count; item++) {
        const double *got = item_values(&values.s, item), *wanted = item_values(&r.s, item);
        CHECK_ITEM(c, item, status_of(&values.info, item) == status_of(&r.info, item));
        for (int i = 0; i < r.s.rows && !is_invalid(item); i++)
            CHECK_NEAR(got[i], wanted[i], WORST_RATIO * r.s.rows * rounding_of(c) * wanted[0]);
    }
}

static const case_shape SHAPES[] = {{1, 1, false},   {2, 2, false},    {3, 3, false},   {5, 7, true},
                                    {1, 6, false},   {7, 1, false},    {8, 8, false},   {21, 13, false},
                                    {32, 32, false}, {50, 50, false},  {500, 8, false}, {9, 150, false},
                                    {65, 70, false}, {160, 130, false}};

TEST(batched_svd_is_right_in_fp64) { check_shapes(OPTGPU_F64, SHAPES, COUNT_OF(SHAPES), check_svd); }
TEST(batched_svd_is_right_in_fp32) { check_shapes(OPTGPU_F32, SHAPES, COUNT_OF(SHAPES), check_svd); }

TEST(too_few_sweeps_are_reported_for_each_item) {
    const batch_case c = plain_case(OPTGPU_F32, 9, 9, test_device_compiles_slowly() ? KIND_COUNT : MANY_ITEMS);
    item_array a = mixed_matrices(&c);
    const svd_results one = call_gesvdj(&c, 'V', &a, 0, 1), two = call_gesvdj(&c, 'V', &a, 0, 2);
    const svd_results plenty = call_gesvdj(&c, 'v', &a, 0, INT64_MAX);
    CHECK_EQUAL(status_of(&one.info, PLAIN), OPTGPU_ITEM_NOT_CONVERGED);
    CHECK_EQUAL(status_of(&two.info, PLAIN), OPTGPU_ITEM_NOT_CONVERGED);
    CHECK(skew_of_u(&c, &one, PLAIN) > skew_of_u(&c, &two, PLAIN) && skew_of_u(&c, &two, PLAIN) > WORST_RATIO);
    CHECK_RATIO(&c, PLAIN, residual_of(&c, &a, &one, PLAIN));
    check_item(&c, &a, &one, IDENTITY);
    check_item(&c, &a, &one, WITH_NAN);
    check_item(&c, &a, &plenty, PLAIN);
}

static double largest_cosine(int n, const double *u) {
    double largest = 0;
    for (int pair = 0; pair < n * n; pair++) {
        double cosine = 0;
        for (int i = 0; i < n && pair % n < pair / n; i++)
            cosine += u[i + pair % n * n] * u[i + pair / n * n];
        largest = worse(largest, fabs(cosine));
    }
    return largest;
}

TEST(the_tolerance_bounds_the_cosines) {
    const batch_case c = plain_case(OPTGPU_F32, 9, 9, 1);
    item_array a = mixed_matrices(&c);
    for (int digits = 1; digits <= 3; digits++) {
        const double tolerance = pow(10, -digits);
        const svd_results r = call_gesvdj(&c, 'V', &a, tolerance, 0);
        const double cosine = largest_cosine(c.n, item_values(&r.u, 0));
        CHECK_EQUAL(status_of(&r.info, 0), 0);
        CHECK_THAT(cosine <= 1.01 * tolerance && cosine > tolerance / 10, "%g within %g", cosine, tolerance);
    }
    const svd_results unreachable = call_gesvdj(&c, 'V', &a, 1e-300, 0);
    check_item(&c, &a, &unreachable, 0);
}

TEST(small_singular_values_of_scaled_columns_keep_their_digits) {
    const batch_case c = plain_case(OPTGPU_F64, 2, 2, 1);
    item_array a = given_items(&c, REAL_MATRICES, 2, 2, (const double[]){1e-40, 2e-40, 3, 4});
    const svd_results r = call_gesvdj(&c, 'N', &a, 0, 0);
    CHECK_CLOSE(item_values(&r.s, 0)[0], 5.0, 1e-15);
    CHECK_CLOSE(item_values(&r.s, 0)[1], 2e-40 / 5, 1e-14);
}
