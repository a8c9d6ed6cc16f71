#include "records.h"

#include "numbers.h"

#include <string.h>

static void add_cell(void *bytes, size_t length, void *user) {
    record_reader *reader = user;
    if (!bytes && reader->separator == ' ')
        return;
    const char *text = bytes ? bytes : "";
    for (; length > 0 && g_ascii_isspace(*text); length--)
        text++;
    while (length > 0 && g_ascii_isspace(text[length - 1]))
        length--;
    g_array_append_val(reader->cell_starts, reader->cells->len);
    g_string_append_len(reader->cells, text, (gssize)length);
    g_string_append_c(reader->cells, '\0');
    if (length > 0)
        reader->width = (int)reader->cell_starts->len;
}

static void end_record(int terminator, void *user) {
    (void)terminator;
    ((record_reader *)user)->complete = true;
}

void records_open(record_reader *reader, text_position from, char separator) {
    *reader = (record_reader){.separator = separator,
                              .next = from,
                              .cells = g_string_new(""),
                              .cell_starts = g_array_new(false, false, sizeof(gsize))};
    csv_init(&reader->parser, 0);
    csv_set_delim(&reader->parser, (unsigned char)separator);
    csv_set_realloc_func(&reader->parser, g_realloc);
    csv_set_free_func(&reader->parser, g_free);
}

void records_close(record_reader *reader) {
    csv_free(&reader->parser);
    g_string_free(reader->cells, true);
    g_array_unref(reader->cell_starts);
}

text_position next_line(text_position at) {
    const char *end = at.text + strcspn(at.text, "\r\n");
    return (text_position){end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0'), at.line + 1};
}

static bool feed(record_reader *reader, const char *text, size_t length) {
    return csv_parse(&reader->parser, text, length, add_cell, end_record, reader) == length;
}

/* libcsv knows one separator, so between blanks it is given a space for each tab. */
static bool feed_line(record_reader *reader, const char *text) {
    for (;; text++) {
        const size_t length = strcspn(text, reader->separator == ' ' ? "\t\r\n" : "\r\n");
        const bool at_tab = text[length] == '\t';
        if (!feed(reader, text, length) || !feed(reader, at_tab ? " " : "\n", 1))
            return false;
        if (!at_tab)
            return true;
        text += length;
    }
}

static void begin_record(record_reader *reader, unsigned char options) {
    csv_set_opts(&reader->parser, options | CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
    csv_fini(&reader->parser, NULL, NULL, NULL);
    g_string_truncate(reader->cells, 0);
    g_array_set_size(reader->cell_starts, 0);
    reader->width = 0;
    reader->complete = false;
}

static void read_one_line(record_reader *reader, const char *text) {
    begin_record(reader, 0);
    feed_line(reader, text);
    reader->next = next_line(reader->start);
    if (!reader->complete)
        csv_fini(&reader->parser, add_cell, NULL, reader);
}

/* Strictly, because a stray quote would otherwise swallow the rows below it. */
static bool read_several_lines(record_reader *reader) {
    begin_record(reader, CSV_STRICT);
    reader->next = reader->start;
    while (!reader->complete && *reader->next.text && feed_line(reader, reader->next.text))
        reader->next = next_line(reader->next);
    return reader->complete;
}

bool records_next(record_reader *reader) {
    while (*reader->next.text) {
        reader->start = reader->next;
        const char *text = reader->start.text,
                   *first = text + strspn(text, reader->separator == '\t' ? " " : " \t");
        reader->commented = *first == '#' && !begins_with_spreadsheet_error(first);
        read_one_line(reader, reader->commented ? first + strspn(first, "#") : text);
        reader->open_quote = !reader->complete && !reader->commented && !read_several_lines(reader);
        if (reader->open_quote)
            read_one_line(reader, text);
        if (reader->width > 0 || reader->open_quote)
            return true;
    }
    return false;
}

const char *record_cell(const record_reader *reader, int index) {
    return index < reader->width ? reader->cells->str + g_array_index(reader->cell_starts, gsize, index) : "";
}
