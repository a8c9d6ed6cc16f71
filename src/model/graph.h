/* An expression graph in which equal subexpressions are one node. Operands precede their users. */
#ifndef OPTGPU_MODEL_GRAPH_H
#define OPTGPU_MODEL_GRAPH_H

#include "model/opcode.h"

#include <stdbool.h>
#include <stdint.h>

typedef int32_t node_id;

/* Every graph begins with these two constants. Unused operands are NODE_ZERO. */
enum { NODE_ZERO = 0, NODE_ONE = 1 };

typedef struct {
    opcode op;
    node_id operands[MAX_OPERANDS];
    double constant;
    int32_t index; /* of a parameter, an input or a table */
    bool varies_by_point;
    bool uses_parameters;
} graph_node;

typedef struct {
    graph_node *nodes;
    node_id *buckets; /* open addressing, twice the capacity */
    int32_t count;
    int32_t capacity;
    bool out_of_memory; /* Once set, new nodes come back as NODE_ZERO; builders check it at their end. */
} graph;

bool optgpu_graph_init(graph *g);
void optgpu_graph_release(graph *g);

node_id optgpu_graph_constant(graph *g, double value);
node_id optgpu_graph_leaf(graph *g, opcode op, int32_t index);
node_id optgpu_graph_look_up(graph *g, int32_t table, node_id position);

/* Folds constants and drops neutral operands. The result is undefined wherever the operation was. */
node_id optgpu_graph_apply(graph *g, opcode op, node_id a, node_id b, node_id c);

/* Extends `marked`, one flag per node, to everything that the marked nodes are computed from. */
void optgpu_graph_mark_operands(const graph *g, bool *marked);

bool optgpu_graph_uses(const graph *g, opcode op, bool only_per_point);

static inline node_id graph_unary(graph *g, opcode op, node_id a) {
    return optgpu_graph_apply(g, op, a, NODE_ZERO, NODE_ZERO);
}

static inline node_id graph_binary(graph *g, opcode op, node_id a, node_id b) {
    return optgpu_graph_apply(g, op, a, b, NODE_ZERO);
}

#endif
