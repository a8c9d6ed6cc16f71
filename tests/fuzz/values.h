/* Checks what a program computes on the CPU's vector machine against the plain evaluations. */
#ifndef TESTS_FUZZ_VALUES_H
#define TESTS_FUZZ_VALUES_H

#include "model/program.h"

/* In fp64, at parameters and inputs drawn from the seed. */
void check_values(const optgpu_model *model, const program *code, derivative_form form, uint64_t seed);

#endif
