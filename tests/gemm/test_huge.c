/* Work too large for a plain reference, such as arrays of more than 2^31 elements. They repeat a pattern of
 * small integers, so that results are exact and the host needs no copy. */
#include "random.h"
#include "support/blas_call.h"

/* A prime, so that an index that wrapped finds another value. */
enum { PERIOD = 1021, SAMPLES = 12 };

#define HUGE_COUNT ((INT64_C(1) << 31) + 100003)

static double pattern(int64_t index) {
    uint64_t seed = (uint64_t)(index % PERIOD);
    return (double)(random_bits(&seed) % 7) - 3;
}

static void *patterned_array(optgpu_type type, int64_t count) {
    int64_t memory = 0;
    if (test_device_is_cuda())
        REQUIRE_OK(
            optgpu_device_get_int(optgpu_context_device(test_context()), OPTGPU_DEVICE_MEMORY_BYTES, &memory));
    if (memory < 32 * KIB * MIB)
        skip_test("it needs a CUDA device with 32 GiB");
    double doubles[PERIOD];
    float floats[PERIOD];
    for (int i = 0; i < PERIOD; i++)
        floats[i] = (float)(doubles[i] = pattern(i));
    const int64_t bytes = count * type_bytes(type), period = smaller(bytes, PERIOD * type_bytes(type));
    void *array = NULL;
    REQUIRE_OK(optgpu_malloc(test_context(), bytes, &array));
    REQUIRE_OK(optgpu_copy(test_context(), array, type == OPTGPU_F64 ? (void *)doubles : floats, period));
    for (int64_t done = period; done < bytes; done *= 2)
        REQUIRE_OK(optgpu_copy(test_context(), (char *)array + done, array, smaller(done, bytes - done)));
    return array;
}

static void release(void *first, void *second) {
    REQUIRE_OK(optgpu_free(test_context(), first));
    REQUIRE_OK(optgpu_free(test_context(), second));
    REQUIRE_OK(optgpu_trim(test_context()));
}

/* The sum of pattern(x + i step_x) pattern(y + i step_y), whose terms have the same period. */
static double pattern_dot(int64_t x, int64_t step_x, int64_t y, int64_t step_y, int64_t terms) {
    double sum = 0;
    for (int64_t i = 0; i < smaller(terms, PERIOD); i++)
        sum += pattern(x + i * step_x) * pattern(y + i * step_y) * (double)divide_up(terms - i, PERIOD);
    return sum;
}

static double element(optgpu_type type, const void *array, int64_t index) {
    union {
        double f64;
        float f32;
    } value = {0};
    REQUIRE_OK(
        optgpu_copy(test_context(), &value, (const char *)array + index * type_bytes(type), type_bytes(type)));
    return type == OPTGPU_F64 ? value.f64 : (double)value.f32;
}

/* From the last element to the first, most of them near the far end. */
static int64_t sample(int i, int64_t count) {
    return i == 0 ? count - 1 : (count - 1) - ((count - 1) >> (2 * (i - 1)));
}

/* Column-major and packed. A and B are the same array. */
static void check_huge_products(int64_t m, int64_t n, int64_t k, int64_t count) {
    float *a = patterned_array(OPTGPU_F32, larger(m, n) * k * count),
          *c = patterned_array(OPTGPU_F32, m * n * count);
    if (count == 1)
        REQUIRE_OK(optgpu_sgemm(test_context(), OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, m, n, k, 1,
                                a, m, a, k, 2, c, m));
    else
        REQUIRE_OK(optgpu_gemm_strided_batched(test_context(), OPTGPU_F32, OPTGPU_F32, OPTGPU_COL_MAJOR,
                                               OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, m, n, k, 1, a, m, m * k, a, k,
                                               k * n, 2, c, m, m * n, count));
    for (int i = 0; i < SAMPLES; i++) {
        const int64_t index = sample(i, m * n * count), item = index / (m * n), column = index / m % n;
        CHECK_EQUAL(element(OPTGPU_F32, c, index),
                    pattern_dot(item * m * k + index % m, m, (item * n + column) * k, 1, k) +
                        2 * pattern(index));
    }
    release(a, c);
}

TEST(a_product_may_have_more_than_2_to_the_31_elements) {
    check_huge_products(HUGE_COUNT / 40, 40, 40, 1);
    check_huge_products(40, HUGE_COUNT / 40, 40, 1);
    check_huge_products(46400, 46401, 3, 1);
    check_huge_products(HUGE_COUNT, 1, 1, 1);
}

TEST(a_strided_batch_may_have_more_than_2_to_the_31_elements) {
    check_huge_products(8, 8, 8, HUGE_COUNT / 64);
    check_huge_products(48, 48, 48, HUGE_COUNT / 48 / 48);
}

TEST(gemv_takes_more_than_2_to_the_31_elements) {
    const int64_t n = 24, m = HUGE_COUNT / n;
    for (int transposed = 0; transposed < 2; transposed++) {
        const int64_t length = transposed ? n : m;
        double *a = patterned_array(OPTGPU_F64, m * n), *y = patterned_array(OPTGPU_F64, length);
        REQUIRE_OK(optgpu_dgemv(test_context(), OPTGPU_COL_MAJOR, transposed ? OPTGPU_TRANS : OPTGPU_NO_TRANS,
                                m, n, 1, a, m, a + 1, 1, 0, y, 1));
        for (int i = 0; i < SAMPLES; i++) {
            const int64_t index = sample(i, length);
            CHECK_EQUAL(element(OPTGPU_F64, y, index),
                        transposed ? pattern_dot(index * m, 1, 1, 1, m) : pattern_dot(index, m, 1, 1, n));
        }
        release(a, y);
    }
}

TEST(normal_equations_take_more_than_2_to_the_31_elements) {
    double *j = patterned_array(OPTGPU_F64, HUGE_COUNT);
    for (int choice = 0; choice < 4; choice++) {
        const bool by_rows = choice & 1;
        const int64_t n = choice & 2 ? 72 : 12, m = HUGE_COUNT / n, down = by_rows ? n : 1,
                      across = by_rows ? 1 : m;
        double *jtj = TEST_ARRAY(double, n *n), *gradient = TEST_ARRAY(double, n), cost = 0;
        REQUIRE_OK(optgpu_normal_equations(test_context(), OPTGPU_F64,
                                           by_rows ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR, m, n, j,
                                           down * across, j + 2, 0, jtj, n, gradient, &cost));
        CHECK_EQUAL(cost, pattern_dot(2, 1, 2, 1, m));
        for (int64_t i = 0; i < n; i++) {
            CHECK_EQUAL(gradient[i], pattern_dot(i * across, down, 2, 1, m));
            CHECK_EQUAL(jtj[(n - 1) * n + i], pattern_dot(i * across, down, (n - 1) * across, down, m));
        }
    }
    release(j, NULL);
}

/* These widths are computed in panels, or by cuBLAS's SYRK. */
TEST(wide_symmetric_products_are_right) {
    static const int64_t shapes[][2] = {{40001, 520}, {20000, 900}, {9001, 1300}, {99, 2049}, {77, 6145}};
    for (int choice = 0; choice < 4 * COUNT_OF(shapes); choice++) {
        const optgpu_type type = choice & 1 ? OPTGPU_F64 : OPTGPU_F32;
        const int64_t m = shapes[choice / 4][0], n = shapes[choice / 4][1];
        const bool is_triangle = choice & 2;
        void *j = patterned_array(type, m * n), *c = patterned_array(type, n * n);
        if (!is_triangle)
            REQUIRE_OK(optgpu_normal_equations(test_context(), type, OPTGPU_COL_MAJOR, m, n, j, m, NULL, 2, c,
                                               n, NULL, NULL));
        else if (type == OPTGPU_F64)
            REQUIRE_OK(optgpu_dsyrk(test_context(), OPTGPU_COL_MAJOR, OPTGPU_LOWER, OPTGPU_TRANS, n, m, 1, j, m,
                                    2, c, n));
        else
            REQUIRE_OK(optgpu_ssyrk(test_context(), OPTGPU_COL_MAJOR, OPTGPU_LOWER, OPTGPU_TRANS, n, m, 1, j, m,
                                    2, c, n));
        uint64_t seed = (uint64_t)choice;
        for (int i = 0; i < 50 * SAMPLES; i++) {
            const int64_t index =
                i < SAMPLES ? sample(i, n * n) : (int64_t)random_between(&seed, 0, (double)(n * n));
            const int64_t row = index % n, column = index / n;
            const double updated = pattern_dot(row * m, 1, column * m, 1, m) + 2 * pattern(index);
            CHECK_EQUAL(element(type, c, index), is_triangle && row < column ? pattern(index) : updated);
        }
        release(j, c);
    }
}
