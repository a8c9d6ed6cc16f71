/* A model's residual and Jacobian row as straight-line code, for a kernel or the CPU's vector machine. */
#ifndef OPTGPU_MODEL_PROGRAM_H
#define OPTGPU_MODEL_PROGRAM_H

#include "model/derive.h"
#include "optgpu/context.h"

#include <stdio.h>

enum { NO_SLOT = -1 };

/* An instruction's value is named by its position in the program. */
typedef struct {
    opcode op;
    int32_t operands[MAX_OPERANDS];
    double constant;
    int32_t index; /* of a parameter, an input or a table */
    int32_t slot;  /* the storage of a computed per-point value; values that are never live together share */
} instruction;

typedef struct {
    optgpu_type type;
    instruction *code;
    int hoisted_count; /* The first instructions depend on parameters alone. */
    int count;
    int slot_count;
    int parameter_count;
    int input_count;
    int32_t *row;     /* the Jacobian row without its factors, then the residual */
    int32_t *factors; /* a hoisted value for each column */
} program;

optgpu_status optgpu_program_build(program *p, const optgpu_model *model, optgpu_type type,
                                   derivative_form form, bool weighted);
void optgpu_program_release(program *p);

/* Writes the type NAME_terms and the functions NAME_hoist and NAME_row in the kernel language.
 * No text of the formula appears in them. */
void optgpu_program_emit(const program *p, const char *name, FILE *out);

/* For a weighted program of any width. These write HOISTED_TERMS with the function hoist_terms, which leaves
 * the hoisted values in device memory, or with store_row, which stores one row of the model's own Jacobian and
 * returns its value. The second returns false if memory runs out. */
void optgpu_program_emit_hoisting(const program *p, FILE *out);
bool optgpu_program_emit_storing(const program *p, FILE *out);

#endif
