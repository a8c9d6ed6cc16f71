/* The table's rows as a batch: the points of one fit after those of another. */
#ifndef TOOLS_DATASET_H
#define TOOLS_DATASET_H

#include "equation.h"
#include "options.h"
#include "table.h"

typedef struct {
    const options *options;
    equation equation;
    table table;

    int64_t fits, points;
    int64_t skipped;  /* rows with a missing value */
    int64_t *offsets; /* fits + 1 */
    int64_t *rows;    /* each point's row of the table */
    int variable_count;
    double **variables; /* of the right side */
    double *observed;   /* the left side */
    double *sigma;      /* NULL without --sigma */
} dataset;

bool dataset_load(dataset *d, const options *o);
void dataset_clear(dataset *d);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dataset, dataset_clear)

static inline int64_t points_of(const dataset *d, int64_t fit) { return d->offsets[fit + 1] - d->offsets[fit]; }

/* NULL without --group. */
static inline const char *group_of(const dataset *d, int64_t fit) {
    return d->table.group_names ? d->table.group_names->pdata[fit] : NULL;
}

/* The column behind a variable of the right side. */
const table_column *variable_column(const dataset *d, int variable);

/* The left side for people: a column's heading, or the expression as typed. */
const char *observed_label(const dataset *d);

#endif
