/* Writes a program that stores its results as it goes, so that a thread holds few values however wide it is. */
#include "model/emit.h"

#include <stdlib.h>

/* Each use reads a hoisted value or an input anew, and the compiler merges those that are near. */
static void emit_value(const program *p, int position, FILE *out) {
    const instruction *source = &p->code[position];
    const int observed = p->input_count - 2;
    if (source->op == OP_CONSTANT)
        optgpu_emit_constant(p, position, out);
    else if (source->op == OP_INPUT && source->index >= observed)
        fputs(source->index == observed ? "0" : "1", out);
    else if (source->op == OP_INPUT)
        fprintf(out, "READ_ONLY_AT(PLAIN_POINTER(const real, READ_ONLY_AT(inputs + %d)) + row)", source->index);
    else
        fprintf(out, position < p->hoisted_count ? "READ_ONLY_AT(terms + %d)" : "v%d", position);
}

static void emit_hoisted_value(const program *p, int position, FILE *out) {
    if (p->code[position].op == OP_CONSTANT)
        optgpu_emit_constant(p, position, out);
    else
        fprintf(out, "terms[%d]", position);
}

void optgpu_program_emit_hoisting(const program *p, FILE *out) {
    fprintf(out,
            "#define HOISTED_TERMS %d\n"
            "INLINE void hoist_terms(const model_table *tables, GLOBAL const real *parameters, GLOBAL real "
            "*terms) {\n",
            p->hoisted_count);
    for (int at = 0; at < p->hoisted_count; at++) {
        if (p->code[at].op == OP_CONSTANT)
            continue;
        fprintf(out, "    terms[%d]", at);
        optgpu_emit_operation(p, at, emit_hoisted_value, out);
    }
    fputs("}\n", out);
}

/* An instruction comes just before the first column that needs it. One that only the value needs comes as soon
 * as its operands are there, which ends their lives. */
static void assign_stages(const program *p, int *stages) {
    const int n = p->parameter_count;
    for (int at = 0; at < p->count; at++)
        stages[at] = n;
    for (int j = n - 1; j >= 0; j--)
        stages[p->row[j]] = j;
    for (int at = p->count - 1; at >= p->hoisted_count; at--)
        for (const int32_t *operand = p->code[at].operands; operand < p->code[at].operands + MAX_OPERANDS;
             operand++)
            stages[*operand] = stages[at] < stages[*operand] ? stages[at] : stages[*operand];
    for (int at = 0; at < p->count; at++) {
        if (at < p->hoisted_count || p->code[at].op == OP_INPUT) {
            stages[at] = -1;
        } else if (stages[at] == n) {
            stages[at] = 0;
            for (const int32_t *operand = p->code[at].operands; operand < p->code[at].operands + MAX_OPERANDS;
                 operand++)
                stages[at] = stages[*operand] > stages[at] ? stages[*operand] : stages[at];
        }
    }
}

static void emit_column(const program *p, const int *stages, int j, FILE *out) {
    for (int at = p->hoisted_count; at < p->count; at++) {
        if (stages[at] != j)
            continue;
        fprintf(out, "    const real v%d", at);
        optgpu_emit_operation(p, at, emit_value, out);
    }
    fprintf(out, "    jacobian[%d * pitch] = ", j);
    emit_value(p, p->factors[j], out);
    fputs(" * ", out);
    emit_value(p, p->row[j], out);
    fputs(";\n", out);
}

bool optgpu_program_emit_storing(const program *p, FILE *out) {
    int *stages = calloc((size_t)p->count, sizeof *stages);
    if (!stages)
        return false;
    assign_stages(p, stages);
    fprintf(out,
            "#define HOISTED_TERMS %d\n"
            "INLINE real store_row(const model_table *tables, GLOBAL const real *terms, GLOBAL const int64_t "
            "*inputs,\n"
            "                      int64_t row, GLOBAL real *jacobian, int64_t pitch) {\n",
            p->hoisted_count);
    for (int j = 0; j < p->parameter_count; j++)
        emit_column(p, stages, j, out);
    fputs("    return ", out);
    emit_value(p, p->row[p->parameter_count], out);
    fputs(";\n}\n", out);
    free(stages);
    return true;
}
