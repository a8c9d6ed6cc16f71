/* Only in liboptgpu_mpi.so, which cannot call the function that liboptgpu.so hides. A copy of core/error.c
 * would keep a second message, which optgpu_last_error() never returns. */
#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void optgpu_set_error(int64_t index, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    optgpu_set_last_error(message, index);
}
