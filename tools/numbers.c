#include "numbers.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212"

enum { LONGEST_NUMBER = 400 };

/* The length of the first of the NULL-terminated `prefixes` that the text begins with, or 0. */
static size_t prefix_length(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return strlen(*prefixes);
    return 0;
}

bool begins_with_spreadsheet_error(const char *text) {
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#NUM!",
                                         "#REF!", "#NAME?",  "#NULL!",  NULL};
    return prefix_length(text, errors) > 0;
}

static cell_number read_word(const char *cell) {
    static const char *const missing[] = {"", "nan", "+nan", "-nan", "na", "n/a", "null", "none", "-", "?"};
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (g_ascii_strcasecmp(cell, missing[i]) == 0)
            return (cell_number){.kind = CELL_MISSING, .value = (double)NAN};
    const char *word = cell + (*cell == '-' || *cell == '+');
    if (g_ascii_strcasecmp(word, "inf") == 0 || g_ascii_strcasecmp(word, "infinity") == 0)
        return (cell_number){.kind = CELL_NUMBER, .value = *cell == '-' ? -HUGE_VAL : HUGE_VAL};
    return (cell_number){.kind = begins_with_spreadsheet_error(cell) ? CELL_MISSING : CELL_TEXT,
                         .value = (double)NAN};
}

/* A cell on its way to the spelling that strtod reads. */
typedef struct {
    const char *from;
    char *to;
} respelling;

static size_t copy_digits(respelling *r) {
    const size_t count = strspn(r->from, DIGITS);
    r->to = mempcpy(r->to, r->from, count);
    r->from += count;
    return count;
}

static void copy_sign(respelling *r) {
    static const char *const signs[] = {"+", "-", MINUS_SIGN, NULL};
    const size_t length = g_ascii_isdigit(*r->from) ? 0 : prefix_length(r->from, signs);
    if (length > 0 && *r->from != '+')
        *r->to++ = '-';
    r->from += length;
}

static void copy_thousands(respelling *r, char decimal) {
    const char *const separators[] = {decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", NULL};
    for (size_t length;
         (length = prefix_length(r->from, separators)) && strspn(r->from + length, DIGITS) == 3;) {
        r->from += length;
        copy_digits(r);
    }
}

static cell_number read_digits(const char *cell, char decimal) {
    const cell_number text = {.kind = CELL_TEXT, .value = (double)NAN};
    char plain[LONGEST_NUMBER + 1];
    if (strlen(cell) > LONGEST_NUMBER)
        return text;
    cell_number number = {.kind = CELL_NUMBER};
    respelling r = {cell, plain};
    copy_sign(&r);
    const bool leading_zero = *r.from == '0';
    size_t digits = copy_digits(&r);
    const bool may_lead_groups = digits >= 1 && digits <= 3 && !leading_zero;
    if (decimal && may_lead_groups)
        copy_thousands(&r, decimal);
    if (decimal ? *r.from == decimal : *r.from == '.' || *r.from == ',') {
        number.mark = *r.from++;
        *r.to++ = '.';
        const size_t decimals = copy_digits(&r);
        number.may_be_grouping = may_lead_groups && decimals == 3 && !*r.from;
        digits += decimals;
    }
    if (*r.from && strchr("eEdD", *r.from)) {
        r.from++;
        *r.to++ = 'e';
        copy_sign(&r);
        if (copy_digits(&r) == 0)
            return text;
    }
    if (digits == 0 || *r.from)
        return text;
    *r.to = '\0';
    number.value = strtod(plain, NULL);
    return number;
}

cell_number read_number(const char *cell, char decimal) {
    const cell_number number = read_digits(cell, decimal);
    if (number.kind == CELL_NUMBER)
        return number;
    if (!decimal && (read_digits(cell, '.').kind == CELL_NUMBER || read_digits(cell, ',').kind == CELL_NUMBER))
        return (cell_number){.kind = CELL_GROUPED, .value = (double)NAN};
    return read_word(cell);
}

bool looks_like_number(const char *cell) {
    const cell_kind kind = read_number(cell, 0).kind;
    return kind == CELL_NUMBER || kind == CELL_GROUPED;
}
