#include "dataset.h"

#include "columns.h"
#include "library.h"
#include "message.h"

#include <math.h>
#include <string.h>

static void add_name(GPtrArray *names, GHashTable *known, const char *name) {
    if (g_hash_table_add(known, (char *)name))
        g_ptr_array_add(names, (char *)name);
}

static void add_variables(GPtrArray *names, GHashTable *known, const equation *e, const optgpu_model *side) {
    for (int64_t i = 0; i < optgpu_model_variable_count(side); i++)
        add_name(names, known, equation_column(e, side, i));
}

static bool read_table(dataset *d) {
    const options *o = d->options;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    add_variables(names, known, &d->equation, d->equation.left);
    add_variables(names, known, &d->equation, d->equation.right);
    if (names->len == 0)
        return REFUSE("the formula uses no column");
    if (o->sigma)
        add_name(names, known, o->sigma);
    return table_read(&d->table, &(table_request){o->path, o->headings, o->decimal, names, o->group});
}

static bool is_heading(const table *t, const char *name) {
    return g_ptr_array_find_with_equal_func(t->headings, name, g_str_equal, NULL);
}

static bool check_names_are_distinct(const dataset *d) {
    for (char *const *name = d->options->parameters.names; *name; name++)
        if (is_heading(&d->table, *name))
            return REFUSE(
                "'%s' is both a column of %s and a parameter in --start; rename the parameter, or the "
                "columns with --columns",
                *name, d->table.source);
    const char *model = d->equation.catalogue_name;
    if (model && is_heading(&d->table, model))
        return REFUSE("'%s' is a column of %s, which leaves nothing to fit; for the ready model, write out %s",
                      model, d->table.source, optgpu_catalogue_formula(model));
    return true;
}

static bool check_pi_is_the_constant(const dataset *d) {
    if (!d->equation.may_mistake_pi)
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "pi");
    g_autofree column_match *match = match_columns(d->table.headings, names);
    return match->quality < MATCH_WITHOUT_UNIT ||
           REFUSE("'pi' is both a column of %s and a constant; write \"pi\" with its quotes for the column, or "
                  "acos(-1) for the constant",
                  d->table.source);
}

static int fit_of_row(const table *t, int64_t row) {
    return t->group_names ? g_array_index(t->group.values, int, row) : 0;
}

static bool is_skipped(const dataset *d, int64_t row) {
    if (!d->options->skip_missing)
        return false;
    for (int i = 0; i < d->table.column_count; i++)
        if (isnan(column_value(&d->table.columns[i], row)))
            return true;
    return fit_of_row(&d->table, row) == NO_GROUP;
}

/* A counting sort, so each group keeps the order of its rows. */
static bool sort_rows(dataset *d) {
    const table *t = &d->table;
    d->fits = t->group_names ? t->group_names->len : 1;
    d->offsets = g_new0(int64_t, (gsize)d->fits + 2);
    for (int64_t row = 0; row < table_row_count(t); row++) {
        if (is_skipped(d, row)) {
            d->skipped++;
        } else if (fit_of_row(t, row) == NO_GROUP) {
            g_autofree char *fault = table_describe_fault(t, row, t->group.heading, "is empty");
            return REFUSE("%s; every row needs its group, unless --skip-missing leaves it out", fault);
        } else {
            d->offsets[fit_of_row(t, row) + 2]++;
        }
    }
    d->points = table_row_count(t) - d->skipped;
    if (d->points == 0)
        return REFUSE("every row of %s has a missing value", t->source);
    for (int64_t fit = 0; fit < d->fits; fit++)
        d->offsets[fit + 2] += d->offsets[fit + 1];
    d->rows = g_new0(int64_t, (gsize)d->points);
    for (int64_t row = 0; row < table_row_count(t); row++)
        if (!is_skipped(d, row))
            d->rows[d->offsets[fit_of_row(t, row) + 1]++] = row;
    return true;
}

static double *gather(const dataset *d, const char *name) {
    const table_column *column = table_column_named(&d->table, name);
    double *values = g_new(double, (gsize)d->points);
    for (int64_t i = 0; i < d->points; i++)
        values[i] = column_value(column, d->rows[i]);
    return values;
}

/* The list ends with NULL. */
static double **gather_variables(const dataset *d, const optgpu_model *side) {
    const int64_t count = optgpu_model_variable_count(side);
    double **variables = g_new0(double *, (gsize)count + 1);
    for (int64_t i = 0; i < count; i++)
        variables[i] = gather(d, equation_column(&d->equation, side, i));
    return variables;
}

static void free_variables(double **variables) {
    for (double **values = variables; values && *values; values++)
        g_free(*values);
    g_free(variables);
}

bool dataset_load(dataset *d, const options *o) {
    d->options = o;
    TRY(equation_parse(&d->equation, o->formula, &o->parameters));
    TRY(read_table(d) && check_names_are_distinct(d) && check_pi_is_the_constant(d) && sort_rows(d));
    d->variable_count = (int)optgpu_model_variable_count(d->equation.right);
    d->variables = gather_variables(d, d->equation.right);
    d->sigma = o->sigma ? gather(d, o->sigma) : NULL;
    d->observed = g_new(double, (gsize)d->points);
    double **left_variables = gather_variables(d, d->equation.left);
    const bool evaluated = evaluate(d->equation.left, left_variables, 0, d->points, NULL, d->observed);
    free_variables(left_variables);
    return evaluated;
}

void dataset_clear(dataset *d) {
    table_clear(&d->table);
    equation_clear(&d->equation);
    free_variables(d->variables);
    g_free(d->offsets);
    g_free(d->rows);
    g_free(d->observed);
    g_free(d->sigma);
}

const table_column *variable_column(const dataset *d, int variable) {
    return table_column_named(&d->table, equation_column(&d->equation, d->equation.right, variable));
}

const char *observed_label(const dataset *d) {
    const equation *e = &d->equation;
    if (optgpu_model_variable_count(e->left) != 1)
        return e->left_text;
    const char *name = equation_column(e, e->left, 0);
    g_autofree char *quoted = g_strdup_printf("\"%s\"", name);
    const bool is_column = strcmp(e->left_text, name) == 0 || strcmp(e->left_text, quoted) == 0;
    return is_column ? table_column_named(&d->table, name)->heading : e->left_text;
}
