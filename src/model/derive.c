/* Reverse-mode differentiation: one sweep gives every column, at a small multiple of the formula's size. */
#include "model/derive.h"

#include "model/quicken.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    graph *g;
    derivative_form form;
    opcode product;     /* OP_CHAIN where zero may meet infinity, else OP_MULTIPLY */
    factored *adjoints; /* the residual's derivative by each node */
} sweep;

static const factored NOTHING = {NODE_ZERO, NODE_ONE};

/* Formulas that meet 0 * infinity on ordinary data (x^b at x = 0, a saturated logistic) are guarded in the
 * quick form too, or all their fits would be handed to the careful one. */
static bool often_meets_infinity(const graph *g) {
    return optgpu_graph_uses(g, OP_POW, true) || optgpu_graph_uses(g, OP_SQRT, true) ||
           optgpu_graph_uses(g, OP_LOG, true) || optgpu_graph_uses(g, OP_WHERE, true) ||
           optgpu_graph_uses(g, OP_ATAN2, true) ||
           (optgpu_graph_uses(g, OP_QUICK_RECIPROCAL, true) && optgpu_graph_uses(g, OP_QUICK_EXP, true));
}

static node_id chain(const sweep *s, node_id a, node_id b) {
    const graph_node *nodes = s->g->nodes;
    const bool harmless =
        (nodes[a].op == OP_CONSTANT && a != NODE_ZERO) || (nodes[b].op == OP_CONSTANT && b != NODE_ZERO);
    return graph_binary(s->g, harmless ? OP_MULTIPLY : s->product, a, b);
}

static factored times(const sweep *s, factored term, node_id multiplier) {
    if (s->form == FORM_QUICK && !s->g->nodes[multiplier].varies_by_point)
        term.factor = chain(s, term.factor, multiplier);
    else
        term.part = chain(s, term.part, multiplier);
    return term;
}

static factored scaled(const sweep *s, factored term, double multiplier) {
    return times(s, term, optgpu_graph_constant(s->g, multiplier));
}

static factored over(const sweep *s, factored term, node_id divisor) {
    return times(s, term,
                 s->form == FORM_QUICK ? graph_unary(s->g, OP_QUICK_RECIPROCAL, divisor)
                                       : graph_binary(s->g, OP_DIVIDE, NODE_ONE, divisor));
}

static factored only_where(const sweep *s, factored term, node_id condition, bool holds) {
    term.part = optgpu_graph_apply(s->g, OP_WHERE, condition, holds ? term.part : NODE_ZERO,
                                   holds ? NODE_ZERO : term.part);
    return term;
}

static factored plus(const sweep *s, factored a, factored b) {
    if (a.factor == NODE_ZERO || b.factor == NODE_ZERO)
        return a.factor == NODE_ZERO ? b : a;
    if (a.factor == b.factor)
        return (factored){a.factor, graph_binary(s->g, OP_ADD, a.part, b.part)};
    if (a.part == b.part)
        return (factored){graph_binary(s->g, OP_ADD, a.factor, b.factor), a.part};
    const node_id first = chain(s, a.factor, a.part);
    return (factored){NODE_ONE, graph_binary(s->g, OP_ADD, first, chain(s, b.factor, b.part))};
}

/* 1 - a^2, without cancellation near |a| = 1. */
static node_id one_minus_square(graph *g, node_id a) {
    const node_id below = graph_binary(g, OP_SUBTRACT, NODE_ONE, a);
    return graph_binary(g, OP_MULTIPLY, below, graph_binary(g, OP_ADD, NODE_ONE, a));
}

static node_id one_plus_square(graph *g, node_id a) {
    return graph_binary(g, OP_ADD, NODE_ONE, graph_unary(g, OP_SQUARE, a));
}

/* The adjoint of a, from the adjoint of value = op(a). */
static factored through_unary(const sweep *s, factored adjoint, opcode op, node_id a, node_id value) {
    graph *g = s->g;
    switch (op) {
    case OP_NEGATE:
        return scaled(s, adjoint, -1);
    case OP_SQUARE:
        return times(s, scaled(s, adjoint, 2), a);
    case OP_QUICK_RECIPROCAL:
        return times(s, times(s, scaled(s, adjoint, -1), value), value);
    case OP_ABS: {
        const node_id negative = graph_binary(g, OP_LESS, a, NODE_ZERO);
        return times(s, adjoint,
                     optgpu_graph_apply(g, OP_WHERE, negative, optgpu_graph_constant(g, -1), NODE_ONE));
    }
    case OP_SQRT:
        return over(s, scaled(s, adjoint, 0.5), value);
    case OP_EXP:
    case OP_QUICK_EXP:
        return times(s, adjoint, value);
    case OP_EXPM1:
        return times(s, adjoint, graph_unary(g, OP_EXP, a));
    case OP_LOG:
        return over(s, adjoint, a);
    case OP_LOG10:
        return over(s, scaled(s, adjoint, M_LOG10E), a);
    case OP_LOG1P:
        return over(s, adjoint, graph_binary(g, OP_ADD, NODE_ONE, a));
    case OP_SIN:
        return times(s, adjoint, graph_unary(g, OP_COS, a));
    case OP_COS:
        return times(s, scaled(s, adjoint, -1), graph_unary(g, OP_SIN, a));
    case OP_TAN:
        return times(s, adjoint, one_plus_square(g, value));
    case OP_ASIN:
    case OP_ACOS:
        adjoint = scaled(s, adjoint, op == OP_ASIN ? 1 : -1);
        return over(s, adjoint, graph_unary(g, OP_SQRT, one_minus_square(g, a)));
    case OP_ATAN:
        return over(s, adjoint, one_plus_square(g, a));
    case OP_SINH:
        return times(s, adjoint, graph_unary(g, OP_COSH, a));
    case OP_COSH:
        return times(s, adjoint, graph_unary(g, OP_SINH, a));
    case OP_TANH:
        return over(s, adjoint, graph_unary(g, OP_SQUARE, graph_unary(g, OP_COSH, a)));
    case OP_ERF:
    case OP_ERFC:
        adjoint = scaled(s, adjoint, op == OP_ERF ? M_2_SQRTPI : -M_2_SQRTPI);
        return times(s, adjoint,
                     graph_unary(g, OP_EXP, graph_unary(g, OP_NEGATE, graph_unary(g, OP_SQUARE, a))));
    default:
        return NOTHING;
    }
}

static factored through_power(const sweep *s, factored adjoint, int operand, node_id base, node_id exponent,
                              node_id value) {
    graph *g = s->g;
    if (operand == 1) {
        adjoint = times(s, adjoint, value);
        return times(s, adjoint, graph_unary(g, OP_LOG, base));
    }
    adjoint = times(s, adjoint, exponent);
    if (s->form == FORM_QUICK)
        return times(s, adjoint, graph_binary(g, OP_DIVIDE, value, base));
    return times(s, adjoint, graph_binary(g, OP_POW, base, graph_binary(g, OP_SUBTRACT, exponent, NODE_ONE)));
}

/* top / (top^2 + other^2), without those squares, which may leave the type's range. */
static node_id over_radius_squared(graph *g, node_id top, node_id other) {
    const node_id rest = graph_binary(g, OP_MULTIPLY, other, graph_binary(g, OP_DIVIDE, other, top));
    return graph_binary(g, OP_DIVIDE, NODE_ONE, graph_binary(g, OP_ADD, top, rest));
}

/* Whether min or max takes its first operand. A tie goes to an operand that a fit can move. */
static node_id takes_first(graph *g, opcode op, node_id a, node_id b) {
    const opcode comparison = g->nodes[a].uses_parameters ? OP_LESS_EQUAL : OP_LESS;
    return op == OP_MIN ? graph_binary(g, comparison, a, b) : graph_binary(g, comparison, b, a);
}

/* The share of a node's adjoint that goes to one of its operands. */
static factored through(const sweep *s, node_id value, int operand) {
    graph *g = s->g;
    const factored adjoint = s->adjoints[value];
    const graph_node node = g->nodes[value];
    const node_id a = node.operands[0], b = node.operands[1];
    switch (node.op) {
    case OP_ADD:
        return adjoint;
    case OP_SUBTRACT:
        return scaled(s, adjoint, operand == 0 ? 1 : -1);
    case OP_MULTIPLY:
        return times(s, adjoint, operand == 0 ? b : a);
    case OP_DIVIDE:
        return over(s, operand == 0 ? adjoint : times(s, scaled(s, adjoint, -1), value), b);
    case OP_POW:
        return through_power(s, adjoint, operand, a, b, value);
    case OP_ATAN2:
        return operand == 0 ? times(s, adjoint, over_radius_squared(g, b, a))
                            : times(s, scaled(s, adjoint, -1), over_radius_squared(g, a, b));
    case OP_MIN:
    case OP_MAX:
        return only_where(s, adjoint, takes_first(g, node.op, a, b), operand == 0);
    case OP_WHERE:
        return operand == 0 ? NOTHING : only_where(s, adjoint, a, operand == 1);
    default:
        return through_unary(s, adjoint, node.op, a, value);
    }
}

static void sweep_back(const sweep *s, node_id residual, factored *columns) {
    for (node_id id = 0; id < residual; id++)
        s->adjoints[id] = NOTHING;
    s->adjoints[residual] = (factored){NODE_ONE, NODE_ONE};
    for (node_id id = residual; id >= 0; id--) {
        const graph_node node = s->g->nodes[id];
        if (node.op == OP_PARAMETER)
            columns[node.index] = s->adjoints[id];
        if (s->adjoints[id].factor == NODE_ZERO)
            continue;
        for (int k = 0; k < optgpu_opcode_info(node.op)->arity; k++) {
            const node_id operand = node.operands[k];
            if (s->g->nodes[operand].uses_parameters)
                s->adjoints[operand] = plus(s, s->adjoints[operand], through(s, id, k));
        }
    }
}

bool optgpu_derive(const optgpu_model *model, derivative_form form, bool weighted, graph *g, node_id *residual,
                   factored *columns) {
    node_id value = NODE_ZERO;
    if (!optgpu_copy_formula(model, form == FORM_QUICK, g, &value))
        return false;
    *residual = graph_binary(g, OP_SUBTRACT, value, optgpu_graph_leaf(g, OP_INPUT, model->variable_count));
    if (weighted)
        *residual =
            graph_binary(g, OP_MULTIPLY, *residual, optgpu_graph_leaf(g, OP_INPUT, model->variable_count + 1));

    for (int j = 0; j < model->parameter_count; j++)
        columns[j] = NOTHING;
    if (form == FORM_VALUE)
        return !g->out_of_memory;

    const bool guarded = form == FORM_CAREFUL || often_meets_infinity(g);
    const sweep s = {g, form, guarded ? OP_CHAIN : OP_MULTIPLY, calloc((size_t)g->count, sizeof(factored))};
    if (!s.adjoints)
        return false;
    sweep_back(&s, *residual, columns);
    free(s.adjoints);
    return !g->out_of_memory;
}
