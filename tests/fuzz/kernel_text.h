/* Checks the text that a program becomes in a kernel. */
#ifndef TESTS_FUZZ_KERNEL_TEXT_H
#define TESTS_FUZZ_KERNEL_TEXT_H

#include "model/program.h"

/* `twin` is of the same formula in other spellings, so equal texts show that no spelling reaches a kernel. */
void check_kernel_text(const program *code, const program *twin, derivative_form form);

#endif
