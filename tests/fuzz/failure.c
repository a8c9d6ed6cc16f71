/* Turns a failed check into a crash, so that libFuzzer saves the input. */
#include "support/harness.h"

#include <stdarg.h>

bool record(bool passed, const char *file, int line, const char *format, ...) {
    if (passed)
        return true;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void abandon_test(void) { abort(); }
