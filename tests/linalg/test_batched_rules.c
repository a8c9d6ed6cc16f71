/* What holds for all batched factorizations. */
#include "linalg/batched_calls.h"

static void check_overflowed(const batch_case *c, const item_array *info, const item_array *output) {
    for (int item = 0; item < c->count; item++) {
        CHECK_ITEM(c, item, status_of(info, item) == (item % 2 ? OPTGPU_ITEM_OVERFLOW : 0));
        CHECK_ITEM(c, item, item_is_unchanged(output, item) == item % 2);
    }
}

/* Every other item is multiplied by `factor`. */
static item_array alternating(const batch_case *c, int columns, double factor) {
    static const double pattern[] = {1, 1, 0.5, -1, 1, 0.5, 0.5, 0.5, 1};
    item_array made = new_items(c, REAL_MATRICES, 3, columns);
    for (int item = 0; item < c->count; item++) {
        double values[COUNT_OF(pattern)];
        for (int i = 0; i < COUNT_OF(pattern); i++)
            values[i] = pattern[i] * (item % 2 ? factor : 1);
        set_item(&made, item, values);
    }
    return made;
}

static void check_overflow(optgpu_type type, int count) {
    const batch_case c = plain_case(type, 3, 3, count);
    const double huge = type == OPTGPU_F64 ? 1.5e308 : 3e38;
    item_array a = alternating(&c, 3, huge), b = alternating(&c, 1, huge);
    item_array ipiv = new_items(&c, PIVOT_VECTORS, 3, 1), tau = new_items(&c, REAL_VECTORS, 3, 1);
    const svd_results r = call_gesvdj(&c, 'V', &a, 0, 0);
    check_overflowed(&c, &r.info, &r.u);
    item_array info = call_getrf(&c, &a, &ipiv);
    check_overflowed(&c, &info, &a);
    a = alternating(&c, 3, huge);
    info = call_geqrf(&c, &a, &tau);
    check_overflowed(&c, &info, &tau);
    for (int item = 0; item < count; item++) {
        set_item(&tau, item, (const double[]){2, 2, 2});
        set_item(&ipiv, item, (const double[]){1, 2, 3});
    }
    info = call_orgqr(&c, &a, &tau);
    check_overflowed(&c, &info, &a);
    a = alternating(&c, 3, 1e-3);
    info = call_getrs(&c, 'N', &a, &ipiv, &b);
    check_overflowed(&c, &info, &b);
    info = call_potrs(&c, 'L', &a, &b);
    check_overflowed(&c, &info, &b);
}

TEST(a_batched_result_that_overflows_is_reported_and_not_stored) {
    check_overflow(OPTGPU_F32, 2);
    if (!test_device_compiles_slowly())
        check_overflow(OPTGPU_F64, MANY_ITEMS);
}

TEST(empty_items_succeed_and_need_no_arrays) {
    for (placement placed = ALL_ON_HOST; placed <= ALL_ON_DEVICE; placed++) {
        const batch_case c = {.count = 5000, .placed = placed};
#define EMPTY test_context(), OPTGPU_F32, OPTGPU_COL_MAJOR
        for (int routine = GETRF; routine <= GESVDJ; routine++) {
            item_array info = new_statuses(&c);
            int32_t *to = place_items(&info);
            const int64_t count = c.count;
            REQUIRE_OK(
                routine == GETRF ? optgpu_getrf_strided_batched(EMPTY, 0, NULL, 1, 0, NULL, 0, to, count)
                : routine == GETRS
                    ? optgpu_getrs_strided_batched(EMPTY, 'N', 3, 0, NULL, 3, 9, NULL, 3, NULL, 3, 0, to, count)
                : routine == POTRF ? optgpu_potrf_strided_batched(EMPTY, 'L', 0, NULL, 1, 0, to, count)
                : routine == POTRS
                    ? optgpu_potrs_strided_batched(EMPTY, 'U', 0, 2, NULL, 1, 0, NULL, 1, 0, to, count)
                : routine == GEQRF ? optgpu_geqrf_strided_batched(EMPTY, 0, 4, NULL, 1, 0, NULL, 0, to, count)
                : routine == ORGQR
                    ? optgpu_orgqr_strided_batched(EMPTY, 4, 0, 0, NULL, 4, 0, NULL, 0, to, count)
                    : optgpu_gesvdj_strided_batched(EMPTY, 'V', 0, 3, NULL, 1, 0, NULL, 0, NULL, 1, 0, NULL, 1,
                                                    0, 0, 0, to, count));
            fetch_items(&info);
            CHECK(status_of(&info, 0) == 0 && status_of(&info, c.count - 1) == 0);
        }
        REQUIRE_OK(optgpu_potrf_strided_batched(EMPTY, 'L', 3, NULL, 3, 9, NULL, 0));
        release_batch_arrays();
    }
}

TEST(a_long_batch_gives_equal_items_equal_bits) {
    enum { N = 3, PERIOD = KIND_COUNT + 1 };
    for (placement placed = ALL_ON_HOST; placed <= ALL_ON_DEVICE; placed++) {
        batch_case c = plain_case(OPTGPU_F32, N, N, PERIOD);
        const item_array pattern = mixed_matrices(&c);
        c.count = 70001;
        c.placed = placed;
        item_array a = new_items(&c, REAL_MATRICES, N, N), ipiv = new_items(&c, PIVOT_VECTORS, N, 1);
        for (int item = 0; item < c.count; item++)
            set_item(&a, item, item_values(&pattern, item % PERIOD));
        const item_array info = call_getrf(&c, &a, &ipiv);
        bool repeats = true;
        for (int item = PERIOD; item < c.count; item++)
            repeats &= status_of(&info, item) == status_of(&info, item % PERIOD) &&
                       have_same_bits(&a, item, &a, item % PERIOD) &&
                       have_same_bits(&ipiv, item, &ipiv, item % PERIOD);
        CHECK(repeats);
        CHECK_RATIO(&c, 0,
                    lu_residual(N, item_values(&pattern, 0), item_values(&a, 0), item_values(&ipiv, 0),
                                rounding_of(&c)));
    }
}

/* Items that share a group wait for each other's sweeps. */
TEST(an_items_svd_does_not_depend_on_its_neighbours) {
    const batch_case c = plain_case(OPTGPU_F32, 5, 7, MANY_ITEMS);
    item_array a = mixed_matrices(&c), shifted = mixed_matrices(&c);
    for (int item = 0; item < c.count; item++)
        set_item(&shifted, item, item_values(&a, item * 5 % c.count));
    const svd_results first = call_gesvdj(&c, 'V', &a, 0, 0), second = call_gesvdj(&c, 'V', &shifted, 0, 0);
    for (int item = 0; item < c.count; item++) {
        const int other = item * 5 % c.count;
        CHECK_ITEM(&c, item,
                   have_same_bits(&second.u, item, &first.u, other) &&
                       have_same_bits(&second.s, item, &first.s, other) &&
                       have_same_bits(&second.vt, item, &first.vt, other));
    }
}

TEST(batched_items_may_be_more_than_2_to_the_32_elements_apart) {
    if (!test_device_is_gpu() || strncmp(optgpu_context_device(test_context()), "cuda", 4) != 0)
        SKIP("it needs a CUDA device");
    const int64_t stride = ((int64_t)1 << 27) + 1;
    float *a = NULL;
    int32_t info[MANY_ITEMS];
    if (optgpu_malloc(test_context(), MANY_ITEMS * stride * (int64_t)sizeof *a, (void **)&a) != OPTGPU_OK)
        SKIP("it needs 20 GB on the device");
    for (int item = 0; item < MANY_ITEMS; item++)
        REQUIRE_OK(optgpu_copy(test_context(), a + item * stride, &(float){(float)((item + 1) * (item + 1))},
                               sizeof *a));
    REQUIRE_OK(optgpu_potrf_strided_batched(test_context(), OPTGPU_F32, OPTGPU_COL_MAJOR, 'L', 1, a, 1, stride,
                                            info, MANY_ITEMS));
    for (int item = 0; item < MANY_ITEMS; item++) {
        float root = 0;
        REQUIRE_OK(optgpu_copy(test_context(), &root, a + item * stride, sizeof root));
        CHECK_EQUAL(root, item + 1);
    }
    REQUIRE_OK(optgpu_free(test_context(), a));
    REQUIRE_OK(optgpu_trim(test_context()));
}
