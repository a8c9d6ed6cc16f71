/* What Intel's compiler makes of the SPIR-V that the library gives a driver for a matrix product. */
#include "gpu/level_zero/compiler.h"
#include "level-zero/emulated_device.h"

typedef struct {
    const char *name;
    int subgroup_size;
} intel_product;

static const intel_product DG2 = {"dg2", 8}, PVC = {"pvc", 16};

static const char *disassembly(intel_product product, blas_routine routine, optgpu_type type, int64_t m,
                               int64_t n, int64_t k, int64_t count) {
    optgpu_context *ctx = open_emulated_device(product.subgroup_size);
    save_first_module(ctx, routine, type, m, n, k, count);
    close_emulated_device(ctx);
    const int status =
        system(test_format("cd '%s' && rm -rf code && { ocloc compile -spirv_input -file '%s' -device %s "
                           "-options '%s' -output kernel "
                           "-output_no_suffix && ocloc disasm -file kernel -device %s -dump code && cat "
                           "code/*.asm >code/all; } >log 2>&1",
                           scratch_folder(), saved_modules(), product.name, MODULE_BUILD_FLAGS, product.name));
    size_t size = 0;
    if (!CHECK_THAT(status == 0, "ocloc failed; it needs libigc-dev to disassemble: %s",
                    file_contents(test_format("%s/log", scratch_folder()), &size)))
        abandon_test();
    return file_contents(test_format("%s/code/all", scratch_folder()), &size);
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Registers spill to a scratch surface. Sums that never got any are in global memory, which takes 64-bit
 * addresses; between its two barriers the kernel has no other use for those. */
static bool spills(const char *code) {
    const char *begin = strstr(code, "sync.bar"), *end = begin ? strstr(begin + 1, "sync.bar") : NULL;
    REQUIRE(end);
    return strstr(code, "ss[") || strstr(code, "scratch") || memmem(begin, (size_t)(end - begin), "a64", 3);
}

/* The compiler can succeed without using XMX. */
static void check_uses_xmx(intel_product product) {
    static const struct {
        optgpu_type type;
        const char *operand;
    } types[] = {{OPTGPU_F16, ".0:hf "}, {OPTGPU_BF16, ".0:bf "}, {OPTGPU_I8, ".0:b "}};
    for (int i = 0; i < COUNT_OF(types); i++) {
        const int64_t side = (i % 2 == 0) == (product.subgroup_size == 8) ? 64 : 256;
        const char *code = disassembly(product, GEMM, types[i].type, side, side, 64, 1);
        const char *instruction = test_format("dpas.8x8 (%d|M0)", product.subgroup_size);
        const char *first = strstr(code, instruction);
        REQUIRE(first);
        CHECK_CONTAINS(test_format("%.*s ", (int)strcspn(first, "\n"), first), types[i].operand);
        CHECK(occurrences(code, instruction) >= 8);
        CHECK(!spills(code));
    }
}

TEST(the_xmx_kernels_have_dpas_and_no_spills_for_dg2) { check_uses_xmx(DG2); }
TEST(the_xmx_kernels_have_dpas_and_no_spills_for_pvc) { check_uses_xmx(PVC); }

TEST(intels_compiler_builds_the_portable_matrix_kernels) {
    const char *const tiled = disassembly(DG2, GEMM, OPTGPU_F32, 128, 128, 64, 1);
    const char *const small = disassembly(DG2, STRIDED, OPTGPU_F16, 4, 4, 4, 4096);
    const char *const vector = disassembly(PVC, GEMV, OPTGPU_F64, 64, 64, 0, 1);
    const char *const gram = disassembly(PVC, NORMAL_EQUATIONS, OPTGPU_F64, 64, 8, 0, 1);
    const char *const finish = disassembly(DG2, GEMM, OPTGPU_F32, 8, 8, 0, 1);
    const char *const kernels[] = {tiled, small, vector, gram, finish};
    for (int i = 0; i < COUNT_OF(kernels); i++)
        CHECK_THAT(strstr(kernels[i], "EOT") && !strstr(kernels[i], "dpas"), "kernel %d is not as expected", i);
}
