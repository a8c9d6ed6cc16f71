#include "limits/own_process.h"

#define MARK "TEST_IS_IN_OWN_PROCESS"

bool is_own_process(void) { return getenv(MARK) != NULL; }

void run_in_own_process(const char *test, char *const *variables) {
    int count = 0;
    while (variables[count])
        count++;
    char **marked = memcpy(TEST_ARRAY(char *, count + 2), variables, (size_t)count * sizeof *marked);
    marked[count] = MARK "=1";
    CHECK_CONTAINS(run_built_program("tests/run", test_format("limits/%s", test), marked, 0), "1 passed");
}

char *fake_cuda_path(void) {
    const char *inherited = getenv("LD_LIBRARY_PATH");
    return test_format("LD_LIBRARY_PATH=%s/tests/fake-cuda:%s", build_folder(), inherited ? inherited : "");
}

void skip_with_sanitized_memory(void) {
#ifdef __SANITIZE_ADDRESS__
    skip_test("AddressSanitizer manages the memory");
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
    skip_test("AddressSanitizer manages the memory");
#endif
#endif
}
