/* Writes a program in the C subset that the kernel compilers share. */
#include "model/emit.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* A whole mantissa and a binary exponent are exact, and need no decimal point from the locale. */
void optgpu_emit_constant(const program *p, int position, FILE *out) {
    const double exact = p->code[position].constant,
                 value = p->type == OPTGPU_F32 ? (double)(float)exact : exact;
    fputs(signbit(value) ? "-" : "", out);
    if (isinf(value)) {
        fputs("INFINITY", out);
        return;
    }
    int exponent = 0;
    const double mantissa = ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
    fprintf(out, "REAL(0x%" PRIx64 "p%d)", (uint64_t)mantissa, exponent - DBL_MANT_DIG);
}

/* exp(x * rate) for a hoisted rate, which can absorb the change of base. Returns false for anything else. */
static bool emit_exp_of_product(const program *p, const instruction *current, value_emitter *emit_operand,
                                FILE *out) {
    if (current->op != OP_QUICK_EXP || p->code[current->operands[0]].op != OP_MULTIPLY)
        return false;
    const int32_t *factors = p->code[current->operands[0]].operands;
    const int rate = factors[1] < p->hoisted_count;
    if (factors[rate] >= p->hoisted_count)
        return false;
    fputs(" = quick_exp_of_product(", out);
    emit_operand(p, factors[1 - rate], out);
    fputs(", ", out);
    emit_operand(p, factors[rate], out);
    fputs(");\n", out);
    return true;
}

void optgpu_emit_operation(const program *p, int position, value_emitter *emit_operand, FILE *out) {
    const instruction *current = &p->code[position];
    if (current->op == OP_PARAMETER) {
        fprintf(out, " = parameters[%d];\n", current->index);
        return;
    }
    if (current->op == OP_TABLE) {
        fprintf(out, " = look_up(tables[%d], ", current->index);
        emit_operand(p, current->operands[0], out);
        fputs(");\n", out);
        return;
    }
    if (emit_exp_of_product(p, current, emit_operand, out))
        return;
    const opcode_info *info = optgpu_opcode_info(current->op);
    fprintf(out, " = apply_%s(", info->identifier);
    for (int k = 0; k < MAX_OPERANDS; k++) {
        if (k < info->arity)
            emit_operand(p, current->operands[k], out);
        else
            fputs("0", out);
        fputs(k + 1 < MAX_OPERANDS ? ", " : ");\n", out);
    }
}

static void emit_value(const program *p, int position, FILE *out) {
    const instruction *source = &p->code[position];
    if (source->op == OP_CONSTANT)
        optgpu_emit_constant(p, position, out);
    else if (source->op == OP_INPUT)
        fprintf(out, "inputs[%d]", source->index);
    else
        fprintf(out, position < p->hoisted_count ? "terms->v[%d]" : "v%d", position);
}

static void emit_instructions(const program *p, int begin, int end, FILE *out) {
    for (int at = begin; at < end; at++) {
        if (p->code[at].op == OP_CONSTANT || p->code[at].op == OP_INPUT)
            continue;
        fputs(at < p->hoisted_count ? "    " : "    const real ", out);
        emit_value(p, at, out);
        optgpu_emit_operation(p, at, emit_value, out);
    }
}

static void emit_outputs(const program *p, const char *array, const int32_t *positions, int count, FILE *out) {
    for (int j = 0; j < count; j++) {
        fprintf(out, "    %s[%d] = ", array, j);
        emit_value(p, positions[j], out);
        fputs(";\n", out);
    }
}

void optgpu_program_emit(const program *p, const char *name, FILE *out) {
    fprintf(out, "typedef struct { real v[%d]; } %s_terms;\n", p->hoisted_count, name);
    fprintf(out,
            "INLINE void %s_hoist(const model_table *tables, const real *parameters, %s_terms *terms, real "
            "*factors) {\n",
            name, name);
    emit_instructions(p, 0, p->hoisted_count, out);
    emit_outputs(p, "factors", p->factors, p->parameter_count, out);
    fprintf(out,
            "}\nINLINE void %s_row(const model_table *tables, const %s_terms *terms, const real *inputs, real "
            "*row) {\n",
            name, name);
    emit_instructions(p, p->hoisted_count, p->count, out);
    emit_outputs(p, "row", p->row, p->parameter_count + 1, out);
    fputs("}\n", out);
}
