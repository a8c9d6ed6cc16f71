#include "model/quicken.h"

#include <stdlib.h>

/* A jump turns a last-bit difference in its argument into a different model. */
static bool has_jumps(const graph *g) {
    return optgpu_graph_uses(g, OP_FLOOR, false) || optgpu_graph_uses(g, OP_LESS, false) ||
           optgpu_graph_uses(g, OP_LESS_EQUAL, false) || optgpu_graph_uses(g, OP_EQUAL, false) ||
           optgpu_graph_uses(g, OP_NOT_EQUAL, false) || optgpu_graph_uses(g, OP_TABLE, false);
}

/* Moves a per-point negation onto the hoisted operand. */
static node_id quick_product(graph *g, node_id a, node_id b) {
    if (g->nodes[a].op == OP_NEGATE && g->nodes[a].varies_by_point && !g->nodes[b].varies_by_point) {
        const node_id positive = g->nodes[a].operands[0];
        return graph_binary(g, OP_MULTIPLY, positive, graph_unary(g, OP_NEGATE, b));
    }
    return graph_binary(g, OP_MULTIPLY, a, b);
}

static node_id quick_operation(graph *g, opcode op, const node_id *operands) {
    switch (op) {
    case OP_DIVIDE:
        return quick_product(g, operands[0], graph_unary(g, OP_QUICK_RECIPROCAL, operands[1]));
    case OP_MULTIPLY:
        return g->nodes[operands[0]].varies_by_point ? quick_product(g, operands[0], operands[1])
                                                     : quick_product(g, operands[1], operands[0]);
    default:
        return optgpu_graph_apply(g, op == OP_EXP ? OP_QUICK_EXP : op, operands[0], operands[1], operands[2]);
    }
}

/* Near the end of its domain such a function magnifies a last bit without limit. */
static bool has_steep_end(opcode op) {
    return op == OP_POW || op == OP_SQRT || op == OP_LOG || op == OP_LOG10 || op == OP_LOG1P || op == OP_ASIN ||
           op == OP_ACOS;
}

/* Flags what such a function's argument is computed from. In (1 - x/c)^b the quotient must be exactly 1 at
 * x = c. The caller frees the flags. */
static bool *find_delicate_nodes(const graph *g) {
    bool *delicate = calloc((uint32_t)g->count, sizeof *delicate);
    if (!delicate)
        return NULL;
    for (node_id id = 0; id < g->count; id++)
        delicate[g->nodes[id].operands[0]] |= has_steep_end(g->nodes[id].op);
    optgpu_graph_mark_operands(g, delicate);
    return delicate;
}

bool optgpu_copy_formula(const optgpu_model *model, bool may_quicken, graph *g, node_id *result) {
    const graph *source = &model->expression;
    const bool quicken = may_quicken && !has_jumps(source);
    node_id *copies = calloc((uint32_t)source->count, sizeof *copies);
    bool *delicate = find_delicate_nodes(source);
    const bool has_memory = copies && delicate;
    for (node_id id = 0; has_memory && id < source->count; id++) {
        const graph_node *node = &source->nodes[id];
        const node_id in[] = {copies[node->operands[0]], copies[node->operands[1]], copies[node->operands[2]]};
        if (node->op == OP_CONSTANT)
            copies[id] = optgpu_graph_constant(g, node->constant);
        else if (node->op == OP_PARAMETER || node->op == OP_INPUT)
            copies[id] = optgpu_graph_leaf(g, node->op, node->index);
        else if (node->op == OP_TABLE)
            copies[id] = optgpu_graph_look_up(g, node->index, in[0]);
        else if (quicken && !(node->op == OP_DIVIDE && delicate[id]))
            copies[id] = quick_operation(g, node->op, in);
        else
            copies[id] = optgpu_graph_apply(g, node->op, in[0], in[1], in[2]);
    }
    *result = has_memory ? copies[model->result] : NODE_ZERO;
    free(copies);
    free(delicate);
    return has_memory;
}
