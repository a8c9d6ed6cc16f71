#include "model/lexer.h"

#include "core/error.h"
#include "core/sizes.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Spelled out, because <ctype.h> follows the caller's locale. */
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_one_of(char c, const char *set) { return c != '\0' && strchr(set, c) != NULL; }

static size_t number_length(const char *text) {
    size_t length = strspn(text, DIGITS);
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, DIGITS);
    if (!is_one_of(text[length], "eEdD"))
        return length;
    const size_t exponent = length + (is_one_of(text[length + 1], "+-") ? 2 : 1);
    const size_t digits = strspn(text + exponent, DIGITS);
    return digits ? exponent + digits : length;
}

token optgpu_token_at(const char *text) {
    static const char *const symbols[] = {"**", "<=", ">=", "==", "!=", "+", "-", "*", "/", "^",
                                          "<",  ">",  "=",  "(",  ")",  ",", ";", "[", "]"};
    text += strspn(text, " \t\r\n");
    if (*text == '\0')
        return (token){TOKEN_END, text, 0};
    if (is_one_of(text[*text == '.'], DIGITS))
        return (token){TOKEN_NUMBER, text, (int)number_length(text)};
    if (is_one_of(*text, LETTERS))
        return (token){TOKEN_NAME, text, (int)strspn(text, LETTERS DIGITS)};
    for (int i = 0; i < COUNT_OF(symbols); i++)
        if (strncmp(text, symbols[i], strlen(symbols[i])) == 0)
            return (token){TOKEN_SYMBOL, text, (int)strlen(symbols[i])};
    return (token){TOKEN_FOREIGN, text, 1};
}

bool optgpu_token_is(token t, const char *spelling) {
    return strncmp(t.text, spelling, (size_t)t.length) == 0 && spelling[t.length] == '\0';
}

optgpu_status optgpu_token_number(token t, double *value) {
    char *digits = strndup(t.text, (size_t)t.length);
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const bool ready = digits && c_locale;
    if (ready) {
        char *fortran_exponent = strpbrk(digits, "dD");
        if (fortran_exponent)
            *fortran_exponent = 'e';
        errno = 0;
        const double parsed = strtod_l(digits, NULL, c_locale);
        *value = errno == ERANGE ? (double)NAN : parsed;
    }
    if (c_locale)
        freelocale(c_locale);
    free(digits);
    return ready ? OPTGPU_OK : FAIL_NO_MEMORY("a number in the formula");
}
