#include "gpu/context.h"
#include "linalg/batched_calls.h"

static bool is_outside(char uplo, int at, int n) { return uplo == 'L' ? at % n < at / n : at % n > at / n; }

static item_array one_triangle(const batch_case *c, char uplo) {
    item_array a = mixed_gram_matrices(c);
    for (int item = 0; item < c->count; item++) {
        double *values = item_values(&a, item);
        /* A number there shows a write that NaN could hide. */
        for (int at = 0; at < c->n * c->n; at++)
            values[at] = !is_outside(uplo, at, c->n) ? values[at] : (at + item) % 2 ? (double)NAN : 7;
        set_item(&a, item, values);
    }
    return a;
}

static void check_factor(const batch_case *c, int item, char uplo, const double *a, const item_array *factors,
                         int status) {
    const int n = c->n;
    const double *factor = item_values(factors, item);
    bool keeps_other_triangle = true, is_positive = true;
    for (int at = 0; at < n * n; at++) {
        keeps_other_triangle &= !is_outside(uplo, at, n) || entry_is_unchanged(factors, item, at % n, at / n);
        is_positive &= at % n != at / n || factor[at] > 0;
    }
    CHECK_ITEM(c, item, keeps_other_triangle);
    CHECK_ITEM(c, item, status != 0 ? item_is_unchanged(factors, item) : is_positive);
    if (status == 0)
        CHECK_RATIO(c, item,
                    cholesky_residual(n, a, uplo == 'L' ? factor : transpose_of(n, n, factor), rounding_of(c)));
    const matrix_kind kind = kind_of(item);
    if (kind < FIRST_DOUBTFUL)
        CHECK_ITEM(c, item, status == (is_invalid(item) ? OPTGPU_ITEM_INVALID_DATA : 0));
    else if (kind == ALL_ZERO || kind == ZERO_COLUMN)
        CHECK_ITEM(c, item, status == (kind == ALL_ZERO ? 1 : n / 2 + 1));
    else
        CHECK_ITEM(c, item, status >= 0 && status <= n);
}

static void check_cholesky(const batch_case *c) {
    const int n = c->n, nrhs = (const int[]){1, 2, 7}[c->variant % 3];
    const char uplo = "LU"[c->variant % 2];
    const item_array a = mixed_gram_matrices(c), b = right_sides(c, &a, nrhs, false);
    item_array factors = one_triangle(c, uplo), x = right_sides(c, &a, nrhs, false);
    const item_array info = call_potrf(c, uplo, &factors);
    for (int item = 0; item < c->count; item++)
        check_factor(c, item, uplo, item_values(&a, item), &factors, status_of(&info, item));
    const item_array solved = call_potrs(c, uplo, &factors, &x);
    for (int item = 0; item < c->count; item++) {
        /* Those that failed still have their NaN, or their 0 on the diagonal. */
        if (status_of(&info, item) <= 0 || kind_of(item) == ALL_ZERO || kind_of(item) == ZERO_COLUMN)
            CHECK_ITEM(c, item, status_of(&solved, item) == status_of(&info, item));
        if (status_of(&solved, item) != 0)
            CHECK_ITEM(c, item, item_is_unchanged(&x, item));
        if (status_of(&info, item) == 0)
            CHECK_RATIO(c, item,
                        solve_residual(n, nrhs, item_values(&a, item), item_values(&x, item),
                                       item_values(&b, item), rounding_of(c)));
    }
}

static const case_shape SHAPES[] = {{1, 1, false},    {2, 2, false},   {4, 4, false},   {5, 5, true},
                                    {8, 8, false},    {11, 11, false}, {16, 16, false}, {27, 27, false},
                                    {32, 32, false},  {50, 50, false}, {70, 70, false}, {100, 100, false},
                                    {300, 300, false}};

TEST(batched_cholesky_factors_and_solves_in_fp64) {
    check_shapes(OPTGPU_F64, SHAPES, COUNT_OF(SHAPES), check_cholesky);
}
TEST(batched_cholesky_factors_and_solves_in_fp32) {
    check_shapes(OPTGPU_F32, SHAPES, COUNT_OF(SHAPES), check_cholesky);
}

TEST(batched_cholesky_names_the_first_pivot_that_is_not_positive) {
    const batch_case c = plain_case(OPTGPU_F32, 2, 2, 4);
    item_array a =
        given_items(&c, REAL_MATRICES, 2, 2,
                    (const double[]){-1, 0, 0, -1, 1, 2, 2, 1, 1e-30, 1e30, 1e30, 1, 9, 0, 0, 0x1p-140});
    const item_array info = call_potrf(&c, 'l', &a);
    for (int item = 0; item < 3; item++)
        CHECK_ITEM(&c, item, status_of(&info, item) == (item == 0 ? 1 : 2) && item_is_unchanged(&a, item));
    CHECK(status_of(&info, 3) == 0 && item_values(&a, 3)[0] == 3 && item_values(&a, 3)[3] == 0x1p-70);
}

TEST(other_modules_can_queue_a_batched_cholesky) {
    gpu_session *gpu = optgpu_context_choose(test_context(), true, OPTGPU_F32);
    if (!gpu)
        SKIP("it needs a GPU");
    const batch_case c = plain_case(OPTGPU_F32, 50, 50, 2);
    const item_array a = mixed_gram_matrices(&c), b = right_sides(&c, &a, 1, false);
    item_array factors = mixed_gram_matrices(&c), x = right_sides(&c, &a, 1, false), info = new_statuses(&c);
    void *matrices = place_items(&factors), *sides = place_items(&x);
    int32_t *statuses = place_items(&info);
    const matrix_batch factor = optgpu_packed_cholesky(POTRF, c.type, c.n, matrices, NULL, statuses, c.count);
    const matrix_batch solve = optgpu_packed_cholesky(POTRS, c.type, c.n, matrices, sides, statuses, c.count);
    REQUIRE_OK(optgpu_queue_batch(gpu, &factor));
    REQUIRE_OK(optgpu_queue_batch(gpu, &solve));
    fetch_items(&x);
    for (int item = 0; item < c.count; item++)
        CHECK_RATIO(&c, item,
                    solve_residual(c.n, 1, item_values(&a, item), item_values(&x, item), item_values(&b, item),
                                   rounding_of(&c)));
}
