/* The C library's functions that allocate, as the linker's --wrap hands them over (mk/programs.mk). If the
 * library frees a block from a function that is missing here, a sweep reports a negative leak. */
#include "faults/injector.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAPPER(type, name, parameters) \
    type real_##name parameters __asm__("__real_" #name); \
    type wrapped_##name parameters __asm__("__wrap_" #name); \
    type wrapped_##name parameters

static bool is_refused(const char *function) {
    if (!point_fails(HOST_MEMORY, function))
        return false;
    errno = ENOMEM;
    return true;
}

/* For a function that gives 0 when it fails, and otherwise holds `added` more blocks. */
#define WRAP_TAKER(type, name, parameters, arguments, added) \
    WRAPPER(type, name, parameters) { \
        type result = is_refused(#name) ? 0 : real_##name arguments; \
        count_host_blocks(result && (added)); \
        return result; \
    }

// clang-format off
WRAP_TAKER(void *, malloc, (size_t bytes), (bytes), 1)
WRAP_TAKER(void *, calloc, (size_t count, size_t bytes), (count, bytes), 1)
WRAP_TAKER(void *, aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), 1)
WRAP_TAKER(void *, realloc, (void *old, size_t bytes), (old, bytes), !old)
WRAP_TAKER(void *, reallocarray, (void *old, size_t count, size_t bytes), (old, count, bytes), !old)
WRAP_TAKER(char *, strdup, (const char *text), (text), 1)
WRAP_TAKER(char *, strndup, (const char *text, size_t most), (text, most), 1)
WRAP_TAKER(locale_t, newlocale, (int mask, const char *name, locale_t old), (mask, name, old), !old)
WRAP_TAKER(int, hcreate_r, (size_t count, struct hsearch_data *table), (count, table), 0)
WRAP_TAKER(void *, tsearch, (const void *key, void **root, comparison_fn_t compare), (key, root, compare), 0)
WRAP_TAKER(FILE *, fopen, (const char *path, const char *mode), (path, mode), 1)
WRAP_TAKER(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t io), (cookie, mode, io), 1)
WRAP_TAKER(DIR *, opendir, (const char *path), (path), 1)
// clang-format on

WRAPPER(void, free, (void *block)) {
    count_host_blocks(-(block != NULL));
    real_free(block);
}

WRAPPER(void, freelocale, (locale_t locale)) {
    count_host_blocks(-1);
    real_freelocale(locale);
}

WRAPPER(int, fclose, (FILE * file)) {
    count_host_blocks(-1);
    return real_fclose(file);
}

WRAPPER(int, closedir, (DIR * folder)) {
    count_host_blocks(-1);
    return real_closedir(folder);
}

__attribute__((format(printf, 2, 0))) static int print(char **text, const char *format, va_list arguments) {
    const int length = is_refused("asprintf") ? -1 : vasprintf(text, format, arguments);
    count_host_blocks(length >= 0);
    return length;
}

__attribute__((format(printf, 2, 3))) int wrapped_asprintf(char **text, const char *format,
                                                           ...) __asm__("__wrap_asprintf");
int wrapped_asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print(text, format, arguments);
    va_end(arguments);
    return length;
}

/* What _FORTIFY_SOURCE makes of asprintf. */
__attribute__((format(printf, 3, 4))) int wrapped_checked_asprintf(char **text, int level, const char *format,
                                                                   ...) __asm__("__wrap___asprintf_chk");
int wrapped_checked_asprintf(char **text, int level, const char *format, ...) {
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    const int length = print(text, format, arguments);
    va_end(arguments);
    return length;
}
