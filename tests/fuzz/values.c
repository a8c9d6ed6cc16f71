#include "fuzz/values.h"

#include "model/machine.h"
#include "model/muting.h"
#include "random.h"
#include "support/harness.h"
#include "support/reference.h"

/* Two rows show whether values step from row to row. Two lanes of each are compared. */
enum { ROWS = 2, POINTS = ROWS * LANES, COMPARED_EVERY = 5 };

typedef struct {
    const optgpu_model *model;
    const program *code;
    derivative_form form;
    double *parameters;    /* LANES for each */
    const double **inputs; /* POINTS for each */
    int64_t *muted_by;
    machine m;
} trial;

static void *allocate(int count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    REQUIRE(memory);
    return memory;
}

static double *draw(int count, uint64_t *seed) {
    static const double edges[] = {0,   0,   -0.0, 1,     1,      -1,       2,
                                   0.5, 800, -800, 1e300, 1e-310, HUGE_VAL, (double)NAN};
    double *values = allocate(count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] =
            random_bits(seed) % 3 ? random_between(seed, -1, 3) : edges[random_bits(seed) % COUNT_OF(edges)];
    return values;
}

static bool same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static void check_muting(const trial *t, const double *parameters, const double *row) {
    const int n = t->code->parameter_count;
    for (int k = 0; k < smaller(n, 63); k++)
        for (int j = 0; j < n && (parameters[k] == 0 || parameters[k] == 1); j++)
            CHECK_THAT(!(t->muted_by[2 * j + (int)parameters[k]] >> k & 1) || !(fabs(row[j]) > 0),
                       "parameter %d does not mute %d, whose derivative is %g", k, j, row[j]);
}

static void check_point(const trial *t, int point) {
    const int n = t->code->parameter_count, variables = t->model->variable_count, lane = point % LANES;
    double *parameters = allocate(2 * n + 1 + t->code->input_count, sizeof *parameters);
    double *row = parameters + n, *inputs = row + n + 1;
    for (int j = 0; j < n; j++)
        parameters[j] = t->parameters[j * LANES + lane];
    for (int k = 0; k < t->code->input_count; k++)
        inputs[k] = t->inputs[k][point];
    reference_row(t->code, parameters, inputs, row);
    for (int j = 0; j <= n; j++) {
        const tile_view column = machine_column(&t->m, j);
        const double got =
            column.values[point / LANES * column.step + lane] * (j < n ? machine_factors(&t->m, j)[lane] : 1);
        CHECK_THAT(same(got, row[j]), "column %d is %a on the machine, not %a", j, got, row[j]);
    }
    /* The quick form rounds otherwise, and a formula can magnify that without bound. */
    if (t->form != FORM_QUICK) {
        const double residual =
            (reference_value(t->model, parameters, inputs) - inputs[variables]) * inputs[variables + 1];
        CHECK_THAT(same(row[n], residual), "the residual is %a, not %a", row[n], residual);
    }
    if (t->form == FORM_CAREFUL)
        check_muting(t, parameters, row);
    free(parameters);
}

static model_table *reference_tables(int count) {
    model_table *tables = allocate(count, sizeof *tables);
    for (int k = 0; k < count; k++) {
        double *entries = malloc(REFERENCE_TABLE_LENGTH * sizeof *entries);
        REQUIRE(entries);
        for (int i = 0; i < REFERENCE_TABLE_LENGTH; i++)
            entries[i] = reference_table_entry(k, i);
        tables[k] = (model_table){entries, REFERENCE_TABLE_LENGTH - 1};
    }
    return tables;
}

void check_values(const optgpu_model *model, const program *code, derivative_form form, uint64_t seed) {
    model_table *tables = reference_tables(model->table_count);
    trial t = {model,
               code,
               form,
               .parameters = draw(code->parameter_count * LANES, &seed),
               .inputs = allocate(code->input_count, sizeof *t.inputs),
               .muted_by = allocate(2 * code->parameter_count, sizeof *t.muted_by)};
    for (int k = 0; k < code->input_count; k++)
        t.inputs[k] = draw(POINTS, &seed);
    REQUIRE(machine_init(&t.m, code, tables));
    REQUIRE(form != FORM_CAREFUL || optgpu_find_muting(code, t.muted_by) == OPTGPU_OK);
    machine_hoist(&t.m, t.parameters);
    machine_run(&t.m, t.inputs, ROWS);
    for (int point = 0; point < POINTS; point += COMPARED_EVERY)
        check_point(&t, point);

    machine_release(&t.m);
    for (int k = 0; k < code->input_count; k++)
        free((void *)t.inputs[k]);
    for (int k = 0; k < model->table_count; k++)
        free((void *)tables[k].values);
    free(tables);
    free(t.inputs);
    free(t.parameters);
    free(t.muted_by);
}
