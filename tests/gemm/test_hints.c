/* Matrix units, the recommended precision and hints, on this machine's devices and on tests/fake-cuda. */
#include "support/blas_call.h"

static int hints_for(const char *device, optgpu_type type, int64_t m, int64_t n, int64_t k, int64_t count) {
    int hints = -1;
    REQUIRE_OK(optgpu_gemm_hints(device, type, m, n, k, count, &hints, NULL));
    return hints;
}

TEST(the_cpu_has_no_matrix_units) {
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_I32; type++) {
        int64_t m = -1, n = -1, k = -1;
        REQUIRE_OK(optgpu_device_get_matrix_tile("cpu", type, &m, &n, &k));
        CHECK(m == 0 && n == 0 && k == 0);
    }
    optgpu_type type = OPTGPU_I32;
    REQUIRE_OK(optgpu_device_recommend_precision("cpu", &type));
    CHECK_EQUAL(type, OPTGPU_F32);
    int hints = 0;
    int64_t padded[3];
    REQUIRE_OK(optgpu_gemm_hints("cpu", OPTGPU_F16, 7, 9, 11, 1, &hints, padded));
    CHECK_EQUAL(hints, OPTGPU_HINT_TYPE_NOT_ON_MATRIX_UNITS);
    CHECK(padded[0] == 7 && padded[1] == 9 && padded[2] == 11);
}

TEST(questions_about_matrix_units_are_checked) {
    int64_t side = 0;
    int hints = -1;
    char text[8] = "kept";
    const optgpu_status invalid = OPTGPU_INVALID_ARGUMENT;
    CHECK_FAILS(optgpu_device_get_matrix_tile("cpu", (optgpu_type)10, &side, &side, &side), invalid,
                "type is 10");
    CHECK_FAILS(optgpu_device_get_matrix_tile("cpu", OPTGPU_F16, &side, NULL, &side), invalid, "n is NULL");
    CHECK_FAILS(optgpu_device_recommend_precision("cpu", NULL), invalid, "type is NULL");
    CHECK_FAILS(optgpu_gemm_hints("gpu", OPTGPU_F16, 1, 1, 1, 1, &hints, NULL), invalid, "must be cpu");
    CHECK_FAILS(optgpu_gemm_hints("cpu", OPTGPU_I32, 1, 1, 1, 1, &hints, NULL), invalid, "the input type");
    CHECK_FAILS(optgpu_gemm_hints("cpu", OPTGPU_F16, 1, 1, -1, 1, &hints, NULL), invalid, "k is -1");
    CHECK_FAILS(optgpu_gemm_hints("cpu", OPTGPU_F16, 1, INT64_MAX, 1, 1, &hints, NULL), invalid, "no memory");
    CHECK_FAILS(optgpu_gemm_hints("cpu", OPTGPU_F16, 1, 1, 1, 1, NULL, NULL), invalid, "hints is NULL");
    CHECK_FAILS(optgpu_gemm_hints_text("cpu", OPTGPU_F16, 1, 1, 1, 1, text, sizeof text), invalid, "capacity");
    CHECK(hints == -1 && strcmp(text, "kept") == 0);
}

TEST(a_product_hinted_to_be_too_small_stays_on_the_cpu) {
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    const char *device = optgpu_context_device(test_context());
    CHECK(hints_for(device, OPTGPU_F32, 300, 300, 300, 1) & OPTGPU_HINT_TOO_SMALL_FOR_GPU);
    CHECK(hints_for(device, OPTGPU_F32, 100000, 100000, 8, 1) & OPTGPU_HINT_TOO_SMALL_FOR_GPU);
    CHECK(!(hints_for(device, OPTGPU_F32, 300, 300, 300, 2000) & OPTGPU_HINT_TOO_SMALL_FOR_GPU));
    uint64_t seed = 1;
    blas_call call = drawn_call(GEMM, F32_PAIR, 300, 300, 300, 1, &seed);
    call.on_device = 0;
    REQUIRE_OK(optgpu_context_create(&call.ctx, "auto"));
    check_call(call);
    CHECK_CONTAINS(optgpu_context_device(call.ctx), "cpu");
    optgpu_context_destroy(call.ctx);
}

#ifdef HAVE_CUDA
static const char *fake_listing(int architecture, int fp64_slowdown, char *variable) {
    const char *inherited = getenv("LD_LIBRARY_PATH");
    char *const variables[] = {
        test_format("LD_LIBRARY_PATH=%s/tests/fake-cuda:%s", build_folder(), inherited ? inherited : ""),
        "FAKE_DEVICES=1",
        test_format("FAKE_ARCHITECTURE=%d", architecture),
        test_format("FAKE_FP64_SLOWDOWN=%d", fp64_slowdown),
        variable,
        NULL};
    char *listing = strstr(run_built_program("optgpu-fit", "--list-devices", variables, 0), "cuda:0");
    REQUIRE(listing);
    char *next_device = strstr(listing, "level-zero:0");
    return next_device ? test_format("%.*s", (int)(next_device - listing), listing) : listing;
}

TEST(tensor_cores_follow_the_compute_capability) {
    static const struct {
        int architecture, fp64_slowdown;
        const char *tiles, *recommended;
    } cases[] = {{60, 2, "none", "f32"},
                 {70, 2, "f16 16x16x16", "f16"},
                 {75, 32, "f16 16x16x16, i8 16x16x16", "f16"},
                 {80, 2, "f64 8x8x4, f16 16x16x16, bf16 16x16x16, tf32 16x16x8, i8 16x16x16", "bf16"},
                 {120, 64, "f16 16x16x16, bf16 16x16x16, tf32 16x16x8, i8 16x16x16", "bf16"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *listing =
            fake_listing(cases[i].architecture, cases[i].fp64_slowdown, "OPTGPU_CUBLAS=/nowhere");
        const char *wanted = test_format("(m x n x k): %s\n    recommended for matrix products: %s\n",
                                         cases[i].tiles, cases[i].recommended);
        CHECK_CONTAINS(listing, wanted);
        CHECK_CONTAINS(listing, "cuBLAS was not found");
        CHECK(!strstr(listing, "Pad"));
    }
}

TEST(padding_is_hinted_for_cublas) {
    const char *listing = fake_listing(90, 2, NULL);
    if (strstr(listing, "cuBLAS was not found"))
        SKIP("it needs cuBLAS");
    CHECK_CONTAINS(listing, "Pad m, n and k with zeros to 4096, 4096 and 4096");
    listing = fake_listing(60, 2, NULL);
    CHECK_CONTAINS(listing, "no matrix units for this type");
    CHECK(!strstr(listing, "Pad"));
}
#endif
