#include "table.h"

#include "columns.h"
#include "layout.h"
#include "message.h"
#include "rows.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\ufeff"

static bool read_bytes(const table *t, const char *path, GString *bytes) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file)
        return REFUSE("cannot open %s: %s", t->source, strerror(errno));
    char block[1 << 16];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;) {
        g_string_append_len(bytes, block, (gssize)length);
        /* It is not text, so the rest need not be read. */
        if (memchr(block, '\0', length))
            break;
    }
    const int error = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    return !error || REFUSE("cannot read %s: %s", t->source, strerror(error));
}

static bool check_text(const table *t, const GString *bytes) {
    const char *bad = NULL;
    if (g_utf8_validate_len(bytes->str, bytes->len, &bad))
        return true;
    text_position at = {bytes->str, 1};
    while (at.text + strcspn(at.text, "\r\n") < bad)
        at = next_line(at);
    return REFUSE("%s, line %" PRId64 ": %s is not UTF-8 text; save the table as CSV in UTF-8", t->source,
                  at.line, *bad ? "this line" : "a NUL byte shows that this");
}

static bool refuse_unknown(const table *t, const table_layout *layout, const char *name) {
    g_autofree char *list = list_columns(t->headings);
    g_autofree char *origin = layout->header_line ? g_strdup_printf("in line %" PRId64, layout->header_line)
                                                  : g_strdup("given by --columns");
    return REFUSE("'%s' is neither a column of %s nor a parameter in --start. The columns %s are: %s%s",
                  shown(name), t->source, origin, list,
                  strchr(list, '"') ? ". In a formula, write such a name with its double quotes" : "");
}

static bool locate(const table *t, const table_layout *layout, const GPtrArray *wanted,
                   const column_match *matches, guint index, table_column *column) {
    const column_match match = matches[index];
    if (match.quality == MATCH_NONE)
        return refuse_unknown(t, layout, column->name);
    column->position = match.column;
    column->heading = t->headings->pdata[match.column];
    if (match.rival >= 0)
        return REFUSE("%s: '%s' could be column %d ('%s') or column %d ('%s'); --columns can name them anew",
                      t->source, shown(column->name), match.column + 1, shown(column->heading), match.rival + 1,
                      shown(t->headings->pdata[match.rival]));
    if (match.quality == MATCH_WITHOUT_UNIT && match.looser >= 0)
        tell("note: '%s' is taken to be the column '%s', not '%s'", shown(column->name), shown(column->heading),
             shown(t->headings->pdata[match.looser]));
    if (match.quality != MATCH_OTHER_CASE)
        return true;
    /* Whoever writes both t and T means two things. */
    for (guint i = 0; i < wanted->len; i++)
        if (matches[i].column == match.column && strcmp(wanted->pdata[i], column->name) != 0)
            return refuse_unknown(t, layout, column->name);
    tell("note: '%s' is taken to be the column '%s'", shown(column->name), shown(column->heading));
    return true;
}

static bool locate_all(table *t, const table_layout *layout, const table_request *request,
                       const GPtrArray *wanted) {
    g_autofree column_match *matches = match_columns(t->headings, wanted);
    t->columns_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    t->columns = g_new0(table_column, request->names->len);
    for (guint i = 0; i < request->names->len; i++) {
        table_column *column = &t->columns[t->column_count++];
        column->name = request->names->pdata[i];
        column->values = g_array_new(false, false, sizeof(double));
        g_hash_table_insert(t->columns_by_name, (char *)column->name, column);
        TRY(locate(t, layout, wanted, matches, i, column));
    }
    if (!request->group)
        return true;
    t->group = (table_column){.name = request->group, .values = g_array_new(false, false, sizeof(int))};
    t->group_names = g_ptr_array_new_with_free_func(g_free);
    return locate(t, layout, wanted, matches, request->names->len, &t->group);
}

bool table_read(table *t, const table_request *request) {
    *t = (table){.source = strcmp(request->path, "-") == 0 ? "standard input" : shown(request->path),
                 .lines = g_array_new(false, false, sizeof(int64_t))};
    g_autoptr(GString) bytes = g_string_new("");
    TRY(read_bytes(t, request->path, bytes) && check_text(t, bytes));
    const char *text =
        bytes->str + (g_str_has_prefix(bytes->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    if (!text[strspn(text, " \t\r\n")])
        return REFUSE("%s is empty", t->source);

    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_ptr_array_extend(wanted, (GPtrArray *)request->names, NULL, NULL);
    if (request->group)
        g_ptr_array_add(wanted, (char *)request->group);
    const table_layout layout =
        request->headings ? find_data(text, request->headings, request->names) : find_header(text, wanted);
    t->headings = layout.headings;
    if (!t->headings)
        return REFUSE(
            "%s has no header that names the formula's columns near its top, between commas, "
            "semicolons, tabs or spaces; if it has none, name the columns in order, as in --columns x,y",
            t->source);
    if (layout.skips_numbers)
        tell("note: the data are taken to begin in line %" PRId64
             " of %s, as the lines above do not fit --columns",
             layout.data.line, t->source);
    return locate_all(t, &layout, request, wanted) && read_rows(t, &layout, request->decimal);
}

void table_clear(table *t) {
    for (int i = 0; i < t->column_count; i++)
        g_array_unref(t->columns[i].values);
    g_free(t->columns);
    g_clear_pointer(&t->columns_by_name, g_hash_table_unref);
    g_clear_pointer(&t->headings, g_ptr_array_unref);
    g_clear_pointer(&t->group.values, g_array_unref);
    g_clear_pointer(&t->group_names, g_ptr_array_unref);
    g_clear_pointer(&t->lines, g_array_unref);
}

const table_column *table_column_named(const table *t, const char *name) {
    return g_hash_table_lookup(t->columns_by_name, name);
}

char *table_describe_fault(const table *t, int64_t row, const char *subject, const char *fault) {
    return g_strdup_printf("%s, line %" PRId64 ": %s %s in data row %" PRId64, t->source,
                           g_array_index(t->lines, int64_t, row), shown(subject), fault, row + 1);
}
