#include "columns.h"

#include "message.h"

#include <string.h>

enum { MOST_LISTED = 40 };

/* "time" of "time (s)", "time [s]" and "time / s". */
static char *without_unit(const char *heading) {
    const char *slash = strstr(heading, " / ");
    const size_t bracket = strcspn(heading, "([");
    const bool ends_in_bracket = g_str_has_suffix(heading, ")") || g_str_has_suffix(heading, "]");
    const size_t length = slash ? (size_t)(slash - heading) : strlen(heading);
    return g_strchomp(g_strndup(heading, ends_in_bracket ? MIN(bracket, length) : length));
}

static char *folded(const char *text) {
    g_autofree char *lower = g_utf8_casefold(text, -1);
    return g_utf8_normalize(lower, -1, G_NORMALIZE_ALL);
}

static match_quality compare(const char *heading, const char *name) {
    if (strcmp(heading, name) == 0)
        return MATCH_EXACT;
    g_autofree char *bare = without_unit(heading);
    if (strcmp(bare, name) == 0)
        return MATCH_WITHOUT_UNIT;
    g_autofree char *wanted = folded(name), *whole = folded(heading), *part = folded(bare);
    return strcmp(wanted, whole) == 0 || strcmp(wanted, part) == 0 ? MATCH_OTHER_CASE : MATCH_NONE;
}

static void consider(const GPtrArray *headings, int column, const char *name, column_match *best) {
    const match_quality quality = compare(headings->pdata[column], name);
    if (quality > best->quality)
        *best = (column_match){quality, column, -1, best->column};
    else if (quality == best->quality && column != best->column && best->rival < 0)
        best->rival = column;
    else if (quality < best->quality && quality != MATCH_NONE)
        best->looser = column;
}

/* Any match is also one of folded texts, so a heading meets only the names that fold as it does. */
column_match *match_columns(const GPtrArray *headings, const GPtrArray *names) {
    column_match *matches = g_new(column_match, names->len);
    column_match **earlier_alike = g_new(column_match *, names->len);
    g_autoptr(GHashTable) last_alike = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < names->len; i++) {
        char *key = folded(names->pdata[i]);
        matches[i] = (column_match){MATCH_NONE, -1, -1, -1};
        earlier_alike[i] = g_hash_table_lookup(last_alike, key);
        g_hash_table_insert(last_alike, key, &matches[i]);
    }
    for (int column = 0; column < (int)headings->len; column++) {
        g_autofree char *bare = without_unit(headings->pdata[column]);
        const char *const spellings[] = {headings->pdata[column], bare};
        for (int k = 0; k < (strcmp(spellings[0], bare) == 0 ? 1 : 2); k++) {
            g_autofree char *key = folded(spellings[k]);
            for (column_match *m = g_hash_table_lookup(last_alike, key); m; m = earlier_alike[m - matches])
                consider(headings, column, names->pdata[m - matches], m);
        }
    }
    g_free(earlier_alike);
    return matches;
}

bool is_plain_name(const char *text) {
    return *text && !g_ascii_isdigit(*text) && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")];
}

char *list_columns(const GPtrArray *headings) {
    GString *list = g_string_new("");
    for (guint column = 0; column < MIN(headings->len, MOST_LISTED); column++) {
        const char *heading = headings->pdata[column], *quote = is_plain_name(heading) ? "" : "\"";
        g_string_append_printf(list, "%s%s%s%s", column ? ", " : "", quote, shown(heading), quote);
    }
    if (headings->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", headings->len - MOST_LISTED);
    return g_string_free(list, false);
}
