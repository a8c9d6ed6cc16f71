#include "core/error.h"

#include "core/sizes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_message[MESSAGE_BYTES];
static _Thread_local int64_t last_index = -1;

void optgpu_set_error(int64_t index, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    last_index = index;
}

const char *optgpu_status_name(optgpu_status status) {
    static const char *const names[] = {"ok",
                                        "not converged",
                                        "invalid argument",
                                        "invalid formula",
                                        "invalid data",
                                        "out of memory",
                                        "device unavailable",
                                        "device error",
                                        "unsupported",
                                        "cancelled",
                                        "overflow",
                                        "singular",
                                        "not positive definite"};
    return (unsigned)status < (unsigned)COUNT_OF(names) ? names[status] : "unknown";
}

const char *optgpu_last_error(void) { return last_message; }

int64_t optgpu_last_error_index(void) { return last_index; }

void optgpu_set_last_error(const char *message, int64_t index) {
    optgpu_set_error(index, "%s", message ? message : "");
}
