#include "support/reference.h"

#include "random.h"
#include "support/harness.h"

optgpu_model *parse_or_abandon(const char *formula, const char *parameters) {
    optgpu_model *model = NULL;
    REQUIRE_OK(optgpu_model_parse(&model, formula, parameters));
    return model;
}

static double value_of(opcode op, const int32_t *operands, double constant, int index, const double *earlier,
                       const double *parameters, const double *inputs) {
    if (op == OP_CONSTANT)
        return constant;
    if (op == OP_PARAMETER || op == OP_INPUT)
        return (op == OP_PARAMETER ? parameters : inputs)[index];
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

#define PICK(seed, options) (options)[random_bits(seed) % COUNT_OF(options)]

const char *random_formula(uint64_t *seed, int depth) {
    static const char *const leaves[] = {"a", "b", "c", "x", "x", "a", "0.7", "2", "pi"};
    static const char *const infixes[] = {"+", "-", "*", "*", "/", "^"};
    static const char *const relations[] = {"<", "<=", ">", ">=", "==", "!="};
    static const char *const exponents[] = {"2", "3", "-1", "-2", "0.5", "-0.5", "1.5", "5"};
    if (depth == 0)
        return PICK(seed, leaves);
    const char *u = random_formula(seed, depth - 1);
    const char *v = random_formula(seed, (int)(random_bits(seed) % (uint64_t)depth));
    const uint64_t kind = random_bits(seed) % 10;
    if (kind < 4)
        return test_format("(%s %s %s)", u, PICK(seed, infixes), v);
    if (kind == 4)
        return test_format("(-%s)^%s", u, PICK(seed, exponents));
    const opcode_info *function = NULL;
    while (!function || function->function_name[0] == '\0')
        function = optgpu_opcode_info((opcode)(random_bits(seed) % OP_COUNT));
    if (function->arity == 3)
        return test_format("where(x %s b, %s, %s)", PICK(seed, relations), u, v);
    return function->arity == 2 ? test_format("%s(%s, %s)", function->function_name, u, v)
                                : test_format("%s(%s)", function->function_name, u);
}
