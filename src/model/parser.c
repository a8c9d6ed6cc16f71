/* Recursive descent over this grammar:
 *
 *   formula    = { name "=" comparison ";" } comparison [ ";" ]
 *   comparison = sum [ ( "<" | "<=" | ">" | ">=" | "==" | "!=" ) sum ]
 *   sum        = product { ( "+" | "-" ) product }
 *   product    = signed { ( "*" | "/" ) signed }
 *   signed     = ( "+" | "-" ) signed | atom [ ( "^" | "**" ) signed ]
 *   atom       = number | name | name "(" comparison { "," comparison } ")" | name "[" comparison "]"
 *              | "(" comparison ")"
 */
#include "core/error.h"
#include "core/sizes.h"
#include "model/lexer.h"
#include "model/model.h"

#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 60 };

/* The arguments of a "%.*s" that quotes a token. */
#define QUOTED(t) (int)smaller((t).length, LONGEST_QUOTE), (t).text

static const char TABLE_ROLE[] = "a table";

typedef struct {
    node_id node; /* or a table's index */
    const char *role;
} symbol;

typedef struct {
    optgpu_model *model;
    graph *g;
    const char *text;
    const char *text_role;
    token current;
    int depth;
    struct hsearch_data table;
    symbol *symbols;
    int symbol_count;
    char *next_name;
} parser;

typedef struct {
    const char *spelling;
    opcode op;
    bool mirrored;
} infix;

static const infix comparisons[] = {
    {"<", OP_LESS, false},   {"<=", OP_LESS_EQUAL, false}, {">", OP_LESS, true},   {">=", OP_LESS_EQUAL, true},
    {"==", OP_EQUAL, false}, {"!=", OP_NOT_EQUAL, false},  {NULL, OP_COUNT, false}};
static const infix sums[] = {{"+", OP_ADD, false}, {"-", OP_SUBTRACT, false}, {NULL, OP_COUNT, false}};
static const infix products[] = {{"*", OP_MULTIPLY, false}, {"/", OP_DIVIDE, false}, {NULL, OP_COUNT, false}};

static int column_of(const parser *p, token t) { return (int)(t.text - p->text) + 1; }

__attribute__((format(printf, 3, 4))) static void describe_mistake(const parser *p, token at,
                                                                   const char *format, ...) {
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    optgpu_set_error(column_of(p, at) - 1, "%s, column %d: %s", p->text_role, column_of(p, at), problem);
}

#define MISTAKE(p, at, ...) (describe_mistake(p, at, __VA_ARGS__), OPTGPU_INVALID_FORMULA)

static optgpu_status expected(const parser *p, const char *wanted) {
    const token t = p->current;
    if (t.kind == TOKEN_END)
        return MISTAKE(p, t, "expected %s, but the text ends", wanted);
    if (t.kind == TOKEN_FOREIGN && (*t.text < '!' || *t.text > '~'))
        return MISTAKE(p, t, "expected %s, but found a character that is not printable ASCII", wanted);
    return MISTAKE(p, t, "expected %s, but found '%.*s'", wanted, QUOTED(t));
}

static token take(parser *p) {
    const token taken = p->current;
    p->current = token_after(taken);
    return taken;
}

static bool accept(parser *p, const char *spelling) {
    if (!optgpu_token_is(p->current, spelling))
        return false;
    take(p);
    return true;
}

static const infix *find_infix(token t, const infix *operators) {
    for (; operators->spelling; operators++)
        if (optgpu_token_is(t, operators->spelling))
            return operators;
    return NULL;
}

static opcode find_function(token name) {
    opcode op = OP_CONSTANT;
    while (op < OP_COUNT && !optgpu_token_is(name, optgpu_opcode_info(op)->function_name))
        op++;
    return op;
}

/* Leaves the name's text at next_name, where add_symbol keeps it. */
static const symbol *find_symbol(parser *p, token name) {
    memcpy(p->next_name, name.text, (size_t)name.length);
    p->next_name[name.length] = '\0';
    ENTRY *found = NULL;
    return hsearch_r((ENTRY){p->next_name, NULL}, FIND, &found, &p->table) ? found->data : NULL;
}

static optgpu_status add_symbol(parser *p, token name, const char *role, node_id node) {
    const symbol *earlier = find_symbol(p, name);
    if (earlier || find_function(name) != OP_COUNT)
        return MISTAKE(p, name, "'%.*s' is already %s", QUOTED(name), earlier ? earlier->role : "a function");
    symbol *added = &p->symbols[p->symbol_count++];
    *added = (symbol){node, role};
    ENTRY *entered = NULL;
    hsearch_r((ENTRY){p->next_name, added}, ENTER, &entered, &p->table);
    p->next_name += name.length + 1;
    return OPTGPU_OK;
}

static optgpu_status add_leaf(parser *p, token name, opcode op, node_id *leaf) {
    optgpu_model *model = p->model;
    int *count = op == OP_PARAMETER ? &model->parameter_count : &model->variable_count;
    model->names[model->parameter_count + model->variable_count] = p->next_name;
    *leaf = optgpu_graph_leaf(p->g, op, (*count)++);
    return add_symbol(p, name, op == OP_PARAMETER ? "a parameter" : "used as a data variable", *leaf);
}

static optgpu_status parse_comparison(parser *p, node_id *result);

static optgpu_status close_bracket(parser *p, token opening) {
    const char *closing = *opening.text == '(' ? ")" : "]";
    if (accept(p, closing))
        return OPTGPU_OK;
    char wanted[96];
    snprintf(wanted, sizeof wanted, "an operator or the '%s' for the '%c' in column %d", closing, *opening.text,
             column_of(p, opening));
    return expected(p, wanted);
}

static optgpu_status parse_call(parser *p, token name, node_id *result) {
    const opcode op = find_function(name);
    if (op == OP_COUNT)
        return MISTAKE(p, name, "there is no function '%.*s'; a product needs its '*'", QUOTED(name));
    const token opening = take(p);
    node_id operands[MAX_OPERANDS] = {NODE_ZERO};
    int count = 0;
    do {
        TRY(parse_comparison(p, &operands[count++ % MAX_OPERANDS]));
    } while (accept(p, ","));
    TRY(close_bracket(p, opening));
    const int arity = optgpu_opcode_info(op)->arity;
    if (count != arity)
        return MISTAKE(p, name, "'%.*s' takes %d argument%s, not %d", QUOTED(name), arity,
                       arity == 1 ? "" : "s", count);
    *result = optgpu_graph_apply(p->g, op, operands[0], operands[1], operands[2]);
    return OPTGPU_OK;
}

static optgpu_status parse_look_up(parser *p, token name, node_id *result) {
    const symbol *known = find_symbol(p, name);
    const int table = known ? known->node : p->model->table_count;
    if (!known || known->role != TABLE_ROLE) {
        p->model->table_names[p->model->table_count] = p->next_name;
        TRY(add_symbol(p, name, TABLE_ROLE, p->model->table_count++));
    }
    const token opening = take(p);
    node_id position = NODE_ZERO;
    TRY(parse_comparison(p, &position));
    *result = optgpu_graph_look_up(p->g, table, position);
    return close_bracket(p, opening);
}

static optgpu_status parse_name(parser *p, node_id *result) {
    const token name = take(p);
    if (optgpu_token_is(p->current, "("))
        return parse_call(p, name, result);
    if (find_function(name) != OP_COUNT)
        return MISTAKE(p, name, "the function '%.*s' needs its arguments in parentheses", QUOTED(name));
    if (optgpu_token_is(p->current, "["))
        return parse_look_up(p, name, result);
    const symbol *known = find_symbol(p, name);
    if (!known)
        return add_leaf(p, name, OP_INPUT, result);
    if (known->role == TABLE_ROLE)
        return MISTAKE(p, name, "the table '%.*s' needs an index in square brackets", QUOTED(name));
    *result = known->node;
    return OPTGPU_OK;
}

static optgpu_status parse_atom(parser *p, node_id *result) {
    const token first = p->current;
    if (first.kind == TOKEN_NAME)
        return parse_name(p, result);
    if (accept(p, "(")) {
        TRY(parse_comparison(p, result));
        return close_bracket(p, first);
    }
    if (first.kind != TOKEN_NUMBER)
        return expected(p, "a number, a name or '('");
    double value = 0;
    TRY(optgpu_token_number(take(p), &value));
    if (isnan(value))
        return MISTAKE(p, first, "the number %.*s is outside the range of fp64", QUOTED(first));
    *result = optgpu_graph_constant(p->g, value);
    return OPTGPU_OK;
}

/* Every recursion passes through here, so this is where depth is limited. */
static optgpu_status parse_signed(parser *p, node_id *result) {
    if (p->depth++ > OPTGPU_MAX_FORMULA_NESTING)
        return MISTAKE(p, p->current, "the nesting is deeper than the limit of %d", OPTGPU_MAX_FORMULA_NESTING);
    if (accept(p, "+")) {
        TRY(parse_signed(p, result));
    } else if (accept(p, "-")) {
        TRY(parse_signed(p, result));
        *result = graph_unary(p->g, OP_NEGATE, *result);
    } else {
        TRY(parse_atom(p, result));
        if (accept(p, "^") || accept(p, "**")) {
            node_id exponent = NODE_ZERO;
            TRY(parse_signed(p, &exponent));
            *result = graph_binary(p->g, OP_POW, *result, exponent);
        }
    }
    p->depth--;
    return OPTGPU_OK;
}

typedef optgpu_status (*operand_parser)(parser *p, node_id *result);

static optgpu_status parse_left_to_right(parser *p, const infix *operators, operand_parser parse_operand,
                                         node_id *result) {
    TRY(parse_operand(p, result));
    for (const infix *found; (found = find_infix(p->current, operators));) {
        take(p);
        node_id right = NODE_ZERO;
        TRY(parse_operand(p, &right));
        *result = found->mirrored ? graph_binary(p->g, found->op, right, *result)
                                  : graph_binary(p->g, found->op, *result, right);
        if (operators == comparisons && find_infix(p->current, comparisons))
            return MISTAKE(p, p->current, "comparisons do not chain; write (a < b)*(b < c)");
    }
    return OPTGPU_OK;
}

static optgpu_status parse_product(parser *p, node_id *result) {
    return parse_left_to_right(p, products, parse_signed, result);
}

static optgpu_status parse_sum(parser *p, node_id *result) {
    return parse_left_to_right(p, sums, parse_product, result);
}

static optgpu_status parse_comparison(parser *p, node_id *result) {
    return parse_left_to_right(p, comparisons, parse_sum, result);
}

static optgpu_status parse_definition(parser *p) {
    const token name = take(p);
    take(p);
    node_id value = NODE_ZERO;
    TRY(parse_comparison(p, &value));
    if (!accept(p, ";") && p->current.kind != TOKEN_END)
        return expected(p, "an operator or ';'");
    if (p->current.kind == TOKEN_END)
        return MISTAKE(p, name, "the formula must end with the model's value; leave out '%.*s ='",
                       QUOTED(name));
    return add_symbol(p, name, "defined", value);
}

static void begin_text(parser *p, const char *role, const char *text) {
    p->text = text;
    p->text_role = role;
    p->current = optgpu_token_at(text);
}

static optgpu_status parse_formula(parser *p, const char *formula) {
    begin_text(p, "formula", formula);
    while (p->current.kind == TOKEN_NAME && optgpu_token_is(token_after(p->current), "="))
        TRY(parse_definition(p));
    TRY(parse_comparison(p, &p->model->result));
    const bool terminated = accept(p, ";");
    if (p->current.kind != TOKEN_END)
        return expected(p, terminated ? "nothing after the model's value" : "an operator");
    return OPTGPU_OK;
}

static optgpu_status parse_parameters(parser *p, const char *parameters) {
    begin_text(p, "parameters", parameters);
    if (p->current.kind == TOKEN_END)
        return OPTGPU_OK;
    do {
        if (p->current.kind != TOKEN_NAME)
            return expected(p, "a parameter's name");
        if (p->model->parameter_count == OPTGPU_MAX_FORMULA_PARAMETERS)
            return MISTAKE(p, p->current, "there are more parameters than the limit of %d",
                           OPTGPU_MAX_FORMULA_PARAMETERS);
        node_id leaf = NODE_ZERO;
        TRY(add_leaf(p, take(p), OP_PARAMETER, &leaf));
    } while (accept(p, ","));
    return p->current.kind == TOKEN_END ? OPTGPU_OK : expected(p, "',' between parameters");
}

static optgpu_status parse_all(parser *p, const char *formula, const char *parameters) {
    TRY(add_symbol(p, optgpu_token_at("pi"), "a constant", optgpu_graph_constant(p->g, M_PI)));
    TRY(parse_parameters(p, parameters));
    TRY(parse_formula(p, formula));
    return p->g->out_of_memory ? FAIL_NO_MEMORY("the formula") : OPTGPU_OK;
}

optgpu_status optgpu_parse_formula(optgpu_model *model, const char *formula, const char *parameters) {
    /* A name takes its characters and a separator, so the texts bound every table. */
    const size_t characters = sizeof "pi" + strlen(parameters) + 1 + strlen(formula) + 1;
    const size_t most_names = characters / 2;
    model->names = calloc(most_names, sizeof *model->names);
    model->table_names = calloc(most_names, sizeof *model->table_names);
    model->name_storage = malloc(characters);
    parser p = {.model = model,
                .g = &model->expression,
                .symbols = calloc(most_names, sizeof(symbol)),
                .next_name = model->name_storage};
    const bool ready = model->names && model->table_names && model->name_storage && p.symbols &&
                       optgpu_graph_init(p.g) && hcreate_r(2 * most_names, &p.table);
    const optgpu_status status = ready ? parse_all(&p, formula, parameters) : FAIL_NO_MEMORY("the formula");
    hdestroy_r(&p.table);
    free(p.symbols);
    return status;
}
