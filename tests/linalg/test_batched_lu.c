#include "linalg/batched_calls.h"

static void check_factors(const batch_case *c, int item, const double *a, const item_array *factors,
                          const item_array *ipiv, int status) {
    const int n = c->n;
    const double *lu = item_values(factors, item);
    int first_zero = 0;
    double largest_multiplier = 0;
    for (int j = n - 1; j >= 0; j--) {
        first_zero = lu[j + j * n] == 0 ? j + 1 : first_zero;
        for (int i = j + 1; i < n; i++)
            largest_multiplier = worse(largest_multiplier, fabs(lu[i + j * n]));
    }
    CHECK_RATIO(c, item, lu_residual(n, a, lu, item_values(ipiv, item), rounding_of(c)));
    CHECK_ITEM(c, item, largest_multiplier <= 1 + 8 * rounding_of(c));
    CHECK_ITEM(c, item, status == first_zero);
    CHECK_ITEM(c, item, status == 0 || kind_of(item) >= FIRST_DOUBTFUL);
    CHECK_ITEM(c, item, status == n / 2 + 1 || kind_of(item) != ZERO_COLUMN);
}

static void check_lu(const batch_case *c) {
    const int n = c->n, nrhs = (const int[]){1, 3, 9}[c->variant % 3];
    const char trans = "NTnc"[c->variant % 4];
    const bool is_transposed = c->variant % 2;
    const item_array a = mixed_matrices(c), b = right_sides(c, &a, nrhs, is_transposed);
    item_array factors = mixed_matrices(c), ipiv = new_items(c, PIVOT_VECTORS, n, 1);
    const item_array info = call_getrf(c, &factors, &ipiv);
    for (int item = 0; item < c->count; item++) {
        if (is_invalid(item))
            CHECK_ITEM(c, item,
                       status_of(&info, item) == OPTGPU_ITEM_INVALID_DATA &&
                           item_is_unchanged(&factors, item) && item_is_unchanged(&ipiv, item));
        else
            check_factors(c, item, item_values(&a, item), &factors, &ipiv, status_of(&info, item));
        /* So that only A is at fault in the solve. */
        if (is_invalid(item))
            set_item(&ipiv, item, item_values(&ipiv, 0));
    }
    item_array x = right_sides(c, &a, nrhs, is_transposed);
    const item_array solved = call_getrs(c, trans, &factors, &ipiv, &x);
    for (int item = 0; item < c->count; item++) {
        const double *matrix =
            is_transposed ? transpose_of(n, n, item_values(&a, item)) : item_values(&a, item);
        CHECK_ITEM(c, item, status_of(&solved, item) == status_of(&info, item));
        if (status_of(&info, item) != 0)
            CHECK_ITEM(c, item, item_is_unchanged(&x, item));
        else
            CHECK_RATIO(
                c, item,
                solve_residual(n, nrhs, matrix, item_values(&x, item), item_values(&b, item), rounding_of(c)) /
                    n);
    }
}

static const case_shape SHAPES[] = {{1, 1, false},    {2, 2, false},   {3, 3, true},    {4, 4, false},
                                    {7, 7, false},    {12, 12, false}, {16, 16, false}, {21, 21, false},
                                    {32, 32, false},  {50, 50, false}, {70, 70, false}, {100, 100, false},
                                    {300, 300, false}};

TEST(batched_lu_factors_and_solves_in_fp64) { check_shapes(OPTGPU_F64, SHAPES, COUNT_OF(SHAPES), check_lu); }
TEST(batched_lu_factors_and_solves_in_fp32) { check_shapes(OPTGPU_F32, SHAPES, COUNT_OF(SHAPES), check_lu); }

TEST(batched_lu_takes_the_first_of_equal_pivots) {
    static const double matrix[] = {1, 1, -2, 1, -1, 0, 0, 0, 8};
    for (int count = 1; count <= MANY_ITEMS; count += MANY_ITEMS - 1) {
        const batch_case c = plain_case(OPTGPU_F32, 3, 3, count);
        item_array a = new_items(&c, REAL_MATRICES, 3, 3), ipiv = new_items(&c, PIVOT_VECTORS, 3, 1);
        for (int item = 0; item < count; item++)
            set_item(&a, item, matrix);
        call_getrf(&c, &a, &ipiv);
        /* The first exchange puts row 1 below row 2, which then wins the tie. */
        const double *pivots = item_values(&ipiv, count - 1);
        CHECK(pivots[0] == 3 && pivots[1] == 2 && pivots[2] == 3);
    }
}

TEST(batched_lu_divides_by_the_least_and_greatest_pivots) {
    const batch_case c = plain_case(OPTGPU_F32, 2, 2, 2);
    const double least = 0x1p-147, most = 0x1p127;
    item_array a = given_items(&c, REAL_MATRICES, 2, 2,
                               (const double[]){2 * least, least, 0, least, most, most / 2, 0, most});
    item_array b =
        given_items(&c, REAL_MATRICES, 2, 1, (const double[]){2 * least, 2 * least, most, 1.5 * most});
    item_array ipiv = new_items(&c, PIVOT_VECTORS, 2, 1);
    call_getrf(&c, &a, &ipiv);
    call_getrs(&c, 'N', &a, &ipiv, &b);
    for (int item = 0; item < c.count; item++) {
        CHECK_EQUAL(item_values(&a, item)[1], 0.5);
        CHECK(item_values(&b, item)[0] == 1 && item_values(&b, item)[1] == 1);
    }
}

TEST(a_bad_pivot_or_right_side_marks_only_its_own_solve) {
    const batch_case c = plain_case(OPTGPU_F32, 2, 2, 5);
    item_array a = given_items(&c, REAL_MATRICES, 2, 2, (const double[20]){2, 0, 0, 4});
    item_array ipiv =
        given_items(&c, PIVOT_VECTORS, 2, 1, (const double[]){0, 2, 1, 3, 0x1p32 + 1, 2, 1, 2, 2, 2});
    item_array b =
        given_items(&c, REAL_MATRICES, 2, 1, (const double[]){1, 1, 1, 1, 1, 1, 1, (double)NAN, 8, 2});
    /* All items share the first one's factors. */
    a.stride = 0;
    a.count = 1;
    const item_array info = call_getrs(&c, 'N', &a, &ipiv, &b);
    for (int item = 0; item < 4; item++)
        CHECK_ITEM(&c, item, status_of(&info, item) == OPTGPU_ITEM_INVALID_DATA && item_is_unchanged(&b, item));
    CHECK(status_of(&info, 4) == 0 && item_values(&b, 4)[0] == 1 && item_values(&b, 4)[1] == 2);
}
