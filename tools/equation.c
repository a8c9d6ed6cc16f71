/* The library parses each side from a copy of the typed text that has one byte for each character, and blanks
 * in place of the other side. The columns in its messages are therefore those of the typed text. */
#include "equation.h"

#include "message.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define NOT_ASCII '\x7f'
#define QUOTING_ADVICE "a column's name with spaces or symbols goes in double quotes, as in \"time (s)\""

enum { WIDEST_ECHO = 200 };

static void point_at(const equation *e, int64_t position) {
    if (position < 0 || g_utf8_strlen(e->typed, -1) > WIDEST_ECHO)
        return;
    g_autofree char *line = g_strdelimit(g_strdup(e->typed), BLANKS, ' ');
    fprintf(stderr, "    %s\n    %*s^\n", line, (int)position, "");
}

static bool refuse_at(const equation *e, int64_t position, const char *problem) {
    tell("formula, column %d: %s", (int)position + 1, problem);
    point_at(e, position);
    return false;
}

static bool refuse_as_library_does(const equation *e) {
    const int64_t position = optgpu_last_error_index();
    g_autoptr(GString) message = g_string_new(optgpu_last_error());
    if (g_str_has_prefix(message->str, "parameters, "))
        return REFUSE("--start%s", strchr(message->str, ':'));
    GHashTableIter names;
    g_hash_table_iter_init(&names, e->quoted);
    for (gpointer stand_in, name; g_hash_table_iter_next(&names, &stand_in, &name);) {
        g_autofree char *from = g_strdup_printf("'%s'", (char *)stand_in),
                        *to = g_strdup_printf("\"%s\"", shown(name));
        g_string_replace(message, from, to, 0);
    }
    const bool may_be_column = strstr(message->str, "no function") || strstr(message->str, "ASCII");
    tell("%s%s", message->str, may_be_column ? "; " QUOTING_ADVICE : "");
    if (g_str_has_prefix(message->str, "formula, "))
        point_at(e, position);
    return false;
}

typedef struct {
    GHashTable *by_name;
    int next_number;
} stand_ins;

static const char *stand_in_for(equation *e, stand_ins *given, const char *name) {
    const char *known = g_hash_table_lookup(given->by_name, name);
    if (known)
        return known;
    char unused[16];
    do
        snprintf(unused, sizeof unused, "_%d", given->next_number++);
    while (strstr(e->typed, unused));
    char *stand_in = g_strdup(unused), *kept_name = g_strdup(name);
    g_hash_table_insert(e->quoted, stand_in, kept_name);
    g_hash_table_insert(given->by_name, kept_name, stand_in);
    return stand_in;
}

/* Appends a plain name of the same width for the quoted name at *at, in which "" is a quote. */
static bool replace_quoted(equation *e, stand_ins *given, const char **at, GString *ascii) {
    g_autoptr(GString) name = g_string_new("");
    const char *end = *at + 1;
    for (; *end && !(end[0] == '"' && end[1] != '"'); end += 1 + (*end == '"'))
        g_string_append_c(name, *end);
    if (!*end || name->len == 0)
        return refuse_at(e, (int64_t)ascii->len,
                         *end ? "the quotes hold no name" : "this quote is never closed");
    if (ascii->len > 0 && g_ascii_isalnum(ascii->str[ascii->len - 1]))
        return refuse_at(e, (int64_t)ascii->len, "expected an operator before the quoted name");
    const int width = (int)g_utf8_strlen(*at, end + 1 - *at);
    const char *stand_in = stand_in_for(e, given, name->str);
    if ((int)strlen(stand_in) > width)
        return refuse_at(e, (int64_t)ascii->len, "there are too many quoted names");
    g_string_append_printf(ascii, "%-*s", width, stand_in);
    *at = end;
    return true;
}

static bool transcribe(equation *e, GString *ascii) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    stand_ins given = {by_name, 0};
    for (const char *at = e->typed; *at; at = g_utf8_next_char(at))
        if (*at == '"')
            TRY(replace_quoted(e, &given, &at, ascii));
        else
            g_string_append_c(ascii, g_utf8_get_char(at) < 128 ? *at : NOT_ASCII);
    return true;
}

/* The first '=' that is not part of a comparison. */
static const char *find_equals(const char *text) {
    for (; *text; text++) {
        if (strchr("<>!=", text[0]) && text[1] == '=')
            text++;
        else if (*text == '=')
            return text;
    }
    return NULL;
}

static size_t last_statement(const char *text) {
    size_t at = strlen(text);
    while (at > 0 && strchr(BLANKS ";", text[at - 1]))
        at--;
    while (at > 0 && text[at - 1] != ';')
        at--;
    return at;
}

static bool parse_left(equation *e, const char *text, size_t from, size_t to, const parameter_set *parameters) {
    e->left_text = g_strstrip(g_utf8_substring(e->typed, (glong)from, (glong)to));
    if (!*e->left_text)
        return refuse_at(e, (int64_t)to, "the observed column is missing before the '='");
    g_autofree char *side = g_strdup_printf("%*s%.*s", (int)from, "", (int)(to - from), text + from);
    if (optgpu_model_parse(&e->left, side, "") != OPTGPU_OK)
        return refuse_as_library_does(e);
    for (int64_t i = 0; i < optgpu_model_variable_count(e->left); i++)
        if (parameter_index(parameters, optgpu_model_variable_name(e->left, i)) >= 0)
            return REFUSE("the left side may use only columns, but '%s' is a parameter in --start",
                          optgpu_model_variable_name(e->left, i));
    return true;
}

/* Puts a ready model's formula in place of its name. */
static bool expand_catalogue_name(equation *e, GString *text, const parameter_set *parameters) {
    const size_t from = last_statement(text->str);
    g_autofree char *name = g_strstrip(g_strdelimit(g_strdup(text->str + from), ";", ' '));
    const char *formula = optgpu_catalogue_formula(name);
    if (!formula || parameter_index(parameters, name) >= 0)
        return true;
    g_auto(GStrv) needed = g_strsplit(optgpu_catalogue_parameters(name), ",", -1);
    bool complete = (int)g_strv_length(needed) == parameters->count;
    for (char **parameter = needed; *parameter; parameter++)
        complete &= parameter_index(parameters, g_strstrip(*parameter)) >= 0;
    if (!complete)
        return REFUSE("%s is %s, so --start must give exactly these: %s", name, formula,
                      optgpu_catalogue_parameters(name));
    g_string_append(g_string_truncate(text, from), formula);
    e->catalogue_name = g_steal_pointer(&name);
    return true;
}

static bool parse_right(equation *e, GString *text, const parameter_set *parameters) {
    TRY(expand_catalogue_name(e, text, parameters));
    if (parameters->count == 0)
        return REFUSE("name the parameters and their start values, as in --start a=1,b=0.5");
    g_autofree char *names = g_strjoinv(",", (char **)parameters->names);
    return optgpu_model_parse(&e->right, text->str, names) == OPTGPU_OK || refuse_as_library_does(e);
}

static bool check_no_tables(const optgpu_model *side) {
    return optgpu_model_table_count(side) == 0 ||
           REFUSE("a column cannot be indexed, as '%s' is; " QUOTING_ADVICE, optgpu_model_table_name(side, 0));
}

static bool check_left_is_not_defined(const equation *e, const char *right) {
    g_autoptr(GRegex) definition = g_regex_new("(?:^|;)\\s*(\\w+)\\s*=(?!=)", 0, 0, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int64_t i = 0; i < optgpu_model_variable_count(e->left); i++)
        g_hash_table_add(names, (char *)optgpu_model_variable_name(e->left, i));
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(definition, right, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (g_hash_table_contains(names, name))
            return REFUSE("the left side uses '%s', but a definition holds only for the right side; write it "
                          "out on the left",
                          name);
    }
    return true;
}

bool equation_parse(equation *e, const char *typed, const parameter_set *parameters) {
    *e = (equation){.typed = typed, .quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if (strlen(typed) > OPTGPU_MAX_FORMULA_LENGTH)
        return REFUSE("the formula is longer than the limit of %d characters", OPTGPU_MAX_FORMULA_LENGTH);
    g_autoptr(GString) text = g_string_new("");
    TRY(transcribe(e, text));
    /* Whoever also writes it in quotes knows the difference. */
    e->may_mistake_pi = g_regex_match_simple("\\bpi\\b", text->str, 0, 0) && !strstr(typed, "\"pi\"");

    /* The equation is the last statement, or else a whole formula of the library's follows "y =". */
    size_t from = last_statement(text->str);
    const char *equals = find_equals(text->str + from);
    if (!equals) {
        from = 0;
        equals = find_equals(text->str);
        if (!equals || !(strchr(text->str, ';') ? find_equals(equals + 1) : equals))
            return REFUSE("the formula needs the observed column and '=' before the model, as in 'y = a*x+b'");
    }
    const size_t to = (size_t)(equals - text->str);
    TRY(parse_left(e, text->str, from, to, parameters));
    memset(text->str + from, ' ', to + 1 - from);
    return parse_right(e, text, parameters) && check_left_is_not_defined(e, text->str) &&
           check_no_tables(e->left) && check_no_tables(e->right);
}

void equation_clear(equation *e) {
    g_free(e->left_text);
    g_free(e->catalogue_name);
    optgpu_model_destroy(e->left);
    optgpu_model_destroy(e->right);
    g_clear_pointer(&e->quoted, g_hash_table_unref);
}

const char *equation_column(const equation *e, const optgpu_model *side, int64_t variable) {
    const char *name = optgpu_model_variable_name(side, variable),
               *quoted = g_hash_table_lookup(e->quoted, name);
    return quoted ? quoted : name;
}
