/* A bad argument is named in the message, and no output changes. */
#include "support/blas_call.h"

#include <ctype.h>

enum { BAD_ITEM = 2, NO_SUCH_VALUE = 99 };

#define HUGE_SIZE (INT64_MAX / 3)

static bool is_in_name(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

static bool names(const char *message, const char *argument) {
    for (const char *at = strstr(message, argument); at; at = strstr(at + 1, argument))
        if ((at == message || !is_in_name(at[-1])) && !is_in_name(at[strlen(argument)]))
            return true;
    return false;
}

static void check_refusal(const blas_call *bad, blas_call *good, const char *argument, int64_t item, int line) {
    const optgpu_status status = call_submit(bad);
    record(status == OPTGPU_INVALID_ARGUMENT && names(optgpu_last_error(), argument) &&
               optgpu_last_error_index() == item,
           __FILE__, line, "routine %d gave status %d and index %lld with \"%s\" for a bad %s",
           (int)bad->routine, (int)status, (long long)optgpu_last_error_index(), optgpu_last_error(), argument);
    call_verify_untouched(good);
}

/* Makes `change` to `bad`, which is a prepared copy of `call`. */
#define CHECK_REFUSED_AT(item, argument, change) \
    do { \
        blas_call good = call; \
        call_prepare(&good); \
        blas_call bad = good; \
        change; \
        check_refusal(&bad, &good, argument, item, __LINE__); \
    } while (0)
#define CHECK_REFUSED(argument, change) CHECK_REFUSED_AT(-1, argument, change)

/* Packed, so that each leading dimension is the least allowed. */
static blas_call sound_call(blas_routine routine, uint64_t *seed) {
    blas_call call = drawn_call(routine, F32_PAIR, 13, 7, 11, 5, seed);
    call.spacing = PACKED;
    return call;
}

#define FOR_EACH_SOUND_CALL(call) \
    for (uint64_t round = 0, seed = 1; round < 4; round++) \
        FOR_EACH_ROUTINE (routine, NORMAL_EQUATIONS) \
            for (blas_call call = sound_call(routine, &seed); call.count; call.count = 0)

static bool is_strided(const blas_call *call) { return call->routine == STRIDED || is_jacobian(call->routine); }

/* What the headers call the operands a, b and c, behind a prefix. */
static const char *name_of(const char *prefix, blas_routine routine, int which) {
    static const char *const operands[][3] = {
        {"a", "b", "c"}, {"a", "x", "y"}, {"a", "", "c"}, {"j", "r", "gradient"}, {"j", "r", "jtj"}};
    return test_format("%s%s", prefix, operands[routine <= VARIABLE ? 0 : routine - VARIABLE][which]);
}

static operand *operand_of(blas_call *call, int which) {
    return which == 0 ? &call->a : which == 1 ? &call->b : &call->c;
}

TEST(bad_contexts_enums_and_sizes_are_refused) {
    FOR_EACH_SOUND_CALL (call) {
        CHECK_REFUSED("ctx", bad.ctx = NULL);
        CHECK_REFUSED("layout", bad.layout = (optgpu_layout)NO_SUCH_VALUE);
        if (!is_jacobian(routine))
            CHECK_REFUSED(routine <= VARIABLE ? "transa" : "trans", bad.transa = (optgpu_transpose)0);
        if (routine <= VARIABLE)
            CHECK_REFUSED("transb", bad.transb = (optgpu_transpose)NO_SUCH_VALUE);
        if (routine == SYRK)
            CHECK_REFUSED("uplo", bad.uplo = (optgpu_triangle)OPTGPU_TRANS);
        if (call.count > 1)
            CHECK_REFUSED("count", bad.count = -1);
        if (routine != VARIABLE && routine != SYRK)
            CHECK_REFUSED("m", bad.m = -1);
        if (routine != VARIABLE)
            CHECK_REFUSED("n", bad.n = INT64_MIN);
        if (routine < VARIABLE || routine == SYRK)
            CHECK_REFUSED("k", bad.k = -1);
    }
}

TEST(bad_arrays_are_refused) {
    FOR_EACH_SOUND_CALL (call) {
        for (int i = 0; i < 3 && routine != VARIABLE; i += routine == SYRK ? 2 : 1) {
            const char *name = name_of("", routine, i);
            if (routine != POINTERS) {
                CHECK_REFUSED(name, operand_of(&bad, i)->first = NULL);
                CHECK_REFUSED(name, operand_of(&bad, i)->first = (char *)operand_of(&bad, i)->first + 2);
            }
            if (routine == GEMV && i > 0) {
                CHECK_REFUSED(name_of("inc", routine, i), operand_of(&bad, i)->ld = 0);
                CHECK_REFUSED(name, operand_of(&bad, i)->ld = INT64_MIN);
            } else if (!is_jacobian(routine) || i == 0 || (i == 2 && routine == NORMAL_EQUATIONS)) {
                CHECK_REFUSED(name_of("ld", routine, i), operand_of(&bad, i)->ld--);
                CHECK_REFUSED_AT(routine == POINTERS ? 0 : -1, name, operand_of(&bad, i)->ld = HUGE_SIZE);
            }
            if (is_strided(&call)) {
                CHECK_REFUSED(name_of("stride_", routine, i), operand_of(&bad, i)->stride = -1);
                CHECK_REFUSED(name, operand_of(&bad, i)->stride = HUGE_SIZE);
            }
        }
        if (is_strided(&call)) {
            CHECK_REFUSED(name_of("stride_", routine, 2), bad.c.stride--);
            CHECK_REFUSED(name_of("stride_", routine, 2), bad.c.stride = 0);
            CHECK_REFUSED("too large", bad.count = HUGE_SIZE);
        }
        if (routine == NORMAL_EQUATIONS) {
            CHECK_REFUSED("stride_gradient", bad.gradient.stride--);
            CHECK_REFUSED("gradient", bad.gradient.first = (char *)bad.gradient.first + 1);
            CHECK_REFUSED("cost", bad.cost.first = (char *)bad.cost.first + 2);
            CHECK_REFUSED("r", bad.b.first = bad.gradient.first = NULL);
        }
    }
}

TEST(only_the_listed_types_are_accepted) {
    uint64_t seed = 2;
    FOR_EACH_ROUTINE (routine, VARIABLE) {
        blas_call call = sound_call(routine, &seed);
        for (int choice = 0; choice < 49; choice++) {
            const type_pair tried = {(optgpu_type)(choice / 7), (optgpu_type)(choice % 7)};
            bool listed = choice == 0;
            FOR_EACH_PAIR (types, routine)
                listed = listed || (types.input == tried.input && types.output == tried.output);
            if (!listed)
                CHECK_REFUSED(tried.input == OPTGPU_I32 ? "input" : "output", bad.types = tried);
        }
        CHECK_REFUSED("input", bad.types.input = (optgpu_type)NO_SUCH_VALUE);
        CHECK_REFUSED("output", bad.types.output = (optgpu_type)-1);
    }
    for (blas_routine routine = GRADIENT; routine <= NORMAL_EQUATIONS; routine++) {
        const blas_call call = sound_call(routine, &seed);
        for (int type = OPTGPU_I8; type <= OPTGPU_I32 + 1; type++)
            CHECK_REFUSED("type", bad.types.input = (optgpu_type)type);
    }
}

TEST(bad_scalars_are_refused) {
    const double not_int32[] = {0.5, 0x1p31, -0x1p31 - 1, (double)NAN};
    const double not_scales[] = {0, -1, (double)INFINITY, (double)NAN};
    uint64_t seed = 3;
    for (int i = 0; i < COUNT_OF(not_int32); i++) {
        FOR_EACH_ROUTINE (routine, VARIABLE) {
            const blas_call call = drawn_call(routine, (type_pair){OPTGPU_I8, OPTGPU_I32}, 13, 7, 11, 5, &seed);
            const int64_t item = routine == VARIABLE ? BAD_ITEM : -1;
            CHECK_REFUSED_AT(item, "alpha", bad.alpha = bad.tables.alpha[larger(item, 0)] = not_int32[i]);
            CHECK_REFUSED_AT(item, "beta", bad.beta = bad.tables.beta[larger(item, 0)] = not_int32[i]);
        }
        const blas_call call = drawn_call(GRADIENT, F32_PAIR, 13, 7, 0, 1 + i % 2, &seed);
        CHECK_REFUSED("loss_scale", bad.loss_scale = not_scales[i]);
    }
}

/* The middle item of a variable batch has the call's own sizes and scalars. */
TEST(a_bad_item_is_refused_by_index_before_any_output_changes) {
    FOR_EACH_SOUND_CALL (call) {
        if (routine == POINTERS || routine == VARIABLE) {
            CHECK_REFUSED_AT(BAD_ITEM, "a", bad.tables.a[BAD_ITEM] = NULL);
            CHECK_REFUSED_AT(BAD_ITEM, "b", bad.tables.b[BAD_ITEM] = (char *)bad.tables.b[BAD_ITEM] + 1);
            CHECK_REFUSED_AT(BAD_ITEM, "c", bad.tables.c[BAD_ITEM] = NULL);
        }
        if (routine == POINTERS) {
            CHECK_REFUSED_AT(0, "a", bad.tables.a = NULL);
            CHECK_REFUSED_AT(0, "c", bad.tables.c = NULL);
        }
        if (routine == VARIABLE) {
            CHECK_REFUSED("k", bad.tables.k = NULL);
            CHECK_REFUSED("beta", bad.tables.beta = NULL);
            CHECK_REFUSED("ldb", bad.tables.ldb = NULL);
            CHECK_REFUSED_AT(0, "m", bad.tables.m[0] = -1);
            CHECK_REFUSED_AT(4, "n", bad.tables.n[4] = -1);
            CHECK_REFUSED_AT(1, "k", bad.tables.k[1] = bad.tables.k[3] = -1);
            CHECK_REFUSED_AT(BAD_ITEM, "lda", bad.tables.lda[BAD_ITEM]--);
            CHECK_REFUSED_AT(BAD_ITEM, "b", bad.tables.ldb[BAD_ITEM] = HUGE_SIZE);
            CHECK_REFUSED_AT(BAD_ITEM, "ldc", bad.tables.ldc[BAD_ITEM]--);
        }
    }
}

static bool outputs_overlap(int64_t length, int64_t lines, int64_t ld, int64_t stride, int64_t count) {
    bool *taken = TEST_ARRAY(bool, count *stride + lines * ld);
    for (int64_t i = 0; i < count * lines * length; i++) {
        bool *element = &taken[i / length / lines * stride + i / length % lines * ld + i % length];
        if (*element)
            return true;
        *element = true;
    }
    return false;
}

TEST(interleaved_outputs_are_refused_exactly_when_they_overlap) {
    uint64_t seed = 4;
    for (int64_t ld = 3; ld <= 13; ld++) {
        for (int64_t stride = 1; stride <= 3 * ld; stride++) {
            const blas_routine routine = (ld + stride) % 3 ? STRIDED : NORMAL_EQUATIONS;
            blas_call call = drawn_call(routine, F32_PAIR, 2, 3, 4, 2 + (ld + stride / 2) % 3, &seed);
            call.c.ld = ld;
            call.c.stride = stride;
            const int64_t rows = routine == STRIDED ? call.m : call.n;
            const bool by_rows = call.layout == OPTGPU_ROW_MAJOR;
            if (outputs_overlap(by_rows ? call.n : rows, by_rows ? rows : call.n, ld, stride, call.count))
                CHECK_REFUSED(name_of("stride_", routine, 2), (void)bad);
            else
                check_call(call);
        }
    }
}

enum { WHOLE = 6 };

static optgpu_status multiply_blocks(float *whole, int a_row, int a_column, int c_row, int c_column) {
    static const float b[] = {1, 2, 3, 4, 5, 6};
    return optgpu_sgemm(test_context(), OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS, 2, 2, 3, 1,
                        whole + a_row + a_column * WHOLE, WHOLE, b, 3, 0, whole + c_row + c_column * WHOLE,
                        WHOLE);
}

/* A is 2 x 3 and C is 2 x 2. */
TEST(blocks_of_one_matrix_are_refused_exactly_if_they_overlap) {
    float whole[WHOLE * WHOLE] = {0};
    for (int a = 0; a < (WHOLE - 1) * (WHOLE - 2); a++) {
        for (int c = 0; c < (WHOLE - 1) * (WHOLE - 1); c++) {
            const int a_row = a % (WHOLE - 1), a_column = a / (WHOLE - 1);
            const int c_row = c % (WHOLE - 1), c_column = c / (WHOLE - 1);
            const bool overlap = abs(a_row - c_row) < 2 && c_column < a_column + 3 && a_column < c_column + 2;
            CHECK_FAILS(multiply_blocks(whole, a_row, a_column, c_row, c_column),
                        overlap ? OPTGPU_INVALID_ARGUMENT : OPTGPU_OK, overlap ? "c overlaps a" : "");
        }
    }
}

TEST(vectors_and_triangles_may_interleave_but_not_overlap) {
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    const optgpu_layout layout = OPTGPU_COL_MAJOR;
    optgpu_context *ctx = test_context();
    float a[] = {1, 2, 3, 4}, v[] = {1, 0, 1, 0};
    CHECK_FAILS(optgpu_sgemv(ctx, layout, OPTGPU_NO_TRANS, 2, 2, 1, a, 2, v, 1, 0, v, 1), invalid,
                "y overlaps x");
    CHECK_FAILS(optgpu_sgemv(ctx, layout, OPTGPU_NO_TRANS, 2, 2, 1, a, 2, v, -2, 0, v + 2, 1), invalid,
                "y overlaps x");
    REQUIRE_OK(optgpu_sgemv(ctx, layout, OPTGPU_NO_TRANS, 2, 2, 1, a, 2, v, -2, 0, v + 1, 2));
    CHECK(v[1] == 4 && v[3] == 6);
    CHECK_FAILS(optgpu_ssyrk(ctx, layout, OPTGPU_LOWER, OPTGPU_NO_TRANS, 2, 2, 1, a, 2, 0, a, 2), invalid,
                "c overlaps a");
    CHECK_FAILS(optgpu_gradient(ctx, OPTGPU_F32, layout, 2, 2, a, 2, v, 1, 0, v), invalid,
                "gradient overlaps r");
    /* An input that is not read may be anywhere. */
    REQUIRE_OK(optgpu_sgemv(ctx, layout, OPTGPU_NO_TRANS, 2, 2, 0, a, 2, v, 1, 2, v, 1));
}
