/* Turns a script into a picture file. Neither a shell nor gnuplot ever sees the file's name. */
#ifndef TOOLS_GNUPLOT_H
#define TOOLS_GNUPLOT_H

#include <glib.h>
#include <stdbool.h>

/* Whether the name's ending is that of a known format, and the file is not the input. */
bool gnuplot_check_destination(const char *path, const char *input_path);

/* Appends a string constant in which gnuplot interprets nothing. */
void gnuplot_append_text(GString *script, const char *text);

/* An earlier file is replaced only by a whole picture. */
bool gnuplot_draw(const GString *script, const char *path);

#endif
