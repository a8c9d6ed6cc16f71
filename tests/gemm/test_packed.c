#include "core/types.h"
#include "support/single.h"

typedef struct {
    optgpu_type type;
    int64_t m, n, k;
    int64_t choices; /* bits: row-major, A transposed, B transposed, then A, B and C in device memory */
    int32_t alpha, beta;
} packed_case;

/* Random bytes, also between the lines. */
typedef struct {
    const uint8_t *bytes;
    void *placed;
    int64_t ld, line_step, k_step;
} packed_input;

static packed_input drawn_input(optgpu_type type, int64_t lines, int64_t k, bool runs_along_k, bool on_device,
                                uint64_t *seed) {
    const int64_t each = type == OPTGPU_I4 ? 2 : 8, length = runs_along_k ? k : lines;
    const int64_t ld = round_up(length, each) + each * draw(seed, 0, 2);
    const int64_t count = ((runs_along_k ? lines : k) - 1) * ld / each + divide_up(length, each);
    uint8_t *bytes = host_array(count);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_bits(seed);
    return (packed_input){bytes, placed_copy(bytes, count, on_device), ld, runs_along_k ? ld : 1,
                          runs_along_k ? 1 : ld};
}

static int element_of(optgpu_type type, const packed_input *x, int64_t line, int64_t k) {
    const int64_t at = line * x->line_step + k * x->k_step;
    if (type == OPTGPU_I4) {
        const int nibble = at % 2 ? x->bytes[at / 2] / 16 : x->bytes[at / 2] % 16;
        return nibble < 8 ? nibble : nibble - 16;
    }
    return x->bytes[at / 8] >> at % 8 & 1 ? 1 : type == OPTGPU_BIT ? 0 : -1;
}

static void check_packed(packed_case c, int64_t checked_one_in, uint64_t *seed) {
    const bool by_rows = c.choices & 1, turns_a = c.choices & 2, turns_b = c.choices & 4;
    const packed_input a = drawn_input(c.type, c.m, c.k, by_rows != turns_a, c.choices & 8, seed);
    const packed_input b = drawn_input(c.type, c.n, c.k, by_rows == turns_b, c.choices & 16, seed);
    const matrix stored = {by_rows ? c.n : c.m, by_rows ? c.m : c.n, .on_device = c.choices & 32};
    operand *result = single_operand(OPTGPU_I32, stored, (spacing)draw(seed, 0, SPACING_COUNT - 1), true, seed);
    REQUIRE_OK(optgpu_gemm_packed(test_context(), c.type, by_rows ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR,
                                  turns_a ? OPTGPU_TRANS : OPTGPU_NO_TRANS,
                                  turns_b ? OPTGPU_TRANS : OPTGPU_NO_TRANS, c.m, c.n, c.k, c.alpha, a.placed,
                                  a.ld, b.placed, b.ld, c.beta, result->first, result->ld));
    const double *old = original_values(result), *got = written_values(result);
    worst_error worst = {0};
    for (int64_t at = c.m * c.n - 1; at >= 0; at -= checked_one_in) {
        const int64_t row = by_rows ? at / c.n : at % c.m, column = by_rows ? at % c.n : at / c.m;
        int64_t total = 0;
        for (int64_t k = 0; k < c.k; k++)
            total += element_of(c.type, &a, row, k) * element_of(c.type, &b, column, k);
        note_error(&worst, at, got[at], (double)(c.alpha * total) + c.beta * old[at], 0.5);
    }
    CHECK_WORST(worst, "%s, %ld x %ld x %ld, choices %ld", type_name(c.type), c.m, c.n, c.k, c.choices);
    release_arrays();
}

TEST(packed_products_are_exact_in_every_layout) {
    uint64_t seed = 1;
    const int64_t shortest = test_device_compiles_slowly() ? 2 : 1;
    for (optgpu_type type = OPTGPU_I4; type <= OPTGPU_BIPOLAR; type++)
        for (int64_t choices = 0; choices < 64; choices++)
            check_packed((packed_case){type, draw(&seed, shortest, 31), draw(&seed, shortest, 45),
                                       draw(&seed, 1, 150), choices, choices % 3 ? 1 : -3,
                                       (int32_t)draw(&seed, -1, 2)},
                         1, &seed);
}

TEST(large_packed_products_are_cut_into_blocks) {
    uint64_t seed = 2;
    check_packed((packed_case){OPTGPU_I4, 3, 5, 70001, 59, 2, 0}, 1, &seed);
    check_packed((packed_case){OPTGPU_BIT, 8203, 3, 37, 56, 1, 1}, 1, &seed);
    check_packed((packed_case){OPTGPU_BIPOLAR, 3, 8203, 37, 60, 1, 0}, 1, &seed);
    if (test_device_is_gpu() && !test_device_compiles_slowly())
        check_packed((packed_case){OPTGPU_BIPOLAR, 2051, 2077, 33001, 58, 1, 0}, 4999, &seed);
}

TEST(packed_elements_fill_a_byte_from_its_lowest_bits) {
    const uint8_t a[2] = {0x87, 0x1f}, b[2] = {0x01, 0x30}; /* 7, -8 and -1, 1; 1, 0 and 0, 3 */
    int32_t c[4];
    REQUIRE_OK(optgpu_gemm_packed(test_context(), OPTGPU_I4, OPTGPU_ROW_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS,
                                  2, 2, 2, 1, a, 2, b, 2, 0, c, 2));
    CHECK(c[0] == 7 && c[1] == -24 && c[2] == -1 && c[3] == 3);
}

#define MULTIPLY(type, m, k, alpha, a, lda, ldb, beta) \
    optgpu_gemm_packed(test_context(), type, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, m, 1, k, \
                       alpha, a, lda, a, ldb, beta, c, 2)

TEST(packed_products_keep_the_rules_of_blas) {
    const uint8_t ones[8] = {0};
    int32_t c[2] = {5, -7};
    CHECK_FAILS(MULTIPLY(OPTGPU_I8, 2, 2, 1, ones, 8, 8, 0), OPTGPU_INVALID_ARGUMENT, "type is OPTGPU_I8");
    CHECK_FAILS(MULTIPLY(OPTGPU_I4, 2, 2, 1, ones, 3, 8, 0), OPTGPU_INVALID_ARGUMENT,
                "lda is 3, but for OPTGPU_I4");
    CHECK_FAILS(MULTIPLY(OPTGPU_BIT, 2, 2, 1, ones, 8, 4, 0), OPTGPU_INVALID_ARGUMENT, "a multiple of 8");
    CHECK_FAILS(MULTIPLY(OPTGPU_BIT, 2, 9, 1, ones, 8, 8, 0), OPTGPU_INVALID_ARGUMENT, "ldb is 8");
    CHECK_FAILS(MULTIPLY(OPTGPU_BIT, -2, 2, 1, ones, 8, 8, 0), OPTGPU_INVALID_ARGUMENT, "m is -2");
    CHECK_FAILS(MULTIPLY(OPTGPU_BIT, 2, 2, 1, NULL, 8, 8, 0), OPTGPU_INVALID_ARGUMENT, "a is NULL");
    CHECK_FAILS(optgpu_gemm(test_context(), OPTGPU_I4, OPTGPU_I32, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS,
                            OPTGPU_NO_TRANS, 2, 1, 2, 1, ones, 2, ones, 2, 0, c, 2),
                OPTGPU_INVALID_ARGUMENT, "only optgpu_gemm_packed");
    CHECK_FAILS(MULTIPLY(OPTGPU_BIT, 2, 2, 0.5, ones, 8, 8, 0), OPTGPU_INVALID_ARGUMENT, "alpha is 0.5");
    REQUIRE_OK(MULTIPLY(OPTGPU_I4, 2, 2, 0, NULL, 8, 8, 1));
    REQUIRE_OK(MULTIPLY(OPTGPU_I4, 2, 2, 0, NULL, 8, 8, 2));
    CHECK(c[0] == 10 && c[1] == -14);
    REQUIRE_OK(MULTIPLY(OPTGPU_BIPOLAR, 2, 0, 1, NULL, 8, 8, 0));
    CHECK(c[0] == 0 && c[1] == 0);
}
