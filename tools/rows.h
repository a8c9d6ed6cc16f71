/* Reads the rows under a header, and refuses those that could mean more than one thing. */
#ifndef TOOLS_ROWS_H
#define TOOLS_ROWS_H

#include "layout.h"
#include "table.h"

/* The table's columns are already located. `decimal` is as for read_number. */
bool read_rows(table *t, const table_layout *layout, char decimal);

#endif
