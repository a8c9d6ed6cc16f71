#include "model/graph.h"

#include "core/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64, EMPTY_BUCKET = -1, LARGEST_EXPANDED_POWER = 16 };

static uint64_t node_hash(const graph_node *node) {
    uint64_t hash = hash_bytes(HASH_START + node->op, node->operands, sizeof node->operands);
    hash = hash_bytes(hash, &node->constant, sizeof node->constant);
    hash = hash_bytes(hash, &node->index, sizeof node->index);
    return hash ^ (hash >> 32);
}

static bool nodes_equal(const graph_node *a, const graph_node *b) {
    return a->op == b->op && a->index == b->index && a->constant == b->constant &&
           !signbit(a->constant) == !signbit(b->constant) &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static node_id *find_bucket(const graph *g, const graph_node *node) {
    const uint64_t mask = 2 * (uint64_t)g->capacity - 1;
    uint64_t at = node_hash(node) & mask;
    while (g->buckets[at] != EMPTY_BUCKET && !nodes_equal(&g->nodes[g->buckets[at]], node))
        at = (at + 1) & mask;
    return &g->buckets[at];
}

static bool reserve(graph *g, int32_t capacity) {
    graph_node *nodes = realloc(g->nodes, (size_t)capacity * sizeof *nodes);
    if (!nodes)
        return false;
    g->nodes = nodes;
    const size_t bucket_bytes = 2 * (size_t)capacity * sizeof *g->buckets;
    node_id *buckets = realloc(g->buckets, bucket_bytes);
    if (!buckets)
        return false;
    g->buckets = memset(buckets, EMPTY_BUCKET, bucket_bytes);
    g->capacity = capacity;
    for (node_id id = 0; id < g->count; id++)
        *find_bucket(g, &nodes[id]) = id;
    return true;
}

static node_id intern(graph *g, graph_node node) {
    if (g->count == g->capacity && !reserve(g, 2 * g->capacity)) {
        g->out_of_memory = true;
        return NODE_ZERO;
    }
    node_id *bucket = find_bucket(g, &node);
    if (*bucket == EMPTY_BUCKET) {
        g->nodes[g->count] = node;
        *bucket = g->count++;
    }
    return *bucket;
}

bool optgpu_graph_init(graph *g) {
    *g = (graph){0};
    if (!reserve(g, FIRST_CAPACITY))
        return false;
    optgpu_graph_constant(g, 0);
    optgpu_graph_constant(g, 1);
    return true;
}

void optgpu_graph_release(graph *g) {
    free(g->nodes);
    free(g->buckets);
    *g = (graph){0};
}

node_id optgpu_graph_constant(graph *g, double value) {
    return intern(g, (graph_node){.op = OP_CONSTANT, .constant = value});
}

node_id optgpu_graph_leaf(graph *g, opcode op, int32_t index) {
    return intern(g, (graph_node){.op = op,
                                  .index = index,
                                  .varies_by_point = op == OP_INPUT,
                                  .uses_parameters = op == OP_PARAMETER});
}

node_id optgpu_graph_look_up(graph *g, int32_t table, node_id position) {
    return intern(g, (graph_node){.op = OP_TABLE,
                                  .operands = {position},
                                  .index = table,
                                  .varies_by_point = g->nodes[position].varies_by_point,
                                  .uses_parameters = g->nodes[position].uses_parameters});
}

static node_id whole_power(graph *g, node_id base, int exponent) {
    if (exponent < 0)
        return graph_binary(g, OP_DIVIDE, NODE_ONE, whole_power(g, base, -exponent));
    if (exponent <= 1)
        return exponent == 1 ? base : NODE_ONE;
    const node_id even = graph_unary(g, OP_SQUARE, whole_power(g, base, exponent / 2));
    return exponent % 2 ? graph_binary(g, OP_MULTIPLY, even, base) : even;
}

static bool simplify_power(graph *g, node_id base, double exponent, node_id *simpler) {
    if (exponent == floor(exponent) && fabs(exponent) <= LARGEST_EXPANDED_POWER)
        *simpler = whole_power(g, base, (int)exponent);
    else if (fabs(exponent) == 0.5)
        *simpler = whole_power(g, graph_unary(g, OP_SQRT, base), exponent > 0 ? 1 : -1);
    else
        return false;
    return true;
}

static bool simplify(graph *g, opcode op, node_id a, node_id b, node_id *simpler) {
    const bool product = op == OP_MULTIPLY || op == OP_CHAIN;
    if (((product || op == OP_DIVIDE) && b == NODE_ONE) ||
        ((op == OP_ADD || op == OP_SUBTRACT) && b == NODE_ZERO))
        *simpler = a;
    else if ((product && a == NODE_ONE) || (op == OP_ADD && a == NODE_ZERO))
        *simpler = b;
    else if (product && a == b)
        *simpler = graph_unary(g, OP_SQUARE, a);
    else if (op == OP_NEGATE && g->nodes[a].op == OP_NEGATE)
        *simpler = g->nodes[a].operands[0];
    else
        return op == OP_POW && g->nodes[b].op == OP_CONSTANT &&
               simplify_power(g, a, g->nodes[b].constant, simpler);
    return true;
}

node_id optgpu_graph_apply(graph *g, opcode op, node_id a, node_id b, node_id c) {
    const bool swap = (op == OP_ADD || op == OP_MULTIPLY || op == OP_CHAIN) && a > b;
    graph_node node = {.op = op, .operands = {swap ? b : a, swap ? a : b, c}};
    double values[MAX_OPERANDS];
    bool constant = true;
    for (int k = 0; k < MAX_OPERANDS; k++) {
        const graph_node *operand = &g->nodes[node.operands[k]];
        node.varies_by_point |= operand->varies_by_point;
        node.uses_parameters |= operand->uses_parameters;
        constant &= operand->op == OP_CONSTANT;
        values[k] = operand->constant;
    }
    /* Infinity and NaN stay unfolded, since a kernel has no literal for them. */
    const double folded = constant ? optgpu_opcode_apply(op, values) : (double)NAN;
    if (isfinite(folded))
        return optgpu_graph_constant(g, folded);
    node_id simpler = NODE_ZERO;
    return simplify(g, op, a, b, &simpler) ? simpler : intern(g, node);
}

void optgpu_graph_mark_operands(const graph *g, bool *marked) {
    for (node_id id = g->count - 1; id >= 0; id--) {
        const graph_node *node = &g->nodes[id];
        for (int k = 0; marked[id] && k < optgpu_opcode_info(node->op)->arity; k++)
            marked[node->operands[k]] = true;
    }
}

bool optgpu_graph_uses(const graph *g, opcode op, bool only_per_point) {
    for (node_id id = 0; id < g->count; id++)
        if (g->nodes[id].op == op && (g->nodes[id].varies_by_point || !only_per_point))
            return true;
    return false;
}
