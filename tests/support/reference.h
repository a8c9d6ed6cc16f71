/* Plain scalar evaluation of models in fp64, apart from the vector machine and the kernels. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "model/program.h"

enum { MOST_TEST_PARAMETERS = 72, MOST_TEST_VARIABLES = 40 };

/* Ends the test if the formula is refused. */
optgpu_model *parse_or_abandon(const char *formula, const char *parameters);

/* These evaluations bind no tables: each has this length and these entries. */
enum { REFERENCE_TABLE_LENGTH = 5 };
static inline double reference_table_entry(int table, int index) { return 0.75 * index * index - table; }

/* The formula as it was parsed. */
double reference_value(const optgpu_model *model, const double *parameters, const double *variables);

/* A program's derivatives with their factors, then its residual. */
void reference_row(const program *code, const double *parameters, const double *inputs, double *row);

/* A formula in the parameters a, b, c and the variable x, which may use any operation. */
const char *random_formula(uint64_t *seed, int depth);

#endif
