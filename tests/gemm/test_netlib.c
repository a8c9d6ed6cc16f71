/* Netlib's level-3 testers, on tests/netlib/shim.c. $BLAS_TESTERS_DIR names their folder if it is not Debian's.
 */
#include "support/harness.h"

#include <ctype.h>
#include <glob.h>

enum { LONGEST_REPORT = 1 << 14 };

static const char *find_tester(char precision) {
    const char *folder = getenv("BLAS_TESTERS_DIR");
    glob_t found = {0};
    const int status =
        glob(test_format("%s/xblat3%c", folder ? folder : "/usr/lib/*/blas", precision), 0, NULL, &found);
    const char *path = status == 0 ? test_format("%s", found.gl_pathv[0]) : NULL;
    globfree(&found);
    return path;
}

/* The testers read the values at the start of each line, and a routine that is not listed is not tested. */
static void write_input(const char *path, char prefix) {
    const char *sizes = test_device_compiles_slowly() ? "3 sizes\n0 3 17"
                        : test_device_is_gpu()        ? "6 sizes\n0 1 2 7 32 65"
                                                      : "5 sizes\n0 1 2 7 65";
    FILE *input = fopen(path, "w");
    REQUIRE(input);
    fprintf(input,
            "'summary' the summary's file\n7 its unit\n'snapshot' the snapshot's file\n-1 no snapshot\n"
            "F no rewinding\nT stop at a failure\nF no error exits\n16.0 the largest error, in epsilons\n"
            "%s\n3 alphas\n0.0 1.0 0.7\n3 betas\n0.0 1.0 1.3\n%cGEMM  T\n%cSYRK  T\n",
            sizes, prefix, prefix);
    REQUIRE(fclose(input) == 0);
}

static void check_tester(char precision) {
#ifdef __SANITIZE_ADDRESS__
    SKIP("AddressSanitizer cannot be loaded behind another library");
#endif
    const char *tester = find_tester(precision), *device = optgpu_context_device(test_context());
    if (!tester)
        SKIP("it needs Netlib's testers; install libblas-test or set BLAS_TESTERS_DIR");
    const char prefix = (char)toupper(precision);
    write_input(test_format("%s/input", scratch_folder()), prefix);
    FILE *output =
        popen(test_format(
                  "tester=$(realpath '%s') && cd '%s' && rm -f summary && OPTGPU_DEVICE=%s "
                  "LD_PRELOAD='%s/tests/netlib/shim.so'\" $LD_PRELOAD\" \"$tester\" <input 2>&1 && cat summary",
                  tester, scratch_folder(), device, build_folder()),
              "r");
    REQUIRE(output);
    char *report = test_memory(LONGEST_REPORT + 1);
    CHECK(fread(report, 1, LONGEST_REPORT, output) > 0);
    CHECK_THAT(pclose(output) == 0, "%s failed: %s", tester, report);

    const char *const routines[] = {"GEMM", "SYRK"};
    for (int i = 0; i < COUNT_OF(routines); i++) {
        const char *verdict =
            strstr(report, test_format("%c%s  PASSED THE COMPUTATIONAL TESTS", prefix, routines[i]));
        if (!CHECK_THAT(verdict, "%s did not pass: %s", routines[i],
                        report + larger(0, (int64_t)strlen(report) - 900)) ||
            !verdict)
            continue;
        const long calls = strtol(verdict + strcspn(verdict, "0123456789"), NULL, 10);
        CHECK(calls > 100);
        CHECK_CONTAINS(report, test_format("%ld calls of %s on %s\n", calls, routines[i], device));
    }
}

TEST(netlibs_tester_passes_dgemm_and_dsyrk) {
    skip_without_fp64();
    check_tester('d');
}

TEST(netlibs_tester_passes_sgemm_and_ssyrk) { check_tester('s'); }
