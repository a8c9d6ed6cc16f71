/* Checks of the arguments that LAPACK-style calls have in common. */
#ifndef OPTGPU_LINALG_ARGUMENTS_H
#define OPTGPU_LINALG_ARGUMENTS_H

#include "optgpu/blas.h"

/* LAPACK counts in 32 bits. */
#define LONGEST_SIDE ((int64_t)INT32_MAX)

optgpu_status optgpu_check_side(const char *name, int64_t side);
#define REQUIRE_SIDE(argument) TRY(optgpu_check_side(#argument, argument))

/* Turns *letter into upper case, which must be one of `allowed`. */
optgpu_status optgpu_check_letter(const char *name, char *letter, const char *allowed);
#define REQUIRE_LETTER(argument, allowed) TRY(optgpu_check_letter(#argument, &(argument), allowed))

#endif
