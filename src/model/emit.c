/* Writes a program in the C subset that the kernel compilers share. */
#include "model/program.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* A whole mantissa and a binary exponent are exact, and need no decimal point from the locale. */
static void emit_constant(double value, FILE *out) {
    fputs(signbit(value) ? "-" : "", out);
    if (isinf(value)) {
        fputs("INFINITY", out);
        return;
    }
    int exponent = 0;
    const double mantissa = ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
    fprintf(out, "REAL(0x%" PRIx64 "p%d)", (uint64_t)mantissa, exponent - DBL_MANT_DIG);
}

static void emit_value(const program *p, int position, FILE *out) {
    const instruction *source = &p->code[position];
    if (source->op == OP_CONSTANT)
        emit_constant(p->type == OPTGPU_F32 ? (double)(float)source->constant : source->constant, out);
    else if (source->op == OP_INPUT)
        fprintf(out, "inputs[%d]", source->index);
    else
        fprintf(out, position < p->hoisted_count ? "terms->v[%d]" : "v%d", position);
}

static void emit_instructions(const program *p, int begin, int end, FILE *out) {
    for (int at = begin; at < end; at++) {
        const instruction *current = &p->code[at];
        if (current->op == OP_CONSTANT || current->op == OP_INPUT)
            continue;
        fputs(at < p->hoisted_count ? "    " : "    const real ", out);
        emit_value(p, at, out);
        if (current->op == OP_PARAMETER) {
            fprintf(out, " = parameters[%d];\n", current->index);
            continue;
        }
        if (current->op == OP_TABLE) {
            fprintf(out, " = look_up(tables[%d], ", current->index);
            emit_value(p, current->operands[0], out);
            fputs(");\n", out);
            continue;
        }
        const opcode_info *info = optgpu_opcode_info(current->op);
        fprintf(out, " = apply_%s(", info->identifier);
        for (int k = 0; k < MAX_OPERANDS; k++) {
            if (k < info->arity)
                emit_value(p, current->operands[k], out);
            else
                fputs("0", out);
            fputs(k + 1 < MAX_OPERANDS ? ", " : ");\n", out);
        }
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
