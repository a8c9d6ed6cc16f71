/* Fuzzes optgpu-fit's table reader. An input's first line is the request, NAMES|GROUP|DECIMAL|HEADINGS with
 * commas within the lists, and the rest is the file. */
#include "table.h"
#include "fuzz/target.h"

#define PREFIX "optgpu-fit: "
#define PLACE PREFIX "standard input, line "
#define BYTE_ORDER_MARK "\ufeff"

enum { FIELD_NAMES, FIELD_GROUP, FIELD_DECIMAL, FIELD_HEADINGS, FIELD_COUNT };

typedef struct {
    bool accepted;
    table t;
    char *messages;
} reading;

static void reading_clear(reading *r) {
    table_clear(&r->t);
    free(r->messages);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, reading_clear)

static reading read_from_memory(const table_request *request, const GString *file) {
    reading r = {0};
    size_t length = 0;
    FILE *const input = stdin, *const errors = stderr;
    stdin = fmemopen(file->str, file->len, "r");
    stderr = open_memstream(&r.messages, &length);
    r.accepted = table_read(&r.t, request);
    fclose(stdin);
    fclose(stderr);
    stdin = input;
    stderr = errors;
    return r;
}

static int64_t count_lines(const GString *file) {
    int64_t lines = 1;
    for (const char *at = file->str; at < file->str + file->len; at++)
        lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return lines;
}

/* Any notes, and then one refusal if the table was refused. Each is a line that a terminal can show. */
static void check_messages(const reading *r, int64_t lines) {
    CHECK(g_utf8_validate(r->messages, -1, NULL));
    for (const char *at = r->messages; *at; at = g_utf8_next_char(at))
        CHECK_THAT(*at == '\n' || !g_unichar_iscntrl(g_utf8_get_char(at)), "a control character in %s",
                   r->messages);
    const char *refusal = r->messages;
    while (g_str_has_prefix(refusal, PREFIX "note: "))
        refusal += strcspn(refusal, "\n") + 1;
    if (r->accepted) {
        CHECK_THAT(!*refusal, "accepted with %s", refusal);
        return;
    }
    CHECK_THAT(g_str_has_prefix(refusal, PREFIX) && strcspn(refusal, "\n") + 1 == strlen(refusal),
               "refused with %s", r->messages);
    const int64_t line = g_str_has_prefix(refusal, PLACE) ? strtoll(refusal + strlen(PLACE), NULL, 10) : 1;
    CHECK_THAT(line >= 1 && line <= lines, "a line outside the file in %s", refusal);
}

static void check_column(const table *t, const table_column *column) {
    CHECK(column->values->len == table_row_count(t));
    CHECK(column->position >= 0 && column->position < (int)t->headings->len);
    CHECK(column->heading == t->headings->pdata[column->position]);
}

static void check_groups(const table *t) {
    check_column(t, &t->group);
    int seen = 0;
    for (int64_t row = 0; row < table_row_count(t); row++) {
        const int group = g_array_index(t->group.values, int, row);
        CHECK(group >= NO_GROUP && group <= seen);
        seen += group == seen;
    }
    CHECK(seen == (int)t->group_names->len);
    for (int group = 0; group < seen; group++) {
        const char *name = t->group_names->pdata[group];
        guint first = 0;
        g_ptr_array_find_with_equal_func(t->group_names, name, g_str_equal, &first);
        CHECK(*name && g_utf8_validate(name, -1, NULL) && (int)first == group);
    }
}

static void check_table(const table *t, const table_request *request, int64_t lines) {
    CHECK(table_row_count(t) > 0 && t->column_count == (int)request->names->len);
    for (int i = 0; i < t->column_count; i++)
        check_column(t, &t->columns[i]);
    for (int64_t row = 0, previous = 0; row < table_row_count(t); row++) {
        const int64_t line = g_array_index(t->lines, int64_t, row);
        CHECK(line > previous && line <= lines);
        previous = line;
    }
    if (request->group)
        check_groups(t);
}

/* Below the first row, a line with a digit is a row unless it is a comment or within quotes. */
static void check_no_row_is_lost(const table *t, const GString *file) {
    int64_t line = 1, row = 0;
    for (const char *at = file->str; *at; line++) {
        const size_t length = strcspn(at, "\r\n");
        const bool is_row = row < table_row_count(t) && g_array_index(t->lines, int64_t, row) == line;
        row += is_row;
        if (row > 0 && memchr(at, '"', length))
            return;
        CHECK_THAT(is_row || row == 0 || at[strspn(at, " \t")] == '#' || strcspn(at, G_CSET_DIGITS) >= length,
                   "line %d is lost", (int)line);
        at += length + (g_str_has_prefix(at + length, "\r\n") ? 2 : at[length] != '\0');
    }
}

static bool arrays_equal(GArray *a, GArray *b) {
    return a->len == b->len && memcmp(a->data, b->data, (size_t)a->len * g_array_get_element_size(a)) == 0;
}

/* With a byte-order mark, CR LF for each line end, and one after the last line. */
static GString *saved_on_windows(const GString *file) {
    GString *saved = g_string_new(g_str_has_prefix(file->str, BYTE_ORDER_MARK) ? "" : BYTE_ORDER_MARK);
    for (const char *at = file->str; at < file->str + file->len; at++) {
        if (*at != '\r' && *at != '\n')
            g_string_append_c(saved, *at);
        else if (*at == '\n' || at[1] != '\n')
            g_string_append(saved, "\r\n");
    }
    return saved->str[saved->len - 1] == '\n' ? saved : g_string_append(saved, "\r\n");
}

static void check_same(const reading *a, const reading *b) {
    CHECK_THAT(a->accepted == b->accepted && strcmp(a->messages, b->messages) == 0,
               "line ends change \"%s\" into \"%s\"", a->messages, b->messages);
    if (!a->accepted)
        return;
    CHECK(arrays_equal(a->t.lines, b->t.lines));
    for (int i = 0; i < a->t.column_count; i++)
        CHECK(arrays_equal(a->t.columns[i].values, b->t.columns[i].values));
    CHECK(!a->t.group_names || arrays_equal(a->t.group.values, b->t.group.values));
}

static void check_reading(const table_request *request, const GString *file) {
    g_auto(reading) plain = read_from_memory(request, file);
    check_messages(&plain, count_lines(file));
    if (plain.accepted) {
        check_table(&plain.t, request, count_lines(file));
        check_no_row_is_lost(&plain.t, file);
    }
    g_autoptr(GString) saved = saved_on_windows(file);
    g_auto(reading) again = read_from_memory(request, saved);
    check_same(&plain, &again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const char *text = (const char *)data, *line_end = memchr(text, '\n', size);
    /* The program refuses a command line that is not UTF-8. */
    if (!line_end || !g_utf8_validate(text, line_end - text, NULL))
        return 0;
    g_autofree char *first_line = g_strndup(text, (gsize)(line_end - text));
    g_auto(GStrv) fields = g_strsplit(first_line, "|", FIELD_COUNT);
    if (g_strv_length(fields) < FIELD_COUNT || !*fields[FIELD_NAMES])
        return 0;
    g_auto(GStrv) listed = g_strsplit(fields[FIELD_NAMES], ",", -1);
    g_auto(GStrv) headings = g_strsplit(fields[FIELD_HEADINGS], ",", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **name = listed; *name; name++)
        if (!g_ptr_array_find_with_equal_func(names, *name, g_str_equal, NULL))
            g_ptr_array_add(names, *name);
    const char *decimal = fields[FIELD_DECIMAL];
    const table_request request = {.path = "-",
                                   .headings = *headings ? headings : NULL,
                                   .decimal = *(*decimal == '.' || *decimal == ',' ? decimal : ""),
                                   .names = names,
                                   .group = *fields[FIELD_GROUP] ? fields[FIELD_GROUP] : NULL};
    g_autoptr(GString) file = g_string_new_len(line_end + 1, text + size - line_end - 1);
    check_reading(&request, file);
    return 0;
}
