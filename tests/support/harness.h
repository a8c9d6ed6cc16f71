/* Declaring tests, and assertions that show their values. A test's suite is the name of its folder. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "core/sizes.h"
#include "optgpu.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void register_test(const char *file, const char *name, void (*run)(void));
void mark_skipped(const char *reason);
bool record(bool passed, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Ends the running test, whose outcome is already recorded. */
_Noreturn void abandon_test(void);

/* SKIP, for a function that a test calls. */
static inline _Noreturn void skip_test(const char *reason) {
    mark_skipped(reason);
    abandon_test();
}

#define TEST(name) \
    static void name(void); \
    __attribute__((constructor)) static void register_##name(void) { register_test(__FILE__, #name, name); } \
    static void name(void)

#define SKIP(reason) \
    do { \
        mark_skipped(reason); \
        return; \
    } while (0)

#define CHECK_THAT(condition, ...) record(condition, __FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define REQUIRE(condition) ((condition) ? (void)0 : (CHECK_THAT(false, "%s", #condition), abandon_test()))

#define CHECK_EQUAL(got, wanted) check_near((double)(got), (double)(wanted), 0, #got, __FILE__, __LINE__)
#define CHECK_CLOSE(got, wanted, share) check_near(got, wanted, (share)*fabs(wanted), #got, __FILE__, __LINE__)
#define CHECK_NEAR(got, wanted, distance) check_near(got, wanted, distance, #got, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) CHECK_THAT(strstr(text, part) != NULL, "\"%s\" is not in \"%s\"", part, text)
#define CHECK_FAILS(call, status, part) check_status(call, status, part, __FILE__, __LINE__)
#define REQUIRE_OK(call) (check_status(call, OPTGPU_OK, "", __FILE__, __LINE__) ? (void)0 : abandon_test())

bool check_near(double got, double wanted, double distance, const char *what, const char *file, int line);
bool check_status(optgpu_status got, optgpu_status wanted, const char *message_part, const char *file,
                  int line);

/* Zeroed memory that lasts until the test ends. */
void *test_memory(int64_t bytes);
#define TEST_ARRAY(type, count) ((type *)test_memory((int64_t)(count) * (int64_t)sizeof(type)))

/* Text that lasts until the test ends. */
char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* The context on $OPTGPU_DEVICE that most tests share. Without the variable it is on the best GPU if that can
 * run them all. */
optgpu_context *test_context(void);
bool test_device_is_gpu(void);
bool test_device_has_fp64(void);

/* Whether Level Zero's loader is given the driver of tests/level-zero/driver/. */
static inline bool is_on_test_driver(void) {
    const char *drivers = getenv("ZE_ENABLE_ALT_DRIVERS");
    return drivers && strstr(drivers, "libze_test_cpu.so");
}

/* PoCL, the one device without subgroups, takes seconds for each kernel. Tests spare it those that are alike.
 */
bool test_device_compiles_slowly(void);

/* These end the running test as skipped on such a device. */
void skip_without_gpu(void);
void skip_without_fp64(void);

/* A folder that is removed when all tests have run. It is also $XDG_CACHE_HOME. */
const char *scratch_folder(void);

/* Runs a program of the build folder with more environment variables ("NAME=value", then NULL).
 * Checks its exit status, and returns both its output streams. */
const char *run_built_program(const char *program, const char *argument, char *const *variables,
                              int wanted_status);
const char *build_folder(void);

/* Ends the running test as skipped, for `reason`, unless the build folder has that file. */
void skip_unless_built(const char *file, const char *reason);

/* Runs build/PROGRAM_f90 on the test's device, and wants it to succeed. Skips if the build has no Fortran. */
const char *run_fortran_program(const char *program);

/* Runs "SUITE/TEST" on the test's device in a process with one more environment variable. */
void check_passes_with(char *variable, const char *test);

#endif
