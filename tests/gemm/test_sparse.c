#include "core/types.h"
#include "support/single.h"

static const optgpu_type INPUTS[] = {OPTGPU_F32, OPTGPU_F16, OPTGPU_BF16, OPTGPU_I8};

static optgpu_layout layout_for(bool by_rows) { return by_rows ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR; }

static matrix stored_as(bool by_rows, int64_t rows, int64_t columns, bool on_device) {
    return (matrix){by_rows ? columns : rows, by_rows ? rows : columns, .on_device = on_device};
}

static int64_t place(bool by_rows, int64_t rows, int64_t columns, int64_t row, int64_t column) {
    return by_rows ? row * columns + column : row + column * rows;
}

/* Groups have 0 to 2 elements in any places, and the others are zeros of either sign. */
static double *drawn_pattern(bool by_rows, int64_t m, int64_t k, uint64_t *seed) {
    double *values = host_array(m * k * (int64_t)sizeof(double));
    for (int64_t row = 0; row < m; row++) {
        for (int64_t first = 0; first < k; first += 4) {
            const int64_t one = draw(seed, 0, 4), other = draw(seed, 0, 4);
            for (int64_t i = 0; i < 4 && first + i < k; i++)
                values[place(by_rows, m, k, row, first + i)] =
                    random_between(seed, -1, 1) * (i == one || i == other);
        }
    }
    return values;
}

typedef struct {
    optgpu_type input, output;
    int64_t m, n, k;
    int64_t choices; /* bits: A row-major, B and C row-major, B transposed, then A, B and C in device memory */
    spacing spaced;
    double alpha, beta;
} sparse_case;

static void check_sparse(sparse_case c, int64_t checked_one_in, uint64_t *seed) {
    const bool a_by_rows = c.choices & 1, by_rows = c.choices & 2, turns_b = c.choices & 4;
    matrix dense = stored_as(a_by_rows, c.m, c.k, c.choices & 8),
           old = stored_as(by_rows, c.m, c.n, c.choices & 32);
    dense.values = drawn_pattern(a_by_rows, c.m, c.k, seed);
    old.contents = c.beta == 0 ? ALL_NAN : RANDOM_VALUES;
    const operand *a = single_operand(c.input, dense, c.spaced, false, seed);
    const operand *b =
        single_operand(c.input, stored_as(by_rows != turns_b, c.k, c.n, c.choices & 16), c.spaced, false, seed);
    operand *result = single_operand(c.output, old, c.spaced, true, seed);
    optgpu_sparse *sparse = NULL;
    REQUIRE_OK(optgpu_sparse_compress(&sparse, test_context(), c.input, layout_for(a_by_rows), c.m, c.k,
                                      a->first, a->ld));
    REQUIRE_OK(optgpu_gemm_sparse(test_context(), c.output, layout_for(by_rows),
                                  turns_b ? OPTGPU_TRANS : OPTGPU_NO_TRANS, c.n, c.alpha, sparse, b->first,
                                  b->ld, c.beta, result->first, result->ld));
    optgpu_sparse_destroy(sparse);
    const double *left = original_values(a), *right = original_values(b), *before = original_values(result);
    const double *got = written_values(result);
    worst_error worst = {0};
    for (int64_t at = c.m * c.n - 1; at >= 0; at -= checked_one_in) {
        const int64_t row = by_rows ? at / c.n : at % c.m, column = by_rows ? at % c.n : at / c.m;
        double wanted = c.beta == 0 ? 0 : c.beta * before[at], size = fabs(wanted);
        for (int64_t k = 0; k < c.k; k++) {
            const double term = c.alpha * left[place(a_by_rows, c.m, c.k, row, k)] *
                                right[place(by_rows != turns_b, c.k, c.n, k, column)];
            wanted += term;
            size += fabs(term);
        }
        note_error(&worst, at, got[at], wanted,
                   c.input == OPTGPU_I8 ? 0.5 : rounding_of(c.output) * fabs(wanted) + 1e-6 * size + 6e-8);
    }
    CHECK_WORST(worst, "%s to %s, %ld x %ld x %ld, choices %ld", type_name(c.input), type_name(c.output), c.m,
                c.n, c.k, c.choices);
    release_arrays();
}

TEST(sparse_products_are_right_in_every_type_and_layout) {
    uint64_t seed = 1;
    const bool spares_kernels = test_device_compiles_slowly();
    for (int i = 0; i < COUNT_OF(INPUTS); i++) {
        for (int64_t choices = 0; choices < 64; choices++) {
            const bool stays_narrow =
                type_bytes(INPUTS[i]) == 2 && (spares_kernels ? i == 2 : choices % 3 == 0);
            check_sparse((sparse_case){INPUTS[i], stays_narrow ? INPUTS[i] : sum_type(INPUTS[i]),
                                       draw(&seed, 1, 140), draw(&seed, spares_kernels && i > 0 ? 9 : 1, 70),
                                       draw(&seed, 1, 200), choices, (spacing)draw(&seed, 0, SPACING_COUNT - 1),
                                       choices % 5 ? 1 : -2, (double)draw(&seed, -1, 2)},
                         1, &seed);
        }
    }
}

TEST(large_and_thin_sparse_products_are_right) {
    uint64_t seed = 2;
    check_sparse((sparse_case){OPTGPU_F32, OPTGPU_F32, 2111, 3, 2099, 58, PACKED, 1, 0}, 1, &seed);
    for (int i = 0; test_device_is_gpu() && !test_device_compiles_slowly() && i < COUNT_OF(INPUTS); i++) {
        const optgpu_type input = INPUTS[i], output = sum_type(input);
        check_sparse((sparse_case){input, output, 2311, 1601, 777, 56 + 2 * (i % 2), PADDED, 1, 0}, 31, &seed);
        check_sparse((sparse_case){input, output, 301, 97, 3001, 57, PADDED, 2, 1}, 1, &seed);
        check_sparse((sparse_case){input, output, 301, 1, 3001, 56, PACKED, 1, 0}, 1, &seed);
    }
}

TEST(pruning_keeps_the_two_largest_of_each_group) {
    uint64_t seed = 3;
    for (int trial = 0; trial < 32; trial++) {
        const optgpu_type type = INPUTS[trial % 4];
        const bool by_rows = trial & 4;
        const int64_t m = draw(&seed, 1, 40), k = draw(&seed, 1, 90);
        matrix dense = stored_as(by_rows, m, k, trial & 8);
        dense.contents = trial & 16 ? QUARTERS : RANDOM_VALUES; /* which has ties */
        double *drawn = original_values(single_operand(OPTGPU_F64, dense, PACKED, false, &seed));
        for (int64_t i = 0; i < m * k; i++)
            drawn[i] = fmin(drawn[i], 0.75);
        dense.values = drawn;
        operand *a = single_operand(type, dense, RAGGED, true, &seed);
        REQUIRE_OK(optgpu_sparse_prune(test_context(), type, layout_for(by_rows), m, k, a->first, a->ld));
        CHECK(optgpu_sparse_check(test_context(), type, layout_for(by_rows), m, k, a->first, a->ld) ==
              OPTGPU_OK);
        const double *before = original_values(a), *got = written_values(a);
        worst_error worst = {0};
        for (int64_t at = 0; at < m * k; at++) {
            const int64_t row = by_rows ? at / k : at % m, column = by_rows ? at % k : at / m;
            int ahead = 0;
            for (int64_t other = column / 4 * 4; other < smaller(column / 4 * 4 + 4, k); other++) {
                const double lead = fabs(before[place(by_rows, m, k, row, other)]) - fabs(before[at]);
                ahead += lead > 0 || (lead == 0 && other < column);
            }
            note_error(&worst, at, got[at], ahead < 2 ? before[at] : 0, 0);
        }
        CHECK_WORST(worst, "%s, trial %d", type_name(type), trial);
        release_arrays();
    }
    float group[4] = {3, NAN, -INFINITY, 4};
    REQUIRE_OK(optgpu_sparse_prune(test_context(), OPTGPU_F32, OPTGPU_ROW_MAJOR, 1, 4, group, 4));
    CHECK(group[0] == 0 && isnan(group[1]) && isinf(group[2]) && group[3] == 0);
}

TEST(a_matrix_that_is_not_2_to_4_is_refused_with_its_first_full_group) {
    uint64_t seed = 4;
    enum { M = 37, K = 103 };
    for (int trial = 0; trial < 16; trial++) {
        const optgpu_type type = INPUTS[trial % 4];
        const bool by_rows = trial & 4;
        const int64_t row = draw(&seed, 0, M - 2), first = trial == 0 ? 100 : 4 * draw(&seed, 0, 24);
        double *values = drawn_pattern(by_rows, M, K, &seed);
        for (int64_t i = 0; i < 3; i++)
            values[place(by_rows, M, K, row, first + i)] = values[place(by_rows, M, K, row, 100 + i)] =
                values[place(by_rows, M, K, row + 1, i)] = i == 1 ? (double)NAN : 0.5;
        matrix dense = stored_as(by_rows, M, K, trial & 8);
        dense.values = values;
        const operand *a = single_operand(type, dense, RAGGED, false, &seed);
        const char *where = test_format("row %ld has more than two nonzero elements in columns %ld to %ld", row,
                                        first, smaller(first + 3, K - 1));
        CHECK_FAILS(optgpu_sparse_check(test_context(), type, layout_for(by_rows), M, K, a->first, a->ld),
                    OPTGPU_INVALID_DATA, where);
        optgpu_sparse *sparse = a->first;
        CHECK_FAILS(
            optgpu_sparse_compress(&sparse, test_context(), type, layout_for(by_rows), M, K, a->first, a->ld),
            OPTGPU_INVALID_DATA, where);
        CHECK_EQUAL(optgpu_last_error_index(), place(by_rows, a->ld, a->ld, row, first));
        CHECK(!sparse);
        release_arrays();
    }
}

static const float TWO_ROWS[2][4] = {{1, 0, 2, 0}, {0, 0, 3, 4}}, COLUMN[4] = {1, 10, 100, 1000};

#define MULTIPLY(ctx, output, n, alpha, b, ldb, beta, c) \
    optgpu_gemm_sparse(ctx, output, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, n, alpha, sparse, b, ldb, beta, c, 2)
#define REFUSED(call, part) CHECK_FAILS(call, OPTGPU_INVALID_ARGUMENT, part)

TEST(sparse_calls_keep_the_rules_of_blas) {
    optgpu_context *ctx = test_context(), *other = NULL;
    optgpu_sparse *sparse = NULL;
    float c[2] = {5, NAN};
    REFUSED(optgpu_sparse_check(ctx, OPTGPU_F64, OPTGPU_ROW_MAJOR, 2, 4, TWO_ROWS, 4), "type is OPTGPU_F64");
    REFUSED(optgpu_sparse_check(ctx, OPTGPU_F32, OPTGPU_ROW_MAJOR, 2, 4, TWO_ROWS, 3), "lda is 3");
    REFUSED(optgpu_sparse_check(ctx, OPTGPU_F32, OPTGPU_ROW_MAJOR, INT64_C(1) << 31, 4, TWO_ROWS, 4),
            "below 2^31");
    REFUSED(optgpu_sparse_prune(ctx, OPTGPU_F32, OPTGPU_ROW_MAJOR, 2, 4, NULL, 4), "a is NULL");
    REFUSED(optgpu_sparse_compress(&sparse, NULL, OPTGPU_F32, OPTGPU_ROW_MAJOR, 2, 4, TWO_ROWS, 4),
            "ctx is NULL");
    REFUSED(MULTIPLY(ctx, OPTGPU_F32, 1, 1, COLUMN, 4, 0, c), "a is NULL");
    REQUIRE_OK(optgpu_sparse_compress(&sparse, ctx, OPTGPU_F32, OPTGPU_ROW_MAJOR, 2, 4, TWO_ROWS, 4));
    REQUIRE_OK(optgpu_context_create(&other, "cpu"));
    REFUSED(MULTIPLY(other, OPTGPU_F32, 1, 1, COLUMN, 4, 0, c), "another context");
    REFUSED(MULTIPLY(ctx, OPTGPU_F16, 1, 1, COLUMN, 4, 0, c), "output type is OPTGPU_F16");
    REFUSED(MULTIPLY(ctx, OPTGPU_F32, -1, 1, COLUMN, 4, 0, c), "n is -1");
    REFUSED(MULTIPLY(ctx, OPTGPU_F32, 1, 1, COLUMN, 3, 0, c), "ldb is 3");
    REFUSED(MULTIPLY(ctx, OPTGPU_F32, 1, 1, NULL, 4, 0, c), "b is NULL");
    REQUIRE_OK(MULTIPLY(ctx, OPTGPU_F32, 1, 0, NULL, 4, 1, c));
    REQUIRE_OK(MULTIPLY(ctx, OPTGPU_F32, 1, 0, NULL, 4, 2, c));
    CHECK(c[0] == 10 && isnan(c[1]));
    optgpu_sparse_destroy(sparse);
    REQUIRE_OK(optgpu_sparse_compress(&sparse, ctx, OPTGPU_F32, OPTGPU_ROW_MAJOR, 2, 0, NULL, 1));
    REQUIRE_OK(MULTIPLY(ctx, OPTGPU_F32, 1, 1, NULL, 1, 0, c));
    CHECK(c[0] == 0 && c[1] == 0);
    optgpu_sparse_destroy(sparse);
    optgpu_context_destroy(other);
}

TEST(a_compressed_matrix_follows_its_work_and_outlives_its_context) {
    optgpu_context *ctx = NULL;
    optgpu_sparse *sparse = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "auto"));
    REQUIRE_OK(optgpu_sparse_compress(&sparse, ctx, OPTGPU_F32, OPTGPU_ROW_MAJOR, 2, 4, TWO_ROWS, 4));
    for (int turn = 0; turn < 3; turn++) {
        float c[2] = {0};
        REQUIRE_OK(MULTIPLY(ctx, OPTGPU_F32, 1, 1, placed_copy(COLUMN, sizeof COLUMN, turn == 1), 4, 0, c));
        CHECK(c[0] == 201 && c[1] == 4300);
        CHECK_EQUAL(strcmp(optgpu_context_device(ctx), "cpu") != 0, turn > 0 && test_device_is_gpu());
    }
    optgpu_context_destroy(ctx);
    optgpu_sparse_destroy(sparse);
    release_arrays();
}
