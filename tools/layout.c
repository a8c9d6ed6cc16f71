#include "layout.h"

#include "columns.h"
#include "numbers.h"

#include <string.h>

/* In order of preference: a comma may be a decimal mark, and a space may be part of any text. */
static const char separators[] = "\t;, ";

/* The lines searched for the header. Very long ones cut the search short. */
enum { LAYOUT_SAMPLE = 1000, SAMPLE_BYTES = 1 << 18, FEWEST_SAMPLED = 20 };

typedef struct {
    text_position start;
    bool commented;
    int width, numbers, texts;
    int heading_count, names_found; /* if it were the header */
} row_summary;

/* Between blanks, "time (s)" arrives as two cells. */
static GPtrArray *headings_of(const record_reader *reader) {
    GPtrArray *headings = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < reader->width;) {
        GString *name = g_string_new(record_cell(reader, i++));
        for (; reader->separator == ' ' && strspn(record_cell(reader, i), "([") > 0; i++)
            g_string_append(g_string_append_c(name, ' '), record_cell(reader, i));
        g_ptr_array_add(headings, g_string_free(name, false));
    }
    return headings;
}

static row_summary summarise(const record_reader *reader, const GPtrArray *wanted) {
    row_summary row = {.start = reader->start, .commented = reader->commented, .width = reader->width};
    for (int i = 0; i < reader->width; i++) {
        const cell_kind kind = read_number(record_cell(reader, i), 0).kind;
        row.texts += kind == CELL_TEXT;
        row.numbers += kind != CELL_TEXT && *record_cell(reader, i);
    }
    if (wanted && row.texts > 0) {
        g_autoptr(GPtrArray) headings = headings_of(reader);
        row.heading_count = (int)headings->len;
        g_autofree column_match *matches = match_columns(headings, wanted);
        for (guint i = 0; i < wanted->len; i++)
            row.names_found += matches[i].quality != MATCH_NONE;
    }
    return row;
}

static int sample_rows(const char *text, char separator, const GPtrArray *wanted, row_summary *rows) {
    g_auto(record_reader) reader;
    records_open(&reader, (text_position){text, 1}, separator);
    int count = 0;
    while (count < LAYOUT_SAMPLE && (count < FEWEST_SAMPLED || reader.next.text - text < SAMPLE_BYTES) &&
           records_next(&reader))
        rows[count++] = summarise(&reader, wanted);
    return count;
}

static bool holds_data(const row_summary *row) { return !row->commented && row->numbers > 0; }

static int count_data_rows(const row_summary *rows, int count, int width) {
    int found = 0;
    for (int i = 0; i < count; i++)
        found += holds_data(&rows[i]) && rows[i].width == width;
    return found;
}

/* What speaks for a line as the header, from the weightiest down. */
enum {
    NOT_MERE_PROSE, /* a title or a comment can hold the names by chance, but has no numbers under its words */
    NAMES_FOUND,
    ABOVE_ALL_DATA,
    ROWS_OF_ITS_WIDTH,
    NOT_A_COMMENT,
    NEARNESS_TO_DATA,
    MERIT_COUNT
};

typedef struct {
    int64_t merits[MERIT_COUNT];
    text_position start;
    char separator;
} candidate;

static bool is_better(const candidate *a, const candidate *b) {
    for (int i = 0; i < MERIT_COUNT; i++)
        if (a->merits[i] != b->merits[i])
            return a->merits[i] > b->merits[i];
    return false;
}

static void consider_separator(const char *text, char separator, const GPtrArray *wanted, candidate *best) {
    row_summary rows[LAYOUT_SAMPLE];
    const int count = sample_rows(text, separator, wanted, rows);
    int last_data = count - 1;
    while (last_data >= 0 && !holds_data(&rows[last_data]))
        last_data--;
    bool above_all_data = true;
    for (int i = 0; i < count; i++) {
        const row_summary *row = &rows[i];
        const candidate line = {
            {[NOT_MERE_PROSE] = i < last_data || (separator != ' ' && !row->commented),
             [NAMES_FOUND] = row->names_found,
             [ABOVE_ALL_DATA] = above_all_data || row->names_found == 0,
             [ROWS_OF_ITS_WIDTH] = count_data_rows(row + 1, count - i - 1, row->heading_count),
             [NOT_A_COMMENT] = !row->commented,
             [NEARNESS_TO_DATA] = row->start.line},
            row->start,
            separator};
        const bool is_credible =
            row->names_found > 0 || (row->numbers == 0 && line.merits[ROWS_OF_ITS_WIDTH] > 0);
        if (is_credible && is_better(&line, best))
            *best = line;
        if (holds_data(row) && row->numbers > 1 && row->names_found == 0)
            above_all_data = false;
    }
}

table_layout find_header(const char *text, const GPtrArray *wanted) {
    candidate best = {.separator = 0};
    for (const char *separator = separators; *separator; separator++)
        consider_separator(text, *separator, wanted, &best);
    if (!best.separator)
        return (table_layout){.headings = NULL};
    g_auto(record_reader) reader;
    records_open(&reader, best.start, best.separator);
    records_next(&reader);
    return (table_layout){best.separator, headings_of(&reader), best.start.line, reader.next, false};
}

/* Whether a line with numbers is a row and no title. One without any text always is, so that a wrong width is
 * reported. Else it needs a cell for each column, empty ones included, and numbers where they are wanted. */
static bool is_row(const row_summary *row, char separator, int width, const column_match *used, guint count) {
    if (!holds_data(row) || row->width == width || row->texts == 0)
        return holds_data(row);
    g_auto(record_reader) reader;
    records_open(&reader, row->start, separator);
    records_next(&reader);
    bool fits =
        row->width < width ? (int)reader.cell_starts->len >= width : *record_cell(&reader, width) == '#';
    for (guint i = 0; i < count; i++)
        fits &= used[i].column < 0 || read_number(record_cell(&reader, used[i].column), 0).kind != CELL_TEXT;
    return fits;
}

table_layout find_data(const char *text, char *const *headings, const GPtrArray *numeric) {
    table_layout layout = {.headings = g_ptr_array_new_with_free_func(g_free)};
    for (; *headings; headings++)
        g_ptr_array_add(layout.headings, g_strdup(*headings));
    g_autofree column_match *used = match_columns(layout.headings, numeric);
    const int width = (int)layout.headings->len;
    int best_score = -1;
    for (const char *separator = separators; *separator; separator++) {
        row_summary rows[LAYOUT_SAMPLE];
        const int count = sample_rows(text, *separator, NULL, rows);
        int first = 0;
        bool skips_numbers = false;
        for (; first < count && !is_row(&rows[first], *separator, width, used, numeric->len); first++)
            skips_numbers |= holds_data(&rows[first]);
        const int score = count_data_rows(rows, count, width) + (first < count);
        if (score > best_score) {
            best_score = score;
            layout.separator = *separator;
            layout.skips_numbers = skips_numbers && first < count;
            layout.data = first < count ? rows[first].start : (text_position){text, 1};
        }
    }
    return layout;
}
