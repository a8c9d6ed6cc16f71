/* Splits a table's text into records of cells. A record is one line, unless a quoted cell holds line breaks. */
#ifndef TOOLS_RECORDS_H
#define TOOLS_RECORDS_H

#include <csv.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *text;
    int64_t line;
} text_position;

typedef struct {
    char separator; /* ' ' stands for any run of spaces and tabs */
    text_position start, next;
    bool commented;  /* the line begins with '#', and the cells are what follows that */
    bool open_quote; /* a quote is never properly closed, and the cells are those of the first line */
    int width;       /* the cells up to the last one that is not empty */

    struct csv_parser parser;
    bool complete;
    GString *cells;
    GArray *cell_starts;
} record_reader;

void records_open(record_reader *reader, text_position from, char separator);
void records_close(record_reader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(record_reader, records_close)

/* Moves to the next record that has something in a cell. False at the end of the text. */
bool records_next(record_reader *reader);

/* Without the blanks around it; "" past the record's end. */
const char *record_cell(const record_reader *reader, int index);

/* The start of the following line, whichever line end is used. */
text_position next_line(text_position at);

#endif
