#include "support/harness.h"

#include <CUnit/CUnit.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_OUTPUT = 1 << 16 };

bool record(bool passed, const char *file, int line, const char *format, ...) {
    char message[1024] = "";
    va_list arguments;
    va_start(arguments, format);
    if (!passed)
        vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    CU_assertImplementation(passed, (unsigned)line, message, file, "", CU_FALSE);
    return passed;
}

bool check_near(double got, double wanted, double distance, const char *what, const char *file, int line) {
    return record(got == wanted || fabs(got - wanted) <= distance, file, line,
                  "%s is %.17g, not %.17g (within %.2g)", what, got, wanted, distance);
}

bool check_status(optgpu_status got, optgpu_status wanted, const char *message_part, const char *file,
                  int line) {
    if (got == OPTGPU_UNSUPPORTED && wanted != got)
        skip_without_fp64();
    const char *message = optgpu_last_error();
    return record(got == wanted && strstr(message, message_part), file, line,
                  "status %d with \"%s\", not %d with \"%s\"", (int)got, message, (int)wanted, message_part);
}

char *test_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    REQUIRE(length >= 0);
    char *kept = memcpy(test_memory(length + 1), text, (size_t)length + 1);
    free(text);
    return kept;
}

const char *build_folder(void) {
    char runner[PATH_MAX];
    REQUIRE(realpath("/proc/self/exe", runner));
    return test_format("%s", dirname(dirname(runner)));
}

const char *run_built_program(const char *program, const char *argument, char *const *variables,
                              int wanted_status) {
    const char *path = test_format("%s/%s", build_folder(), program);
    FILE *log = tmpfile();
    REQUIRE(log);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        for (; variables && *variables; variables++)
            putenv(*variables);
        dup2(fileno(log), STDOUT_FILENO);
        dup2(fileno(log), STDERR_FILENO);
        execl(path, path, argument, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    waitpid(child, &status, 0);
    char *text = test_memory(LONGEST_OUTPUT + 1);
    const ssize_t length = pread(fileno(log), text, LONGEST_OUTPUT, 0);
    fclose(log);
    REQUIRE(length >= 0);
    CHECK_THAT(WIFEXITED(status) && WEXITSTATUS(status) == wanted_status, "%s ended with %d: %s", program,
               status, text);
    return text;
}

void skip_unless_built(const char *file, const char *reason) {
    if (access(test_format("%s/%s", build_folder(), file), F_OK) != 0)
        skip_test(reason);
}

const char *run_fortran_program(const char *program) {
    const char *file = test_format("%s_f90", program);
    skip_unless_built(file, "this build has no Fortran");
    skip_without_fp64();
    char *const variables[] = {test_format("OPTGPU_DEVICE=%s", optgpu_context_device(test_context())), NULL};
    return run_built_program(file, NULL, variables, 0);
}

void check_passes_with(char *variable, const char *test) {
    char *const variables[] = {variable, test_format("OPTGPU_DEVICE=%s", optgpu_context_device(test_context())),
                               NULL};
    CHECK_CONTAINS(run_built_program("tests/run", test, variables, 0), "1 passed");
}
