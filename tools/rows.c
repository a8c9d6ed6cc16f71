#include "rows.h"

#include "message.h"
#include "numbers.h"

#include <inttypes.h>
#include <string.h>

#define DECIMAL_ADVICE "say which mark is the decimal one with --decimal point or --decimal comma"

/* The first number that shows a decimal mark. */
typedef struct {
    const char *cell;
    const table_column *column;
    int64_t row;
    char mark;
} marked_number;

enum { HAS_WHOLE_NUMBER = 1, HAS_MARKED_NUMBER = 2 };

typedef struct {
    table *t;
    const record_reader *record;
    char decimal;
    marked_number first_marked;
    bool mark_is_decimal;  /* some number shows that it separates no thousands */
    GByteArray *spellings; /* for each column, its HAS_ flags */
    GHashTable *group_indices;
    bool begins_with_label; /* the first column of the first row is text */
    int64_t label_like_comment;
    bool had_number_before_last;     /* in the last column but one of an earlier row that was not too long */
    int last_numeric, first_unnamed; /* positions of columns; the latter may be past the header */
} row_reader;

static bool refuse_cell(const table *t, int64_t row, const table_column *column, const char *fault,
                        const char *cell, const char *advice) {
    g_autofree char *place = table_describe_fault(t, row, column->heading, fault);
    return REFUSE("%s: '%s'%s%s", place, shown(cell), *advice ? "; " : "", advice);
}

static bool is_used(const table *t, int position) {
    for (int i = 0; i < t->column_count; i++)
        if (t->columns[i].position == position)
            return true;
    return t->group_names && t->group.position == position;
}

static int last_numeric_position(const table *t) {
    int last = 0;
    for (int i = 0; i < t->column_count; i++)
        last = MAX(last, t->columns[i].position);
    return last;
}

/* A row's name or a label of two words moves cells to the right, and the row may end in text all the same. */
static bool may_be_shifted(const row_reader *r) {
    const int width = (int)r->t->headings->len;
    if (r->had_number_before_last && looks_like_number(record_cell(r->record, width - 2)))
        return false;
    bool found = r->t->group_names && r->t->group.position > r->last_numeric;
    for (int shift = 1; shift <= r->record->width - width; shift++)
        found |= read_number(record_cell(r->record, r->last_numeric + shift), 0).kind != CELL_TEXT;
    return found;
}

/* A lone word such as #ff0000 may be a cell. */
static bool ends_in_comment(const row_reader *r) {
    const int width = (int)r->t->headings->len;
    const char *first = record_cell(r->record, width);
    const bool is_word = r->record->width == width + 1 && first[0] && g_ascii_isalnum(first[1]);
    return first[0] == '#' && !(is_word && !is_used(r->t, width - 1) &&
                                looks_like_number(record_cell(r->record, r->last_numeric + 1)));
}

/* An empty heading may be only a tab that aligns the header, which a short row then lacks. */
static bool check_unnamed_column(const row_reader *r) {
    const table *t = r->t;
    const bool is_filled = r->first_unnamed > 0 && *record_cell(r->record, r->first_unnamed);
    const int cells = is_filled ? r->record->width : (int)r->record->cell_starts->len;
    if (r->first_unnamed > r->last_numeric || cells >= (int)t->headings->len)
        return true;
    return REFUSE("%s, line %" PRId64 ": data row %" PRId64 " has fewer cells than the header, whose column %d "
                  "has no name and may not be one; --columns can name them anew",
                  t->source, r->record->start.line, table_row_count(t), r->first_unnamed + 1);
}

/* Cells past the header are harmless only as a comment, or as the rest of a remark in an unused last column. */
static bool check_width(const row_reader *r) {
    const record_reader *record = r->record;
    const int width = (int)r->t->headings->len;
    const bool between_blanks = record->separator == ' ';
    if (record->width == width || (record->width < width && !between_blanks))
        return check_unnamed_column(r);
    const bool ends_in_remark =
        !is_used(r->t, width - 1) && read_number(record_cell(record, width - 1), 0).kind == CELL_TEXT;
    if (record->width > width && (ends_in_comment(r) || (ends_in_remark && !may_be_shifted(r))))
        return true;
    const char *advice = record->width < width ? "between spaces, an empty cell must be written as NA"
                         : record->separator == ','
                             ? "a cell with a comma in it, a decimal comma too, needs quotes"
                             : "a cell with the separator in it needs quotes, and row names need a heading";
    return REFUSE("%s, line %" PRId64 ": data row %" PRId64 " has %d cell%s, but there %s %d column%s; %s",
                  r->t->source, record->start.line, table_row_count(r->t), record->width, plural(record->width),
                  width == 1 ? "is" : "are", width, plural(width), advice);
}

static bool track_mark(row_reader *r, int index, const char *cell, cell_number number) {
    const table_column *column = &r->t->columns[index];
    const int64_t row = table_row_count(r->t) - 1;
    r->spellings->data[index] |= number.mark ? HAS_MARKED_NUMBER : HAS_WHOLE_NUMBER;
    if (!number.mark)
        return true;
    if (!r->first_marked.mark)
        r->first_marked = (marked_number){shown(cell), column, row, number.mark};
    r->mark_is_decimal |= !number.may_be_grouping;
    if (number.mark == r->first_marked.mark)
        return true;
    g_autofree char *advice =
        g_strdup_printf("line %" PRId64 " has '%s'. If one mark separates thousands, " DECIMAL_ADVICE,
                        g_array_index(r->t->lines, int64_t, r->first_marked.row), r->first_marked.cell);
    return refuse_cell(r->t, row, column, "changes between decimal point and comma", cell, advice);
}

/* A point is doubted only where decimal commas occur, and refused between semicolons in a column such as 987,
 * 1.234. */
static bool check_mark(const row_reader *r) {
    const marked_number *first = &r->first_marked;
    if (!first->mark || r->mark_is_decimal)
        return true;
    const bool mixed = memchr(r->spellings->data, HAS_WHOLE_NUMBER | HAS_MARKED_NUMBER, r->spellings->len);
    if (first->mark == '.' && !strchr(";\t", r->record->separator))
        return true;
    if (first->mark == '.' && (!mixed || r->record->separator == '\t')) {
        tell("note: the point in '%s' is taken as a decimal point; --decimal comma says otherwise",
             first->cell);
        return true;
    }
    return refuse_cell(r->t, first->row, first->column, "is ambiguous", first->cell,
                       "that may be a decimal mark or a thousands separator, so " DECIMAL_ADVICE);
}

static bool read_value(row_reader *r, int index) {
    const table_column *column = &r->t->columns[index];
    const char *cell = record_cell(r->record, column->position);
    const cell_number number = read_number(cell, r->decimal);
    const int64_t row = table_row_count(r->t) - 1;
    if (number.kind == CELL_GROUPED)
        return refuse_cell(r->t, row, column, "seems to have thousands separators", cell, DECIMAL_ADVICE);
    if (number.kind == CELL_TEXT)
        return refuse_cell(r->t, row, column, "is not a number", cell,
                           r->decimal && looks_like_number(cell) ? "it does not agree with --decimal" : "");
    g_array_append_val(column->values, number.value);
    return r->decimal || number.kind == CELL_MISSING || track_mark(r, index, cell, number);
}

static void read_group(row_reader *r) {
    const char *cell = record_cell(r->record, r->t->group.position);
    const int *known = g_hash_table_lookup(r->group_indices, cell);
    const int index = known ? *known : *cell ? (int)r->t->group_names->len : NO_GROUP;
    if (!known && *cell) {
        char *name = g_strdup(cell);
        g_ptr_array_add(r->t->group_names, name);
        g_hash_table_insert(r->group_indices, name, g_memdup2(&index, sizeof index));
    }
    g_array_append_val(r->t->group.values, index);
}

static bool read_row(row_reader *r) {
    if (r->record->open_quote)
        return REFUSE("%s, line %" PRId64 ": a quoted cell does not end with a quote before its separator",
                      r->t->source, r->record->start.line);
    if (table_row_count(r->t) == 0)
        r->begins_with_label = read_number(record_cell(r->record, 0), 0).kind == CELL_TEXT;
    g_array_append_val(r->t->lines, r->record->start.line);
    TRY(check_width(r));
    const int width = (int)r->t->headings->len;
    if (!r->had_number_before_last && width > 1 && r->record->width <= width)
        r->had_number_before_last = looks_like_number(record_cell(r->record, width - 2));
    for (int i = 0; i < r->t->column_count; i++)
        TRY(read_value(r, i));
    if (r->t->group_names)
        read_group(r);
    return true;
}

/* A cell such as "2.5 V" is a spoiled number, whereas "1/s" is a unit and "-" stands for none. */
static bool holds_units(const row_reader *r) {
    for (int i = 0; i < r->record->width; i++)
        if (looks_like_number(record_cell(r->record, i)))
            return false;
    bool has_text = false;
    for (int i = 0; i < r->t->column_count; i++) {
        const char *cell = record_cell(r->record, r->t->columns[i].position);
        if (g_ascii_isdigit(cell[strspn(cell, "+-.")]) && !g_str_has_prefix(cell, "1/"))
            return false;
        has_text |= read_number(cell, 0).kind == CELL_TEXT || strcmp(cell, "-") == 0;
    }
    return has_text && !r->record->open_quote;
}

/* "#3,0.5,1.2" is a row put aside if the first column holds numbers, but among labels it may be one of them. */
static bool may_be_labelled_row(const row_reader *r) {
    const char *text = r->record->start.text;
    if (text[0] != '#' || !g_ascii_isalnum(text[1]) || r->record->width > (int)r->t->headings->len)
        return false;
    for (int i = 0; i < r->t->column_count; i++)
        if (!looks_like_number(record_cell(r->record, r->t->columns[i].position)))
            return false;
    return true;
}

bool read_rows(table *t, const table_layout *layout, char decimal) {
    g_auto(record_reader) record;
    records_open(&record, layout->data, layout->separator);
    g_autoptr(GHashTable) group_indices = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GByteArray) spellings = g_byte_array_new();
    for (int i = 0; i < t->column_count; i++)
        g_byte_array_append(spellings, &(guint8){0}, 1);
    row_reader r = {t, &record, decimal, .spellings = spellings, .group_indices = group_indices};
    r.last_numeric = last_numeric_position(t);
    while (r.first_unnamed < (int)t->headings->len && *(const char *)t->headings->pdata[r.first_unnamed])
        r.first_unnamed++;

    bool may_be_units = layout->header_line > 0;
    while (records_next(&record)) {
        if (record.commented) {
            if (!r.label_like_comment && may_be_labelled_row(&r))
                r.label_like_comment = record.start.line;
            continue;
        }
        if (may_be_units && holds_units(&r))
            tell("note: line %" PRId64 " of %s is taken to hold units", record.start.line, t->source);
        else
            TRY(read_row(&r));
        may_be_units = false;
    }
    if (r.label_like_comment && (r.begins_with_label || table_row_count(t) == 0))
        return REFUSE("%s, line %" PRId64
                      ": the '#' may begin a comment or a label; put a space after it for a "
                      "comment, or the label in quotes",
                      t->source, r.label_like_comment);
    if (table_row_count(t) == 0)
        return REFUSE("%s has no data rows", t->source);
    return check_mark(&r);
}
