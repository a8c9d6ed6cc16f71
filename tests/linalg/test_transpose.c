/* transpose. */
#include "linalg/call.h"

static void check_transpose(trial *t) {
    const double specials[] = {(double)NAN, -(double)INFINITY, -0.0, by_type(t, 0x1p-1074, 0x1p-149)};
    const dense a = trial_matrix(t, GENERAL);
    for (int i = 0; i < COUNT_OF(specials) && t->m * t->n > 1; i++)
        a.at[draw_below(t, t->m * t->n)] = specials[i];
    EXPECT(t, same_entries(perform_call(t, REQUEST(TRANSPOSE, .in = {a})).out[1], transposed(a)),
           "B is not A'");
}

TEST(transposing_keeps_the_bits_of_any_value) {
    run_trials(small_shapes, BOTH_WAYS, ONLY(UNIFORM), check_transpose);
    run_trials(block_shapes, BOTH_WAYS, ONLY(UNIFORM), check_transpose);
    run_trials(SHAPES({1025, 32}, {100000, 3}), BOTH_WAYS, ONLY(UNIFORM), check_transpose);
}

TEST(large_matrices_are_transposed) { run_trials(cuda_shapes, BOTH_WAYS, ONLY(UNIFORM), check_transpose); }

static void check_in_place(trial *t) {
    const bool by_rows = t->layout == OPTGPU_ROW_MAJOR;
    const int64_t length = by_rows ? t->n : t->m, lines = by_rows ? t->m : t->n, longer = larger(t->m, t->n);
    const int64_t lds[][2] = {{length, lines}, {longer + 3, longer + 3}, {length + 1, lines + 4}};
    for (int choice = 0; choice < COUNT_OF(lds); choice++) {
        const int64_t lda = lds[choice][0], ldb = lds[choice][1];
        const dense memory = uniform_matrix(t, larger(lda * lines, ldb * length), 1), wanted = copy_of(memory);
        for (int64_t line = 0; line < lines; line++)
            for (int64_t i = 0; i < length; i++)
                wanted.at[i * ldb + line] = memory.at[line * lda + i];
        placed_call call;
        place_call(t, REQUEST(TRANSPOSE_IN_PLACE, .in = {memory}), &call);
        call.raw.m = t->m;
        call.raw.n = t->n;
        memcpy(call.raw.ld, lds[choice], sizeof lds[choice]);
        const linalg_outcome got = finish_call(t, &call);
        expect_status(t, &got, OPTGPU_OK, ANY_INDEX);
        EXPECT(t, same_entries(got.out[0], wanted), "it is wrong with lda %d and ldb %d", (int)lda, (int)ldb);
    }
}

TEST(a_matrix_is_transposed_in_place) {
    run_trials(SHAPES({1, 1}, {5, 1}, {3, 2}, {16, 16}, {65, 65}, {129, 40}, {300, 300}), BOTH_WAYS,
               ONLY(UNIFORM), check_in_place);
}
