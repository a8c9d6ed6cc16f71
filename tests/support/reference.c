#include "support/reference.h"

#include "support/harness.h"

static double entry_at(int table, double position) {
    return isnan(position)
               ? position
               : reference_table_entry(table, (int)fmin(fmax(position, 0), REFERENCE_TABLE_LENGTH - 1));
}

static double value_of(opcode op, const int32_t *operands, double constant, int index, const double *earlier,
                       const double *parameters, const double *inputs) {
    if (op == OP_CONSTANT)
        return constant;
    if (op == OP_PARAMETER || op == OP_INPUT)
        return (op == OP_PARAMETER ? parameters : inputs)[index];
    if (op == OP_TABLE)
        return entry_at(index, earlier[operands[0]]);
    return optgpu_opcode_apply(
        op, (const double[]){earlier[operands[0]], earlier[operands[1]], earlier[operands[2]]});
}

double reference_value(const optgpu_model *model, const double *parameters, const double *variables) {
    const graph *g = &model->expression;
    double *values = calloc((size_t)g->count, sizeof *values);
    REQUIRE(values);
    for (node_id id = 0; id < g->count; id++) {
        const graph_node *node = &g->nodes[id];
        values[id] =
            value_of(node->op, node->operands, node->constant, node->index, values, parameters, variables);
    }
    const double result = values[model->result];
    free(values);
    return result;
}

void reference_row(const program *code, const double *parameters, const double *inputs, double *row) {
    double *values = calloc((size_t)code->count, sizeof *values);
    REQUIRE(values);
    for (int at = 0; at < code->count; at++) {
        const instruction *step = &code->code[at];
        values[at] =
            value_of(step->op, step->operands, step->constant, step->index, values, parameters, inputs);
    }
    for (int j = 0; j <= code->parameter_count; j++)
        row[j] = values[code->row[j]] * (j < code->parameter_count ? values[code->factors[j]] : 1);
    free(values);
}
