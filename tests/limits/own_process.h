/* For tests that need a fresh process, or that change what a whole process shares. */
#ifndef TESTS_LIMITS_OWN_PROCESS_H
#define TESTS_LIMITS_OWN_PROCESS_H

#include "support/harness.h"

bool is_own_process(void);

/* Runs the test again with these variables ("NAME=value", then NULL), and checks that it passes. */
void run_in_own_process(const char *test, char *const *variables);

#define CONTINUE_IN_OWN_PROCESS(...) \
    do { \
        if (!is_own_process()) { \
            run_in_own_process(__func__, (char *const[]){__VA_ARGS__, NULL}); \
            return; \
        } \
    } while (0)

#define ONE_THREAD "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"

/* The variable that puts tests/fake-cuda in the driver's place. */
char *fake_cuda_path(void);

/* Ends the test as skipped under AddressSanitizer, which has its own heap and maps terabytes. */
void skip_with_sanitized_memory(void);

#endif
