/* The pieces of kernel text that every form of a program shares. */
#ifndef OPTGPU_MODEL_EMIT_H
#define OPTGPU_MODEL_EMIT_H

#include "model/program.h"

/* Writes the expression that reads an instruction's value. */
typedef void value_emitter(const program *p, int position, FILE *out);

void optgpu_emit_constant(const program *p, int position, FILE *out);

/* Writes the right side of an instruction that is neither a constant nor an input, with its semicolon. */
void optgpu_emit_operation(const program *p, int position, value_emitter *emit_operand, FILE *out);

#endif
