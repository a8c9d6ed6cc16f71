/* Sizes that reach each kernel of GEMM, gemv and syrk. */
#include "support/blas_call.h"

/* As drawn; then on a GPU as the fast paths like it, and like that but for the alignment. */
static void check_shape(blas_routine routine, int64_t m, int64_t n, int64_t k, int64_t count) {
    uint64_t seed = (uint64_t)(((m * 1009 + n) * 1009 + k) * 1009 + count) + routine;
    FOR_EACH_PAIR (types, routine) {
        if (is_spared(types))
            continue;
        blas_call call = drawn_call(routine, types, m, n, k, count, &seed);
        check_call(call);
        if (test_device_is_gpu()) {
            check_call(all_on_device(call, PACKED));
            check_call(all_on_device(call, SHIFTED));
        }
    }
}

TEST(tiny_and_thin_products_are_right) {
    static const int64_t shapes[][3] = {{1, 1, 1},   {2, 3, 1},   {4, 4, 4},   {16, 16, 16}, {17, 15, 33},
                                        {1, 90, 37}, {90, 1, 37}, {40, 50, 1}, {1, 1, 700}};
    FOR_EACH_ROUTINE (routine, POINTERS)
        for (int i = 0; i < COUNT_OF(shapes); i++)
            check_shape(routine, shapes[i][0], shapes[i][1], shapes[i][2], 3);
}

TEST(products_of_a_few_tiles_are_right) {
    FOR_EACH_ROUTINE (routine, POINTERS) {
        check_shape(routine, 71, 67, 73, 3);
        check_shape(routine, 64, 80, 48, 3);
        check_shape(routine, 68, 76, 36, 3);
    }
    check_shape(STRIDED, 65, 70, 9, test_device_is_cuda() ? 300 : 20);
}

TEST(products_of_many_tiles_are_right) {
    check_shape(GEMM, 301, 290, test_device_is_gpu() ? 307 : 45, 1);
    check_shape(STRIDED, 256, 320, 32, 2);
    if (test_device_is_cuda()) {
        check_shape(GEMM, 1531, 1409, 21, 1);
        check_shape(GEMM, 512, 384, 256, 1);
    }
}

TEST(products_with_very_long_sums_are_right) {
    check_shape(GEMM, 5, 9, 30011, 1);
    check_shape(GEMM, 16, 16, 16384, 1);
    check_shape(STRIDED, 3, 4, 20001, 2);
    check_shape(POINTERS, 4, 3, 10001, 2);
    check_shape(VARIABLE, 4, 3, 5003, 5);
}

static void check_small_batch(blas_routine routine, type_pair types, int64_t m, int64_t n, int64_t k,
                              uint64_t *seed) {
    blas_call call = drawn_call(routine, types, m, n, k, 2051, seed);
    call.a.poison = types.input == OPTGPU_I8 ? 0 : (double)INFINITY;
    call.b.shared = call.seed % 5 == 0;
    check_call(call);
}

TEST(large_batches_of_small_products_are_right_in_every_type) {
    uint64_t seed = 1;
    FOR_EACH_PAIR (types, STRIDED) {
        if (test_device_compiles_slowly() && types.output != OPTGPU_BF16 && types.output != OPTGPU_I32)
            continue;
        check_small_batch(types.input == OPTGPU_I8 ? POINTERS : STRIDED, types, 5, 3, 7, &seed);
        if (!test_device_compiles_slowly())
            check_small_batch(types.input == OPTGPU_I8 ? STRIDED : POINTERS, types, 8, 8, 4, &seed);
    }
}

TEST(large_batches_of_small_products_are_right_in_every_shape) {
    static const int64_t shapes[][3] = {{12, 12, 12}, {1, 1, 1},    {2, 2, 2},   {4, 4, 4},   {5, 5, 5},
                                        {8, 8, 8},    {1, 9, 32},   {31, 2, 3},  {3, 29, 1},  {16, 16, 16},
                                        {17, 13, 19}, {32, 32, 32}, {33, 32, 5}, {3, 3, 127}, {100, 5, 3},
                                        {47, 48, 9},  {4, 127, 4}};
    const int count = test_device_compiles_slowly() ? 1 : test_device_is_gpu() ? COUNT_OF(shapes) : 6;
    uint64_t seed = 2;
    for (int i = 0; i < count; i++) {
        const optgpu_type type = i % 2 && test_device_has_fp64() ? OPTGPU_F64 : OPTGPU_F32;
        blas_call call = drawn_call(STRIDED, (type_pair){type, type}, shapes[i][0], shapes[i][1], shapes[i][2],
                                    2048 + i, &seed);
        if (!test_device_compiles_slowly())
            check_call(call);
        check_call(all_on_device(call, PACKED));
        if (!test_device_compiles_slowly())
            check_call(all_on_device(call, SHIFTED));
    }
}

TEST(large_batches_of_products_up_to_64_a_side_are_right) {
    static const int64_t shapes[][3] = {{33, 35, 39}, {49, 47, 49}, {43, 63, 50}, {64, 57, 64}};
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    uint64_t seed = 8;
    for (int i = 0; i < 4 * COUNT_OF(shapes); i++) {
        const optgpu_type type = i & 1 ? OPTGPU_F64 : OPTGPU_F32;
        check_call(drawn_call(i & 2 ? POINTERS : STRIDED, (type_pair){type, type}, shapes[i / 4][0],
                              shapes[i / 4][1], shapes[i / 4][2], 2048, &seed));
    }
}

/* They are first copied to the layout that cuBLAS is fastest with. */
TEST(large_products_of_narrow_types_are_right_in_any_layout) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    uint64_t seed = 9;
    FOR_EACH_PAIR (types, GEMM) {
        for (int i = 0; i < 6 && type_bytes(types.input) <= 2; i++) {
            blas_call call = drawn_call(GEMM, types, i & 1 ? 513 : 528, i & 1 ? 579 : 512, 517, 1, &seed);
            if (i < 2) {
                call.alpha = 1;
                call.beta = 0;
            }
            check_call(i < 4 ? all_on_device(call, PACKED) : call);
        }
        if (type_bytes(types.input) == 2 && types.output == OPTGPU_F32)
            check_call(drawn_call(NORMAL_EQUATIONS, types, 601, 515, 0, 1, &seed));
    }
}

/* The seed is the same for each count, so that they share a kernel. */
TEST(batches_may_have_more_than_65535_items) {
    static const int64_t counts[] = {65535, 65536, 70001};
    FOR_EACH_ROUTINE (routine, NORMAL_EQUATIONS) {
        int turn = 0;
        FOR_EACH_PAIR (types, routine) {
            for (int i = 0; i < COUNT_OF(counts); i++) {
                uint64_t seed = 3 + (uint64_t)turn;
                blas_call call =
                    drawn_call(routine, types, 2, is_jacobian(routine) ? 2 : 1, 2, counts[i], &seed);
                call.spacing = call.spacing == PADDED ? PACKED : call.spacing;
                const bool in_turn = test_device_is_cuda() || i == (turn + (int)routine) % COUNT_OF(counts);
                if (call.count > 1 && in_turn && !is_spared(types))
                    check_call(call);
            }
            turn++;
        }
    }
    if (test_device_is_cuda()) {
        check_shape(STRIDED, 2, 2, 40, 66000);
        check_shape(VARIABLE, 3, 3, 3, 70001);
    }
}

TEST(a_variable_batch_mixes_empty_small_and_large_items) {
    uint64_t seed = 4;
    FOR_EACH_PAIR (types, VARIABLE) {
        if (is_spared(types))
            continue;
        check_call(drawn_call(VARIABLE, types, 3, 3, 3, 200, &seed));
        check_call(all_on_device(drawn_call(VARIABLE, types, 40, 40, 40, 50, &seed), RAGGED));
        blas_call call = drawn_call(VARIABLE, types, 150, 150, 150, test_device_is_cuda() ? 200 : 12, &seed);
        call.largest_side = test_device_is_cuda() || types.input == OPTGPU_F32 ? 421 : 0;
        check_call(call);
    }
}

/* Threads check and send such a list, in several launches. */
TEST(a_long_variable_batch_of_device_matrices_is_right) {
    uint64_t seed = 10;
    FOR_EACH_PAIR (types, VARIABLE) {
        if (is_spared(types))
            continue;
        blas_call call = all_on_device(drawn_call(VARIABLE, types, 9, 9, 9, 9000, &seed), RAGGED);
        call.smallest_side = 1;
        call.largest_side = 70;
        check_call(call);
    }
}

TEST(gemv_is_right_for_long_and_short_sides) {
    static const int64_t shapes[][2] = {{1, 1}, {3, 5}, {64, 32}, {301, 257}, {20011, 3}, {5, 20011}, {1, 999}};
    uint64_t seed = 5;
    FOR_EACH_PAIR (types, GEMV) {
        for (int choice = 0; choice < 4 * COUNT_OF(shapes) && !is_spared(types); choice++) {
            blas_call call = drawn_call(GEMV, types, shapes[choice / 4][0], shapes[choice / 4][1], 0, 1, &seed);
            call.layout = choice & 1 ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR;
            call.transa = choice & 2 ? OPTGPU_TRANS : OPTGPU_NO_TRANS;
            check_call(call);
        }
    }
}

TEST(syrk_writes_one_triangle_at_every_size) {
    static const int64_t shapes[][2] = {{1, 1},   {7, 100000}, {8, 4096}, {33, 5003},
                                        {64, 70}, {65, 300},   {203, 41}, {1101, 130}};
    uint64_t seed = 6;
    FOR_EACH_PAIR (types, SYRK) {
        for (int choice = 0; choice < 4 * (COUNT_OF(shapes) - !test_device_is_cuda()); choice++) {
            blas_call call = drawn_call(SYRK, types, 0, shapes[choice / 4][0], shapes[choice / 4][1], 1, &seed);
            call.uplo = choice & 1 ? OPTGPU_UPPER : OPTGPU_LOWER;
            call.transa = choice & 2 ? OPTGPU_TRANS : OPTGPU_NO_TRANS;
            if (!is_spared(types))
                check_call(call);
        }
    }
}

/* Each has operands of more than 100 kB. test_environments.c runs it on a device that cannot hold them. */
TEST(large_host_operands_are_right) {
    static const struct {
        blas_routine routine;
        int64_t m, n, k, count;
    } cases[] = {{GEMM, 201, 190, 180, 1},
                 {GEMM, 3, 2, 40000, 1},
                 {GEMM, 40000, 2, 3, 1},
                 {STRIDED, 13, 7, 11, 900},
                 {STRIDED, 170, 171, 172, 2},
                 {POINTERS, 13, 7, 11, 900},
                 {POINTERS, 170, 171, 9, 2},
                 {VARIABLE, 180, 180, 180, 9},
                 {VARIABLE, 9, 9, 9, 5000},
                 {GEMV, 40000, 3, 0, 1},
                 {GEMV, 3, 40000, 0, 1},
                 {SYRK, 0, 100, 1500, 1},
                 {SYRK, 0, 155, 20, 1},
                 {SYRK, 0, 7, 40000, 1},
                 {GRADIENT, 40000, 7, 0, 1},
                 {NORMAL_EQUATIONS, 40000, 7, 0, 1},

                 {NORMAL_EQUATIONS, 900, 65, 0, 1},
                 {NORMAL_EQUATIONS, 13, 7, 0, 900}};
    uint64_t seed = 7;
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        const int row = i / 2;
        blas_call call = drawn_call(cases[row].routine, F32_PAIR, cases[row].m, cases[row].n, cases[row].k,
                                    cases[row].count, &seed);
        call.on_device = 0;
        call.scattered = false;
        call.beta = i % 2 ? -1.5 : 0;
        check_call(call);
    }
}

/* Aligned, large enough for matrix units, and with sums so short that tf32 exceeds the bound many times. */
TEST(fp32_sums_keep_all_their_bits) {
    const int64_t side = test_device_is_cuda() ? 512 : 72;
    uint64_t seed = 8;
    FOR_EACH_ROUTINE (routine, NORMAL_EQUATIONS) {
        const int64_t m = routine <= VARIABLE ? side : 64;
        check_call(all_on_device(drawn_call(routine, F32_PAIR, m, side, 64, 3, &seed), PACKED));
    }
}

/* cuBLAS picks its kernel by the alignment that it sees, and a wrong guess faults. */
TEST(an_aligned_first_item_may_have_an_odd_stride_or_leading_dimension) {
    uint64_t seed = 11;
    FOR_EACH_PAIR (types, STRIDED) {
        for (int choice = 0; choice < (test_device_is_cuda() ? 24 : 6) && !is_spared(types); choice++) {
            const bool has_table = choice % 2;
            blas_call call =
                all_on_device(drawn_call(has_table ? POINTERS : STRIDED, types, 64, 64, 64, 3, &seed), PACKED);
            operand *odd = choice % 3 == 0 ? &call.a : choice % 3 == 1 ? &call.b : &call.c;
            odd->ld = has_table ? 65 + choice / 12 * 3 : 64;
            odd->stride = has_table ? 64 * 80 : 64 * 64 + 1 + choice / 12 * 3;
            if (choice % 12 >= 6) {
                call.layout = OPTGPU_COL_MAJOR;
                call.transa = OPTGPU_TRANS;
                call.transb = OPTGPU_NO_TRANS;
            }
            call.alpha = 1;
            call.beta = 0;
            check_call(call);
        }
    }
}

TEST(a_vector_of_one_element_may_have_any_increment) {
    enum { LENGTH = 1000 };
    float *ones = TEST_ARRAY(float, LENGTH), y = 0;
    for (int i = 0; i < LENGTH; i++)
        ones[i] = 1;
    REQUIRE_OK(optgpu_sgemv(test_context(), OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, 1, LENGTH, 1, ones, 1, ones, 1,
                            0, &y, INT64_MIN));
    CHECK_EQUAL(y, LENGTH);
}
