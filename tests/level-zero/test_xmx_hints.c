/* What the library says of XMX, and that its routing agrees. */
#include "level-zero/emulated_device.h"

enum { ABOUT_MATRIX_UNITS = ~OPTGPU_HINT_TOO_SMALL_FOR_GPU };

static const char *tile_of(optgpu_type type) {
    int64_t m = -1, n = -1, k = -1;
    REQUIRE_OK(optgpu_device_get_matrix_tile("level-zero", type, &m, &n, &k));
    return test_format("%dx%dx%d", (int)m, (int)n, (int)k);
}

TEST(xmx_tiles_follow_the_subgroup_size_and_the_override) {
    optgpu_context *ctx = open_emulated_device(8);
    CHECK_CONTAINS(tile_of(OPTGPU_F16), "8x8x16");
    CHECK_CONTAINS(tile_of(OPTGPU_TF32), "0x0x0");
    setenv("ZE_TEST_SUBGROUP_SIZE", "16", 1);
    CHECK_CONTAINS(run_built_program("optgpu-fit", "--list-devices", NULL, 0),
                   "f16 8x16x16, bf16 8x16x16, i8 8x16x32\n    recommended for matrix products: bf16\n");
    setenv("OPTGPU_XMX", "0", 1);
    CHECK_CONTAINS(tile_of(OPTGPU_I8), "0x0x0");
    unsetenv("ZE_TEST_XMX");
    setenv("OPTGPU_XMX", "1", 1);
    CHECK_CONTAINS(tile_of(OPTGPU_I8), "8x16x32");
    setenv("ZE_TEST_SUBGROUP_SIZE", "32", 1);
    CHECK_CONTAINS(tile_of(OPTGPU_I8), "0x0x0");
    unsetenv("OPTGPU_XMX");
    setenv("ZE_TEST_SUBGROUP_SIZE", "16", 1);
    CHECK_CONTAINS(tile_of(OPTGPU_I8), "0x0x0");
    close_emulated_device(ctx);
}

TEST(hints_for_xmx_agree_with_the_kernel_that_is_chosen) {
    static const struct {
        optgpu_type type;
        int hints;
        int64_t shape[3], count, padded[3];
        bool uses_xmx;
    } cases[] = {{OPTGPU_F16, 0, {68, 72, 66}, 1, {68, 72, 66}, true},
                 {OPTGPU_I8, OPTGPU_HINT_PAD, {68, 72, 66}, 1, {68, 72, 68}, true},
                 {OPTGPU_F16, OPTGPU_HINT_PAD, {66, 73, 65}, 1, {68, 76, 66}, true},
                 {OPTGPU_F16, OPTGPU_HINT_TOO_SMALL_FOR_MATRIX_UNITS, {67, 67, 15}, 1, {67, 67, 15}, true},
                 {OPTGPU_F16, OPTGPU_HINT_TOO_SMALL_FOR_MATRIX_UNITS, {67, 1, 67}, 1, {67, 1, 67}, false},
                 {OPTGPU_F16, OPTGPU_HINT_TOO_SMALL_FOR_MATRIX_UNITS, {9, 9, 16}, 4096, {9, 9, 16}, false},
                 {OPTGPU_TF32, OPTGPU_HINT_TYPE_NOT_ON_MATRIX_UNITS, {67, 67, 67}, 1, {67, 67, 67}, false}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const int64_t m = cases[i].shape[0], n = cases[i].shape[1], k = cases[i].shape[2];
        int hints = -1;
        int64_t padded[3];
        optgpu_context *ctx = open_emulated_device(8);
        REQUIRE_OK(optgpu_gemm_hints("level-zero", cases[i].type, m, n, k, cases[i].count, &hints, padded));
        CHECK_EQUAL(hints & ABOUT_MATRIX_UNITS, cases[i].hints);
        CHECK_THAT(memcmp(padded, cases[i].padded, sizeof padded) == 0, "case %d is padded wrongly", i);
        save_first_module(ctx, STRIDED, cases[i].type, m, n, k, cases[i].count);
        CHECK_THAT(a_saved_module_uses_xmx() == cases[i].uses_xmx, "case %d takes another kernel", i);
        close_emulated_device(ctx);
    }
}

TEST(hints_are_given_as_text_and_refused_for_a_missing_fp64) {
    optgpu_context *ctx = open_emulated_device(16);
    char text[OPTGPU_HINTS_TEXT_BYTES];
    REQUIRE_OK(optgpu_gemm_hints_text("level-zero", OPTGPU_BF16, 4096, 4096, 4096, 1, text, sizeof text));
    CHECK(text[0] == '\0');
    REQUIRE_OK(optgpu_gemm_hints_text("level-zero", OPTGPU_BF16, 99, 97, 33, 1, text, sizeof text));
    CHECK_CONTAINS(text,
                   "to 100, 100 and 34, leading dimensions too, for wider loads.\nIt is too small to repay");
    REQUIRE_OK(optgpu_gemm_hints_text("level-zero", OPTGPU_BF16, 99, 15, 33, 1, text, sizeof text));
    CHECK_CONTAINS(text, "too small to gain much from the matrix units");
    setenv("ZE_TEST_NO_FP64", "1", 1);
    CHECK_FAILS(optgpu_gemm_hints_text("level-zero", OPTGPU_F64, 9, 9, 9, 1, text, sizeof text),
                OPTGPU_UNSUPPORTED, "has no fp64");
    CHECK_FAILS(optgpu_gemm_hints_text("auto", OPTGPU_F64, 9, 9, 9, 1, text, sizeof text), OPTGPU_OK, "");
    unsetenv("ZE_TEST_NO_FP64");
    close_emulated_device(ctx);
}

TEST(the_capability_query_knows_what_xmx_takes) {
    static const struct {
        optgpu_operation operation;
        optgpu_type type;
        optgpu_support wanted;
    } cases[] = {{OPTGPU_OP_GEMM, OPTGPU_F64, OPTGPU_SUPPORT_NONE},
                 {OPTGPU_OP_GEMM, OPTGPU_TF32, OPTGPU_SUPPORT_ORDINARY_UNITS},
                 {OPTGPU_OP_GEMM_PACKED, OPTGPU_BIT, OPTGPU_SUPPORT_MATRIX_UNITS},
                 {OPTGPU_OP_GEMM_SPARSE, OPTGPU_F16, OPTGPU_SUPPORT_ORDINARY_UNITS},
                 {OPTGPU_OP_ATTENTION, OPTGPU_BF16, OPTGPU_SUPPORT_MATRIX_UNITS},
                 {OPTGPU_OP_CONV2D, OPTGPU_F16, OPTGPU_SUPPORT_MATRIX_UNITS}};
    optgpu_context *ctx = open_emulated_device(16);
    setenv("ZE_TEST_NO_FP64", "1", 1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        optgpu_support support = OPTGPU_SUPPORT_NONE;
        CHECK(optgpu_device_get_support("level-zero", cases[i].operation, cases[i].type, &support) ==
              OPTGPU_OK);
        CHECK_EQUAL(support, cases[i].wanted);
    }
    unsetenv("ZE_TEST_NO_FP64");
    close_emulated_device(ctx);
}
